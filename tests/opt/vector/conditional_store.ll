; LEVEL: 2
; CPU: x86-64-v3
; CHECK: @llvm.masked.store
; RUN: clip(a := array("f", [-1, 2] * 20), 39) is None and a.tolist() == [0, 2] * 20
define void @clip(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %x.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %x.at
  %negative = fcmp olt float %x, 0.0
  br i1 %negative, label %write, label %skip
write:
  store float 0.0, ptr %x.at
  br label %skip
skip:
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}
