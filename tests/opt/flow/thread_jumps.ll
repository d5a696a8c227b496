; PASSES: thread-jumps, fold-branches, dead-code
; RUN: [find(x, 7) for x in (-1, 0, 3)] == [-1, 7, 10]

; One path brings -1, and the other has just found that %x is not negative, so neither needs the test.
; CHECK: br i1 %missing
; CHECK-NOT: {{icmp|phi}}
define i32 @find(i32 %x, i32 %y) {
entry:
  %missing = icmp slt i32 %x, 0
  br i1 %missing, label %test, label %look
look:
  br label %test
test:
  %index = phi i32 [ -1, %entry ], [ %x, %look ]
  %sum = add i32 %index, %y
  %failed = icmp eq i32 %index, -1
  br i1 %failed, label %none, label %some
none:
  %back = sub i32 %sum, %y
  ret i32 %back
some:
  ret i32 %sum
}
