; PASSES: checked-selects, fold-branches
; RUN: steps(27) == 111 and fails(steps, 2**62 + 1)
; RUN: steps(2**62) == 62

; The last run would overflow in the arm that it never takes.
; CHECK: loop:
; CHECK-NOT: br
; CHECK: @jitney.check
; CHECK: select
define i64 @steps(i64 %start) {
entry:
  br label %loop
loop:
  %n = phi i64 [ %start, %entry ], [ %following, %join ]
  %count = phi i64 [ 0, %entry ], [ %more, %join ]
  %is_odd = trunc i64 %n to i1
  br i1 %is_odd, label %odd, label %even
odd:
  %tripled = call i64 @jitney.checked_mul.i64(i64 %n, i64 3, ptr @fail)
  %up = call i64 @jitney.checked_add.i64(i64 %tripled, i64 1, ptr @fail)
  br label %join
even:
  %down = ashr i64 %n, 1
  br label %join
join:
  %following = phi i64 [ %up, %odd ], [ %down, %even ]
  %more = add i64 %count, 1
  %done = icmp eq i64 %following, 1
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %more
}

declare void @fail()
declare i64 @jitney.checked_add.i64(i64, i64, ptr)
declare i64 @jitney.checked_mul.i64(i64, i64, ptr)
