; PASSES: switches, fold-branches
; RUN: [within(x) for x in range(2, 7)] == [0, 1, 1, 1, 0]
; RUN: [days(x) for x in range(-2, 5)] == [0, 31, 28, 0, 30, 31, 0]

; CHECK-LABEL: @within(
; CHECK: icmp ult i32 {{.*}}, 3
define i32 @within(i32 %x) {
  switch i32 %x, label %no [ i32 3, label %yes  i32 4, label %yes  i32 5, label %yes  i32 9, label %no ]
yes:
  ret i32 1
no:
  ret i32 0
}

; CHECK-LABEL: @days(
; CHECK-NOT: switch
; CHECK: lshr i64
define i32 @days(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 -1, label %long  i32 0, label %short  i32 2, label %usual  i32 3, label %long ]
long:
  br label %join
short:
  br label %join
usual:
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ 31, %long ], [ 28, %short ], [ 30, %usual ]
  ret i32 %r
}
