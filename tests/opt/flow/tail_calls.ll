; PASSES: tail-recursion, tail-calls
; RUN: factorial(10) == 3628800 and gcd(12, 18) == 6

; CHECK-LABEL: @factorial(
; CHECK-NOT: call
define i64 @factorial(i64 %n) {
entry:
  %small = icmp slt i64 %n, 2
  br i1 %small, label %done, label %step
step:
  %less = sub i64 %n, 1
  %rest = call i64 @factorial(i64 %less)
  %product = mul nsw i64 %n, %rest
  br label %done
done:
  %r = phi i64 [ 1, %entry ], [ %product, %step ]
  ret i64 %r
}

; CHECK-LABEL: @gcd(
; CHECK-NOT: call
define i32 @gcd(i32 %a, i32 %b) {
  %ended = icmp eq i32 %b, 0
  br i1 %ended, label %done, label %step
step:
  %rest = urem i32 %a, %b
  %r = call i32 @gcd(i32 %b, i32 %rest)
  ret i32 %r
done:
  ret i32 %a
}

; CHECK-LABEL: @passes_on(
; CHECK: tail call i32 @gcd
define i32 @passes_on(i32 %a) {
  %r = call i32 @gcd(i32 %a, i32 6)
  ret i32 %r
}

; CHECK-LABEL: @lends_its_frame(
; CHECK: {{^ *}}call void @lends_its_frame
define void @lends_its_frame(ptr %outer) {
  %slot = alloca i32
  call void @lends_its_frame(ptr %slot)
  ret void
}
