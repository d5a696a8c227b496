; PASSES: simplify, dead-code
; RUN: small(2**31 - 1, 2**31 - 1) == (2**31 - 1) ** 2
; RUN: there_and_back(10) == 13 and fails(there_and_back, 2**63 - 5)
; RUN: last(3) == 2 and fails(last, 0)

; CHECK-LABEL: @small(
; CHECK: mul nsw i64
define i64 @small(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %r = call i64 @jitney.checked_mul.i64(i64 %x, i64 %y, ptr @fail)
  ret i64 %r
}

; CHECK-LABEL: @there_and_back(
; CHECK: checked_add{{.*}}(i64 %x, i64 5,
; CHECK-NEXT: add nsw i64 %x, 3
define i64 @there_and_back(i64 %x) {
  %there = call i64 @jitney.checked_add.i64(i64 %x, i64 5, ptr @fail)
  %r = call i64 @jitney.checked_sub.i64(i64 %there, i64 2, ptr @fail)
  ret i64 %r
}

; CHECK-LABEL: @last(
; CHECK: icmp sgt i64 %length, 0
; CHECK: add nsw i64 %length, -1
define i64 @last(i64 %length) {
  %r = call i64 @jitney.checked_index(i64 -1, i64 %length, ptr @fail)
  ret i64 %r
}

declare void @fail()
declare i64 @jitney.checked_add.i64(i64, i64, ptr)
declare i64 @jitney.checked_sub.i64(i64, i64, ptr)
declare i64 @jitney.checked_mul.i64(i64, i64, ptr)
declare i64 @jitney.checked_index(i64, i64, ptr)
