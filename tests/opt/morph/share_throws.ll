; PASSES: intern-strings, share-throws

@first = private constant [5 x i8] c"oops\00"
@second = private constant [5 x i8] c"oops\00"

; CHECK-LABEL: @checks(
; CHECK: %[[LINE:.*]] = phi i32 [ 10, %a ], [ 20, %b ]
; CHECK-NEXT: call void @report(ptr @first, i32 %[[LINE]])
; CHECK-NOT: call void
define void @checks(i1 %x, i1 %y) {
  br i1 %x, label %a, label %next
next:
  br i1 %y, label %b, label %done
a:
  call void @report(ptr @first, i32 10)
  unreachable
b:
  call void @report(ptr @second, i32 20)
  unreachable
done:
  ret void
}

define void @report(ptr %message, i32 %line) noreturn {
  unreachable
}
