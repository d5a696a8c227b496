; PASSES: split-aggregates, simplify, dead-code
; RUN: second(True, 4) == 4 and second(False, 4) == 2

; CHECK-NOT: insertvalue
; CHECK: phi i64 [ 2, %entry ], [ %x, %yes ]
; CHECK-NEXT: ret i64
define i64 @second(i1 %c, i64 %x) {
entry:
  br i1 %c, label %yes, label %join
yes:
  %made = insertvalue { i32, { i64, i8 } } zeroinitializer, i64 %x, 1, 0
  br label %join
join:
  %s = phi { i32, { i64, i8 } } [ %made, %yes ], [ { i32 1, { i64, i8 } { i64 2, i8 3 } }, %entry ]
  %r = extractvalue { i32, { i64, i8 } } %s, 1, 0
  ret i64 %r
}
