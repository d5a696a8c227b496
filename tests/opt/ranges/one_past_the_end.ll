; The last iteration is out of bounds, so the check stays.
; PASSES: invert-loops,fold-branches,ranges
; CHECK: call {{.*}}@jitney.checked_index
; RUN: fails(walk, 3) and not fails(walk, 0)
define void @walk(i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %after = call i64 (i64, i64, ptr, ...) @jitney.checked_add.i64(i64 %i, i64 1, ptr @fail)
  %k = call i64 (i64, i64, ptr, ...) @jitney.checked_index(i64 %after, i64 %n, ptr @fail, i64 0)
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_index(i64, i64, ptr, ...)
declare i64 @jitney.checked_add.i64(i64, i64, ptr, ...)
