; Pairs are loaded and stored as whole vectors, even in place.
; LEVEL: 2
; CPU: x86-64-v4
; CHECK: shufflevector <8 x double>
; CHECK: store <8 x double>
; RUN: rotate(a := array("d", range(80)), 37) is None and a.tolist() == [x for k in range(0, 74, 2) for x in (-k - 1, k)] + list(range(74, 80))
define void @rotate(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %body]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %re.at = getelementptr inbounds {double, double}, ptr %a, i64 %i, i32 0
  %im.at = getelementptr inbounds {double, double}, ptr %a, i64 %i, i32 1
  %re = load double, ptr %re.at
  %im = load double, ptr %im.at
  %negated = fneg double %im
  store double %negated, ptr %re.at
  store double %re, ptr %im.at
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}
