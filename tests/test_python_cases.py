"""Every function in cases/python gives CPython's outcome, as judged by the checker beside them."""

import importlib.util
import sys
import warnings

import pytest

from tests.support.oracles import ROOT

CASES = ROOT / "tests" / "cases" / "python"


def load_checker():
    spec = importlib.util.spec_from_file_location("python_case_checker", CASES / "check.py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


checker = load_checker()
MODULES = [checker.load_cases(path) for path in sorted(CASES.glob("*.py")) if path.name != "check.py"]
FUNCTIONS = [
    pytest.param(module, function, id=f"{module.__name__.removeprefix('cases_')}.{function.__name__}")
    for module in MODULES
    for function in dict.fromkeys(function for function, _ in module.CASES)
]


@pytest.mark.parametrize(("module", "function"), FUNCTIONS)
def test_case(module, function):
    with warnings.catch_warnings():  # the checker changes the filters
        assert checker.check(module, function, checker.load_jitney()) == checker.Result("right")
