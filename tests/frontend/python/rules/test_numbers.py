"""Ints at their limits, and the rules of floats and complex numbers."""

import cmath
import math

import numpy as np
import pytest

import jitney
from tests.frontend.python.compare import agrees, refused

MAX = 2**63 - 1


@agrees((MAX, MAX - 5, 10**18 + 9), (-MAX, 3, -7), (5, 6, 0))
def test_reduced_products_are_exact(a, b, m):
    return (
        (a * b * a + b) % m,
        (a * 6364136223846793005 + 1) % 2**63,
        (a ^ (a << 13)) & 0xFFFFFFFF,
        (a * b) >> 64,
    )


MASK = 2**64 - 1


def splitmix(state):
    state = (state + 0x9E3779B97F4A7C15) % 2**64
    z = ((state ^ (state >> 30)) * 0xBF58476D1CE4E5B9) & MASK
    z ^= (z << 13) & MASK
    return state, z ^ (z >> 31)


@agrees((b"sixty-four bits", 1), (b"", -5))
def test_64_bit_hashes_in_plain_ints(data, state):
    digest, table, seen = 0xCBF29CE484222325, np.zeros(7, np.uint64), {}
    for byte in data:
        digest ^= byte
        digest *= 0x100000001B3
        digest &= MASK
        state, z = splitmix(state)
        table[z % 7] = z
        seen[digest] = (z >> 11) / 2**53 + z / MASK
    return digest, state, table, list(seen.items()), int(table[0]) > 2**63


@agrees((np.uint64(1),), (np.uint64(2**64 - 1),))
def test_uint64_wraps(state):
    for _ in range(3):
        state += 0x9E3779B97F4A7C15
        state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    return state, (state >> 11) / 2**53, state / 2**64


@agrees((MAX - 5,), (0,))
def test_ranges_at_the_limit(start):
    last = 0
    for last in range(max(start, MAX - 9), MAX, 4):  # noqa: B007
        pass
    return last, len(range(start, MAX, 3)), start in range(0, MAX, 2), range(5, 50, 7)[-1]


def test_overflow_cannot_be_caught_or_swallowed():
    def square(x, log):
        for _ in range(2):
            try:
                try:
                    return x * x
                except ArithmeticError:
                    return -1
            finally:
                log[0] += 1
                continue  # noqa: B012

    log = np.zeros(1)
    with pytest.raises(OverflowError, match="wrap=True"):
        jitney.jit(square)(2**40, log)
    assert log[0] == 1


def test_wrap():
    def mix(x):
        return x * 0x9E3779B97F4A7C15 + (x << 62)

    assert jitney.jit(mix, wrap=True)(7) == (mix(7) + 2**63) % 2**64 - 2**63


@agrees((np.random.default_rng(1).uniform(0, 50, 6000),))
def test_small_powers_round_as_pow_does(values):
    out = np.empty((len(values), 3))
    for i, x in enumerate(values):
        out[i, 0], out[i, 1], out[i, 2] = x**2, float(x) ** 3, x**0.5
    return out


@agrees((0.5 - 2j, 3), (0j, -1), (2 + 0j, 0.5))
def test_complex_numbers(z, n):
    return z**n, 1 / (z + 1), abs(z), z.conjugate() * np.float64(2), cmath.exp(z), cmath.sqrt(z), z == 2


def test_declared_locals_and_error_model():
    @jitney.jit(locals={"total": jitney.float32}, error_model="numpy")
    def ratio(x, n):
        total = x
        return total, 1.0 / n, 7 // n, math.log(n)

    assert ratio(0.1, 0) == (np.float32(0.1), math.inf, 0, -math.inf)


@agrees(([1e16 + 1e16j, 1 + 1j, -1e16 - 1e16j],), ([0.1 + 0.1j] * 10,), ([0.1] * 10,))
def test_sums_are_compensated_where_cpython_does_it(items):
    return sum(items), sum((1e16, 1.0, 1j, np.float64(1), -1e16, 1))


@agrees((np.array([3, 0]),))
def test_inverting_a_comparison_of_elements_negates_it(counts):
    first = counts[0]
    return bool(~(first > 1)), bool(~((counts[1] + 1 > 1) | (first < 0)))


@refused("cannot be told here", np.array([3, 0]))
def test_inverting_a_bool_of_unknown_origin(counts):
    return [~(count > 1) for _, count in enumerate(counts)]  # here
