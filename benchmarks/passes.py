"""What each pass buys: run time with that pass alone switched off, as a ratio to the whole pipeline.

    python -m benchmarks.passes [PASS...]

The C workloads are compiled from unoptimized IR. A program or kernel whose code does not depend on a pass counts as
1 and is not run. Other passes often make up for a missing one, so small figures understate its work.
"""

import argparse
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean
from unittest import mock

import jitney
from benchmarks.c_programs import CLANG, UNOPTIMIZED, WORKLOADS, compile_with_jitney, cpu_seconds
from benchmarks.kernels import load
from jitney.object.elf_writer import write_elf
from jitney.opt.pipeline import PIPELINE

SCALE = 0.1


class Program:
    """One build of a C workload."""

    def __init__(self, module, executable):
        self.code = write_elf(compile_with_jitney(module, 2)[1])
        self.executable = executable

    def run(self):
        if not self.executable.exists():
            built = self.executable.with_suffix(".o")
            built.write_bytes(self.code)
            subprocess.run([CLANG[0], built, "-o", self.executable, "-lm"], check=True)
        return cpu_seconds([self.executable, str(SCALE)])[0]


class Kernel:
    """One build of a Python kernel."""

    def __init__(self, module, kernel):
        self.function, self.make_args = getattr(module, kernel.function.__name__), kernel.make_args
        self.function(*self.make_args(0.001))
        self.code = self.function.inspect_asm()

    def run(self):
        arguments = self.make_args(3 * SCALE)
        start = time.process_time()
        self.function(*arguments)
        return time.process_time() - start


def build_all(modules, skipped):
    """The programs and the kernels, each by name."""
    with mock.patch.dict(os.environ, JITNEY_SKIP_PASSES=skipped):
        programs = {path.stem: Program(path, path.with_name(f"{path.stem}-{skipped}")) for path in modules}
        module = load(WORKLOADS.parent / "kernels.py", jitney.jit)
        return programs, {name: Kernel(module, kernel) for name, kernel in module.KERNELS.items()}


def slowdown(without, whole, repeats):
    if without.code == whole.code:
        return 1.0
    least = [math.inf, math.inf]
    for _ in range(repeats):
        least = [min(best, build.run()) for best, build in zip(least, (without, whole))]
    return least[0] / least[1]


def describe(builds, baseline, repeats):
    ratios = {name: slowdown(build, baseline[name], repeats) for name, build in builds.items()}
    worst = max(ratios, key=ratios.get)
    most = f"{ratios[worst]:.2f} {worst}" if ratios[worst] > 1 else ""
    return f"{geometric_mean(ratios.values()):10.2f}  {most:24}"


def main(arguments=()):
    optional = list(dict.fromkeys(row.name for row in PIPELINE if not row.required))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PASS")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args(arguments)
    print("Run time with one pass switched off / with all of them: geometric mean, and the most affected")
    print(f"{'':20}{'C':>10}  {'':24}{'kernels':>10}")
    with tempfile.TemporaryDirectory() as scratch:
        modules = []
        for source in sorted(WORKLOADS.glob("*.c")):
            modules.append(Path(scratch, f"{source.stem}.ll"))
            subprocess.run([*CLANG, *UNOPTIMIZED, "-S", "-emit-llvm", source, "-o", modules[-1]], check=True)
        baselines = build_all(modules, "")
        for name in options.names or optional:
            columns = [describe(*pair, options.repeats) for pair in zip(build_all(modules, name), baselines)]
            print(f"{name:20}{''.join(columns)}".rstrip(), flush=True)


if __name__ == "__main__":
    main(None)
