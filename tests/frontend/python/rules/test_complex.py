"""Complex arithmetic at zeros, infinities and NaNs, where each version of CPython has its own rules."""

import cmath
import itertools
import math

import pytest

import jitney
from fuzz.python.support import outcome, same

REALS = (0.0, -0.0, 1.5, -3.0, 1e300, math.inf, -math.inf, math.nan)
COMPLEXES = [complex(*parts) for parts in itertools.product(REALS, repeat=2)]


def add(x, y):
    return x + y


def subtract(x, y):
    return x - y


def multiply(x, y):
    return x * y


def divide(x, y):
    return x / y


def power(x, y):
    return x**y


@pytest.mark.parametrize("function", [add, subtract, multiply, divide, power])
def test_special_values(function):
    compiled = jitney.jit(function)
    pairs = itertools.product([*COMPLEXES, *REALS], COMPLEXES)
    for pair in pairs:
        for x, y in (pair, pair[::-1]):
            want, got = outcome(function, (x, y)), outcome(compiled, (x, y))
            assert same(want, got), f"{x!r}, {y!r}: want {want!r}, got {got!r}"


@pytest.mark.parametrize("name", ["sin", "cos", "tan", "sinh", "cosh", "tanh", "log10", "acos"])
def test_cmath(name):
    original = getattr(cmath, name)
    compiled = jitney.jit(lambda z: original(z))
    for z in [*COMPLEXES, 707 + 1j, 709 - 2j, 0.3 + 711j]:
        want, got = outcome(original, (z,)), outcome(compiled, (z,))
        assert same(want, got), f"{z!r}: want {want!r}, got {got!r}"
