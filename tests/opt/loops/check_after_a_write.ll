; The first write must happen before the check fails, so the check cannot be hoisted.
; PASSES: invert-loops,fold-branches,hoist
; CHECK: store
; CHECK: @jitney.checked_index
; RUN: fails(fill, a := array("q", [0, 0]), 2, 0) and a.tolist() == [5, 0]
define void @fill(ptr %out, i64 %n, i64 %length) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %target = getelementptr inbounds i64, ptr %out, i64 %i
  store i64 5, ptr %target
  %k = call i64 (i64, i64, ptr, ...) @jitney.checked_index(i64 0, i64 %length, ptr @fail, i64 0)
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_index(i64, i64, ptr, ...)
