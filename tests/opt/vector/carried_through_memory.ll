; LEVEL: 2
; CHECK-NOT: x i32>
; REMARK: not vectorized: an iteration reads or overwrites what was written just before
; RUN: count_up(a := array("i", [5] * 20), 20) is None and a.tolist() == list(range(5, 25))
define void @count_up(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [1, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %before = add nsw i64 %i, -1
  %x.at = getelementptr inbounds i32, ptr %a, i64 %before
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %target = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %target
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}
