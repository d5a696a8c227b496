"""Operations on all types, against the interpreter: a seeded sample of what `fuzz.ir.vectors` covers in full."""

import random
from array import array

import pytest

import jitney
from fuzz.ir import vectors
from fuzz.ir.vector_shapes import SHAPES
from tests.support.oracles import need


@pytest.mark.parametrize("shape", SHAPES)
def test_native_code_agrees_with_the_interpreter(shape):
    for case in vectors.cases(
        [shape], vectors.runnable_cpus(), seed=1, count=len(SHAPES[shape][1]) // 16 + 2
    ):
        assert vectors.check(*case) is None


def test_few_registers_change_nothing(monkeypatch):
    monkeypatch.setenv("JITNEY_STRESS", "verify,registers")
    for case in vectors.cases(SHAPES, vectors.runnable_cpus(), seed=2, count=120):
        assert vectors.check(*case) is None


def test_aarch64_code_agrees_with_the_interpreter():
    need(vectors.CROSS_COMPILER)
    need(vectors.EMULATOR)
    assert vectors.check_emulated(vectors.cases(SHAPES, [vectors.AARCH64], seed=3, count=300)) == []


@pytest.mark.parametrize("number", [-(1 << 64), -(1 << 127), 1 << 63, (1 << 126) + (1 << 63)])
@pytest.mark.parametrize("bits", [128, 256])
def test_a_wide_constant_shifted_by_a_variable(bits, number):
    with jitney.Engine() as engine:
        text = f"define i{bits} @f(i{bits} %n) {{ %r = ashr i{bits} {number}, %n  ret i{bits} %r }}"
        engine.add_module(jitney.parse(text))
        shift = engine.function("f")
        assert [shift(amount) for amount in range(bits)] == [number >> amount for amount in range(bits)]


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    ("per", "order"),
    [(8, "aa"), (8, "abab"), (8, "aabb"), (8, "abacbbca"), (4, "abba"), (2, "aaba"), (16, "abaa")],
)
def test_a_mask_that_is_joined_from_repeated_parts(per, order, opt):
    """The parts are registers of a wide vector, so comparing them gives the same mask register again."""
    lane = "i32" if per == 16 else "i64"
    starts = [per * "abc".index(letter) for letter in order]
    picks = [start + index for start in starts for index in range(per)]
    count, source = len(picks), f"<{4 * per} x {lane}>"
    text = f"""define void @f(ptr %from, ptr %to) {{
      %v = load {source}, ptr %from, align 1
      %s = shufflevector {source} %v, {source} poison, <{count} x i32> <{", ".join(f"i32 {n}" for n in picks)}>
      %c = icmp ne <{count} x {lane}> %s, zeroinitializer
      %z = zext <{count} x i1> %c to <{count} x i8>
      store <{count} x i8> %z, ptr %to, align 1
      ret void
    }}"""
    bits = random.Random(per).choices((0, 1), k=4 * per)
    result = bytearray(count)
    with jitney.Engine(opt=opt) as engine:
        engine.add_module(jitney.parse(text))
        engine.run_function("f", [array("i" if per == 16 else "q", bits), result])
    assert list(result) == [bits[pick] for pick in picks]
