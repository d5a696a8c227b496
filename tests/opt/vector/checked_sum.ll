; Large terms send the sum to the scalar loop, which overflows only if Python's order would.
; LEVEL: 2
; CPU: x86-64-v4
; CHECK: add <8 x i64>
; RUN: total(array("q", range(50)), 50) == 1225
; RUN: total(array("q", [1] * 16 + [2**62, -2**62] * 16), 48) == 16
; RUN: fails(total, array("q", [1] * 16 + [2**62] * 2 + [-2**62] * 2 + [0] * 20), 40)
define i64 @total(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %total = phi i64 [0, %entry], [%sum, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %stopped = call i1 (ptr, ptr, ...) @jitney.poll(ptr @flag, ptr @fail)
  %x.at = getelementptr inbounds i64, ptr %a, i64 %i
  %x = load i64, ptr %x.at
  %sum = call i64 (i64, i64, ptr, ...) @jitney.checked_add.i64(i64 %total, i64 %x, ptr @fail)
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i64 %total
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_add.i64(i64, i64, ptr, ...)
declare i1 @jitney.poll(ptr, ptr, ...)
@flag = global i32 0
