; LEVEL: 2
; CHECK-LABEL: @neighbours(
; CHECK-NOT: urem
; CHECK-LABEL: @far_ahead(
; CHECK: urem
; RUN: [neighbours(array("q", [2, 3, 5]), n) for n in (0, 1, 3)] == [0, 4, 6 + 15 + 10]
; RUN: [far_ahead(n) for n in (1, 2, 5)] == [0, 1, 10]
define i64 @neighbours(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %body]
  %total = phi i64 [0, %entry], [%sum, %body]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add nsw i64 %i, 1
  %j = srem i64 %next, %n
  %p = getelementptr i64, ptr %a, i64 %i
  %q = getelementptr i64, ptr %a, i64 %j
  %x = load volatile i64, ptr %p
  %y = load volatile i64, ptr %q
  %product = mul i64 %x, %y
  %sum = add i64 %total, %product
  br label %test
done:
  ret i64 %total
}

define i64 @far_ahead(i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %body]
  %total = phi i64 [0, %entry], [%sum, %body]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add nsw i64 %i, 1
  %ahead = add nsw i64 %i, 3
  %j = srem i64 %ahead, %n
  %sum = add i64 %total, %j
  br label %test
done:
  ret i64 %total
}
