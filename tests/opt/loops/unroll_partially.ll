; PASSES: invert-loops,fold-branches,unroll-partially
; CHECK-COUNT-5: load
; REMARK: 4 iterations at a time
; RUN: [mix(array("q", range(1, 12)), n) for n in (0, 1, 4, 5, 11)] == [0, 1, 26, 57, 4083]
define i64 @mix(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %hash = phi i64 [0, %entry], [%new, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %x.at = getelementptr inbounds i64, ptr %a, i64 %i
  %x = load i64, ptr %x.at
  %twice = mul i64 %hash, 2
  %new = add i64 %twice, %x
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i64 %hash
}
