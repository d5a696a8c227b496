"""The part that all targets share, with no rule of any target: its output is plain IR, and can be interpreted."""

import ctypes
import random

import pytest

import jitney
from jitney.codegen.legalize.driver import legalize
from jitney.codegen.legalize.legality import Legality
from jitney.ir import I8, PTR, VOID, Builder, Module, array, integer, ops
from jitney.ir.verifier import verify_function
from tests.support.interpret import Sandbox

LEGALITY = Legality(vector_bits=128, has_masks=False)

PROGRAM = """
define void @f(ptr %p) {{
  %q = getelementptr i8, ptr %p, i64 64
  %a = load {t}, ptr %p
  %b = load {t}, ptr %q
  {body}
  store {t} %r, ptr %p
  ret void
}}
"""
BODIES = {
    "multiply": "%r = mul {t} %a, %b",
    "shift": "%n = and {t} %b, 15\n%s = shl {t} %a, %n\n%r = ashr {t} %s, 3",
    "shift a short number": "%n = and {t} %a, 255\n%r = shl {t} %n, 9",
    "rotate": "%r = call {t} @llvm.fshl({t} %a, {t} %a, {t} 5)",
    "count": "%r = call {t} @llvm.ctpop({t} %a)",
    "saturate": "%r = call {t} @llvm.ssub.sat({t} %a, {t} %b)",
    "choose": "%c = icmp slt {t} %a, %b\n%r = select i1 %c, {t} %a, {t} %b",
    "switch": """%n = and {t} %a, 3
        switch {t} %n, label %end [{t} 1, label %one]
        one: br label %end
        end: %r = phi {t} [%a, %one], [%b, %0]""",
}


def legalized(text):
    module = jitney.parse(text)
    function = module.globals["f"].load()
    legalize(function, LEGALITY)
    verify_function(function)
    return module, [value for block in function.blocks for value in block.values]


def memory_after(module, data):
    sandbox = Sandbox(module)
    address = sandbox.buffer(data)
    sandbox.call("f", address)
    return ctypes.string_at(address, len(data))


def check_against_original(text):
    module, values = legalized(text)
    assert all(map(LEGALITY.is_native, values))
    rng = random.Random(0)
    for _ in range(4):
        data = rng.randbytes(128)
        assert memory_after(module, data) == memory_after(jitney.parse(text), data)


@pytest.mark.parametrize("type", ["i16", "i24", "i72", "i128", "i256"])
@pytest.mark.parametrize("body", BODIES)
def test_integers_of_any_width(body, type):
    check_against_original(PROGRAM.format(t=type, body=BODIES[body].format(t=type)))


def test_a_loop_may_split_the_entry_block():
    body = """%d = lshr i256 %b, 100
        %v = sdiv i256 %a, %d
        %s = alloca i256
        store i256 %v, ptr %s
        %r = load i256, ptr %s"""
    check_against_original(PROGRAM.format(t="i256", body=body))


@pytest.mark.parametrize(
    "update", ["and", "nand", "xor", "max", "umin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"]
)
def test_atomic_updates_retry_an_exchange(update):
    check_against_original(PROGRAM.format(t="i32", body=f"%r = atomicrmw {update} ptr %q, i32 %a seq_cst"))


@pytest.mark.parametrize("size", [0, 1, 3, 7, 8, 13, 15])
def test_small_copies_touch_just_their_bytes(size):
    body = f"""%o = getelementptr i8, ptr %q, i64 2
        call void @llvm.memmove(ptr %o, ptr %q, i64 {size}, i1 false)
        call void @llvm.memset(ptr %p, i8 %b, i64 {size}, i1 false)
        %r = add i8 %a, %b"""
    text = PROGRAM.format(t="i8", body=body)
    check_against_original(text)
    assert ops.CALL not in [value.op for value in legalized(text)[1]]


def test_a_legal_function_is_left_alone():
    function = jitney.parse(PROGRAM.format(t="i32", body="%r = add i32 %a, %b")).globals["f"].load()
    before = function.blocks[0].values
    legalize(function, LEGALITY)
    assert function.blocks[0].values is before


@pytest.mark.parametrize(
    ("op", "type", "message"),
    [(ops.FREEZE, array(I8, 100_000), "too large"), (ops.MUL, integer(16384), "8192 bits")],
)
def test_what_is_past_a_limit_is_refused(op, type, message):
    """The reader stops such types earlier, but a builder can make them."""
    function = Module().add_function("f", VOID, [PTR])
    build = Builder(function.add_block())
    loaded = build.load(type, function.params[0])
    build.store(function.params[0], build.emit(op, type, [loaded] * (2 if op is ops.MUL else 1)))
    build.ret()
    with pytest.raises(jitney.CompileError, match=message):
        legalize(function, LEGALITY)
