; The counter stays between zero and the length, so neither check can fail.
; PASSES: invert-loops,fold-branches,ranges
; CHECK-LABEL: define
; CHECK-NOT: call
; CHECK: ret
; REMARK: check removed: the bounds check
; REMARK: check removed: the overflow check
; RUN: last(array("q", [4, 5, 6]), 3) == 6
define i64 @last(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [1, %entry], [%next, %latch]
  %seen = phi i64 [0, %entry], [%x, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %before = call i64 (i64, i64, ptr, ...) @jitney.checked_sub.i64(i64 %i, i64 1, ptr @fail)
  %unused = call i64 (i64, i64, ptr, ...) @jitney.checked_index(i64 %before, i64 %n, ptr @fail, i64 0)
  %k = call i64 (i64, i64, ptr, ...) @jitney.checked_index(i64 %i, i64 %n, ptr @fail, i64 0)
  %x.at = getelementptr inbounds i64, ptr %a, i64 %k
  %x = load i64, ptr %x.at
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i64 %seen
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_index(i64, i64, ptr, ...)
declare i64 @jitney.checked_sub.i64(i64, i64, ptr, ...)
