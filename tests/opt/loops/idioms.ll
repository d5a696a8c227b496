; A copy between arrays that may overlap is not a memcpy.
; PASSES: invert-loops,fold-branches,loop-idioms
; CHECK-LABEL: @clear(
; CHECK: call void @llvm.memset
; CHECK-LABEL: @copy(
; CHECK: call void @llvm.memcpy
; CHECK-LABEL: @smear(
; CHECK-NOT: call
; CHECK: ret
; RUN: clear(a := array("i", [5, 5, 5]), 2) is None and a.tolist() == [-1, -1, 5]
; RUN: copy(a := array("i", [5, 5, 5]), array("i", [1, 2, 3]), 2) is None and a.tolist() == [1, 2, 5]
; RUN: smear(memoryview(a := array("i", [1, 2, 3]))[1:], a, 2) is None and a.tolist() == [1, 1, 1]
define void @clear(ptr %a, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %target = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 -1, ptr %target
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}

define void @copy(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %target2 = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %target2
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}

define void @smear(ptr %a, ptr %b, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %target3 = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %target3
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret void
}
