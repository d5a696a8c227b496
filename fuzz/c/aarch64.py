"""`jitney compile` for AArch64, checked under qemu against clang: every case and workload, and Csmith programs."""

import itertools
import os
import random
import subprocess
import tempfile
from pathlib import Path

from fuzz import Inconclusive
from fuzz.c.running import compile_with, native_output
from fuzz.c.sources import CSMITH_HEADERS, SOURCES, arguments_for, write_random_program
from fuzz.isolation import isolated
from jitney.cli.main import main as jitney_main

TRIPLE = "aarch64-linux-gnu"
CLANG = ("clang++-19", f"--target={TRIPLE}", CSMITH_HEADERS)
STRESSES = ("verify", "verify", "verify,registers", "inline,clone")
LANGUAGES = {".c": "c", ".cpp": "c++", ".ll": "ir"}
BUILDS = list(itertools.product(SOURCES, ("-O0", "-O2")))


def output_of(built, arguments, seconds):
    """What an object prints once linked, or None if it fails or takes too long."""
    program = built.with_suffix("")
    subprocess.run([f"{TRIPLE}-g++", built, "-o", program], check=True)
    return native_output(["qemu-aarch64", "-L", f"/usr/{TRIPLE}", program, *arguments], seconds)


def find_fault(source, flag, level, stress, folder, seconds):
    module, ours, theirs = folder / "module.ll", folder / "ours.o", folder / "theirs.o"
    compile_with(*CLANG, flag, "-S", "-emit-llvm", "-x", LANGUAGES[source.suffix], source, "-o", module)
    compile_with(*CLANG, "-c", module, "-o", theirs)
    expected = output_of(theirs, arguments_for(source), seconds)
    if expected is None:
        raise Inconclusive("clang's program fails or runs too long")
    os.environ["JITNEY_STRESS"] = stress
    failure = isolated(jitney_main, ["compile", f"-O{level}", str(module), "-o", str(ours)], seconds=120)
    if ours.exists() and output_of(ours, arguments_for(source), 30 + 5 * seconds) == expected:
        return None
    return f"{source.name}, clang {flag}, JITNEY_STRESS={stress} jitney compile -O{level}: {failure or 'wrong output'}"


def check_cases(seed):
    rng = random.Random(seed)
    source, flag = BUILDS[seed % len(BUILDS)]
    with tempfile.TemporaryDirectory() as folder:
        return find_fault(source, flag, rng.choice((0, 2, 2)), rng.choice(STRESSES), Path(folder), 30)


def check_csmith(seed):
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        source = write_random_program(seed, Path(folder), "--max-funcs", "4")
        flag = rng.choice(("-O0", "-O1", "-O2"))
        return find_fault(source, flag, rng.randrange(4), rng.choice(STRESSES), Path(folder), 1)
