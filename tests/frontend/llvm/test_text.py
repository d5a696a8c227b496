"""What the text reader makes of good input."""

import pytest

import jitney
from jitney.frontend.llvm.text.tokens import Cursor
from jitney.ir import flags, ops
from jitney.ir.printer import print_function
from jitney.ir.types import I8
from tests.support.interpret import Sandbox
from tests.support.oracles import ROOT, need_module

CORNERS = (ROOT / "tests/cases/llvm/syntax_corners.ll").read_text()
FILLER = "".join(f"define i32 @filler{n}() {{\n  ret i32 {n}\n}}\n" for n in range(600))


def body(text):
    lines = print_function(jitney.parse(text).globals["f"]).splitlines()
    return [line.strip() for line in lines[2:-1]]


def test_an_address_becomes_arithmetic_with_its_constant_last():
    assert body(
        """define ptr @f(ptr %p, i32 %i) {
          %q = getelementptr inbounds { i32, [8 x i16] }, ptr %p, i64 1, i32 1, i32 %i
          ret ptr %q }"""
    ) == [
        "%1 = sext i32 %i to i64",
        "%2 = shl nsw i64 %1, 1",
        "%3 = getelementptr inbounds i8, ptr %p, i64 %2",
        "%q = getelementptr inbounds i8, ptr %3, i64 24",
        "ret ptr %q",
    ]


def test_idioms_become_single_operations():
    module = jitney.parse(
        """define <4 x i1> @f(i32 %a) {
          %pair = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a, i32 1)
          %carry = extractvalue { i32, i1 } %pair, 1
          %one = insertelement <4 x i1> poison, i1 %carry, i64 0
          %all = shufflevector <4 x i1> %one, <4 x i1> poison, <4 x i32> zeroinitializer
          ret <4 x i1> %all }"""
    )
    assert [v.op for v in module.globals["f"].blocks[0].values] == [ops.UADD_OVERFLOWS, ops.SPLAT, ops.RETURN]


def test_facts_for_the_optimizer_are_kept():
    module = jitney.load(ROOT / "tests/frontend/llvm/everything.ll")
    load = next(v for v in module.globals["addresses"].blocks[0].values if v.op is ops.LOAD)
    tag = load.aux.tag
    assert (tag.base.name, tag.scalar.name, tag.offset, load.flags) == (
        "leaf",
        "short",
        1,
        flags.NON_NEGATIVE,
    )
    assert module.globals["integers"].blocks[0].values[-1].aux == 0.25
    assert module.locate(load.where)[0].line(module.locate(load.where)[1]).startswith("  %short = load")


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("memory(none) nounwind", flags.NO_MEMORY | flags.NO_UNWIND),
        ("readonly argmemonly", flags.READ_ONLY | flags.ARGUMENT_MEMORY),
        ("memory(argmem: read)", flags.READ_ONLY | flags.ARGUMENT_MEMORY),
        ("memory(read, argmem: readwrite)", 0),
        ("memory(argmem: readwrite, errnomem: write)", 0),
        ("noinline", flags.NO_INLINE),
        ("noinline optnone", 0),
    ],
)
def test_function_attributes(attributes, expected):
    assert (
        jitney.parse(f"declare void @f() #0\nattributes #0 = {{ {attributes} }}").globals["f"].flags
        == expected
    )


@pytest.mark.parametrize(
    ("triple", "attributes", "fuses"),
    [
        ("x86_64", '"target-cpu"="x86-64" "target-features"="+sse,+sse2"', False),
        ("x86_64", '"target-cpu"="x86-64"', False),
        ("x86_64", '"target-cpu"="x86-64-v3"', True),
        ("x86_64", '"target-cpu"="future" "target-features"="+avx,+avx2,+fma"', True),
        ("x86_64", "", True),
        ("aarch64", '"target-cpu"="generic" "target-features"="+neon"', True),
    ],
)
def test_only_a_function_for_a_processor_with_fma_may_be_fused(triple, attributes, fuses):
    lines = body(
        f"""target triple = "{triple}-unknown-linux-gnu"
        define double @f(double %x) {attributes} {{
          %y = call double @llvm.fmuladd.f64(double %x, double %x, double -1.0)
          %z = fmul contract nnan double %y, %y
          ret double %z }}"""
    )
    apart = ["%1 = fmul double %x, %x", "%y = fadd double %1, -1.0", "%z = fmul nnan double %y, %y"]
    assert ("fmuladd" in lines[0] and "contract" in lines[1]) if fuses else lines[:3] == apart


def test_a_call_that_copies_an_argument_reads_memory():
    function = jitney.parse("declare i32 @f(ptr byval(i8) align 4) memory(none)").globals["f"]
    assert function.flags == flags.READ_ONLY | flags.ARGUMENT_MEMORY
    assert (function.signature.passing[0].pointee, function.signature.passing[0].align) == (I8, 4)


def test_bodies_of_a_large_module_wait_until_they_are_needed():
    module = jitney.parse(FILLER + "define void @broken() {\n  nonsense\n}\n")
    assert not any(function.blocks for function in module.functions())
    assert Sandbox(module).call("filler7") == 7
    for _ in range(2):
        with pytest.raises(jitney.ParseError, match=":1802:3: expected an instruction"):
            module.globals["broken"].load()


def test_what_is_unsupported_is_no_obstacle_until_it_is_needed():
    module = jitney.parse("define void @f() { call void @llvm.novel() ret void }")
    with pytest.raises(jitney.CompileError, match=r"llvm\.novel"):
        module.globals["f"].load()


