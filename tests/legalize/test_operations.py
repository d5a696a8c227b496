"""Operations on all types, against the interpreter: a seeded sample of what `fuzz.vectors` covers in full."""

import pytest

from fuzz import vectors
from fuzz.vector_shapes import SHAPES

pytestmark = pytest.mark.x86_host


@pytest.mark.parametrize("shape", SHAPES)
def test_native_code_agrees_with_the_interpreter(shape):
    for case in vectors.cases(
        [shape], vectors.runnable_cpus(), seed=1, count=len(SHAPES[shape][1]) // 10 + 2
    ):
        assert vectors.check(*case) is None


def test_few_registers_change_nothing(monkeypatch):
    monkeypatch.setenv("JITNEY_STRESS", "verify,registers")
    for case in vectors.cases(SHAPES, vectors.runnable_cpus(), seed=2, count=200):
        assert vectors.check(*case) is None
