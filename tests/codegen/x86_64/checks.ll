; A check is one comparison and one jump to cold code. A negative index is adjusted there.
; CHECK-LABEL: at:
; CHECK: cmp rdx, rsi
; CHECK-NEXT: jae
; CHECK-NOT: push
; CHECK: ret
; CHECK: .text.cold
; CHECK: call fail
; RUN: [at(array("q", [7, 8, 9]), 3, i) for i in (0, 2, -1, -3)] == [7, 9, 9, 7]
; RUN: all(fails(at, array("q", [7, 8, 9]), 3, i) for i in (3, -4, -(2**63), 2**63 - 1))
declare void @fail(i64, i64, i64)
declare i64 @jitney.checked_index(i64, i64, ptr, ...)
define i64 @at(ptr %p, i64 %n, i64 %i) {
  %j = call i64 (i64, i64, ptr, ...) @jitney.checked_index(i64 %i, i64 %n, ptr @fail, i64 1)
  %q = getelementptr i64, ptr %p, i64 %j
  %v = load i64, ptr %q
  ret i64 %v
}
