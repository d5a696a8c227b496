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

; The load stays before the store; the step of the pointer moves after it.
; CHECK-LABEL: @walks(
; CHECK: load
; CHECK-NEXT: store
; CHECK-NEXT: %next = getelementptr
define void @walks(ptr %start) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr %p, i64 1
  %more = load i1, ptr %p
  store i8 0, ptr %p
  br i1 %more, label %loop, label %done
done:
  ret void
}
