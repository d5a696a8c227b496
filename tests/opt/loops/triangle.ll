; PASSES: promote-cells
; RUN: (lambda a: (above(a, 1, 3), list(a))[1])(array("q", [1, 2, 3, 4])) == [1, 9, 2, 5]
; RUN: (lambda a: (below(a, 2, 0), list(a))[1])(array("q", [1, 2, 3, 4])) == [5, 3, 6, 4]
; RUN: (lambda a: (across(a, 1, 2), list(a))[1])(array("q", [1, 2, 3, 4])) == [2, 6, 3, 4]
; RUN: (lambda a: (from_the_cell(a, 1, 2), list(a))[1])(array("q", [1, 2, 3, 4])) == [1, 5, 2, 4]

; CHECK-LABEL: @above(
; CHECK: load i64, ptr %cell
; CHECK: body:
define void @above(ptr %a, i32 %i, i32 %last) {
entry:
  %cell = getelementptr i64, ptr %a, i32 %i
  %first = add nsw i32 %i, 1
  br label %body
body:
  %j = phi i32 [%first, %entry], [%next, %body]
  %p = getelementptr i64, ptr %a, i32 %j
  %total = load i64, ptr %cell
  %x = load i64, ptr %p
  %sum = add i64 %total, %x
  store i64 %sum, ptr %cell
  store i64 %total, ptr %p
  %next = add nsw i32 %j, 1
  %more = icmp ne i32 %j, %last
  br i1 %more, label %body, label %done
done:
  ret void
}

; CHECK-LABEL: @below(
; CHECK: load i64, ptr %cell
; CHECK: body:
define void @below(ptr %a, i32 %i, i32 %last) {
entry:
  %cell = getelementptr i64, ptr %a, i32 %i
  %first = add nsw i32 %i, -1
  br label %body
body:
  %j = phi i32 [%first, %entry], [%next, %body]
  %p = getelementptr i64, ptr %a, i32 %j
  %total = load i64, ptr %cell
  %x = load i64, ptr %p
  %sum = add i64 %total, %x
  store i64 %sum, ptr %cell
  store i64 %total, ptr %p
  %next = add nsw i32 %j, -1
  %more = icmp ne i32 %j, %last
  br i1 %more, label %body, label %done
done:
  ret void
}

; CHECK-LABEL: @across(
; CHECK: body:
; CHECK: load i64, ptr %cell
define void @across(ptr %a, i32 %i, i32 %last) {
entry:
  %cell = getelementptr i64, ptr %a, i32 %i
  %first = add nsw i32 %i, -1
  br label %body
body:
  %j = phi i32 [%first, %entry], [%next, %body]
  %p = getelementptr i64, ptr %a, i32 %j
  %total = load i64, ptr %cell
  %x = load i64, ptr %p
  %sum = add i64 %total, %x
  store i64 %sum, ptr %cell
  store i64 %total, ptr %p
  %next = add nsw i32 %j, 1
  %more = icmp ne i32 %j, %last
  br i1 %more, label %body, label %done
done:
  ret void
}

; CHECK-LABEL: @from_the_cell(
; CHECK: body:
; CHECK: load i64, ptr %cell
define void @from_the_cell(ptr %a, i32 %i, i32 %last) {
entry:
  %cell = getelementptr i64, ptr %a, i32 %i
  %first = add nsw i32 %i, 0
  br label %body
body:
  %j = phi i32 [%first, %entry], [%next, %body]
  %p = getelementptr i64, ptr %a, i32 %j
  %total = load i64, ptr %cell
  %x = load i64, ptr %p
  %sum = add i64 %total, %x
  store i64 %sum, ptr %cell
  store i64 %total, ptr %p
  %next = add nsw i32 %j, 1
  %more = icmp ne i32 %j, %last
  br i1 %more, label %body, label %done
done:
  ret void
}
