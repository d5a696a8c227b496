from pathlib import Path

import pytest

from fuzz.ir import loops
from tests.opt.harness import cases


@pytest.mark.parametrize("case", cases(Path(__file__).parent), ids=str)
def test_file(case):
    case.check()


def test_random_loops_keep_their_meaning_at_every_vector_width():
    outcomes = [loops.examine(seed) for seed in range(40)]
    assert [problem for problem, _ in outcomes if problem] == []
    assert {"cloned", "vectorized", "unrolled", "hoisted"} <= set().union(*(kinds for _, kinds in outcomes))
