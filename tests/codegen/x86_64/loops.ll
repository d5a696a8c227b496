; The loop has no copy, although its old counter is used after the step and after the loop.
; CHECK-LABEL: scan:
; CHECK: .p2align
; CHECK-NOT: mov r{{..}}, r
; CHECK: j{{.*}}
; RUN: scan(array("q", [1, 2, 9, 4]), 5) == 2 and scan(array("q", [9]), 5) == 0
define i64 @scan(ptr %p, i64 %limit) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %q = getelementptr i64, ptr %p, i64 %i
  %v = load i64, ptr %q
  %small = icmp slt i64 %v, %limit
  br i1 %small, label %loop, label %exit
exit:
  ret i64 %i
}
