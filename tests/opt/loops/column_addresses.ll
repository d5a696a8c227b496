; Walking down a column adds the length of a row, and multiplies nothing.
; PASSES: invert-loops,fold-branches,reduce-addresses,dead-code
; CHECK: phi
; CHECK-NOT: mul
; CHECK: ret
; RUN: column(array("q", range(9)), 3, 1) == 1 + 4 + 7
define i64 @column(ptr %a, i64 %n, i64 %j) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %total = phi i64 [0, %entry], [%sum, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %row = mul nsw i64 %i, %n
  %k = add nsw i64 %row, %j
  %x.at = getelementptr inbounds i64, ptr %a, i64 %k
  %x = load i64, ptr %x.at
  %sum = add i64 %total, %x
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i64 %total
}
