; PASSES: dead-stores, dead-code
; RUN: (lambda cell: (fails(before_check, cell, False), cell[0]))(array("i", [0])) == (True, 1)

; CHECK-LABEL: @overwritten(
; CHECK-NOT: store i32 1
; CHECK: store i32 2
; CHECK: store i64 3
define void @overwritten(ptr %p, i1 %c) {
  store i32 1, ptr %p
  br i1 %c, label %yes, label %no
yes:
  store i32 2, ptr %p
  ret void
no:
  store i64 3, ptr %p
  ret void
}

; CHECK-LABEL: @before_check(
; CHECK: store i32 1
define void @before_check(ptr noalias %p, i1 %ok) {
  store i32 1, ptr %p
  call void @jitney.check(i1 %ok, ptr @fail)
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @maybe_read(
; CHECK: store i32 1
define i32 @maybe_read(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %r = load i32, ptr %q
  store i32 2, ptr %p
  ret i32 %r
}

; CHECK-LABEL: @never_read(
; CHECK-NEXT: :
; CHECK-NEXT: ret void
define void @never_read(i64 %i) {
  %a = alloca [8 x i32]
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 32, i1 false)
  %p = getelementptr i32, ptr %a, i64 %i
  store i32 1, ptr %p
  ret void
}

declare void @fail()
declare void @jitney.check(i1, ptr)
