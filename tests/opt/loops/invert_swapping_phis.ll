; Phis that take each other's values must come out of inversion right, also after the loop.
; PASSES: invert-loops,fold-branches
; CHECK: icmp slt i64 0, %n
; CHECK: icmp slt i64 %next, %n
; RUN: [lagging(n) for n in range(5)] == [7, 9, 0, 1, 2]
define i64 @lagging(i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %previous = phi i64 [9, %entry], [%i, %latch]
  %older = phi i64 [7, %entry], [%previous, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i64 %older
}
