; PASSES: invert-loops,fold-branches,promote-cells
; CHECK: %x = load
; CHECK-NOT: store
; CHECK: br i1
; CHECK: store
; REMARK: kept in a register
; RUN: gather(t := array("q", [1]), array("q", [2, 3]), 2) is None and t[0] == 6
define void @gather(ptr noalias %total, ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %x.at = getelementptr inbounds i64, ptr %a, i64 %i
  %x = load i64, ptr %x.at
  %old = load i64, ptr %total
  %new = add i64 %old, %x
  store i64 %new, ptr %total
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}
