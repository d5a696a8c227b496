; PASSES: order
; RUN: trees(1, 2, 3, 4) == 3 - (3 * 7)

; The operand that needs two registers goes before the one that needs one.
; CHECK-LABEL: @trees(
; CHECK: %heavy = mul
; CHECK-NEXT: %light = xor
define i32 @trees(i32 %a, i32 %b, i32 %c, i32 %d) {
  %light = xor i32 %a, %b
  %x = add i32 %a, %b
  %y = add i32 %c, %d
  %heavy = mul i32 %x, %y
  %r = sub i32 %light, %heavy
  ret i32 %r
}

; The load waits for its user, but not past a store.
; CHECK-LABEL: @stays(
; CHECK: load
; CHECK-NEXT: store
define i32 @stays(ptr %p, i32 %a) {
  %old = load i32, ptr %p
  store i32 0, ptr %p
  %x = add i32 %a, 1
  %y = mul i32 %x, %a
  %r = sub i32 %y, %old
  ret i32 %r
}
