; The early exit runs before any register is saved.
; CHECK-LABEL: early:
; CHECK-NOT: push
; CHECK: test rdi, rdi
; CHECK: push
; RUN: early(0) == 1 and early(-4) == 0
declare i64 @labs(i64) nobuiltin
@through = global ptr @labs
define i64 @early(i64 %x) {
  %zero = icmp eq i64 %x, 0
  br i1 %zero, label %quick, label %slow
quick:
  ret i64 1
slow:
  %f = load ptr, ptr @through
  %y = call i64 %f(i64 %x)
  %r = add i64 %y, %x
  ret i64 %r
}

; A frame of many pages touches each of them.
; CHECK-LABEL: large:
; CHECK: sub rsp, 4096
; CHECK-NEXT: test dword ptr [rsp], eax
; RUN: large(99_999) == 7
define i8 @large(i64 %i) {
  %room = alloca [100000 x i8]
  %p = getelementptr i8, ptr %room, i64 %i
  store volatile i8 7, ptr %p
  %v = load volatile i8, ptr %p
  ret i8 %v
}

; CHECK-LABEL: forward:
; CHECK-NOT: call
; CHECK: jmp r11
; RUN: forward(-5) == 5
define i64 @forward(i64 %x) {
  %f = load ptr, ptr @through
  %y = tail call i64 %f(i64 %x)
  ret i64 %y
}
