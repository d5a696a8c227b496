"""`jitney compile` for AArch64, checked under qemu against clang: every case and workload, then Csmith programs."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from fuzz.csmith import HEADERS
from fuzz.isolation import isolated
from jitney.cli.main import main as jitney_main

ROOT = Path(__file__).resolve().parents[1]
TRIPLE = "aarch64-linux-gnu"
STRESSES = ("verify", "verify", "verify,registers", "inline,clone")


def clang(*arguments):
    subprocess.run(["clang++-19", f"--target={TRIPLE}", "-w", HEADERS, *map(str, arguments)], check=True)


def output_of(built, seconds):
    """What an object prints once linked, or None if it fails or takes too long."""
    program = built.with_suffix("")
    subprocess.run([f"{TRIPLE}-g++", built, "-o", program], check=True)
    command = ["qemu-aarch64", "-L", f"/usr/{TRIPLE}", program]
    try:
        result = subprocess.run(
            [*command, "0.001"] if seconds > 5 else command, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return None
    return result.stdout if result.returncode == 0 else None


def check(source, flag, level, stress, folder, seconds=30):
    """Whether jitney's object prints what clang's does; None if clang's gives no answer."""
    module, ours, theirs = folder / "module.ll", folder / "ours.o", folder / "theirs.o"
    language = {".c": "c", ".cpp": "c++", ".ll": "ir"}[source.suffix]
    clang(flag, "-S", "-emit-llvm", "-x", language, source, "-o", module)
    clang("-c", module, "-o", theirs)
    expected = output_of(theirs, seconds)
    if expected is None:
        return None
    os.environ["JITNEY_STRESS"] = stress
    ours.unlink(missing_ok=True)
    failure = isolated(
        lambda: jitney_main(["compile", f"-O{level}", str(module), "-o", str(ours)]), seconds=120
    )
    if not ours.exists() or output_of(ours, 5 * seconds if seconds > 5 else 5) != expected:
        print(
            f"{source} with clang {flag}, JITNEY_STRESS={stress} jitney compile -O{level}: {failure or 'wrong'}",
            flush=True,
        )
        return False
    return True


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="of Csmith programs")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-cases", action="store_true")
    options = parser.parse_args(arguments)
    rng = random.Random(options.seed)
    sources = [*(ROOT / "tests/cases/llvm").iterdir(), *(ROOT / "benchmarks/workloads/c").iterdir()]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        listed = [
            bool(check(source, flag, rng.choice((0, 2, 2)), rng.choice(STRESSES), folder))
            for source in sorted(sources)
            if source.suffix in (".c", ".cpp", ".ll") and not options.no_cases
            for flag in ("-O0", "-O2")
        ]
        generated, seed = [], options.seed
        while len(generated) < options.count:
            source = folder / f"csmith-{seed}.c"
            subprocess.run(
                ["csmith", "--seed", str(seed), "--max-funcs", "4", "-o", source], check=True, cwd=folder
            )
            verdict = check(
                source, rng.choice(("-O0", "-O1", "-O2")), rng.randrange(4), rng.choice(STRESSES), folder, 1
            )
            generated += [] if verdict is None else [verdict]
            seed += 1
    right = [f"{sum(verdicts)} of {len(verdicts)}" for verdicts in (listed, generated)]
    print(f"AArch64: {right[0]} builds and {right[1]} Csmith programs are right")
    return int(not all(listed + generated))


if __name__ == "__main__":
    sys.exit(main())
