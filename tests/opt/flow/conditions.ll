; PASSES: range-tests, dead-code, fold-branches, split-conditions, weigh, sink
; RUN: [c for c in range(-128, 128) if is_lower(c)] == list(range(97, 123))
; RUN: [c for c in range(-128, 128) if is_space(c)] == [9, 10, 32]
; RUN: both(1, 1) == 1 and both(1, 0) == 0 and both(0, 1) == 0
; RUN: seldom(True, 1.0, 4.0) == 0.25 and seldom(False, 1.0, 4.0) == 1.0

; CHECK-LABEL: @is_lower(
; CHECK: icmp ult i8 {{.*}}, 26
; CHECK-NOT: icmp
define i32 @is_lower(i8 %c) {
  %low = icmp sgt i8 %c, 96
  br i1 %low, label %second, label %no
second:
  %high = icmp sgt i8 %c, 122
  br i1 %high, label %no, label %yes
yes:
  ret i32 1
no:
  ret i32 0
}

; CHECK-LABEL: @is_space(
; CHECK-NOT: icmp
; CHECK: switch i8 %c
define i32 @is_space(i8 %c) {
  %blank = icmp eq i8 %c, 32
  br i1 %blank, label %yes, label %second
second:
  %other = icmp ne i8 %c, 10
  br i1 %other, label %third, label %yes
third:
  %tab = icmp eq i8 %c, 9
  br i1 %tab, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

; CHECK-LABEL: @both(
; CHECK: br i1 %x
; CHECK: br i1 %y
define i32 @both(i32 %a, i32 %b) {
  %x = icmp ne i32 %a, 0
  %y = icmp ne i32 %b, 0
  %c = and i1 %x, %y
  br i1 %c, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

; CHECK-LABEL: @seldom(
; CHECK: br i1 %c
; CHECK: fdiv
define double @seldom(i1 %c, double %a, double %b) {
  %q = fdiv double %a, %b
  %r = select i1 %c, double %q, double %a
  ret double %r
}

; RUN: greatest(array("i", [3, 9, 4]), 3) == 1
; CHECK-LABEL: @greatest(
; CHECK: br i1 %better
define i64 @greatest(ptr %items, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %chosen, %loop ]
  %p = getelementptr i32, ptr %items, i64 %i
  %q = getelementptr i32, ptr %items, i64 %best
  %item = load i32, ptr %p
  %record = load i32, ptr %q
  %better = icmp sgt i32 %item, %record
  %chosen = select i1 %better, i64 %i, i64 %best
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %chosen
}

; Each copy in an unrolled loop keeps what the one before it chose.
; RUN: greatest_by_twos(array("i", [3, 9, 4, 2]), 4) == 1
; CHECK-LABEL: @greatest_by_twos(
; CHECK-NOT: select
; CHECK: ret i64
define i64 @greatest_by_twos(ptr %items, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %chosen2, %loop ]
  %p = getelementptr i32, ptr %items, i64 %i
  %q = getelementptr i32, ptr %items, i64 %best
  %item = load i32, ptr %p
  %record = load i32, ptr %q
  %better = icmp sgt i32 %item, %record
  %chosen = select i1 %better, i64 %i, i64 %best
  %j = add i64 %i, 1
  %p2 = getelementptr i32, ptr %items, i64 %j
  %q2 = getelementptr i32, ptr %items, i64 %chosen
  %item2 = load i32, ptr %p2
  %record2 = load i32, ptr %q2
  %better2 = icmp sgt i32 %item2, %record2
  %chosen2 = select i1 %better2, i64 %j, i64 %chosen
  %next = add i64 %i, 2
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %chosen2
}

; The loads of a binary search wait too, but its branch could not be predicted.
; RUN: position(array("i", [1, 3, 5, 7]), 4, 5) == 2
; CHECK-LABEL: @position(
; CHECK: select
define i64 @position(ptr %items, i64 %n, i32 %key) {
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %chosen, %loop ]
  %size = phi i64 [ %n, %entry ], [ %half, %loop ]
  %half = lshr i64 %size, 1
  %middle = add i64 %low, %half
  %p = getelementptr i32, ptr %items, i64 %middle
  %item = load i32, ptr %p
  %within = icmp sle i32 %item, %key
  %chosen = select i1 %within, i64 %middle, i64 %low
  %more = icmp ugt i64 %half, 1
  br i1 %more, label %loop, label %done
done:
  ret i64 %chosen
}
