; PASSES: simplify, dead-code
; RUN: neighbour(array("i", [1, 2, 3, 4]), 1) == 4
; RUN: dispatch() == 30 + 5 + 2

@table = internal constant { i32, ptr } { i32 30, ptr @five }
@text = private constant [3 x i8] c"hi\00"
@replaceable = weak constant i32 1

; CHECK-LABEL: @neighbour(
; CHECK: sext i32 %i to i64
; CHECK: getelementptr i8, ptr {{.*}}, i64 8
; CHECK-NEXT: load
define i32 @neighbour(ptr %a, i32 %i) {
  %j = add nsw i32 %i, 2
  %p = getelementptr i32, ptr %a, i32 %j
  %r = load i32, ptr %p
  ret i32 %r
}

; The index may wrap, so the constant stays inside.
; CHECK-LABEL: @wrapping(
; CHECK: add i32 %i, 2
define ptr @wrapping(ptr %a, i32 %i) {
  %j = add i32 %i, 2
  %p = getelementptr i32, ptr %a, i32 %j
  ret ptr %p
}

define i32 @five() {
  ret i32 5
}

; CHECK-LABEL: @dispatch(
; CHECK-NEXT: :
; CHECK-NEXT: call i32 @five()
; CHECK-NEXT: add i32 %m, 32
; CHECK-NEXT: ret
define i32 @dispatch() {
  %n = load i32, ptr @table
  %slot = getelementptr i8, ptr @table, i64 8
  %f = load ptr, ptr %slot
  %m = call i32 %f()
  %sum = add i32 %n, %m
  %length = call i64 @strlen(ptr @text)
  %short = trunc i64 %length to i32
  %r = add i32 %sum, %short
  ret i32 %r
}

; CHECK-LABEL: @not_known(
; CHECK: load i32, ptr @replaceable
define i32 @not_known() {
  %r = load i32, ptr @replaceable
  ret i32 %r
}

; A root that may set errno stays a call.
; CHECK-LABEL: @library(
; CHECK: store i32
; CHECK: @llvm.fabs.f64
; CHECK: @llvm.sqrt.f64
; CHECK: call double @sqrt(double %x)
; CHECK: ret
define double @library(ptr %to, ptr %from, double %x) {
  %same = call ptr @memcpy(ptr %to, ptr %from, i64 4)
  %size = call double @fabs(double %x)
  %safe = call double @sqrt(double %size)
  %risky = call double @sqrt(double %x)
  %r = fadd double %safe, %risky
  ret double %r
}

declare i64 @strlen(ptr)
declare ptr @memcpy(ptr, ptr, i64)
declare double @fabs(double)
declare double @sqrt(double)
