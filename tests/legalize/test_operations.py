"""Operations on all types, against the interpreter: a seeded sample of what `fuzz.vectors` covers in full."""

import pytest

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
