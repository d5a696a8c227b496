; LEVEL: 2
; RUN: by_value(5) == 5
; RUN: depth(3) == 3
; REMARK: not inlined: with_buffer: its locals

; The copy of an argument is a read, whatever the callee does.
; CHECK-LABEL: @by_value(
; CHECK: store i64 %x
define i64 @by_value(i64 %x) {
  %slot = alloca i64
  store i64 %x, ptr %slot
  %r = call i64 @first(ptr byval(i64) %slot)
  ret i64 %r
}

define i64 @first(ptr byval(i64) %p) noinline memory(none) {
  %r = load i64, ptr %p
  ret i64 %r
}

; CHECK-LABEL: @depth(
; CHECK-NOT: alloca
; CHECK: ret i64
define i64 @depth(i64 %n) {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %leaf, label %deeper
leaf:
  %zero = call i64 @with_buffer(i64 %n)
  ret i64 %zero
deeper:
  %less = add i64 %n, -1
  %below = call i64 @depth(i64 %less)
  %r = sub i64 %below, -1
  store volatile i64 %r, ptr @seen
  ret i64 %r
}

define i64 @with_buffer(i64 %i) {
  %buffer = alloca [512 x i64]
  %p = getelementptr i64, ptr %buffer, i64 %i
  store volatile i64 %i, ptr %p
  ret i64 %i
}

; CHECK-LABEL: @freestanding(
; CHECK: call i32 @abs
define i32 @freestanding(i32 %x) "no-builtins" {
  %r = call i32 @abs(i32 %x)
  ret i32 %r
}

; CHECK-LABEL: @last_call(
; CHECK: musttail call
; CHECK-NEXT: ret void
define void @last_call() {
  musttail call void @abort()
  ret void
}

@seen = global i64 0
declare i32 @abs(i32)
declare void @abort() noreturn
