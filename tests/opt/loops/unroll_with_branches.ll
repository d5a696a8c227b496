; Each of the two copies tests for the end, so an odd count needs no remainder.
; PASSES: invert-loops,fold-branches,unroll-partially
; CHECK-COUNT-2: store
; REMARK: 2 iterations at a time
; RUN: [keep_positive(a := array("q", [1, -2, 3, 4]), n) for n in range(5)] == [0, 1, 1, 2, 3] and a[:3].tolist() == [1, 3, 4]
define i64 @keep_positive(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %kept = phi i64 [0, %entry], [%now, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %from = getelementptr inbounds i64, ptr %a, i64 %i
  %x = load i64, ptr %from
  %positive = icmp sgt i64 %x, 0
  br i1 %positive, label %keep, label %latch
keep:
  %to = getelementptr inbounds i64, ptr %a, i64 %kept
  store i64 %x, ptr %to
  %one.more = add i64 %kept, 1
  br label %latch
latch:
  %now = phi i64 [%kept, %body], [%one.more, %keep]
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i64 %kept
}
