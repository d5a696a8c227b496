; PASSES: split-aggregates, promote-structs, build-ssa, number-values, dead-code
; RUN: copied(3, 2.5) == 5.5
; RUN: packed(0x0000000500000007) == 0x0000000600000007
; RUN: punned(1.0) == 0x3FF0
; RUN: patched(0x11223344) == 0x1122FF44
; RUN: filled(1) == 0x01010101 and filled(0xAB) == 0xABABABAB - 2**32
; RUN: pair(1.5, 2.0) == 3.5
; RUN: indexed(1) == 20

; A struct that is only copied takes its layout from its neighbours.
; CHECK-LABEL: @copied(
; CHECK-NOT: {{alloca|memcpy|load}}
; CHECK: ret double
define double @copied(i32 %n, double %x) {
  %a = alloca { i32, double }
  %b = alloca { i32, double }
  %c = alloca { i32, double }
  store i32 %n, ptr %a
  %ax = getelementptr i8, ptr %a, i64 8
  store double %x, ptr %ax
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 16, i1 false)
  %whole = load { i32, double }, ptr %c
  %cn = extractvalue { i32, double } %whole, 0
  %cx = extractvalue { i32, double } %whole, 1
  %f = sitofp i32 %cn to double
  %r = fadd double %f, %cx
  ret double %r
}

; CHECK-LABEL: @packed(
; CHECK-NOT: alloca
; CHECK: add i32
define i64 @packed(i64 %both) {
  %s = alloca { i32, i32 }, align 8
  store i64 %both, ptr %s
  %p = getelementptr i8, ptr %s, i64 4
  %high = load i32, ptr %p
  %more = add i32 %high, 1
  store i32 %more, ptr %p
  %r = load i64, ptr %s
  ret i64 %r
}

; CHECK-LABEL: @punned(
; CHECK-NOT: alloca
; CHECK: bitcast double %x to i64
define i16 @punned(double %x) {
  %u = alloca double
  store double %x, ptr %u
  %p = getelementptr i8, ptr %u, i64 6
  %r = load i16, ptr %p
  ret i16 %r
}

; CHECK-LABEL: @patched(
; CHECK-NOT: alloca
; CHECK: ret i32
define i32 @patched(i32 %x) {
  %u = alloca i32
  store i32 %x, ptr %u
  %p = getelementptr i8, ptr %u, i64 1
  store i8 255, ptr %p
  %r = load i32, ptr %u
  ret i32 %r
}

; CHECK-LABEL: @filled(
; CHECK: mul i32 {{.*}}, 16843009
define i32 @filled(i8 %byte) {
  %a = alloca [100 x i32]
  call void @llvm.memset.p0.i64(ptr %a, i8 %byte, i64 400, i1 false)
  %p = getelementptr i32, ptr %a, i64 50
  %r = load i32, ptr %p
  ret i32 %r
}

; CHECK-LABEL: @pair(
; CHECK-NEXT: :
; CHECK-NEXT: fadd float %x, %y
define float @pair(float %x, float %y) {
  %a = alloca { float, float }, align 8
  %b = alloca { float, float }, align 8
  %ay = getelementptr i8, ptr %a, i64 4
  %by = getelementptr i8, ptr %b, i64 4
  store float %x, ptr %a
  store float %y, ptr %ay
  %carried = load <2 x float>, ptr %a
  store <2 x float> %carried, ptr %b
  %p = load float, ptr %b
  %q = load float, ptr %by
  %r = fadd float %p, %q
  ret float %r
}

; CHECK-LABEL: @indexed(
; CHECK: alloca
define i32 @indexed(i64 %i) {
  %a = alloca [2 x i32]
  store [2 x i32] [i32 10, i32 20], ptr %a
  %p = getelementptr i32, ptr %a, i64 %i
  %r = load i32, ptr %p
  ret i32 %r
}
