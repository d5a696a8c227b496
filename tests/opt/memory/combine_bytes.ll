; PASSES: combine-bytes, dead-code
; RUN: big_endian(array("B", [1, 2])) == 0x0102
; RUN: (lambda data: (little_endian(data, 0x010203), list(data))[1])(array("B", [9, 9, 9])) == [2, 1, 9]
; RUN: (lambda data: interrupted(data, data))(array("B", [1, 2])) == 0x0201

; CHECK-LABEL: @big_endian(
; CHECK: load i16
; CHECK-NEXT: @llvm.bswap.i16
define i32 @big_endian(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %high = shl i32 %x, 8
  %r = or i32 %high, %y
  ret i32 %r
}

; CHECK-LABEL: @little_endian(
; CHECK: store i16
; CHECK-NEXT: ret
define void @little_endian(ptr %p, i32 %v) {
  %q = getelementptr i8, ptr %p, i64 1
  %x = lshr i32 %v, 8
  %y = lshr i32 %v, 16
  %a = trunc i32 %x to i8
  %b = trunc i32 %y to i8
  store i8 %a, ptr %p
  store i8 %b, ptr %q
  ret void
}

; CHECK-LABEL: @interrupted(
; CHECK-NOT: load i16
define i32 @interrupted(ptr %p, ptr %other) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  store i8 7, ptr %other
  %b = load i8, ptr %q
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %high = shl i32 %y, 8
  %r = or i32 %high, %x
  ret i32 %r
}
