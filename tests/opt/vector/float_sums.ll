; LEVEL: 2
; CHECK-LABEL: @exact(
; CHECK-NOT: <2 x double>
; CHECK-LABEL: @fast(
; CHECK: fadd reassoc <2 x double>
; REMARK: not vectorized: a float total must keep the order of its terms; the reassoc flag
; RUN: exact(a := array("d", range(21)), 21) == fast(a, 21) == 210
define double @exact(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %total = phi double [0.0, %entry], [%sum, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %x.at = getelementptr inbounds double, ptr %a, i64 %i
  %x = load double, ptr %x.at
  %sum = fadd double %total, %x
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret double %total
}

define double @fast(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %total = phi double [0.0, %entry], [%sum, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %x.at = getelementptr inbounds double, ptr %a, i64 %i
  %x = load double, ptr %x.at
  %sum = fadd reassoc double %total, %x
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret double %total
}
