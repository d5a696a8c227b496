; A total that only grows is never negative, though nothing counts it.
; PASSES: ranges,number-values
; CHECK: ret i1 false
; RUN: not went_negative(9)
define i1 @went_negative(i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %total = phi i64 [0, %entry], [%sum, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %term = and i64 %i, 3
  %sum = call i64 (i64, i64, ptr, ...) @jitney.checked_add.i64(i64 %total, i64 %term, ptr @fail)
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  %negative = icmp slt i64 %total, 0
  ret i1 %negative
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_add.i64(i64, i64, ptr, ...)
