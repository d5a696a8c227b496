; Whoever catches the failure sees the cell, so it is still written in every iteration.
; LEVEL: 2
; CHECK: store
; RUN: fails(gather, t := array("q", [1]), array("q", [2, 3, 2**63 - 1]), 3) and t[0] == 6
define void @gather(ptr noalias %total, ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %x.at = getelementptr inbounds i64, ptr %a, i64 %i
  %x = load i64, ptr %x.at
  %old = load i64, ptr %total
  %new = call i64 (i64, i64, ptr, ...) @jitney.checked_add.i64(i64 %old, i64 %x, ptr @fail)
  store i64 %new, ptr %total
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_add.i64(i64, i64, ptr, ...)
