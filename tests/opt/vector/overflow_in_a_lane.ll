; The elements before the one that overflows are written, and none after it.
; LEVEL: 2
; CPU: x86-64-v4
; CHECK: store <8 x i64>
; RUN: fails(bump, a := array("q", [0] * 19 + [2**63 - 1] + [0] * 20), 40) and a.count(1) == 19 == a.index(2**63 - 1)
define void @bump(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %x.at = getelementptr inbounds i64, ptr %a, i64 %i
  %x = load i64, ptr %x.at
  %y = call i64 (i64, i64, ptr, ...) @jitney.checked_add.i64(i64 %x, i64 1, ptr @fail)
  %target = getelementptr inbounds i64, ptr %a, i64 %i
  store i64 %y, ptr %target
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_add.i64(i64, i64, ptr, ...)
