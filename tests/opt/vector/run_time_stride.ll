; LEVEL: 2
; CHECK: icmp {{eq|ne}} i64 %stride, 4
; CHECK: load <4 x i32>
; RUN: total(a := array("i", range(40)), 4, 20) == 190 and total(a, 8, 20) == 380
define i32 @total(ptr %a, i64 %stride, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %total = phi i32 [0, %entry], [%sum, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %offset = mul i64 %i, %stride
  %at = getelementptr i8, ptr %a, i64 %offset
  %x = load i32, ptr %at
  %sum = add i32 %total, %x
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i32 %total
}
