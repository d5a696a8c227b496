; LEVEL: 2
; REMARK: vectorized
; RUN: [gaps(array("i", [k * k for k in range(30)]), n) for n in (0, 1, 2, 30)] == [0, 0, 1, 29 * 29]

; CHECK: <4 x i32>
define i32 @gaps(ptr %a, i32 %n) {
entry:
  br label %test
test:
  %j = phi i32 [0, %entry], [%next, %body]
  %total = phi i32 [0, %entry], [%sum, %body]
  %next = add nsw i32 %j, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %done
body:
  %here = getelementptr i32, ptr %a, i32 %j
  %after = getelementptr i32, ptr %a, i32 %next
  %x = load i32, ptr %here
  %y = load i32, ptr %after
  %gap = sub i32 %y, %x
  %sum = add i32 %total, %gap
  br label %test
done:
  ret i32 %total
}
