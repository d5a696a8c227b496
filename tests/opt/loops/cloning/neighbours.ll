; The first iteration wraps around and the last may fail. Those between run in the copy without checks.
; PASSES: invert-loops,fold-branches,clone-loops,fold-branches
; CHECK-COUNT-2: call {{.*}}@jitney.checked_index
; CHECK-NOT: call {{.*}}@jitney.checked_index
; REMARK: cloned: a test before the loop picks a copy without 3 checks
; RUN: rotate(b := array("q", [0] * 4), array("q", [1, 2, 3, 4]), 4, 4, 4) is None and b.tolist() == [4, 1, 2, 3]
; RUN: fails(rotate, b := array("q", [0] * 4), array("q", [1, 2, 3, 4]), 4, 4, 3) and b.tolist() == [4, 1, 2, 0]
define void @rotate(ptr %b, ptr %a, i64 %n, i64 %a.length, i64 %b.length) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %stopped = call i1 (ptr, ptr, ...) @jitney.poll(ptr @flag, ptr @fail)
  %before = call i64 (i64, i64, ptr, ...) @jitney.checked_sub.i64(i64 %i, i64 1, ptr @fail)
  %from = call i64 (i64, i64, ptr, ...) @jitney.checked_index(i64 %before, i64 %a.length, ptr @fail, i64 0)
  %x.at = getelementptr inbounds i64, ptr %a, i64 %from
  %x = load i64, ptr %x.at
  %to = call i64 (i64, i64, ptr, ...) @jitney.checked_index(i64 %i, i64 %b.length, ptr @fail, i64 0)
  %target = getelementptr inbounds i64, ptr %b, i64 %to
  store i64 %x, ptr %target
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_index(i64, i64, ptr, ...)
declare i64 @jitney.checked_sub.i64(i64, i64, ptr, ...)
declare i1 @jitney.poll(ptr, ptr, ...)
@flag = global i32 0
