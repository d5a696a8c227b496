; LEVEL: 2
; RUN: all(outside(array("i", [-(k == at) for k in range(39)]), 39, 9) == 7 for at in range(39))
; RUN: outside(array("i", [0] * 39), 39, 9) == 9
; RUN: last_side(array("i", [0, 100, -1] + [0] * 36), 39, 9) == 7

; CHECK-LABEL: @outside(
; CHECK: <4 x i32>
define i32 @outside(ptr %a, i64 %n, i32 %start) {
entry:
  br label %body
body:
  %i = phi i64 [0, %entry], [%next, %body]
  %flag = phi i32 [%start, %entry], [%second, %body]
  %p = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %is_low = icmp slt i32 %x, 0
  %first = select i1 %is_low, i32 7, i32 %flag
  %is_high = icmp sgt i32 %x, 99
  %second = select i1 %is_high, i32 7, i32 %first
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %body, label %done
done:
  ret i32 %second
}

; Set to two values, it depends on the order.
; CHECK-LABEL: @last_side(
; CHECK-NOT: <4 x i32>
define i32 @last_side(ptr %a, i64 %n, i32 %start) {
entry:
  br label %body
body:
  %i = phi i64 [0, %entry], [%next, %body]
  %flag = phi i32 [%start, %entry], [%second, %body]
  %p = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %is_low = icmp slt i32 %x, 0
  %first = select i1 %is_low, i32 7, i32 %flag
  %is_high = icmp sgt i32 %x, 99
  %second = select i1 %is_high, i32 8, i32 %first
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %body, label %done
done:
  ret i32 %second
}
