; PASSES: infer-effects, mark-calls, number-values, dead-code
; RUN: caller(array("i", [4])) == 12

@cell = global i32 0

define i32 @looks(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

define weak i32 @replaceable(ptr %p) {
  ret i32 0
}

; CHECK-LABEL: @caller(
; CHECK: %a = call i32 @looks
; CHECK-NEXT: add i32 %a, %a
; CHECK-NEXT: add i32 %ab, 4
; CHECK-NEXT: call i32 @replaceable
define i32 @caller(ptr %p) {
  store i32 4, ptr @cell
  %a = call i32 @looks(ptr %p)
  %b = call i32 @looks(ptr %p)
  %unused = call i32 @looks(ptr @cell)
  %c = load i32, ptr @cell
  %ab = add i32 %a, %b
  %r = add i32 %ab, %c
  %kept = call i32 @replaceable(ptr %p)
  ret i32 %r
}
