"""Loops, generators, comprehensions and unpacking."""

import functools
import itertools
import math
import operator

import numpy as np
import pytest

import jitney
from tests.frontend.python.compare import agrees

VALUES = np.array([1.5, -2.0, 0.0, 4.25])
GRID = np.arange(12.0).reshape(3, 4)
PRIMES = (2, 3, 5, 7, 11)


def windows(values, width):
    for start in range(len(values) - width + 1):
        if values[start] != 0:
            yield start, values[start : start + width]
    yield -1, np.zeros(width)


def evens(n):
    yield from range(0, n, 2)


@agrees((VALUES, 9.0), (VALUES, 1.0))
def test_generators(values, limit):
    total = 0
    for count, (start, window) in enumerate(windows(values, 2)):
        if window[0] > limit:
            break
        total += window[1] * start + count
    else:
        total += sum(evens(7))
    return total, start


@agrees((4,))
def test_a_generator_expression_reads_variables_late(n):
    total, factor = 0, 1
    for item in (factor * i for i in range(n)):
        total += item
        factor = 0.5
    return total


@agrees((GRID,))
def test_comprehensions(grid):
    x = 7
    sums = [sum(x * y for y in row if y > 1) for row in grid for x in (1, 2)]
    table = {i: i * i for i in range(4) if (last := i) % 2}
    return sums, table[3], x, last, any(v > 10 for row in grid for v in row), len({v % 3 for v in PRIMES})


@agrees((VALUES,), (VALUES[:0],))
def test_consumers(values):
    smallest = min(range(len(values)), key=lambda i: abs(values[i]), default=-1)
    return smallest, sum(map(abs, filter(None, values))), math.prod(PRIMES), max(values)


@agrees((VALUES,), (VALUES[:1],))
def test_next_and_product(values):
    pairs = sum(i * j for i, j in itertools.product(range(3), PRIMES))
    return (
        pairs,
        0 in values,
        next((x for x in values if x > 9), None),
        next(i for i in range(4) if values[i] < 0),
    )


def test_nan_in_a_tuple_is_not_guessed():
    is_in = jitney.jit(lambda x, y: x in (y, 1.0))
    assert not is_in(math.nan, 2.0)
    with pytest.raises(ValueError, match="identity"):
        is_in(math.nan, math.nan)


@agrees((GRID,), (GRID.T,))
def test_indices(grid):
    total = 0.0
    for index in np.ndindex(grid.shape):
        total += grid[index] * index[0]
    for (i, _), value in np.ndenumerate(grid):
        if value > 9:
            break
        total -= value * i
    for a, b in zip(reversed(range(2, 9, 3)), reversed(grid[0]), strict=True):
        total += a * b
    return total


@agrees((GRID[0, :2],), (GRID[0],), (GRID[0, :1],), messages=True)
def test_unpacking(row):
    first, *others = PRIMES
    x, y = row
    return first, others, x, y


@agrees((0, 1), (2, 0), (3, 3), (4, 9))
def test_match(a, b):
    match a, b:
        case 0, _:
            return "zero"
        case ((1 | 2), y):
            return y
        case x, y if x == y:
            return None
    return 2.5


@agrees((GRID, 2))
def test_tuples_of_a_known_length(grid, k):
    padded = tuple(n + k for n in grid.shape)
    rows, columns = map(float, reversed(padded))
    return np.zeros(padded), rows, columns, (*range(2), *(x * y for x, y in zip(padded, (1, 0.5))))


@agrees(([1, 2],), ([1],), ([1, 2, 3, 4],), messages=True)
def test_stars_on_lists(items):
    first, *middle, last = items
    return first, middle, last, [*items, 0.5, *range(2)], sorted({*items, 7})


@agrees(([1, 2],), ([1],), ([1, 2, 3],))
def test_unpacking_a_generator(items):
    x, y = (2 * item for item in items)
    return x, y


@agrees((VALUES,), (VALUES[:0],))
def test_reduce_and_iter(values):
    pairs = list(itertools.product(range(2), repeat=2))
    return pairs, functools.reduce(operator.mul, values, 1), functools.reduce(max, values), next(iter(values))
