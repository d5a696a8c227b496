; PASSES: constants, dead-code, fold-branches
; RUN: steady(5) == 1

; %x changes only if it is not 1, and it starts as 1.
; CHECK-NOT: mul
; CHECK: ret i32 1
define i32 @steady(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %x = phi i32 [ 1, %entry ], [ %y, %latch ]
  %odd = icmp ne i32 %x, 1
  br i1 %odd, label %change, label %latch
change:
  %changed = mul i32 %x, %n
  br label %latch
latch:
  %y = phi i32 [ %x, %head ], [ %changed, %change ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i32 %y
}
