; PASSES: simplify, simplify, dead-code
; RUN: [same(array("b", b"elevenbytes"), array("b", t)) for t in (b"elevenbytes", b"Elevenbytes", b"elevenbyteS")] == [1, 0, 0]

; CHECK-LABEL: @same(
; CHECK-COUNT-4: load i64
; CHECK-NOT: call
define i1 @same(ptr %p, ptr %q) {
  %order = call i32 @memcmp(ptr %p, ptr %q, i64 11)
  %r = icmp eq i32 %order, 0
  ret i1 %r
}

; CHECK-LABEL: @before(
; CHECK: call i32 @memcmp
define i1 @before(ptr %p, ptr %q) {
  %order = call i32 @memcmp(ptr %p, ptr %q, i64 4)
  %r = icmp slt i32 %order, 0
  ret i1 %r
}

declare i32 @memcmp(ptr, ptr, i64)
