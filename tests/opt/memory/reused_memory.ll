; Allocated memory takes the type of whatever was last stored in it, so `tbaa` does not make a store needless.
; LEVEL: 2
; RUN: (lambda cell: read_between(cell, cell))(array("i", [0])) == 1.0
; RUN: (lambda cell: (stored_again(cell, cell), cell[0]))(array("i", [0])) == (None, 7)

; CHECK-LABEL: @read_between(
; CHECK: store float
define float @read_between(ptr %p, ptr %q) {
  store float 1.0, ptr %p, !tbaa !11
  %r = load float, ptr %q, !tbaa !11
  store i32 2, ptr %p, !tbaa !10
  ret float %r
}

; CHECK-LABEL: @stored_again(
; CHECK: store float
; CHECK: store i32 7
define void @stored_again(ptr %p, ptr %q) {
  store i32 7, ptr %p, !tbaa !10
  store float 1.0, ptr %q, !tbaa !11
  store i32 7, ptr %p, !tbaa !10
  ret void
}

!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
