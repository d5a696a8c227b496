; LEVEL: 2
; Each handler gets its own copy of the indirect jump, though the default is cold, and the guest's branch is a branch.
; CHECK-LABEL: execute:
; CHECK-NOT: cmov
; CHECK: jmp r
; CHECK-NOT: cmov
; CHECK: jmp r
; CHECK-NOT: cmov
; CHECK: jmp r
; CHECK-NOT: cmov
; CHECK: jmp r
; CHECK-NOT: cmov
; RUN: execute(array("b", [0, 2, 2, 1, 3, 0, 5])) == 4 and execute(array("b", [3, 0, 4, 5])) == -1
define i64 @execute(ptr %code) {
entry:
  br label %fetch
fetch:
  %at = phi ptr [%code, %entry], [%next, %up], [%next, %down], [%next, %double], [%skipped, %skip], [%next, %invert]
  %x = phi i64 [0, %entry], [%more, %up], [%less, %down], [%twice, %double], [%x, %skip], [%not, %invert]
  %op = load i8, ptr %at
  %next = getelementptr i8, ptr %at, i64 1
  switch i8 %op, label %bad [
    i8 0, label %up  i8 1, label %down  i8 2, label %double  i8 3, label %skip  i8 4, label %invert  i8 5, label %done
  ]
up:
  %more = add i64 %x, 1
  br label %fetch
down:
  %less = add i64 %x, -1
  br label %fetch
double:
  %twice = shl i64 %x, 1
  br label %fetch
skip:
  %is.zero = icmp eq i64 %x, 0
  %after = getelementptr i8, ptr %at, i64 2
  %skipped = select i1 %is.zero, ptr %after, ptr %next
  br label %fetch
invert:
  %not = xor i64 %x, -1
  br label %fetch
bad:
  call void @abort()
  unreachable
done:
  ret i64 %x
}

declare void @abort() noreturn
