; PASSES: simplify, dead-code
; RUN: math.copysign(1, strict(-0.0)) == 1 and strict(3.0) == 0.125
; RUN: fast(2.0) == 480.0

; Adding zero changes -0, and a third has no exact reciprocal.
; CHECK-LABEL: @strict(
; CHECK: fadd double %x, 0.0
; CHECK: fdiv double {{.*}}, 3.0
; CHECK: fmul double {{.*}}, 0.125
define double @strict(double %x) {
  %a = fadd double %x, 0.0
  %b = fdiv double %a, 3.0
  %r = fdiv double %b, 8.0
  ret double %r
}

; CHECK-LABEL: @fast(
; CHECK-NOT: {{fadd|call}}
; CHECK: fmul fast double {{.*}}, 15.0
define double @fast(double %x) {
  %a = fadd fast double %x, 0.0
  %p = call fast double @llvm.pow.f64(double %a, double 5.0)
  %b = fmul fast double %p, 3.0
  %r = fmul fast double %b, 5.0
  ret double %r
}
