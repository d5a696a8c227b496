; PASSES: promote-exposed, forward-loads
; RUN: counted(10) == 110 and counted(3) == 3
; RUN: joined(array("i", [5]), True) == 1 and joined(array("i", [5]), False) == 5

define void @bump(ptr %p) {
  %old = load i32, ptr %p
  %new = add i32 %old, 100
  store i32 %new, ptr %p
  ret void
}

; The local lives in a register and in memory, and is read back only after the call that is given its address.
; CHECK-LABEL: @counted(
; CHECK-NOT: load
; CHECK: call void @bump
; CHECK-NEXT: load i32, ptr %count
; CHECK-NOT: load
; CHECK: store i32 %new, ptr %count
; CHECK-NOT: load
; CHECK: ret i32
define i32 @counted(i32 %n) {
entry:
  %count = alloca i32
  store i32 0, ptr %count
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %rare = icmp eq i32 %i, 7
  br i1 %rare, label %call, label %latch, !prof !0
call:
  call void @bump(ptr %count)
  br label %latch
latch:
  %old = load i32, ptr %count
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %head, label %done
done:
  %r = load i32, ptr %count
  ret i32 %r
}

; CHECK-LABEL: @joined(
; CHECK: phi i32 [ 1, %yes ], [ %seen, %no ]
define i32 @joined(ptr %p, i1 %c) {
  br i1 %c, label %yes, label %no
yes:
  store i32 1, ptr %p
  br label %join
no:
  %seen = load i32, ptr %p
  br label %join
join:
  %r = load i32, ptr %p
  ret i32 %r
}

!0 = !{!"branch_weights", i32 1, i32 100}
