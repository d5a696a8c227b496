"""More kernels, of kinds that `kernels.py` lacks, so that tuning is not fitted to one set.

As there, functions with a public name are the code to compile, and the others build arguments.
"""

import math

import numpy as np

from benchmarks.workloads.kernels import Kernel, _scaled

# Vectorizable loops


def sum_int64(values, steps):
    total = 0
    for _ in range(steps):
        for value in values:
            total += value
    return total


def _sum_int64_args(scale):
    return np.random.default_rng(21).integers(-(10**9), 10**9, 3000), _scaled(40_000, scale)


def add_counts(totals, counts, steps):
    """Add one array of 64-bit counts to another, where each sum needs an overflow check."""
    for _ in range(steps):
        for i in range(len(counts)):
            totals[i] += counts[i]


def _add_counts_args(scale):
    counts = np.random.default_rng(22).integers(0, 1000, 2000)
    return np.zeros(2000, dtype=np.int64), counts, _scaled(40_000, scale)


def count_letter(text, steps):
    found = 0
    for letter in range(steps):
        for i in range(len(text)):
            if text[i] == letter % 128:
                found += 1
    return found


def _count_letter_args(scale):
    return np.random.default_rng(23).integers(32, 127, 20_000, dtype=np.uint8), _scaled(5000, scale)


def value_range(rows):
    """Return the difference between the largest and smallest element of each row."""
    spans = np.empty(rows.shape[0], dtype=np.int64)
    for _ in range(300):
        for r in range(rows.shape[0]):
            low = high = rows[r, 0]
            for c in range(1, rows.shape[1]):
                low = min(low, rows[r, c])
                high = max(high, rows[r, c])
            spans[r] = high - low
    return spans


def _value_range_args(scale):
    return (np.random.default_rng(24).integers(-(10**6), 10**6, (_scaled(400, scale), 1000), dtype=np.int32),)


def grayscale(rgb, gray, steps):
    for _ in range(steps):
        for i in range(len(gray)):
            gray[i] = (77 * int(rgb[3 * i]) + 150 * int(rgb[3 * i + 1]) + 29 * int(rgb[3 * i + 2])) >> 8


def _grayscale_args(scale):
    rgb = np.random.default_rng(25).integers(0, 256, 3 * 8000, dtype=np.uint8)
    return rgb, np.empty(8000, dtype=np.uint8), _scaled(6000, scale)


def life(board, steps):
    """Run the Game of Life inside a dead border."""
    rows, cols = board.shape
    following = np.zeros((rows, cols), dtype=np.uint8)
    for _ in range(steps):
        for i in range(1, rows - 1):
            for j in range(1, cols - 1):
                around = 0
                for di in range(-1, 2):
                    for dj in range(-1, 2):
                        around += int(board[i + di, j + dj])
                around -= int(board[i, j])
                following[i, j] = 1 if around == 3 or (around == 2 and board[i, j]) else 0
        for i in range(rows):
            for j in range(cols):
                board[i, j] = following[i, j]


def _life_args(scale):
    return np.random.default_rng(26).integers(0, 2, (66, 258), dtype=np.uint8), _scaled(600, scale)


def floyd_warshall(distance):
    n = len(distance)
    for k in range(n):
        for i in range(n):
            for j in range(n):
                through = distance[i, k] + distance[k, j]
                if through < distance[i, j]:
                    distance[i, j] = through


def _floyd_warshall_args(scale):
    n = _scaled(240, scale ** (1 / 3))
    return (np.random.default_rng(27).uniform(1, 100, (n, n)),)


def normalize(x, y, out, steps):
    """Divide by a length, where both the root and the quotient may raise."""
    for _ in range(steps):
        for i in range(len(x)):
            out[i] = x[i] / math.sqrt(x[i] * x[i] + y[i] * y[i])


def _normalize_args(scale):
    rng = np.random.default_rng(28)
    return rng.uniform(1, 2, 2000), rng.uniform(1, 2, 2000), np.empty(2000), _scaled(4000, scale)


# Scalar loops


def matmul_dot(a, b):
    """Multiply matrices in the textbook order, which walks down columns."""
    c = np.zeros((a.shape[0], b.shape[1]))
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            for k in range(a.shape[1]):
                c[i, j] += a[i, k] * b[k, j]
    return c


def _matmul_dot_args(scale):
    rng = np.random.default_rng(29)
    return rng.random((_scaled(1500, scale), 100)), rng.random((100, 100))


