"""The Python kernels beside Numba: run time under several options, and compile time.

    python -m benchmarks.kernels [--quick] [KERNEL...]

Each run gets fresh arguments, the contenders take turns so that they share any noise, and the least time counts.
A full run draws docs/kernels.svg.
"""

import argparse
import gc
import importlib.util
import inspect
import math
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import numba
import numpy as np

import jitney

WORKLOADS = Path(__file__).with_name("workloads")
WITHIN_TRY = ("jacobi_2d", "nbody", "edit_distance", "bfs", "fib")
CHART = Path(__file__).parent.parent / "docs" / "kernels.svg"
OWN_KERNELS = Path(__file__).with_name("more_kernels.py")


def load(path, decorator, **names):
    """A fresh copy of a file of kernels, with every public function decorated."""
    spec = importlib.util.spec_from_file_location(f"{path.stem}_{len(sys.modules)}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    for name, value in list(vars(module).items()):
        if inspect.isfunction(value) and value.__module__ == module.__name__ and not name.startswith("_"):
            setattr(module, name, decorator(value))
    vars(module).update(names)
    return module


def agree(first, second):
    """Loosely, because Numba rounds differently. The tests hold jitney to CPython's exact answer."""
    if isinstance(first, tuple):
        return all(map(agree, first, second))
    return first is second or np.allclose(first, second, rtol=1e-4, equal_nan=True)


def race(functions, make_args, repeats, clock):
    """The time that each function takes to compile, and to run."""
    compile_times, outcomes = [], []
    for function in functions:
        arguments = make_args(0.001)
        gc.freeze()  # or one contender would pay for scanning what the other has made
        start = time.process_time()
        outcomes.append((function(*arguments), arguments))
        compile_times.append(time.process_time() - start)
    if not all(agree(outcome, outcomes[0]) for outcome in outcomes):
        raise SystemExit(f"{functions[0].__name__}: the contenders give different answers")
    run_times = [math.inf] * len(functions)
    for _ in range(repeats):
        for index, function in enumerate(functions):
            arguments = make_args(1.0)
            if clock is time.perf_counter:
                # A pool's threads spin for a while, on the cores that the next contender needs.
                time.sleep(0.05)
            start = clock()
            function(*arguments)
            run_times[index] = min(run_times[index], clock() - start)
    return compile_times, run_times


def measure(modules, table, names, repeats, clock=time.process_time):
    """For each kernel in `table` of the modules, its name and what `race` gives."""
    for name, kernel in getattr(modules[0], table).items():
        if not names or name in names:
            functions = [getattr(module, kernel.function.__name__) for module in modules]
            yield name, *race(functions, kernel.make_args, repeats, clock)


def report(title, headings, rows):
    """Rows are a name, two times in seconds, and ratios."""
    if not rows:
        return
    print(f"\n{title}\n{'':16}" + "".join(f"{heading:>15}" for heading in headings))
    for name, ours, theirs, *ratios in rows:
        print(
            f"{name:16}{ours * 1e3:15.1f}{theirs * 1e3:15.1f}" + "".join(f"{ratio:15.2f}" for ratio in ratios)
        )
    columns = list(zip(*rows))[3:]
    for label, summary in (("geometric mean", geometric_mean), ("worst", max)):
        print(f"{label:46}" + "".join(f"{summary(column):15.2f}" for column in columns))


def chart(ratios):
    """A bar for each kernel's time, with Numba's as 1. The colours read on light and on dark."""
    ratios = [
        *sorted(ratios, key=lambda row: row[1]),
        ("geometric mean", geometric_mean(r for _, r in ratios)),
    ]
    left, top, pitch, width = 130, 50, 20, 680
    unit = (width - left - 50) / max(1.25, *(ratio for _, ratio in ratios))
    bottom = top + pitch * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 10}" width="{width}"',
        ' font-family="sans-serif" font-size="13" fill="#7d8590">',
        '<text x="10" y="18" font-weight="bold">Run time of jitney, with its checks on (shorter is faster)</text>',
        f'<text x="{left + unit:.0f}" y="{top - 8}" text-anchor="middle">Numba, unchecked = 1</text>',
        f'<path d="M{left + unit:.0f} {top - 4}V{bottom}" stroke="#7d8590" stroke-dasharray="3"/>',
    ]
    for row, (name, ratio) in enumerate(ratios):
        y, colour = top + pitch * row, "#3b82d6" if ratio <= 1 else "#d98324"
        parts += [
            f'<text x="{left - 8}" y="{y + 12}" text-anchor="end">{name}</text>',
            f'<rect x="{left}" y="{y}" width="{ratio * unit:.0f}" height="15" fill="{colour}"/>',
            f'<text x="{left + max(ratio, 1) * unit + 6:.0f}" y="{y + 12}">{ratio:.2f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def within_try(function):
    def guarded(*arguments):
        try:
            return function(*arguments)
        except (ArithmeticError, IndexError):
            return None

    return guarded


def kernels_within_try(names, repeats):
    """Every check that can raise one of those is then a branch, and every callee returns a status."""
    kernels = load(WORKLOADS / "kernels.py", jitney.jit).KERNELS
    rows = []
    for name in WITHIN_TRY:
        if not names or name in names:
            function, make_args, _ = kernels[name]
            _, run = race(
                [jitney.jit(within_try(function)), jitney.jit(function)],
                make_args,
                repeats,
                time.process_time,
            )
            rows.append((name, *run, run[0] / run[1]))
    report("A try around the whole kernel", ["with ms", "without ms", "/ without"], rows)


def standard_kernels(names, repeats, quick):
    decorators = [jitney.jit, numba.njit]
    if not quick:
        decorators += [numba.njit(boundscheck=True), jitney.jit(boundscheck=False, wrap=True)]
    modules = [load(WORKLOADS / "kernels.py", decorator) for decorator in decorators]
    results = list(measure(modules, "KERNELS", names, repeats))
    rows = [
        (name, run[0], run[1], run[0] / run[1], *(() if quick else (run[0] / run[2], run[0] / run[3])))
        for name, _, run in results
    ]
    headings = ["jitney ms", "Numba ms", "/ Numba", "/ boundscheck", "/ unchecked"]
    report(
        "Run time with checks on, against Numba, Numba with boundscheck=True, and jitney with no checks",
        headings[: 3 if quick else 5],
        rows,
    )
    if not quick and not names:
        CHART.write_text(chart([(row[0], row[3]) for row in rows]))
    rows = [(name, made[0], made[1], made[0] / made[1]) for name, made, _ in results]
    report("Compile time in a warm process", headings[:3], rows)


def other_kernels(title, table, names, repeats, clock, **options):
    modules = [load(OWN_KERNELS, peer.njit(**options), prange=peer.prange) for peer in (jitney, numba)]
    rows = [(name, *run, run[0] / run[1]) for name, _, run in measure(modules, table, names, repeats, clock)]
    report(title, ["jitney ms", "Numba ms", "/ Numba"], rows)


def warm_up(values):
    copy = np.zeros(len(values))
    for i in range(len(values)):
        copy[i] = math.sqrt(values[i]) + i // 3
    return copy


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="KERNEL")
    parser.add_argument("--quick", action="store_true", help="fewer runs, and Numba's default only")
    options = parser.parse_args(arguments)
    names, repeats = options.names, 3 if options.quick else 7
    for peer in (jitney, numba):
        peer.njit(warm_up)(np.ones(4))
    standard_kernels(names, repeats, options.quick)
    kernels_within_try(names, repeats)
    other_kernels("Containers and try", "GENERAL", names, repeats, time.process_time)
    title = f"prange on {jitney.get_num_threads()} threads"
    other_kernels(title, "PARALLEL", names, repeats, time.perf_counter, parallel=True)


if __name__ == "__main__":
    main(sys.argv[1:])