@pytest.mark.parametrize(
    "variant",
    [
        CORNERS.replace("\n", "\r\n").encode(),
        CORNERS.replace("\n", "\r").encode(),
        CORNERS.replace("\n", "\r\n").encode("utf-16"),
        CORNERS.encode("utf-8-sig"),
        ('; caf\xe9 "\n' + CORNERS).encode("latin-1"),
        CORNERS.rstrip(),
        '/* define "one; {\n two */' + CORNERS.replace("  ret ", "  ret/* } */"),
        CORNERS.replace("  ", "\t").replace("\n", " \n\n"),
        bytearray(CORNERS.encode()),
    ],
    ids=["crlf", "cr", "utf-16", "bom", "latin-1", "no final newline", "/* */", "spacing", "bytearray"],
)
def test_ordinary_variations_give_the_same_module(variant):
    assert str(jitney.parse(variant)) == str(jitney.parse(CORNERS))


@pytest.mark.parametrize(
    "text",
    [
        CORNERS,
        (ROOT / "tests/frontend/llvm/everything.ll").read_text(),
        'a:%x=add\ti32%y,-1;"\nb: c"; 1" ;2\n#dbg_value(i32 0, !1)\n%p=load i8*,i8**@g,!k!{}#0 a|b \xe9',
        f"store [{', '.join(['i32 1'] * 40)}]\n",
        'c"one ; \n two" ; three\nfour',
    ],
    ids=range(5),
)
def test_the_quick_way_to_cut_a_body_gives_the_same_tokens(text):
    quick, careful = (Cursor(text, "", [(0, len(text), 1)], is_code) for is_code in (True, False))
    assert quick.tokens == careful.tokens
    quick.at = careful.at = len(quick.tokens) // 2
    assert quick.line() == careful.line()


def test_a_string_or_a_line_comment_opens_no_block_comment():
    module = jitney.parse('; /*\n@a = global [7 x i8] c"a\n/*b*/" ; */\n@b = /**/ global i8 1')
    assert [symbol.data for symbol in module.globals.values()] == [b"a\n/*b*/", b"\1"]


def test_data():
    numbers = ", ".join(f"i16 {n - 50}" for n in range(100))
    module = jitney.parse(
        f"""@numbers = global [100 x i16] [{numbers}]
        @text = global [8 x i8] c"a\\\\\\00\\z;\n}}"
        @floats = global {{ float, half }} {{ float 0x7FF4000000000000, half -1.5 }}
        @huge = global [1000000000000 x i8] zeroinitializer"""
    )
    data = {name: symbol.data for name, symbol in module.globals.items()}
    assert data["numbers"] == b"".join((n - 50).to_bytes(2, "little", signed=True) for n in range(100))
    assert data["text"] == b"a\\\0\\z;\n}"
    assert data["floats"] == bytes.fromhex("0000a07f00be")
    assert data["huge"] == b""


def test_typed_pointers_may_lead_back_to_their_struct():
    module = jitney.parse(
        """%a = type { [2 x %b]*, void (%b)*, i8 }
        %b = type { %a, %b* }
        @x = global %b zeroinitializer
        @y = global i8* getelementptr (%b, %b* @x, i32 0, i32 0, i32 2)"""
    )
    assert (module.globals["x"].size, module.globals["y"].references[0].addend) == (32, 16)


def test_llvmlite():
    ir = need_module("llvmlite.ir")
    module, double = ir.Module(), ir.DoubleType()
    function = ir.Function(module, ir.FunctionType(ir.IntType(32), [double]), "root")
    builder = ir.IRBuilder(function.append_basic_block())
    slot = builder.alloca(ir.ArrayType(double, 2))
    place = builder.gep(slot, [ir.IntType(32)(0), ir.IntType(32)(1)])
    builder.store(builder.call(module.declare_intrinsic("llvm.sqrt", [double]), function.args), place)
    with builder.if_then(
        builder.not_(builder.fcmp_ordered("<", builder.load(place), double(5))), likely=True
    ):
        builder.ret(ir.IntType(32)(-1))
    builder.ret(builder.fptosi(builder.load(place), ir.IntType(32)))
    with jitney.Engine() as engine:
        engine.add_module(jitney.parse(str(module)))
        assert [engine.function("root")(x) for x in (16.0, 100.0)] == [4, -1]


def test_vector_intrinsics_that_the_oracle_cannot_run():
    module = jitney.parse(
        """define i8 @last(<4 x i1> %mask) {
          %sums = call <4 x i8> @llvm.vector.partial.reduce.add.v4i8.v8i8(
            <4 x i8> splat (i8 100), <8 x i8> <i8 1, i8 2, i8 3, i8 4, i8 10, i8 20, i8 0, i8 0>)
          %r = call i8 @llvm.experimental.vector.extract.last.active.v4i8(<4 x i8> %sums, <4 x i1> %mask, i8 7)
          ret i8 %r }
        define <4 x i8> @moved(<4 x i8> %x) {
          %top = call <2 x i8> @llvm.vector.extract.v2i8.v4i8(<4 x i8> %x, i64 2)
          %r = call <4 x i8> @llvm.vector.insert.v4i8.v2i8(<4 x i8> %x, <2 x i8> %top, i64 0)
          ret <4 x i8> %r }"""
    )
    assert Sandbox(module).call("moved", (1, 2, 3, 4)) == (3, 4, 3, 4)
    masks = [(1, 1, 0, 0), (1, 0, 0, 0), (0, 0, 0, 0)]
    assert [Sandbox(module).call("last", mask) for mask in masks] == [122, 111, 7]
