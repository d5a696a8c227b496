; PASSES: weigh, sink, layout
; RUN: total(4) == 6 and fails(total, 200)

; The loop is in one piece and ends in its test. The failure comes last, with what only it needs.
; CHECK: entry:
; CHECK: body:
; CHECK: step:
; CHECK: head:
; CHECK: done:
; CHECK: failed:
; CHECK-NEXT: %detail = mul
define i64 @total(i64 %n) {
entry:
  br label %head
failed:
  call void @jitney.throw(ptr @fail, i64 %detail)
  unreachable
done:
  ret i64 %sum
head:
  %i = phi i64 [ 0, %entry ], [ %next, %step ]
  %sum = phi i64 [ 0, %entry ], [ %more, %step ]
  %going = icmp slt i64 %i, %n
  br i1 %going, label %body, label %done
step:
  %more = add i64 %sum, %i
  %next = add i64 %i, 1
  br label %head
body:
  %detail = mul i64 %i, 3
  %bad = icmp sgt i64 %i, 100
  br i1 %bad, label %failed, label %step
}

declare void @fail(i64)
declare void @jitney.throw(ptr, i64)
