"""The cost of calling a jitted function from Python, beside Numba's."""

import timeit

import numba
import numpy as np

import jitney

SCALE = 3


def add(a, b):
    return a + b


def scaled_first(values, factor=2.0):
    return abs(values[0]) * factor * SCALE


def swap(pair):
    return pair[1], pair[0]


def fresh(n):
    return np.empty(n)


def count(items):
    return len(items)


CALLS = {
    "two ints": (add, "f(4, 5)"),
    "two floats": (add, "f(4.0, 5.0)"),
    "array and globals": (scaled_first, "f(values, 3.0)"),
    "keyword": (scaled_first, "f(values, factor=3.0)"),
    "tuple in and out": (swap, "f((1, 2.0))"),
    "new array": (fresh, "f(8)"),
    "bytearray": (count, "f(data)"),
    "list of 100": (count, "f(items)"),
}


def cost(functions, statement, rounds=9):
    """The least seconds per call of each function. They take turns, so that they share any noise."""
    values = {"values": np.ones(8), "data": bytearray(8), "items": list(range(100))}
    timers = [timeit.Timer(statement, globals={"f": function, **values}) for function in functions]
    for timer in timers:
        timer.timeit(2)
    number = int(0.005 / max(timer.timeit(100) / 100 for timer in timers)) + 1
    return [
        min(times) / number
        for times in zip(*[[timer.timeit(number) for timer in timers] for _ in range(rounds)])
    ]


def main():
    print(f"{'':20}{'jitney ns':>11}{'Numba ns':>11}{'/ Numba':>9}")
    for name, (function, statement) in CALLS.items():
        ours, theirs = cost([jitney.jit(function), numba.njit(function)], statement)
        print(f"{name:20}{ours * 1e9:11.0f}{theirs * 1e9:11.0f}{ours / theirs:9.2f}")


if __name__ == "__main__":
    main()
