; CHECK-LABEL: larger:
; CHECK: cmova
; RUN: larger(3, 9) == 9 and larger(9, 3) == 9
define i32 @larger(i32 %a, i32 %b) {
  %r = call i32 asm "cmpl $0, $2\0A cmova $2, $0", "=r,0,r,~{cc}"(i32 %a, i32 %b)
  ret i32 %r
}

; Named registers, one of them callee-saved, and several results.
; CHECK-LABEL: has_sse2:
; CHECK: push rbx
; RUN: has_sse2()
define i1 @has_sse2() {
  %r = call {i32, i32, i32, i32} asm "cpuid", "={ax},={bx},={cx},={dx},0,~{flags}"(i32 1)
  %d = extractvalue {i32, i32, i32, i32} %r, 3
  %s = lshr i32 %d, 26
  %b = trunc i32 %s to i1
  ret i1 %b
}

; A memory operand, a constant, a flag as the result, and a local label.
; RUN: (lambda a: (drop(a), drop(a), a[0]))(array("i", [10])) == (0, 1, 0)
define i8 @drop(ptr %p) {
  %z = call i8 asm sideeffect "jmp 1f; ud2; 1: subl $2, $0", "=*m,={@ccz},i,*m"(ptr elementtype(i32) %p, i32 5, ptr elementtype(i32) %p)
  ret i8 %z
}

; RUN: low_byte(0x1234) == 0x34 and twice(1.5) == 3.0
define i64 @low_byte(i64 %x) {
  %r = call i64 asm inteldialect "movzx ${0:k}, ${1:b}", "=r,q"(i64 %x)
  ret i64 %r
}

define double @twice(double %x) {
  %r = call double asm "addsd $0, $0", "=x,0"(double %x)
  ret double %r
}

; "+g" on a variable in memory ties an input to an indirect output.
; RUN: (lambda a: (increment(a), a[0]))(array("i", [4])) == (None, 5)
define void @increment(ptr %p) {
  %old = load i32, ptr %p
  call void asm "incl $0", "=*imr,0"(ptr elementtype(i32) %p, i32 %old)
  ret void
}
