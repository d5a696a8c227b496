; PASSES: build-ssa
; RUN: total(5) == 10 and total(0) == 0

; %t is assigned in the loop but dead at its head, so it gets no phi.
; CHECK-LABEL: @total(
; CHECK-NOT: alloca
; CHECK: head:
; CHECK-NEXT: phi i32
; CHECK-NEXT: phi i32
; CHECK-NEXT: icmp
define i32 @total(i32 %n) {
entry:
  %i = alloca i32
  %s = alloca i32
  %t = alloca i32
  store i32 0, ptr %i
  store i32 0, ptr %s
  store i32 7, ptr %t
  br label %head
head:
  %i0 = load i32, ptr %i
  %more = icmp slt i32 %i0, %n
  br i1 %more, label %body, label %done
body:
  %s0 = load i32, ptr %s
  %sum = add i32 %s0, %i0
  store i32 %sum, ptr %t
  br label %step
step:
  %t0 = load i32, ptr %t
  store i32 %t0, ptr %s
  %next = add i32 %i0, 1
  store i32 %next, ptr %i
  br label %head
done:
  %r = load i32, ptr %s
  ret i32 %r
}

; CHECK-LABEL: @stays_in_memory(
; CHECK: %volatile = alloca
; CHECK: %escaping = alloca
define void @stays_in_memory(ptr %out) {
  %volatile = alloca i32
  %escaping = alloca ptr
  store volatile i32 1, ptr %volatile
  store ptr %escaping, ptr %escaping
  ret void
}
