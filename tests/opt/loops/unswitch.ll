; PASSES: invert-loops,fold-branches,unswitch,fold-branches
; CHECK: [[FROZEN:%.*]] = freeze i1 %flag
; CHECK: br i1 [[FROZEN]], label %body, label %body.1
; CHECK-NOT: br i1 %flag
; REMARK: unswitched
; RUN: mark(a := array("q", [0, 0]), 2, True) is None and a.tolist() == [1, 1]
; RUN: mark(a := array("q", [0, 0]), 2, False) is None and a.tolist() == [0, 0]
define void @mark(ptr %a, i64 %n, i1 %flag) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  br i1 %flag, label %write, label %skip
write:
  %target = getelementptr inbounds i64, ptr %a, i64 %i
  store i64 1, ptr %target
  br label %skip
skip:
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}
