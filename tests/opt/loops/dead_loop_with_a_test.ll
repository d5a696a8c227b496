; The last value of %i and the first of %j must not meet in the division.
; PASSES: delete-loops, dead-code
; CHECK-NOT: sdiv
; RUN: count(5) == 5
define i64 @count(i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [0, %entry], [%next, %latch]
  %j = phi i64 [4, %entry], [%k, %latch]
  %gap = sub i64 %j, %i
  %share = sdiv i64 100, %gap
  %is_some = icmp ne i64 %share, 0
  br i1 %is_some, label %grow, label %latch
grow:
  %twice = shl i64 %j, 1
  br label %latch
latch:
  %k = phi i64 [%j, %head], [%twice, %grow]
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i64 %next
}
