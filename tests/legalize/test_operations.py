"""Operations on all types, against the interpreter: a seeded sample of what `fuzz.vectors` covers in full."""

import pytest

import jitney
from fuzz import vectors
from fuzz.vector_shapes import SHAPES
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
