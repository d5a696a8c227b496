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
