; PASSES: simplify, dead-code
; RUN: at_least_one(1) and not at_least_one(0)
; RUN: rotated(0x12345678, 8) == 0x78123456 and rotated(5, 0) == 5
; RUN: magnitude(-7) == 7 and at_least_five(4) == 5 and at_least_five(6) == 6
; RUN: floored(-7) == -2 * 4 + 1
; RUN: is_even(-4) and not is_even(-3)
; RUN: is_digit(48) and is_digit(57) and not is_digit(47) and not is_digit(58)
; RUN: majority(0b1100, 0b1010, 0b0110) == 0b1100
; RUN: modulo_power(1000, 4) == 8 and scaled(7) == 21

; CHECK-LABEL: @at_least_one(
; CHECK: icmp sgt i32 %x, 0
define i1 @at_least_one(i32 %x) {
  %r = icmp sle i32 1, %x
  ret i1 %r
}

; CHECK-LABEL: @rotated(
; CHECK: @llvm.fshr.i32(i32 %x, i32 %x,
define i32 @rotated(i32 %x, i32 %n) {
  %minus = sub i32 0, %n
  %back = and i32 %minus, 31
  %forth = and i32 %n, 31
  %low = lshr i32 %x, %forth
  %high = shl i32 %x, %back
  %r = or i32 %low, %high
  ret i32 %r
}

; CHECK-LABEL: @magnitude(
; CHECK: @llvm.abs.i32(i32 %x
define i32 @magnitude(i32 %x) {
  %c = icmp slt i32 %x, 0
  %minus = sub i32 0, %x
  %r = select i1 %c, i32 %minus, i32 %x
  ret i32 %r
}

; CHECK-LABEL: @at_least_five(
; CHECK: @llvm.smax.i32(i32 %x, i32 5)
define i32 @at_least_five(i32 %x) {
  %c = icmp sge i32 %x, 5
  %r = select i1 %c, i32 %x, i32 5
  ret i32 %r
}

; CHECK-LABEL: @floored(
; CHECK-NOT: call
; CHECK: and i64 %x, 3
define i64 @floored(i64 %x) {
  %r = call i64 @jitney.floor_mod.i64(i64 %x, i64 4)
  %q = call i64 @jitney.floor_div.i64(i64 %x, i64 4)
  %back = mul i64 %q, 4
  %sum = add i64 %back, %r
  ret i64 %sum
}

; CHECK-LABEL: @is_even(
; CHECK: and i32 %x, 1
define i1 @is_even(i32 %x) {
  %rest = srem i32 %x, 2
  %r = icmp eq i32 %rest, 0
  ret i1 %r
}

; CHECK-LABEL: @is_digit(
; CHECK: add i8 %c, -48
; CHECK-NEXT: icmp ult i8 {{.*}}, 10
; CHECK-NEXT: ret
define i1 @is_digit(i8 %c) {
  %wide = sext i8 %c to i32
  %low = icmp sge i32 %wide, 48
  %high = icmp sle i32 %wide, 57
  %a = zext i1 %low to i32
  %b = zext i1 %high to i32
  %both = and i32 %a, %b
  %r = icmp ne i32 %both, 0
  ret i1 %r
}

; CHECK-LABEL: @majority(
; CHECK: xor i32 %b, %c
define i32 @majority(i32 %a, i32 %b, i32 %c) {
  %ab = and i32 %a, %b
  %ac = and i32 %c, %a
  %r = xor i32 %ab, %ac
  ret i32 %r
}

; CHECK-LABEL: @modulo_power(
; CHECK-NOT: urem
; CHECK: ret
define i32 @modulo_power(i32 %x, i32 %n) {
  %power = shl i32 1, %n
  %r = urem i32 %x, %power
  ret i32 %r
}

; CHECK-LABEL: @scaled(
; CHECK: mul nsw i32 %x, 3
define i32 @scaled(i32 %x) {
  %product = mul nsw i32 %x, 12
  %r = sdiv i32 %product, 4
  ret i32 %r
}

; The sum may be poison exactly when the first test fails, so this is not an `and`.
; CHECK-LABEL: @guarded(
; CHECK: select i1 %fits
define i1 @guarded(i32 %x, i32 %y) {
  %fits = icmp slt i32 %x, 100
  %next = add nsw i32 %x, 1
  %less = icmp slt i32 %next, %y
  %r = select i1 %fits, i1 %less, i1 false
  ret i1 %r
}

declare i64 @jitney.floor_div.i64(i64, i64)
declare i64 @jitney.floor_mod.i64(i64, i64)
