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

; RUN: [weight(x, 7) for x in range(-1, 6)] == [0, 8.5, 9.25, 0, 7.5, -3, 0]
; CHECK-LABEL: @weight(
; CHECK-NOT: switch
; CHECK: load double
define double @weight(i8 %x, double %more) {
entry:
  switch i8 %x, label %join [ i8 0, label %a  i8 1, label %b  i8 3, label %c  i8 4, label %d ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
d:
  br label %join
join:
  %r = phi double [ 0.0, %entry ], [ 1.5, %a ], [ 2.25, %b ], [ 0.5, %c ], [ -10.0, %d ]
  %extra = phi double [ 0.0, %entry ], [ %more, %a ], [ %more, %b ], [ %more, %c ], [ %more, %d ]
  %sum = fadd double %r, %extra
  ret double %sum
}

; The default is not a constant, so the gaps between the cases must not reach the table.
; RUN: bytes(complement(c) for c in b"ACGTN@U\x01") == b"TGCAN@U\x01" and complement(65 + 64) == 129
; CHECK-LABEL: @complement(
; CHECK-NOT: switch
; CHECK: load i32
define i32 @complement(i32 %c) {
entry:
  switch i32 %c, label %join [ i32 65, label %A  i32 67, label %C  i32 71, label %G  i32 84, label %T ]
A:
  br label %join
C:
  br label %join
G:
  br label %join
T:
  br label %join
join:
  %r = phi i32 [ %c, %entry ], [ 84, %A ], [ 71, %C ], [ 67, %G ], [ 65, %T ]
  ret i32 %r
}
