; PASSES: number-values, hoist
; RUN: copy(array("b", [0] * 4), array("b", b"abc\0")) == 3
; RUN: erase(array("b", b"\0abc\0")) == 1

; CHECK-LABEL: @copy(
; CHECK: call i64 @strlen
; CHECK: phi i64
define i64 @copy(ptr noalias %to, ptr %text) {
entry:
  br label %body
body:
  %i = phi i64 [0, %entry], [%next, %body]
  %p = getelementptr i8, ptr %to, i64 %i
  store i8 1, ptr %p
  %next = add i64 %i, 1
  %length = call i64 @strlen(ptr %text)
  %more = icmp ult i64 %next, %length
  br i1 %more, label %body, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @erase(
; CHECK: phi i64
; CHECK: call i64 @strlen
define i64 @erase(ptr %buffer) {
entry:
  %text = getelementptr i8, ptr %buffer, i64 1
  br label %body
body:
  %i = phi i64 [0, %entry], [%next, %body]
  %p = getelementptr i8, ptr %buffer, i64 2
  store i8 0, ptr %p
  %next = add i64 %i, 1
  %length = call i64 @strlen(ptr %text)
  %more = icmp ult i64 %next, %length
  br i1 %more, label %body, label %done
done:
  ret i64 %next
}

declare i64 @strlen(ptr)
