; One division gives quotient and remainder, and one multiplication both halves of a product.
; CHECK-LABEL: digits:
; CHECK: idiv
; CHECK-NOT: idiv
; CHECK: ret
; RUN: digits(47, 10) == 4 ^ 7 and digits(-47, 10) == -4 ^ -7
define i32 @digits(i32 %a, i32 %b) {
  %r = srem i32 %a, %b
  %q = sdiv i32 %a, %b
  %x = xor i32 %q, %r
  ret i32 %x
}

; CHECK-LABEL: fold:
; CHECK: mul
; CHECK-NOT: mul
; CHECK: ret
; RUN: fold(2**62 + 3, 8) == 2 ^ 24
define i64 @fold(i64 %a, i64 %b) {
  %wa = zext i64 %a to i128
  %wb = zext i64 %b to i128
  %p = mul i128 %wa, %wb
  %s = lshr i128 %p, 64
  %high = trunc i128 %s to i64
  %low = trunc i128 %p to i64
  %x = xor i64 %high, %low
  ret i64 %x
}
