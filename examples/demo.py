"""`make demo`: a Python function before and after @jitney.jit, and a C program run from its LLVM IR."""

import subprocess
import sys
import time
from pathlib import Path

import jitney


@jitney.jit
def longest_collatz_chain(limit):
    best, best_steps = 1, 0
    for start in range(1, limit):
        n, steps = start, 0
        while n != 1:
            n = 3 * n + 1 if n % 2 else n // 2
            steps += 1
        if steps > best_steps:
            best, best_steps = start, steps
    return best, best_steps


@jitney.jit
def factorial(n):
    return n * factorial(n - 1) if n else 1


def timed(label, function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    seconds = time.perf_counter() - start
    print(f"  {label:34}{seconds * 1000:8.1f} ms   {result}")
    return seconds


def main():
    print("longest_collatz_chain(200_000)")
    plain = timed("CPython", longest_collatz_chain.py_func, 200_000)
    timed("jitney, first call (compiles it)", longest_collatz_chain, 200_000)
    compiled = timed("jitney, second call", longest_collatz_chain, 200_000)
    print(f"  {plain / compiled:.0f} times as fast, with overflow checks on\n")

    print("factorial(25) does not fit in 64 bits, so it raises and does not wrap")
    try:
        factorial(25)
    except OverflowError as error:
        print(f"  OverflowError: {error}\n")

    print("jitney run examples/queens.ll 13", flush=True)
    subprocess.run(
        [sys.executable, "-m", "jitney", "run", Path(__file__).with_name("queens.ll"), "13"], check=True
    )


if __name__ == "__main__":
    main()
