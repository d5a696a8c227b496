"""Kernels with containers, `try` and `prange`, in the form of workloads/kernels.py."""

import heapq
import math

import numpy as np

from benchmarks.workloads.kernels import Kernel, _scaled

prange = range  # the benchmark puts each contender's own here


def checked_root(x):
    if x < 0.0:
        raise ValueError("negative")
    return math.sqrt(x)


def roots_or_skip(values, rounds):
    total = 0.0
    for _ in range(rounds):
        for i in range(len(values)):
            try:
                total += checked_root(values[i])
            except Exception:
                total -= 1.0
    return total


def count_values(values):
    counts = {values[0]: 0}
    for value in values:
        counts[value] = counts.get(value, 0) + 1
    return len(counts), counts[values[0]]


def shortest_paths(neighbours, weights):
    distance = np.full(len(neighbours), math.inf)
    distance[0] = 0.0
    frontier = [(0.0, 0)]
    while len(frontier) > 0:
        reached, node = heapq.heappop(frontier)
        if reached <= distance[node]:
            for k in range(neighbours.shape[1]):
                other, through = neighbours[node, k], reached + weights[node, k]
                if through < distance[other]:
                    distance[other] = through
                    heapq.heappush(frontier, (through, other))
    return distance


def pascal(size):
    rows = [[1]]
    for n in range(1, size):
        row = [1]
        for k in range(1, n):
            row.append((rows[n - 1][k - 1] + rows[n - 1][k]) % 1_000_003)
        row.append(1)
        rows.append(row)
    return rows[-1][size // 2]


def escape_times(side, limit):
    image = np.zeros((side, side), np.int32)
    for y in prange(side):
        for x in range(side):
            cr, ci = 3.0 * x / side - 2.1, 2.4 * y / side - 1.2
            zr = zi = 0.0
            n = 0
            while n < limit and zr * zr + zi * zi <= 4.0:
                zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
                n += 1
            image[y, x] = n
    return image


def diffuse(a, b, steps):
    for _ in range(steps):
        for i in prange(1, a.shape[0] - 1):
            for j in range(1, a.shape[1] - 1):
                b[i, j] = 0.25 * (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1])
        a, b = b, a


def pair_potential(points):
    total = 0.0
    for i in prange(len(points)):
        own = 0.0
        for j in range(len(points)):
            dx, dy = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
            own += 1.0 / math.sqrt(dx * dx + dy * dy + 0.01)
        total += own
    return total


def _random():
    return np.random.default_rng(1)


def _graph(scale):
    size = _scaled(50_000, scale)
    return _random().integers(0, size, (size, 6)), _random().random((size, 6))


GENERAL = {
    "try": Kernel(
        roots_or_skip, lambda scale: (_random().normal(2, 1, 10_000), _scaled(400, scale)), "float"
    ),
    "dict": Kernel(
        count_values, lambda scale: (_random().integers(0, 20_000, _scaled(10**6, scale)),), "integer"
    ),
    "heap": Kernel(shortest_paths, _graph, "integer"),
    "lists": Kernel(pascal, lambda scale: (_scaled(2000, math.sqrt(scale)),), "integer"),
}
PARALLEL = {
    "escape_times": Kernel(escape_times, lambda scale: (_scaled(500, math.sqrt(scale)), 200), "float"),
    "diffuse": Kernel(
        diffuse, lambda scale: (*_random().random((2, 256, 256)), _scaled(1000, scale)), "vector"
    ),
    "pair_potential": Kernel(
        pair_potential, lambda scale: (_random().random((_scaled(4000, scale), 2)),), "float"
    ),
}
