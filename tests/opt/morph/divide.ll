; PASSES: divide
; RUN: all(by_seven(x) == x % 2**64 // 7 for x in (0, 6, 7, -1, -2**63))
; RUN: all(toward_zero(x) == int(x / -10) for x in (0, 9, -9, 10, -10, 2**31 - 1, -2**31))
; RUN: all(floored(x) == x % 1000003 for x in (0, -1, 1000003, -1000003, 2**63 - 1, -2**63))

; CHECK-NOT: {{udiv|sdiv|call i64 @jitney.floor_mod}}
define i64 @by_seven(i64 %x) {
  %r = udiv i64 %x, 7
  ret i64 %r
}

define i32 @toward_zero(i32 %x) {
  %r = sdiv i32 %x, -10
  ret i32 %r
}

define i64 @floored(i64 %x) {
  %r = call i64 @jitney.floor_mod.i64(i64 %x, i64 1000003)
  ret i64 %r
}

declare i64 @jitney.floor_mod.i64(i64, i64)
