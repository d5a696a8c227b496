; PASSES: number-values, dead-code
; RUN: (lambda cell: may_be_same(cell, cell))(array("i", [0])) == 2
; RUN: around_loop(array("i", [0, 0]), 3) == 1 + 2

@first = global i32 0
@second = global i32 0

; CHECK-LABEL: @may_be_same(
; CHECK: load
define i32 @may_be_same(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

; CHECK-LABEL: @restricted(
; CHECK: ret i32 1
define i32 @restricted(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

; CHECK-LABEL: @distinct_objects(
; CHECK: ret i32 1
define i32 @distinct_objects(i64 %i) {
  %fresh = call ptr @malloc(i64 8)
  store i32 1, ptr @first
  %somewhere = getelementptr i32, ptr @second, i64 %i
  store i32 2, ptr %somewhere
  store i32 3, ptr %fresh
  %r = load i32, ptr @first
  ret i32 %r
}

; CHECK-LABEL: @other_type_or_field(
; CHECK: ret i32 1
define i32 @other_type_or_field(ptr %p, ptr %q, ptr %s) {
  store i32 1, ptr %p, !tbaa !10
  store float 2.0, ptr %q, !tbaa !12
  store i32 3, ptr %s, !tbaa !11
  %r = load i32, ptr %p, !tbaa !10
  ret i32 %r
}

; CHECK-LABEL: @field_and_plain_int(
; CHECK: load
define i32 @field_and_plain_int(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !11
  store i32 2, ptr %q, !tbaa !13
  %r = load i32, ptr %p, !tbaa !11
  ret i32 %r
}

; CHECK-LABEL: @field_and_char(
; CHECK: load
define i32 @field_and_char(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !11
  store i8 2, ptr %q, !tbaa !14
  %r = load i32, ptr %p, !tbaa !11
  ret i32 %r
}

; CHECK-LABEL: @private_and_escaped(
; CHECK: %b = load i32, ptr %escaped
; CHECK-NEXT: add i32 %b, 1
define i32 @private_and_escaped() {
  %private = alloca i32
  %escaped = alloca i32
  call void @keep(ptr %escaped)
  store i32 1, ptr %private
  store i32 2, ptr %escaped
  call void @keep(ptr null)
  %a = load i32, ptr %private
  %b = load i32, ptr %escaped
  %r = add i32 %b, %a
  ret i32 %r
}

; CHECK-LABEL: @across_acquire(
; CHECK: load atomic
; CHECK-NEXT: load i32, ptr @first
define i32 @across_acquire() {
  store i32 1, ptr @first
  %flag = load atomic i32, ptr @second acquire, align 4
  %r = load i32, ptr @first
  ret i32 %r
}

; CHECK-LABEL: @around_loop(
; CHECK: done:
; CHECK-NEXT: %b = load i32, ptr %q
; CHECK-NEXT: add i32 %b, 1
define i32 @around_loop(ptr %p, i32 %n) {
entry:
  %q = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  store i32 9, ptr %q
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  store i32 %i, ptr %q
  %next = add i32 %i, 1
  br label %head
done:
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %r = add i32 %b, %a
  ret i32 %r
}

declare noalias ptr @malloc(i64)

define void @keep(ptr %p) {
  ret void
}

!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!10 = !{!4, !2, i64 0}
!11 = !{!4, !2, i64 4}
!12 = !{!3, !3, i64 0}
!13 = !{!2, !2, i64 0}
!14 = !{!1, !1, i64 0}
