; LEVEL: 2
; RUN: caller(3) == 9 + 3 + 4 + 3 and fib(15) == 610
; REMARK: inlined: square
; REMARK: not inlined: replaceable
; REMARK: inlined: fib, into itself

define internal i32 @square(i32 %x) {
  %r = mul i32 %x, %x
  ret i32 %r
}

define internal i32 @spoil(ptr byval(i32) %copy) {
  %old = load i32, ptr %copy
  %new = add i32 %old, 1
  store i32 %new, ptr %copy
  ret i32 %new
}

define weak i32 @replaceable(i32 %x) {
  ret i32 %x
}

; CHECK-LABEL: @caller(
; CHECK-NOT: {{alloca|@square|@spoil}}
; CHECK: call i32 @replaceable
; CHECK-NOT: call
; CHECK: ret
define i32 @caller(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %a = call i32 @square(i32 %x)
  %b = call i32 @spoil(ptr byval(i32) %slot)
  %c = load i32, ptr %slot
  %d = call i32 @replaceable(i32 %x)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %r = add i32 %ab, %cd
  ret i32 %r
}

define i32 @fib(i32 %n) {
  %small = icmp slt i32 %n, 2
  br i1 %small, label %base, label %step
base:
  ret i32 %n
step:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %a = call i32 @fib(i32 %n1)
  %b = call i32 @fib(i32 %n2)
  %r = add i32 %a, %b
  ret i32 %r
}

define internal i32 @apply(ptr %function, i32 %x) {
  %r = call i32 %function(i32 %x)
  ret i32 %r
}

; Inlining shows where the call through a pointer goes, and a second round inlines that too.
; CHECK-LABEL: @through_pointer(
; CHECK-NEXT: :
; CHECK-NEXT: mul i32 %x, %x
define i32 @through_pointer(i32 %x) {
  %r = call i32 @apply(ptr @square, i32 %x)
  ret i32 %r
}
