; The mean of two bytes is computed in 16 bits, not the 64 that it is written in. The rest is masked.
; LEVEL: 2
; CPU: x86-64-v4
; CHECK: add {{.*}}<32 x i16>
; CHECK: @llvm.masked.store
; RUN: mean(out := bytearray(80), bytearray(range(170, 250)), 70) is None and out == bytes(range(170, 240)) + bytes(10)
define void @mean(ptr noalias %out, ptr %in, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %after = call i64 (i64, i64, ptr, ...) @jitney.checked_add.i64(i64 %i, i64 1, ptr @fail)
  %x.at = getelementptr inbounds i8, ptr %in, i64 %i
  %x = load i8, ptr %x.at
  %y.at = getelementptr inbounds i8, ptr %in, i64 %after
  %y = load i8, ptr %y.at
  %wide.x = zext i8 %x to i64
  %wide.y = zext i8 %y to i64
  %sum = call i64 (i64, i64, ptr, ...) @jitney.checked_add.i64(i64 %wide.x, i64 %wide.y, ptr @fail)
  %half = call i64 @jitney.floor_div.i64(i64 %sum, i64 2)
  %byte = trunc i64 %half to i8
  %target = getelementptr inbounds i8, ptr %out, i64 %i
  store i8 %byte, ptr %target
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_add.i64(i64, i64, ptr, ...)
declare i64 @jitney.floor_div.i64(i64, i64)
