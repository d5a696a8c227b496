"""Run every fuzzer, or some, on all processors.

python -m fuzz                                   all of them in full, as `make fuzz` does
python -m fuzz python c.csmith --count 50        a folder of fuzzers, and one more
python -m fuzz ir.loops --seed 1234 --count 1    one finding again
"""

import argparse
import os
import sys
import time
from importlib import import_module
from typing import NamedTuple

from fuzz import Inconclusive
from fuzz.isolation import Failure, isolated
from fuzz.workers import outcomes

MOST_FINDINGS = 10


class Fuzzer(NamedTuple):
    module: str
    count: int | str  # of seeds in a full run, or the module's list that has one entry for each
    variant: str = ""  # calls `check_<variant>` in place of `check`

    @property
    def name(self):
        return f"{self.module}.{self.variant}" if self.variant else self.module


FUZZERS = (
    Fuzzer("ir.rules", 10_000),
    Fuzzer("ir.programs", 2000),
    Fuzzer("ir.loops", 2000, "native"),
    Fuzzer("ir.loops", 500, "interpreted"),
    Fuzzer("ir.vectors", "MATRIX", "native"),
    Fuzzer("ir.vectors", 32, "aarch64"),
    Fuzzer("ir.readers", 10_000),
    Fuzzer("python.scalars", 2000),
    Fuzzer("python.arrays", 2000),
    Fuzzer("python.loops", 3000),
    Fuzzer("python.functions", 20_000),
    Fuzzer("c.cases", "BUILDS"),
    Fuzzer("c.opt_output", "BUILDS"),
    Fuzzer("c.csmith", 1200),
    Fuzzer("c.aarch64", "BUILDS", "cases"),
    Fuzzer("c.aarch64", 240, "csmith"),
    Fuzzer("machine_code.instructions", 50_000),
    Fuzzer("machine_code.compiler_assembly", 100),
    Fuzzer("machine_code.objects", 50_000),
)


def run(fuzzer, first, count, jobs):
    """Print each finding, then a summary. Returns whether all is well."""
    start = time.monotonic()
    module = import_module(f"fuzz.{fuzzer.module}")
    check = getattr(module, f"check_{fuzzer.variant}" if fuzzer.variant else "check")
    if hasattr(module, "warm_up"):
        module.warm_up()
    count = count or (fuzzer.count if isinstance(fuzzer.count, int) else len(getattr(module, fuzzer.count)))
    agreed = findings = inconclusive = 0
    for seed, outcome in outcomes(check, range(first, first + count), jobs):
        if isinstance(outcome, Inconclusive):
            inconclusive += 1
        elif not outcome:
            agreed += 1
        else:
            findings += 1
            print(f"{fuzzer.name}, seed {seed}: {outcome}", flush=True)
            if findings == MOST_FINDINGS:
                break
    tally = f"{agreed:7,} right {findings:3} wrong {inconclusive:4} with no oracle"
    print(f"{fuzzer.name:31} {tally} {time.monotonic() - start:6.0f} s", flush=True)
    return agreed > 0 and not findings


def is_named(fuzzer, name):
    return f"{fuzzer.name}.".startswith(f"{name}.")


def main():
    parser = argparse.ArgumentParser(
        "python -m fuzz", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--count", type=int, help="of seeds for each fuzzer")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    for name in options.names:
        if not any(is_named(fuzzer, name) for fuzzer in FUZZERS):
            parser.error(
                f"there is no fuzzer {name!r}; choose from {', '.join(each.name for each in FUZZERS)}"
            )
    failed = []
    for fuzzer in FUZZERS:
        if not options.names or any(is_named(fuzzer, name) for name in options.names):
            verdict = isolated(run, fuzzer, options.seed, options.count, options.jobs, seconds=None)
            if isinstance(verdict, Failure):
                print(f"{fuzzer.name} could not run: {verdict}", flush=True)
            if verdict is not True:
                failed.append(fuzzer.name)
    return f"failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
