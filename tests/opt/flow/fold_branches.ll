; PASSES: fold-branches
; RUN: chain(True, 4) == 5 and fails(doomed)

; CHECK-LABEL: @chain(
; CHECK-NEXT: entry:
; CHECK-NEXT: add
; CHECK-NEXT: ret
define i32 @chain(i1 %c, i32 %x) {
entry:
  br i1 true, label %a, label %never
a:
  br i1 %c, label %empty, label %b
empty:
  br label %b
b:
  br i1 %c, label %last, label %impossible
impossible:
  unreachable
never:
  br label %last
last:
  %y = phi i32 [ %x, %b ], [ 0, %never ]
  %r = add i32 %y, 1
  ret i32 %r
}

; CHECK-LABEL: @doomed(
; CHECK: @jitney.throw
; CHECK-NEXT: unreachable
define i32 @doomed() {
  call void @jitney.check(i1 false, ptr @fail)
  ret i32 1
}

declare void @fail()
declare void @jitney.check(i1, ptr)
