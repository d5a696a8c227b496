; PASSES: number-values, carry-stores, dead-code
; RUN: (running(a := array("d", [1, 2, 3, 4]), 4), list(a)) == (None, [1, 3, 6, 10])
; RUN: (bubble(a := array("q", [3, 1, 4, 2]), 3), list(a)) == (None, [1, 3, 2, 4])
; RUN: (overwritten(a := array("q", [1, 2, 3, 4]), a, 4), list(a)) == (None, [1, 0, 0, 0])

; CHECK-LABEL: @running(
; CHECK: load double
; CHECK: phi double
; CHECK-COUNT-1: load double
; CHECK-NOT: load double
define void @running(ptr %a, i64 %n) {
entry:
  br label %body
body:
  %i = phi i64 [1, %entry], [%next, %body]
  %here = getelementptr double, ptr %a, i64 %i
  %before = getelementptr double, ptr %here, i64 -1
  %x = load double, ptr %before
  %y = load double, ptr %here
  %sum = fadd double %x, %y
  store double %sum, ptr %here
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %body, label %done
done:
  ret void
}

; One path stores the value, and the other has loaded it.
; CHECK-LABEL: @bubble(
; CHECK: body:
; CHECK-COUNT-1: load i64
; CHECK-NOT: load i64
define void @bubble(ptr %a, i64 %n) {
entry:
  br label %body
body:
  %i = phi i64 [0, %entry], [%next, %latch]
  %here = getelementptr i64, ptr %a, i64 %i
  %after = getelementptr i64, ptr %here, i64 1
  %x = load i64, ptr %here
  %y = load i64, ptr %after
  %is_larger = icmp sgt i64 %x, %y
  br i1 %is_larger, label %swap, label %latch
swap:
  store i64 %x, ptr %after
  store i64 %y, ptr %here
  br label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %body, label %done
done:
  ret void
}

; CHECK-LABEL: @overwritten(
; CHECK-NOT: load i64
; CHECK: body:
define void @overwritten(ptr %a, ptr %b, i64 %n) {
entry:
  br label %body
body:
  %i = phi i64 [1, %entry], [%next, %body]
  %here = getelementptr i64, ptr %a, i64 %i
  %before = getelementptr i64, ptr %here, i64 -1
  %x = load i64, ptr %before
  store i64 %x, ptr %here
  %other = getelementptr i64, ptr %b, i64 %i
  store i64 0, ptr %other
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %body, label %done
done:
  ret void
}
