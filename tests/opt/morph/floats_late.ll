; PASSES: fuse, square-roots, dead-code
; CPU: x86-64-v3
; RUN: fused(2.0, 3.0, 10.0) == 4.0 and root(9.0) == 3.0 and math.isnan(root(-1.0))

; CHECK-LABEL: @fused(
; CHECK: fneg
; CHECK-NEXT: @llvm.fmuladd
define double @fused(double %a, double %b, double %c) {
  %p = fmul contract double %a, %b
  %r = fsub contract double %c, %p
  ret double %r
}

; CHECK-LABEL: @rounded_twice(
; CHECK: fadd
define double @rounded_twice(double %a, double %b, double %c) {
  %p = fmul double %a, %b
  %r = fadd contract double %c, %p
  ret double %r
}

; CHECK-LABEL: @root(
; CHECK: @llvm.sqrt.f64
; CHECK: fcmp olt double %x, 0.0
; CHECK: call double @sqrt
define double @root(double %x) {
  %r = call double @sqrt(double %x)
  ret double %r
}

declare double @sqrt(double)
