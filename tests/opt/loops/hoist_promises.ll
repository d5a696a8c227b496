; A load that is hoisted out of a condition no longer promises anything about its result.
; LEVEL: 2
; RUN: is_null(3, False) == True

@cell = global ptr null

; CHECK-LABEL: @is_null(
; CHECK-NOT: nonnull
define i1 @is_null(i64 %n, i1 %is_set) {
entry:
  br label %head
head:
  %i = phi i64 [0, %entry], [%next, %latch]
  br i1 %is_set, label %use, label %latch
use:
  %p = load ptr, ptr @cell, !nonnull !{}
  %byte = load volatile i8, ptr %p
  br label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %head, label %done
done:
  %last = load ptr, ptr @cell
  %r = icmp eq ptr %last, null
  ret i1 %r
}
