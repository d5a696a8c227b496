"""How much of real packages' Numba code runs as it stands, and how fast.

The packages are installed into build/. Each is first run with a stand-in for Numba that interprets its jitted
functions and records their arguments and results. It is then imported with jitney as `numba`, and every
recorded call is made again. All runs use one thread.

Last, Numba makes the same calls. It takes many minutes to compile all this, so it is made to cache its code.
"""

import argparse
import collections
import contextlib
import os
import pickle
import re
import signal
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "build" / "numba_packages"
PACKAGES = {
    "quantecon": "quantecon==0.11.4",
    "librosa": "librosa==0.11.0",
    "resampy": "resampy==0.4.3",
    "stumpy": "stumpy==1.14.1",
    "pynndescent": "pynndescent==0.5.13",  # later releases of these two write LLVM IR, which has no plain form
    "umap": "umap-learn==0.5.12",
}
THEIR_NEEDS = """scikit-learn threadpoolctl narwhals joblib sympy mpmath tqdm lazy_loader decorator msgpack pooch
    platformdirs packaging soundfile soxr audioread cffi pycparser typing_extensions"""
LONG_CALL = 10e-6  # seconds, in both; a shorter one is mostly the cost of calling
UNWRITTEN = b"Z"  # fills what `np.empty` gives the interpreter, to tell which elements mean nothing
TOLERANCE = 1e-4  # much of this code declares fastmath or float32, which the interpreter does not follow


def install():
    site = FOLDER / "site"
    if not all((site / package).exists() for package in PACKAGES):
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--upgrade", "--target", site]
        subprocess.run([*pip, *PACKAGES.values(), *THEIR_NEEDS.split()], check=True)