def nearest_centre(points, centres):
    """Label points by the nearest centre; the innermost loop is short, but not by a constant."""
    labels = np.empty(len(points), dtype=np.int64)
    for p in range(points.shape[0]):
        best = math.inf
        for c in range(centres.shape[0]):
            distance = 0.0
            for axis in range(points.shape[1]):
                gap = points[p, axis] - centres[c, axis]
                distance += gap * gap
            if distance < best:
                best = distance
                labels[p] = c
    return labels


def _nearest_centre_args(scale):
    rng = np.random.default_rng(30)
    return rng.random((_scaled(60_000, scale), 3)), rng.random((64, 3))


def sparse_product(indptr, indices, data, x, steps):
    y = np.zeros(len(indptr) - 1)
    for _ in range(steps):
        for row in range(len(y)):
            total = 0.0
            for k in range(indptr[row], indptr[row + 1]):
                total += data[k] * x[indices[k]]
            y[row] += total
    return y


def _sparse_product_args(scale):
    rng = np.random.default_rng(31)
    indptr = np.arange(0, 9 * 3001, 9)
    return indptr, rng.integers(0, 3000, indptr[-1]), rng.random(indptr[-1]), rng.random(3000), _scaled(800, scale)


def knapsack(weights, worths, capacity):
    best = np.zeros(capacity + 1, dtype=np.int64)
    for item in range(len(weights)):
        weight, worth = weights[item], worths[item]
        for room in range(capacity, weight - 1, -1):
            best[room] = max(best[room], best[room - weight] + worth)
    return best[capacity]


def _knapsack_args(scale):
    rng = np.random.default_rng(32)
    count = _scaled(8000, scale)
    return rng.integers(1, 300, count), rng.integers(1, 1000, count), 4000


def insertion_sort(a):
    for i in range(1, len(a)):
        value = a[i]
        j = i - 1
        while j >= 0 and a[j] > value:
            a[j + 1] = a[j]
            j -= 1
        a[j + 1] = value


def _insertion_sort_args(scale):
    return (np.random.default_rng(33).random(_scaled(10_000, math.sqrt(scale))),)


def count_found(table, keys):
    """Count the keys that a binary search finds."""
    found = 0
    for key in keys:
        low, high = 0, len(table)
        while low < high:
            middle = (low + high) // 2
            if table[middle] < key:
                low = middle + 1
            else:
                high = middle
        if low < len(table) and table[low] == key:
            found += 1
    return found


def _count_found_args(scale):
    rng = np.random.default_rng(34)
    return np.sort(rng.integers(0, 10**5, 20_000)), rng.integers(0, 10**5, _scaled(300_000, scale))


def longest_collatz(limit):
    longest = 0
    for start in range(1, limit):
        n = start
        length = 1
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            length += 1
        longest = max(longest, length)
    return longest


def _longest_collatz_args(scale):
    return (_scaled(100_000, scale),)


def running_sum(values, steps):
    out = np.zeros(len(values), dtype=np.int64)
    for _ in range(steps):
        for i in range(1, len(values)):
            out[i] = out[i - 1] + values[i]
    return out


def _running_sum_args(scale):
    return np.random.default_rng(36).integers(0, 100, 2000), _scaled(15_000, scale)


KERNELS = {
    "sum_int64": Kernel(sum_int64, _sum_int64_args, "vector"),
    "add_counts": Kernel(add_counts, _add_counts_args, "vector"),
    "count_letter": Kernel(count_letter, _count_letter_args, "vector"),
    "value_range": Kernel(value_range, _value_range_args, "vector"),
    "grayscale": Kernel(grayscale, _grayscale_args, "vector"),
    "life": Kernel(life, _life_args, "vector"),
    "floyd_warshall": Kernel(floyd_warshall, _floyd_warshall_args, "vector"),
    "normalize": Kernel(normalize, _normalize_args, "vector"),
    "matmul_dot": Kernel(matmul_dot, _matmul_dot_args, "float"),
    "nearest_centre": Kernel(nearest_centre, _nearest_centre_args, "float"),
    "sparse_product": Kernel(sparse_product, _sparse_product_args, "float"),
    "knapsack": Kernel(knapsack, _knapsack_args, "integer"),
    "insertion_sort": Kernel(insertion_sort, _insertion_sort_args, "integer"),
    "count_found": Kernel(count_found, _count_found_args, "integer"),
    "longest_collatz": Kernel(longest_collatz, _longest_collatz_args, "integer"),
    "running_sum": Kernel(running_sum, _running_sum_args, "integer"),
}
