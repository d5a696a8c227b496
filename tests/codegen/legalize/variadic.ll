; The `va_arg` instruction, which clang never writes, through the registers and on to the stack.
@format = constant [18 x i8] c"%ld %g %Lg %lx\0A\00\00\00"
declare i32 @printf(ptr, ...)

define void @show(i32 %rounds, ...) {
entry:
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  br label %loop
loop:
  %left = phi i32 [%rounds, %entry], [%next, %loop]
  %a = va_arg ptr %list, i64
  %b = va_arg ptr %list, double
  %c = va_arg ptr %list, x86_fp80
  %d = va_arg ptr %list, i128
  %shifted = lshr i128 %d, 60
  %high = trunc i128 %shifted to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %a, double %b, x86_fp80 %c, i64 %high)
  %next = sub i32 %left, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  call void (i32, ...) @show(i32 3,
      i64 1, double 2.0, x86_fp80 0xK4000C000000000000000, i128 18446744073709551616,
      i64 5, double 6.0, x86_fp80 0xK4001E000000000000000, i128 36893488147419103232,
      i64 9, double 10.0, x86_fp80 0xK4002B000000000000000, i128 55340232221128654848)
  ret i32 0
}
