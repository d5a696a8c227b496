# mypy: allow-untyped-defs, allow-untyped-calls
"""The functions of `math` on integers."""

from __future__ import annotations

import math
from operator import index

from jitney.frontend.python.registry import routine
from jitney.frontend.python.rules.numbers.routines import greatest_common_divisor, least_common_multiple

_LARGEST_ROOT = math.isqrt(2**63 - 1)


@routine("math.gcd")
def common_divisor(*integers):
    result = 0
    for integer in integers:
        result = greatest_common_divisor(index(integer), result)
    return result


@routine("math.lcm")
def common_multiple(*integers):
    result = 1
    for integer in integers:
        result = least_common_multiple(index(integer), result)
    return result


@routine("math.isqrt")
def integer_root(n, /):
    if index(n) < 0:
        raise ValueError("isqrt() argument must be nonnegative")
    root = min(int(math.sqrt(n)), _LARGEST_ROOT)
    return root - 1 if root * root > n else root


@routine("math.factorial")
def factorial(n, /):
    return permutations(n)


@routine("math.perm")
def permutations(n, k=None, /):
    total, count = _counts(n, n if k is None else k)
    if count > total:
        return 0
    ways = 1
    for taken in range(count):
        ways *= total - taken
    return ways


@routine("math.comb")
def combinations(n, k, /):
    total, count = _counts(n, k)
    if count > total:
        return 0
    ways = 1
    for taken in range(min(count, total - count)):
        common = greatest_common_divisor(ways, taken + 1)  # divide first, so that only the result must fit
        ways = ways // common * ((total - taken) // ((taken + 1) // common))
    return ways


def _counts(n, k):
    if index(n) < 0 or index(k) < 0:
        raise ValueError("the arguments must not be negative")
    return index(n), index(k)
