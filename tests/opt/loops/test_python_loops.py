"""What the loop passes promise to Python code, from source to machine code."""

import signal

import pytest

import jitney
from tests.support.oracles import need_module

np = need_module("numpy")


def stencil(grid, out):
    rows, cols = grid.shape
    for i in range(1, rows - 1):
        for j in range(cols):
            out[i, j] = grid[i - 1, j] + grid[i + 1, j] + grid[i, j - 1] + grid[i, (j + 1) % cols]


def stencil_in_a_try(grid, out):
    try:
        for i in range(1, len(grid) - 1):
            for j in range(1, grid.shape[1]):
                out[i, j] = grid[i - 1, j] + grid[i, -j]
    except IndexError:
        out[0, 0] = -1.0


@pytest.mark.parametrize("function", [stencil, stencil_in_a_try])
@pytest.mark.parametrize("columns", [70, 50])
def test_a_stencil_is_cloned_and_vectorized_and_writes_what_python_writes(function, columns):
    grid = np.arange(6 * 70.0).reshape(6, 70)
    wanted, got = np.zeros((6, columns)), np.zeros((6, columns))
    compiled = jitney.jit(function)
    failures = []
    for call, out in ((function, wanted), (compiled, got)):
        try:
            call(grid, out)
        except IndexError as error:
            failures.append(str(error))
    assert failures[:1] == failures[1:]
    assert np.array_equal(wanted, got)
    explanation = str(compiled.explain())
    assert "cloned:" in explanation
    assert "lanes of 64 bits" in explanation


def test_random_loops_agree_with_cpython():
    from fuzz.python.loops import check

    assert [report for report in map(check, range(40)) if report] == []


def counted(values, n):
    mixed = 0
    for i in range(n):
        mixed ^= i * 3
    return mixed


def around_a_short_loop(values, n):
    for _ in range(n):
        for j in range(len(values)):
            values[j] += 1.0


def around_a_long_loop(values, n):
    for _ in range(1000):
        for _ in range(n):
            values[0] = values[1] + 1.0
            values[1] = values[0] * 0.5


def triangle(values, n):
    total = 0.0
    for i in range(n):
        for j in range(i + 1, n):
            total += 1.0 / j
    return total


def around_an_empty_loop(values, n):
    for i in range(n):
        values[0] += 1.0
        for j in range(len(values), 0):
            values[j] = i


def stepping_by_zero(values, n):
    i = 0
    while i < n:
        values[0] += 1.0
        i += len(values) - 100


class Interrupted(Exception):
    pass


def _interrupt(*_):
    raise Interrupted


@pytest.mark.parametrize(
    "function",
    [counted, around_a_short_loop, around_a_long_loop, triangle, around_an_empty_loop, stepping_by_zero],
)
def test_a_signal_stops_a_loop_that_would_run_for_years(function):
    compiled, values = jitney.jit(function), np.zeros(100)
    compiled(values, 0)
    previous = signal.signal(signal.SIGALRM, _interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        with pytest.raises(Interrupted):
            compiled(values, 2**59)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_remarks_name_the_options_of_jit():
    @jitney.jit
    def totals(values, places):
        plain = picked = 0.0
        for value in values:
            plain += value
        for place in places:
            picked += values[place]
        return plain, picked

    totals(np.ones(3), np.zeros(2, int))
    remarks = str(totals.explain())
    assert "the order of its terms; fastmath=True lifts that" in remarks
    assert "reads from memory; boundscheck=False drops it" in remarks
