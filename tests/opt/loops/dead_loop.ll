; LEVEL: 2
; CHECK-NOT: icmp slt i64 %next
; REMARK: deleted
; RUN: [triple(n) for n in (-1, 0, 1, 50)] == [0, 0, 3, 150]
define i64 @triple(i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %total = phi i64 [0, %entry], [%sum, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %sum = add i64 %total, 3
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i64 %total
}
