"""Whole programs through the optimizer and back into LLVM. `python -m fuzz c.opt_output` tries every combination."""

import pytest

from fuzz.c.opt_output import OPTIMIZED, RAW, find_fault
from fuzz.c.sources import SOURCES
from tests.support.oracles import need

SETTINGS = [(RAW, 2), (RAW, 1), (RAW, 3), (OPTIMIZED, 2), (RAW, 2), (OPTIMIZED, 3), (RAW, 0)]
BUILDS = [(source, *SETTINGS[index % len(SETTINGS)]) for index, source in enumerate(SOURCES)]


@pytest.mark.x86_host
@pytest.mark.parametrize(("source", "flags", "level"), BUILDS, ids=[build[0].name for build in BUILDS])
def test_output_verifies_and_runs_the_same(source, flags, level, tmp_path):
    for tool in ("clang-19", "clang++-19", "opt-19", "lli-19"):
        need(tool)
    assert find_fault(source, flags, level, tmp_path) == ""
