; A branch to a handler is a guard like any other.
; PASSES: invert-loops,fold-branches,clone-loops,fold-branches,dead-code
; CHECK: call {{.*}}@jitney.wrap_index
; CHECK-NOT: call {{.*}}@jitney.wrap_index
; REMARK: cloned
; RUN: fill(a := array("q", [0] * 3), 5, 3) == 3 and a.tolist() == [7] * 3
; RUN: fill(a := array("q", [0] * 3), 2, 3) == -1
define i64 @fill(ptr %a, i64 %n, i64 %length) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %k = call i64 @jitney.wrap_index(i64 %i, i64 %length)
  %inside = icmp ult i64 %k, %length
  br i1 %inside, label %write, label %handler, !prof !0
handler:
  ret i64 %i
write:
  %target = getelementptr inbounds i64, ptr %a, i64 %k
  store i64 7, ptr %target
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i64 -1
}

!0 = !{!"branch_weights", i32 10000, i32 1}

declare i64 @jitney.wrap_index(i64, i64)
