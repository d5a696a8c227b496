from pathlib import Path

import pytest

from tests.opt.harness import cases

CASES = cases(Path(__file__).parent)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_file(case):
    case.check()


@pytest.mark.parametrize("case", [case for case in CASES if case.directives("RUN")], ids=str)
def test_file_as_native_code_after_the_whole_pipeline(case):
    case.run(case.text, kind="module", opt=2)
