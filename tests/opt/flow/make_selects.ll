; PASSES: make-selects, fold-branches
; RUN: cheap(3, 5) == 8 and cheap(5, 3) == 2 and guarded(7, 0) == 0
; RUN: child(array("q", [10, 20]), True) == 20 and child(array("q", [10, 20]), False) == 10

; CHECK-LABEL: @cheap(
; CHECK-NOT: br
; CHECK: select
define i32 @cheap(i32 %a, i32 %b) {
  %c = icmp slt i32 %a, %b
  br i1 %c, label %yes, label %no
yes:
  %x = add i32 %a, %b
  br label %join
no:
  %y = sub i32 %a, %b
  br label %join
join:
  %r = phi i32 [ %x, %yes ], [ %y, %no ]
  ret i32 %r
}

; CHECK-LABEL: @guarded(
; CHECK: br i1
define i32 @guarded(i32 %a, i32 %b) {
entry:
  %c = icmp ne i32 %b, 0
  br i1 %c, label %yes, label %join
yes:
  %x = sdiv i32 %a, %b
  br label %join
join:
  %r = phi i32 [ %x, %yes ], [ 0, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @child(
; CHECK-NOT: br
; CHECK: load
; CHECK-NOT: load
define i64 @child(ptr %node, i1 %c) {
  br i1 %c, label %yes, label %no
yes:
  %right = getelementptr i8, ptr %node, i64 8
  %x = load i64, ptr %right
  br label %join
no:
  %y = load i64, ptr %node
  br label %join
join:
  %r = phi i64 [ %x, %yes ], [ %y, %no ]
  ret i64 %r
}

; CHECK-LABEL: @stored(
; CHECK: select i1 %c, i32 %a, i32 %b
; CHECK-NEXT: store
; CHECK-NEXT: ret
define void @stored(ptr %p, i1 %c, i32 %a, i32 %b) {
  br i1 %c, label %yes, label %no
yes:
  store i32 %a, ptr %p
  br label %join
no:
  store i32 %b, ptr %p
  br label %join
join:
  ret void
}
