; LEVEL: 2
; CHECK: define
; CHECK-NOT: phi
; CHECK-NOT: call
; CHECK: ret
; REMARK: unrolled: all 3 iterations
; RUN: total(array("d", [1, 2, 4])) == 7
define double @total(ptr %a) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %total = phi double [0.0, %entry], [%sum, %latch]
  %more = icmp slt i64 %i, 3
  br i1 %more, label %body, label %done
body:
  %stopped = call i1 (ptr, ptr, ...) @jitney.poll(ptr @flag, ptr @fail)
  %k = call i64 (i64, i64, ptr, ...) @jitney.checked_index(i64 %i, i64 3, ptr @fail, i64 0)
  %x.at = getelementptr inbounds double, ptr %a, i64 %k
  %x = load double, ptr %x.at
  %sum = fadd double %total, %x
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret double %total
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_index(i64, i64, ptr, ...)
declare i1 @jitney.poll(ptr, ptr, ...)
@flag = global i32 0
