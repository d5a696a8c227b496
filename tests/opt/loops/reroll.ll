; LEVEL: 2
; CPU: x86-64-v3
; REMARK: the same to 3 neighbours
; CHECK-LABEL: @advance(
; CHECK-NOT: shufflevector
; CHECK: add <8 x i32>
; RUN: advance(p := array("i", range(93)), 0, 45, 15) is None and p.tolist() == [2 * k + 45 for k in range(45)] + list(range(45, 93))

; All three are read before any is written, which shows if the arrays are one element apart.
; RUN: advance(p := array("i", [1] * 7), 1, 0, 2) is None and p.tolist() == [1, 2, 2, 2, 3, 2, 2]
; RUN: advance(p := array("i", [1] * 7), 0, 0, 0) is None and p.tolist() == [1] * 7
define void @advance(ptr %all, i64 %to, i64 %from, i64 %n) {
entry:
  %p = getelementptr inbounds i32, ptr %all, i64 %to
  %v = getelementptr inbounds i32, ptr %all, i64 %from
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %body]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %px = getelementptr inbounds [3 x i32], ptr %p, i64 %i, i64 0
  %py = getelementptr inbounds [3 x i32], ptr %p, i64 %i, i64 1
  %pz = getelementptr inbounds [3 x i32], ptr %p, i64 %i, i64 2
  %vx = getelementptr inbounds [3 x i32], ptr %v, i64 %i, i64 0
  %vy = getelementptr inbounds [3 x i32], ptr %v, i64 %i, i64 1
  %vz = getelementptr inbounds [3 x i32], ptr %v, i64 %i, i64 2
  %x = load i32, ptr %px
  %y = load i32, ptr %py
  %z = load i32, ptr %pz
  %dx = load i32, ptr %vx
  %dy = load i32, ptr %vy
  %dz = load i32, ptr %vz
  %x2 = add i32 %x, %dx
  %y2 = add i32 %y, %dy
  %z2 = add i32 %z, %dz
  store i32 %x2, ptr %px
  store i32 %y2, ptr %py
  store i32 %z2, ptr %pz
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}
