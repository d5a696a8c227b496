; PASSES: reassociate, hoist
; RUN: summed(array("i", [1, 2, 3]), 3, 10, 100) == 336

; CHECK: add i32 %a, %b
; CHECK: loop:
; CHECK: add i32 {{.*}}, %item
; CHECK-NEXT: add i32 {{.*}}, %sum
define i32 @summed(ptr %items, i64 %n, i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %third, %loop ]
  %p = getelementptr i32, ptr %items, i64 %i
  %item = load i32, ptr %p
  %first = add nsw i32 %sum, %a
  %second = add nsw i32 %first, %item
  %third = add nsw i32 %second, %b
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %third
}
