; PASSES: number-values, dead-code, fold-branches
; RUN: twice(2, 3) == 25 and retested(3) == 1 and retested(9) == 0
; RUN: checked(array("q", [1]), 2) == 2 and fails(checked, array("q", [2]), 2)
; REMARK: check removed: the same check was made earlier

; The survivor keeps only the flags that both had.
; CHECK-LABEL: @twice(
; CHECK: %x = add i32 %a, %b
; CHECK-NEXT: mul i32 %x, %x
define i32 @twice(i32 %a, i32 %b) {
  %x = add nsw i32 %a, %b
  %y = add i32 %b, %a
  %r = mul i32 %x, %y
  ret i32 %r
}

; CHECK-LABEL: @retested(
; CHECK: icmp
; CHECK-NOT: {{icmp|ret i32 2}}
define i32 @retested(i32 %x) {
  %small = icmp slt i32 %x, 5
  br i1 %small, label %inner, label %large
inner:
  %also = icmp slt i32 %x, 8
  br i1 %also, label %yes, label %never
yes:
  ret i32 1
never:
  ret i32 2
large:
  ret i32 0
}

; The second check goes only together with the second load: the index that is used is the one that was checked.
; CHECK-LABEL: @checked(
; CHECK: %i = load
; CHECK-NEXT: %a = call i64 @jitney.checked_index{{.*}}(i64 %i,
; CHECK-NEXT: add i64 %a, %a
define i64 @checked(ptr %p, i64 %length) {
  %i = load i64, ptr %p
  %a = call i64 @jitney.checked_index(i64 %i, i64 %length, ptr @fail)
  %j = load i64, ptr %p
  %b = call i64 @jitney.checked_index(i64 %j, i64 %length, ptr @fail)
  %r = add i64 %a, %b
  ret i64 %r
}

declare void @fail()
declare i64 @jitney.checked_index(i64, i64, ptr)
