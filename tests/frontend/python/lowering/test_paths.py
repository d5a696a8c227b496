"""A variable keeps the type that it has on each path."""

import math

import numpy as np

from tests.frontend.python.compare import agrees

VALUES = np.array([1.5, -2.0, 0.0, 4.25])
PRIMES = (2, 3, 5, 7, 11)


@agrees((VALUES,), (VALUES[:0],), (VALUES.astype(np.float32),))
def test_accumulators_keep_their_types(values):
    whole, real, count = 0, 0.0, 0
    for value in values:
        whole += value
        real += value * 0.1
        count += value > 0
    return whole, real, count, real / count, (whole > 0) + (real > 0)


@agrees((VALUES, 1.0), (VALUES, 9.0))
def test_optional_values_narrow(values, least):
    best = None
    for value in values:
        if value > least and (best is None or value < best):
            best = value
    return best + 1


@agrees((1,), (2.5,), (np.float32(1),), ((1, 2),), (VALUES,), (None,), ("text",))
def test_isinstance_picks_the_branch(x):
    if x is None:
        return -1
    if isinstance(x, (int, float)):
        return x * 2
    if isinstance(x, np.floating):
        return x.dtype.itemsize
    return len(x)


@agrees((3,), (0,), (-2,))
def test_a_power_is_an_int_or_a_float(n):
    return 2**n, 3**n, PRIMES[2 ** abs(n) % 5]


@agrees((3,), (0,))
def test_an_optional_number_is_used_as_a_number(n):
    x = n * 1.5 if n else None
    k = n if n else None
    return -x, +x, ~k, math.floor(x), round(x), math.hypot(x, k)


@agrees((1,), (None,), (2.5,))
def test_isinstance_of_a_union_with_none(x):
    return isinstance(x, int | None), isinstance(x, None | float | str)


@agrees((1,), (2.5,), ((1,),), ((1, 2, 3),), ((0, 5, 6, 7),), ((),))
def test_class_and_star_patterns(x):
    match x:
        case int() | float():
            return -x
    match x:
        case (0, *middle, last):
            return middle, last
        case (first, *_):
            return first
