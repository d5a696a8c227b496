; PASSES: invert-loops,fold-branches,widen-counters,dead-code
; CHECK: phi i64
; CHECK-NOT: sext
; CHECK: icmp slt i64
; RUN: shift(a := array("i", [9, 9, 9]), 2) is None and a.tolist() == [9, 0, 1]
define void @shift(ptr %a, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [0, %entry], [%next, %latch]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %after = add nsw i32 %i, 1
  %wide = sext i32 %after to i64
  %target = getelementptr inbounds i32, ptr %a, i64 %wide
  store i32 %i, ptr %target
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}
