; Two selects on one comparison compare once.
; CHECK-LABEL: order:
; CHECK: cmp
; CHECK-NOT: cmp
; CHECK: ret
; RUN: order(1, 2, 10, 20) == 10 - 1 and order(2, 1, 10, 20) == 20 - 10
define i64 @order(i64 %a, i64 %b, i64 %x, i64 %y) {
  %c = icmp slt i64 %a, %b
  %p = select i1 %c, i64 %x, i64 %y
  %q = select i1 %c, i64 %a, i64 %x
  %r = sub i64 %p, %q
  ret i64 %r
}

; Equality of floats needs the parity flag too.
; CHECK-LABEL: same:
; CHECK: ucomisd
; CHECK: cmovp
; RUN: same(1.0, 1.0, 5, 6) == 5 and same(math.nan, math.nan, 5, 6) == 6 and same(1.0, 2.0, 5, 6) == 6
define i64 @same(double %a, double %b, i64 %x, i64 %y) {
  %c = fcmp oeq double %a, %b
  %r = select i1 %c, i64 %x, i64 %y
  ret i64 %r
}

; The addition that sets the overflow flag also gives the sum.
; CHECK-LABEL: guarded:
; CHECK: add r{{.*}}, r
; CHECK-NEXT: j{{n?}}o
; RUN: guarded(2, 3) == 5 and fails(guarded, 2**62, 2**62)
declare void @fail(i64)
define i64 @guarded(i64 %a, i64 %b) {
  %pair = call {i64, i1} @llvm.sadd.with.overflow.i64(i64 %a, i64 %b)
  %over = extractvalue {i64, i1} %pair, 1
  br i1 %over, label %bad, label %good
bad:
  call void @fail(i64 0)
  ret i64 0
good:
  %sum = extractvalue {i64, i1} %pair, 0
  ret i64 %sum
}

; The conversion itself tells whether the float was in range.
; CHECK-LABEL: whole:
; CHECK-NOT: ucomisd
; CHECK: cvttsd2si
; CHECK-NEXT: cmp r{{.*}}, 1
; RUN: whole(-2.5) == -2 and whole(2.0**63 - 1024) == 2**63 - 1024
; RUN: all(fails(whole, x) for x in (2.0**63, -(2.0**63), math.nan, -math.inf))
define i64 @whole(double %x) {
  %size = call double @llvm.fabs.f64(double %x)
  %fits = fcmp olt double %size, 0x43E0000000000000
  br i1 %fits, label %good, label %bad
bad:
  call void @fail(i64 0)
  ret i64 0
good:
  %n = fptosi double %x to i64
  ret i64 %n
}
