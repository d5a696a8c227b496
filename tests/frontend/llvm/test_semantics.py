"""Small modules whose meaning a reader could lose. Each `main` gives 42, as text and as bitcode."""

import pytest

import jitney
from tests.support.oracles import run_tool

PROGRAMS = {
    "a variadic call that omits the function's type": """
        @format = constant [3 x i8] c"%g\\00"
        declare i32 @sprintf(ptr, ptr, ...)
        declare i32 @atoi(ptr)
        define i32 @main() {
          %text = alloca [32 x i8]
          call i32 @sprintf(ptr %text, ptr @format, double 42.0)
          %r = call i32 @atoi(ptr %text)
          ret i32 %r }""",
    "one alias type under two numbers": """
        define i32 @f(ptr %a, ptr %b) noinline {
          store i32 1, ptr %a, !tbaa !3
          store i32 42, ptr %b, !tbaa !4
          %r = load i32, ptr %a, !tbaa !3
          ret i32 %r }
        define i32 @main() {
          %p = alloca i32, addrspace(0)
          %r = call i32 @f(ptr %p, ptr %p)
          ret i32 %r }
        !0 = !{!"root"}
        !1 = !{!"int", !0, i64 0}
        !2 = !{!"int", !0, i64 0}
        !3 = !{!1, !1, i64 0}
        !4 = !{!2, !2, i64 0}""",
    "exponents of other widths": """
        define i32 @main() {
          %a = call double @llvm.ldexp.f64.i16(double 168.0, i16 -2)
          %b = call double @llvm.ldexp.f64.i64(double 1.0, i64 -4294967296)
          %sum = fadd double %a, %b
          %r = fptosi double %sum to i32
          ret i32 %r }""",
    "frexp of a vector of halves": """
        define i32 @main() {
          %both = call { <2 x half>, <2 x i32> } @llvm.frexp.v2f16.v2i32(<2 x half> <half 1.0, half 48.0>)
          %fractions = extractvalue { <2 x half>, <2 x i32> } %both, 0
          %exponents = extractvalue { <2 x half>, <2 x i32> } %both, 1
          %fraction = extractelement <2 x half> %fractions, i32 1
          %exponent = extractelement <2 x i32> %exponents, i32 1
          %scaled = fmul half %fraction, 48.0
          %whole = fptosi half %scaled to i32
          %r = add i32 %whole, %exponent
          ret i32 %r }""",
    "intrinsics as tutorials spell them": """
        @byte = constant i8 21
        declare void @llvm.memcpy.p0i8.p0i8.i32(i8*, i8*, i32, i32, i1)
        declare void @llvm.memset.p0i8.i32(i8*, i8, i32, i32, i1)
        declare i32 @llvm.ctlz.i32(i32)
        define i32 @main() {
          %p = alloca i32
          call void @llvm.memset.p0i8.i32(i8* %p, i8 0, i32 4, i32 1, i1 false)
          call void @llvm.memcpy.p0i8.p0i8.i32(i8* %p, i8* @byte, i32 1, i32 1, i1 false)
          %a = load i32, i32* %p
          %b = call i32 @llvm.ctlz.i32(i32 1024)
          %r = add i32 %a, %b
          ret i32 %r }""",
    "an alias of an ifunc": """
        @chosen = ifunc i32 (), ptr @choose
        @chosen.ifunc = weak_odr alias i32 (), ptr @chosen
        define ptr @choose() { ret ptr @answer }
        define i32 @answer() { ret i32 42 }
        define i32 @main() {
          %r = call i32 @chosen.ifunc()
          ret i32 %r }""",
    "conventions that only choose registers": """
        define preserve_mostcc i32 @half() noinline { ret i32 21 }
        define preserve_nonecc i32 @twice(i32 %x) noinline {
          %r = add i32 %x, %x
          ret i32 %r }
        define i32 @main() {
          %x = call cc 14 i32 @half()
          %r = call preserve_nonecc i32 @twice(i32 %x)
          ret i32 %r }""",
    "a library call under another rounding mode": """
        declare double @sqrt(double)
        declare i32 @fesetround(i32)
        define double @root(double %x) strictfp {
          %r = call double @sqrt(double %x) strictfp
          ret double %r }
        define i32 @main() {
          call i32 @fesetround(i32 3072)      ; toward zero, on x86-64
          call i32 @fesetround(i32 12582912)  ; and on AArch64
          %low = call double @root(double 2.0)
          call i32 @fesetround(i32 0)
          %is_low = fcmp oeq double %low, 0x3FF6A09E667F3BCC
          %r = select i1 %is_low, i32 42, i32 0
          ret i32 %r }""",
    "a type that jitney lacks, in a function that is never called": """
        declare <4 x bfloat> @llvm.fabs.v4bf16(<4 x bfloat>) nounwind #0
        define void @unused() {
          call <4 x bfloat> @llvm.fabs.v4bf16(<4 x bfloat> zeroinitializer)
          ret void }
        define i32 @main() { ret i32 42 }
        attributes #0 = { willreturn }""",
    "tests that are left for later": """
        define i32 @main() {
          %a = call i1 @llvm.public.type.test(ptr null, metadata !"_ZTS1B")
          %b = call i1 @llvm.allow.ubsan.check(i8 1)
          %both = and i1 %a, %b
          %r = select i1 %both, i32 42, i32 0
          ret i32 %r }""",
    "a fence between operations that may be regrouped": """
        define double @whole(double %x) noinline {
          %up = fadd fast double %x, 0x4338000000000000
          %kept = call fast double @llvm.arithmetic.fence.f64(double %up)
          %down = fadd fast double %kept, 0xC337FFFFFFFFFFFF
          ret double %down }
        define i32 @main() {
          %whole = call double @whole(double 40.75)
          %r = fptosi double %whole to i32
          ret i32 %r }""",
    "a memset of its own, with a helper": """
        @bytes = global [4000 x i8] zeroinitializer
        define void @fill(ptr %p, i8 %byte, i64 %count) noinline "no-builtin-memset" {
        entry:
          br label %loop
        loop:
          %i = phi i64 [0, %entry], [%next, %loop]
          %at = getelementptr inbounds i8, ptr %p, i64 %i
          store i8 %byte, ptr %at
          %next = add nuw nsw i64 %i, 1
          %more = icmp slt i64 %next, %count
          br i1 %more, label %loop, label %done
        done:
          ret void }
        define ptr @memset(ptr %p, i32 %byte, i64 %count) "no-builtin-memset" {
          call void @fill(ptr %p, i8 42, i64 %count)
          ret ptr %p }
        define i32 @main() {
          call void @fill(ptr @bytes, i8 42, i64 4000)
          %byte = load i8, ptr getelementptr (i8, ptr @bytes, i64 3999)
          %r = zext i8 %byte to i32
          ret i32 %r }""",
    "block operations that may not call the library": """
        @a = global [1003 x i8] zeroinitializer
        @b = global [1003 x i8] zeroinitializer
        define ptr @memset(ptr %p, i32 %byte, i64 %count) { ret ptr %p }
        define ptr @memcpy(ptr %p, ptr %q, i64 %count) { ret ptr %p }
        define void @fill(i8 %byte) noinline {
          call void @llvm.memset.inline.p0.i64(ptr @a, i8 %byte, i64 1003, i1 false)
          call void @llvm.memcpy.inline.p0.p0.i64(ptr @b, ptr @a, i64 1002, i1 false)
          ret void }
        define i32 @main() {
          call void @fill(i8 42)
          %last = load i16, ptr getelementptr (i8, ptr @b, i64 1001), align 1
          %r = zext i16 %last to i32
          ret i32 %r }""",
}


