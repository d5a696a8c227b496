; The product cannot overflow if the counter and the offset are small. Otherwise the slow copy decides.
; PASSES: invert-loops,fold-branches,clone-loops,fold-branches
; CHECK: %square = mul nsw
; RUN: last_square(4, 2) == 25 and last_square(1, 3 * 10**9) == 9 * 10**18
; RUN: fails(last_square, 1, 4 * 10**9)
define i64 @last_square(i64 %n, i64 %offset) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %last = phi i64 [0, %entry], [%square, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %k = call i64 (i64, i64, ptr, ...) @jitney.checked_add.i64(i64 %i, i64 %offset, ptr @fail)
  %square = call i64 (i64, i64, ptr, ...) @jitney.checked_mul.i64(i64 %k, i64 %k, ptr @fail)
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i64 %last
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_add.i64(i64, i64, ptr, ...)
declare i64 @jitney.checked_mul.i64(i64, i64, ptr, ...)
