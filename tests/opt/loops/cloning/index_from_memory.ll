; LEVEL: 2
; CHECK: @jitney.checked_index
; REMARK: check kept: the bounds check stays: it depends on a value that the loop reads from memory
; RUN: fails(mark, a := array("q", [0, 0]), array("q", [-1, 2]), 2, 2) and a.tolist() == [0, 1]
define void @mark(ptr %a, ptr %places, i64 %n, i64 %length) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %place.at = getelementptr inbounds i64, ptr %places, i64 %i
  %place = load i64, ptr %place.at
  %k = call i64 (i64, i64, ptr, ...) @jitney.checked_index(i64 %place, i64 %length, ptr @fail, i64 0)
  %target = getelementptr inbounds i64, ptr %a, i64 %k
  store i64 1, ptr %target
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_index(i64, i64, ptr, ...)
