import numpy as np

from jitney import prange
from tests.frontend.python.compare import agrees, refused

VALUES = np.arange(-300.0, 700.0)


@agrees((VALUES,), (VALUES[:0],), (VALUES[:1].astype(np.float32),), parallel=True)
def test_reductions(values):
    total, count, least, most, sign = 0, 5, np.inf, -np.inf, 1
    for i in prange(len(values)):
        x = values[i]
        total += x
        least = min(least, x)
        if x > most:
            most = x
        if x < 0:
            count = count - 1
            sign *= -1
    return total, count, least, most, sign


@agrees((40, 1), (41, 3), (0, 1), (30, -2), parallel=True)
def test_private_arrays_nesting_and_last_values(n, step):
    out = np.zeros((50, 4))
    found = i = -1
    for i in prange(0 if step > 0 else n, n if step > 0 else 0, step):
        scratch = np.ones(4)
        for j in prange(4):
            scratch[j] += i * j
            out[i, j] = scratch[j]
        if i % 7 == 3:
            found = i
    return out, found, i


@agrees((VALUES, 2000), parallel=True)
def test_an_exception_is_caught_outside(values, n):
    out = np.zeros(n)
    try:
        for i in prange(n):
            out[i] = values[i]
    except IndexError:
        return -1


@agrees((VALUES,), parallel=True)
def test_a_stride_keeps_neighbours_apart(values):
    for i in prange(1, len(values), 2):
        values[i] += values[i - 1]


@refused("another changes", VALUES.copy(), parallel=True)
def test_a_running_sum(values):
    for i in prange(1, len(values)):
        values[i] += values[i - 1]  # here


@refused("same elements of out", np.ones((3, 3)), parallel=True)
def test_a_shared_element(grid):
    out = np.zeros(3)
    for i in prange(3):
        for j in range(3):
            out[j] += grid[i, j]  # here


@refused("count is passed from one iteration", VALUES.copy(), parallel=True)
def test_a_counter_that_is_read(values):
    count = 0
    for i in prange(len(values)):
        values[count] = i  # here
        count += i


@refused("left early", parallel=True)
def test_break():
    for _ in prange(9):
        break  # here


@agrees((VALUES.reshape(250, 4), np.zeros(4, np.int64)), parallel=True)
def test_an_array_that_is_bound_anew_is_not_changed(rows, total):
    most, count = rows[0], 0
    for i in prange(len(rows)):
        total = total + rows[i]
        most = np.maximum(most, rows[i])
        count = i + count + 1
    return total, most, count


@agrees((np.eye(600, dtype=bool), np.zeros(600, bool)), parallel=True)
def test_each_chunk_has_its_own_mask(rows, seen):
    for i in prange(len(rows)):
        seen |= rows[i]


@agrees((VALUES[:40],), parallel=True)
def test_private_containers_that_start_empty(values):
    out = np.empty(len(values))
    for i in prange(len(values)):
        near, seen = [], {}
        for j in range(i):
            near.append(values[j])
            seen[j % 3] = j
        out[i] = sum(near) + len(seen)
    return out


@refused("an inner function may pass count", np.zeros(9), parallel=True)
def test_a_reduction_that_an_inner_function_reads(out):
    def seen():
        return count

    count = 0
    for i in prange(len(out)):  # here
        count += 2
        out[i] = seen()