COMDAT = """
    $"the group" = comdat {kind}
    @answer = global i32 42, comdat($"the group")
    @twin = alias i32 (), ptr @main
    define i32 @main() comdat($"the group") {{
      %r = load i32, ptr @answer
      ret i32 %r }}"""


@pytest.fixture(params=["text", "bitcode"])
def parse(request):
    if request.param == "text":
        return jitney.parse
    return lambda source: jitney.parse(run_tool("llvm-as-19", "-o", "-", stdin=source.encode()))


def run_main(*modules):
    with jitney.Engine() as engine:
        for module in modules:
            engine.add_module(module)
        return engine.function("main")()


@pytest.mark.parametrize("name", PROGRAMS)
def test_main_gives_42(name, parse):
    assert run_main(parse(PROGRAMS[name])) == 42


def test_two_modules_may_define_one_comdat(parse):
    source = COMDAT.format(kind="any")
    assert run_main(parse(source), parse(source)) == 42


def test_a_comdat_that_is_not_merged_still_clashes(parse):
    source = COMDAT.format(kind="nodeduplicate")
    with pytest.raises(jitney.LinkError, match=r"answer|twin|main"):
        run_main(parse(source), parse(source))


def test_inlining_does_not_make_a_call_a_builtin(parse):
    caller = """
        declare i32 @abs(i32)
        define internal i32 @helper(i32 %x) "no-builtin-abs" {
          %r = call i32 @abs(i32 %x) nobuiltin
          ret i32 %r }
        define i32 @main() {
          %r = call i32 @helper(i32 -1)
          ret i32 %r }"""
    assert run_main(parse(caller), parse("define i32 @abs(i32 %x) { ret i32 42 }")) == 42


def test_a_narrow_pointer_mask_is_extended_with_zeros():
    source = """
        define i64 @main() {
          %p = call ptr @llvm.ptrmask.p0.i32(ptr inttoptr (i64 4294967339 to ptr), i32 -2)
          %r = ptrtoint ptr %p to i64
          ret i64 %r }"""
    assert run_main(jitney.parse(source)) == 42
