; The load and the check move out. The load that a store may change does not.
; PASSES: invert-loops,fold-branches,hoist,layout
; CHECK: @jitney.checked_index
; CHECK: %fixed = load
; CHECK: phi
; CHECK: %changing = load
; REMARK: hoisted: a load
; REMARK: hoisted: a check
; RUN: scale(array("q", [3]), a := array("q", [1, 2]), a, 2, 1) is None and a.tolist() == [3, 9]
; RUN: not fails(scale, a := array("q", [3]), a, a, 0, 0)
define void @scale(ptr noalias %factor, ptr %out, ptr %other, i64 %n, i64 %length) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %k = call i64 (i64, i64, ptr, ...) @jitney.checked_index(i64 0, i64 %length, ptr @fail, i64 0)
  %fixed.at = getelementptr inbounds i64, ptr %factor, i64 %k
  %fixed = load i64, ptr %fixed.at
  %changing = load i64, ptr %other
  %product = mul i64 %fixed, %changing
  %target = getelementptr inbounds i64, ptr %out, i64 %i
  store i64 %product, ptr %target
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_index(i64, i64, ptr, ...)
