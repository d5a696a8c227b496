; Logic whose old value nothing uses is one locked instruction. Otherwise it takes a loop.
; CHECK-LABEL: set_bits:
; CHECK: lock or
; RUN: (lambda a: (set_bits(a, 6), a[0]))(array("i", [9])) == (None, 15)
define void @set_bits(ptr %p, i32 %bits) {
  %old = atomicrmw or ptr %p, i32 %bits seq_cst
  ret void
}

; CHECK-LABEL: keep_bits:
; CHECK: lock cmpxchg
; RUN: (lambda a: (keep_bits(a, 3), a[0]))(array("i", [9])) == (9, 1)
define i32 @keep_bits(ptr %p, i32 %bits) {
  %old = atomicrmw and ptr %p, i32 %bits seq_cst
  ret i32 %old
}

; RUN: [(lambda a: (wrap_around(a, 5), *a))(array("i", [n, n])) for n in (0, 4, 5, 9)] == [(None, 1, 5), (None, 5, 3), (None, 0, 4), (None, 0, 5)]
define void @wrap_around(ptr %p, i32 %last) {
  %q = getelementptr i32, ptr %p, i64 1
  %up = atomicrmw uinc_wrap ptr %p, i32 %last seq_cst
  %down = atomicrmw udec_wrap ptr %q, i32 %last seq_cst
  ret void
}
