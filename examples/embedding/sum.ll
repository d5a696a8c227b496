; The source of sum.bc: llvm-as sum.ll
define i32 @sum(i32 %a, i32 %b) {
  %total = add i32 %a, %b
  ret i32 %total
}
