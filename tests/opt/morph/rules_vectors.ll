; PASSES: simplify, dead-code
; RUN: lanes(3, 4) == 7

; CHECK-LABEL: @lanes(
; CHECK-NEXT: :
; CHECK-NEXT: add i32 %x, %y
define i32 @lanes(i32 %x, i32 %y) {
  %one = insertelement <4 x i32> poison, i32 %x, i64 0
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  %set = insertelement <4 x i32> %all, i32 %y, i64 2
  %back = shufflevector <4 x i32> %set, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %a = extractelement <4 x i32> %back, i64 0
  %b = extractelement <4 x i32> %back, i64 1
  %r = add i32 %a, %b
  ret i32 %r
}
