; Base, index, scale and displacement fold into one operand, and a load into its only user.
; CHECK-LABEL: pick:
; CHECK: add {{.*}}, dword ptr [rdi + 4*rsi + 8]
; RUN: pick(array("i", [1, 2, 3, 4]), 1, 10) == 14
define i32 @pick(ptr %p, i64 %i, i32 %x) {
  %j = add nsw i64 %i, 2
  %q = getelementptr i32, ptr %p, i64 %j
  %v = load i32, ptr %q
  %r = add i32 %x, %v
  ret i32 %r
}

; CHECK-LABEL: bump:
; CHECK: add qword ptr [rdi + 8], 5
define void @bump(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 8
  %v = load i64, ptr %q
  %w = add i64 %v, 5
  store i64 %w, ptr %q
  ret void
}

; A load does not move down past a store that may change it.
; RUN: (lambda a: stale(a, a))(array("q", [3])) == 12
define i64 @stale(ptr %p, ptr %q) {
  %v = load i64, ptr %p
  store i64 9, ptr %q
  %w = load volatile i64, ptr %q
  %r = add i64 %w, %v
  ret i64 %r
}
