; What one check or branch has shown, a later one need not ask.
; PASSES: ranges,number-values
; CHECK: call {{.*}}@jitney.check(
; CHECK-NEXT: ret i1 true
; RUN: twice(1, 5) and fails(twice, 5, 5)
define i1 @twice(i64 %x, i64 %n) {
entry:
  %below = icmp slt i64 %x, %n
  call void (i1, ptr, ...) @jitney.check(i1 %below, ptr @fail)
  %differs = icmp ne i64 %n, %x
  call void (i1, ptr, ...) @jitney.check(i1 %differs, ptr @fail)
  %after = call i64 (i64, i64, ptr, ...) @jitney.checked_add.i64(i64 %x, i64 1, ptr @fail)
  %within = icmp sle i64 %x, %n
  ret i1 %within
}

declare void @fail(i64, i64, i64) noreturn
declare void @jitney.check(i1, ptr, ...)
declare i64 @jitney.checked_add.i64(i64, i64, ptr, ...)
