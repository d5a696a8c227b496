; A short loop needs no poll, a counted one polls between stretches, and any other polls as it goes.
; PASSES: invert-loops,fold-branches,place-polls
; CHECK-LABEL: @short(
; CHECK-NOT: @jitney.poll
; CHECK-LABEL: @counted(
; CHECK: @llvm.smin
; CHECK: @jitney.poll
; CHECK-LABEL: @endless(
; CHECK: @jitney.poll
; REMARK: poll kept
; RUN: counted(0) == 0 and counted(5) == 4
define void @short(ptr %a) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, 100
  br i1 %more, label %body, label %done
body:
  %stopped = call i1 (ptr, ptr, ...) @jitney.poll(ptr @flag, ptr @fail)
  %target = getelementptr inbounds i64, ptr %a, i64 %i
  store i64 %i, ptr %target
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}

define i64 @counted(i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %mixed = phi i64 [0, %entry], [%new, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %stopped = call i1 (ptr, ptr, ...) @jitney.poll(ptr @flag, ptr @fail)
  %new = xor i64 %mixed, %i
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i64 %mixed
}

define void @endless() {
entry:
  br label %again
again:
  %stopped = call i1 (ptr, ptr, ...) @jitney.poll(ptr @flag, ptr @fail)
  br label %again
}

declare void @fail(i64, i64, i64) noreturn
declare i1 @jitney.poll(ptr, ptr, ...)
@flag = global i32 0
