; Numbers that are never negative need no sign fix-ups, and small ones divide in 32 bits.
; PASSES: ranges
; CHECK-LABEL: @small(
; CHECK: urem i32
; CHECK-LABEL: @unknown(
; CHECK: @jitney.floor_mod
; RUN: small(1000, 7) == 6 and unknown(-1000, 7) == 1
define i64 @small(i32 %x, i16 %y) {
entry:
  %a = zext i32 %x to i64
  %b = zext i16 %y to i64
  %r = call i64 @jitney.floor_mod.i64(i64 %a, i64 %b)
  ret i64 %r
}

define i64 @unknown(i64 %a, i16 %y) {
entry:
  %b = zext i16 %y to i64
  %r = call i64 @jitney.floor_mod.i64(i64 %a, i64 %b)
  ret i64 %r
}

declare i64 @jitney.floor_mod.i64(i64, i64)