def run_step(step, package):
    threads = dict.fromkeys(("NUMBA_NUM_THREADS", "JITNEY_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    paths = os.pathsep.join([str(FOLDER / "site"), *sys.path])
    caches = dict.fromkeys(("JITNEY_CACHE_DIR", "NUMBA_CACHE_DIR"), str(FOLDER / "cache"))
    environment = os.environ | threads | caches | {"PYTHONPATH": paths}
    if step == "record":
        # With AVX-512 NumPy has logarithms of its own, whose last digit can tip a comparison.
        wide = [name for name in np._core._multiarray_umath.__cpu_dispatch__ if "512" in name or "V4" in name]
        environment["NPY_DISABLE_CPU_FEATURES"] = " ".join(wide)
    command = [sys.executable, "-m", "benchmarks.packages.child", step, package]
    (FOLDER / f"{package}.{step}").unlink(missing_ok=True)
    while (child := subprocess.run(command, env=environment, cwd=ROOT)).returncode == -signal.SIGSEGV:
        if step == "record":
            break
    child.check_returncode()


def save(step, package, entries):
    with open(FOLDER / f"{package}.{step}", "ab") as file:
        file.write(pickle.dumps(entries))


def load(step, package):
    entries = {}
    with contextlib.suppress(FileNotFoundError), open(FOLDER / f"{package}.{step}", "rb") as file:
        while file.peek():
            entries |= pickle.load(file)
    return entries


def agree(want, got):
    if isinstance(want, list):
        return isinstance(got, list) and len(want) == len(got) and all(map(agree, want, got))
    if want is None or got is None or isinstance(want, str):
        return type(want) is type(got) and want == got
    want, got = np.asarray(want), np.asarray(got)
    if want.shape == got.shape and want.itemsize >= 4 and want.dtype.kind in "iuf":
        is_written = want != np.frombuffer(UNWRITTEN * want.itemsize, want.dtype)[0]
        want, got = want[is_written], got[is_written]
    if want.shape != got.shape or not {want.dtype.kind, got.dtype.kind} & set("fc"):
        return np.array_equal(want, got)
    return np.allclose(want, got, rtol=TOLERANCE, atol=TOLERANCE / 10, equal_nan=True)


def verdict(plain, ours, strict, theirs):
    """Where the interpreter cannot run a function, Numba's result stands in."""
    if "crashed" in ours:
        return "wrong"
    if "refusal" in ours:
        return "refused"
    wanted = plain["outcome"] or theirs.get("outcome")
    if wanted is None:
        return "unchecked"
    if agree(wanted, ours["outcome"]):
        return "right"
    return "fastmath" if agree(wanted, strict.get("outcome")) else "wrong"


Row = collections.namedtuple("Row", "name verdict ours theirs")


def rows_of(package):
    ours, strict, theirs = (load(step, package) for step in ("jitney", "strict", "numba"))
    for name, plain in load("record", package).items():
        if plain:
            found = verdict(plain, ours[name], strict.get(name, {}), theirs.get(name, {}))
            yield Row(".".join(name), found, ours[name], theirs.get(name, {}))


def ratios(rows, shortest=0.0):
    times = {row.name: (row.ours.get("seconds", 0), row.theirs.get("seconds", 0)) for row in rows}
    return {name: ours / theirs for name, (ours, theirs) in times.items() if min(ours, theirs) > shortest}


def mean_of(found):
    return f"{statistics.geometric_mean(found.values()):7.2f} ({len(found):3})" if found else f"{'-':>13}"


def summarize(label, defined, rows):
    counts = collections.Counter(row.verdict for row in rows)
    share = 1 - counts["refused"] / len(rows)
    means = mean_of(ratios(rows)) + mean_of(ratios(rows, LONG_CALL))
    print(f"{label:12}{defined:7}{len(rows):7}{share:9.0%}{counts['fastmath']:9}{counts['wrong']:6}{means}")


def explain(rows, verbose):
    reasons = collections.defaultdict(list)
    for row in rows:
        if row.verdict == "refused":
            reasons[re.sub(r"\(.*\)|'\w+'", "...", row.ours["refusal"])[:100]].append(row)
    print("\nWhy functions were not compiled:")
    for reason, group in sorted(reasons.items(), key=lambda item: -len(item[1])):
        print(f"{len(group):4}  {reason}")
        if verbose:
            print(*[row.name for row in group], group[0].ours["details"], sep="\n")
    for row in rows:
        if row.verdict in ("wrong", "unchecked") or (verbose and row.verdict == "fastmath"):
            print(f"{row.verdict}: {row.name}")
    slowest = sorted(ratios(rows).items(), key=lambda item: -item[1])[: 40 if verbose else 5]
    for name, ratio in slowest:
        print(f"{ratio:6.1f} times Numba's time: {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=list(PACKAGES), metavar="PACKAGE")
    parser.add_argument("--record", action="store_true", help="record the calls anew")
    parser.add_argument("--report", action="store_true", help="only print the last results again")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.packages) - set(PACKAGES):
        parser.error(f"{min(unknown)} is not one of {', '.join(PACKAGES)}")
    install()
    for package in () if options.report else options.packages:
        if options.record or not load("record", package):
            run_step("record", package)
        run_step("jitney", package)
        run_step("numba", package)
        (FOLDER / f"{package}.strict").unlink(missing_ok=True)
        if any(row.verdict == "wrong" for row in rows_of(package)):
            run_step("strict", package)
    print(f"{'':12} jitted called compiled fastmath wrong   time/Numba   long calls")
    rows = {package: list(rows_of(package)) for package in options.packages}
    defined = {package: len(load("record", package)) for package in options.packages}
    for package in options.packages:
        summarize(package, defined[package], rows[package])
    everything = [row for each in rows.values() for row in each]
    summarize("all", sum(defined.values()), everything)
    print('"fastmath": differs from the interpreter with the fastmath that it declares, and agrees without.')
    explain(everything, options.verbose)
    return int(any(row.verdict == "wrong" for row in everything))


if __name__ == "__main__":
    sys.exit(main())
