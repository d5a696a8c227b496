"""The fuzzers' driver must notice every way in which a seed can go wrong."""

import os
import signal

from fuzz import Inconclusive
from fuzz.workers import outcomes


def misbehave(seed):
    if seed == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    if seed == 2:
        raise Inconclusive("no oracle")
    if seed == 3:
        raise ValueError("broken")
    return "differs" if seed == 4 else None


def test_each_outcome_is_laid_to_its_seed():
    found = dict(outcomes(misbehave, range(7), jobs=2))
    assert found.pop(1) == "killed by SIGKILL"
    assert isinstance(found.pop(2), Inconclusive)
    assert found.pop(3).endswith("ValueError: broken\n")
    assert found == {0: None, 4: "differs", 5: None, 6: None}
