; Terms of 32 bits cannot carry a total that starts far from the limit over it within one stretch.
; PASSES: invert-loops,fold-branches,clone-loops,fold-branches
; CHECK: %sum = add nsw
; REMARK: cloned
; RUN: total(array("i", [1, 2, 3]), 3, 10) == 16
; RUN: total(array("i", [1, 2, 3]), 3, 2**63 - 7) == 2**63 - 1
; RUN: fails(total, array("i", [1, 2, 3]), 3, 2**63 - 6)
define i64 @total(ptr %a, i64 %n, i64 %start) {
entry:
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %latch]
  %total = phi i64 [%start, %entry], [%sum, %latch]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %wide = sext i32 %x to i64
  %sum = call i64 (i64, i64, ptr, ...) @jitney.checked_add.i64(i64 %total, i64 %wide, ptr @fail)
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
done:
  ret i64 %total
}

declare void @fail(i64, i64, i64) noreturn
declare i64 @jitney.checked_add.i64(i64, i64, ptr, ...)
