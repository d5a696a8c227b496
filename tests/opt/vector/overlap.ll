; Arrays that overlap at a short distance take the scalar loop.
; LEVEL: 2
; CPU: x86-64-v3
; CHECK: add <8 x i32>
; REMARK: vectorized: 8 lanes of 32 bits, 4 vectors a turn, after a test that its arrays do not overlap
; RUN: bump(a := array("i", [0] * 45), array("i", range(45)), 45) is None and a.tolist() == list(range(1, 46))
; RUN: bump(memoryview(a := array("i", [0] * 45))[1:], a, 44) is None and a.tolist() == list(range(45))
define void @bump(ptr %out, ptr %in, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %x.at = getelementptr inbounds i32, ptr %in, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %target = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %y, ptr %target
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}
