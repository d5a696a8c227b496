; PASSES: number-values
; A short copy becomes a load and a store during the walk. That store may change what the next round loads.
; CHECK: loop:
; CHECK: load i64, ptr %source
; RUN: copy_thrice(array("q", [0, 0])) == 0x01010101
define i64 @copy_thrice(ptr %source) {
entry:
  %offset = load i64, ptr %source
  %overlap = getelementptr i8, ptr %source, i64 1
  %target = getelementptr i8, ptr %overlap, i64 %offset
  store i64 1, ptr %source
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.memmove.p0.p0.i64(ptr %target, ptr %source, i64 8, i1 false)
  %next = add i32 %round, 1
  %again = icmp slt i32 %next, 3
  br i1 %again, label %loop, label %done
done:
  %result = load i64, ptr %source
  ret i64 %result
}
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
