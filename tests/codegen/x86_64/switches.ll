; PASSES: dead-code
; A dense run becomes a table, a few targets in a narrow range a bit test, and the rest comparisons.
; CHECK-LABEL: classify:
; CHECK-DAG: jmp r
; CHECK-DAG: bt
; RUN: [classify(x) for x in range(-1, 7)] == [0, 1, 2, 3, 4, 0, 1, 0]
; RUN: [x for x in range(990, 1070) if classify(x) == 2] == [1000, 1009, 1013, 1032, 1060]
; RUN: classify(-(2**31)) == 4 and classify(2**31 - 1) == 0
define i32 @classify(i32 %x) {
entry:
  switch i32 %x, label %join [
    i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 5, label %a
    i32 1000, label %b  i32 1009, label %b  i32 1013, label %b  i32 1032, label %b  i32 1060, label %b
    i32 -2147483648, label %d
  ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
d:
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ 1, %a ], [ 2, %b ], [ 3, %c ], [ 4, %d ]
  ret i32 %r
}
