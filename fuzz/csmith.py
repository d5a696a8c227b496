"""Random C programs from Csmith, each checked against clang's checksum at every level of jitney.

The clang, its flags, the form of the module, the CPU and the stress modes vary with the seed.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from fuzz.programs import clangs, compile_with, difference, native_output
from fuzz.random_ir import CPUS, warm_up

HEADERS = "-I/usr/include/csmith"
CLANG_FLAGS = ("-O0", "-O0", "-O2 -Xclang -disable-llvm-passes", "-O1", "-O2", "-O3 -march=native", "-Os -g")
STRESSES = ("", "", "verify", "inline,clone", "registers", "skip")


def check(seed, folder, levels):
    """The faults found, or None if the program runs too long or has no one right answer."""
    rng = random.Random(seed)
    source, program = folder / f"csmith-{seed}.c", folder / f"csmith-{seed}"
    shape = ["--max-funcs", str(rng.choice((3, 5, 10))), *rng.choice(([], ["--no-volatiles"]))]
    subprocess.run(["csmith", "--seed", str(seed), *shape, "-o", source], check=True, cwd=folder)
    clang, flags = rng.choice(clangs()), rng.choice(CLANG_FLAGS)
    form, suffix = rng.choice((("-S", ".ll"), ("-c", ".bc")))
    module = program.with_suffix(suffix)
    compile_with(clang, HEADERS, *flags.split(), "-emit-llvm", form, source, "-o", module)
    compile_with(clang, module, "-o", program)
    expected = native_output(program, 1)
    program.unlink()
    faults = []
    for level in levels if expected else ():
        kind, stress = rng.choice(("orc-lazy", "orc-lazy", "mcjit")), rng.choice(STRESSES)
        arguments = [f"-O{level}", f"--mcpu={rng.choice(CPUS)}", f"--jit-kind={kind}", module]
        if fault := difference(arguments, expected, stress):
            faults.append(f"JITNEY_STRESS={stress} jitney run {' '.join(map(str, arguments))}: {fault}")
    if faults and not is_dependable(source, clang, expected):
        faults, expected = [], None
    if not faults:
        source.unlink()
        module.unlink()
    return faults if expected else None


def is_dependable(source, clang, expected):
    """Now and then Csmith lets undefined behaviour through, and clang disagrees with itself."""
    program = source.with_suffix("")
    for level in ("-O0", "-O2"):
        compile_with(clang, HEADERS, level, source, "-o", program)
        if native_output(program, 10) != expected:
            return False
    return True


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--levels", default="0123")
    parser.add_argument("--output", type=Path, default=Path(tempfile.gettempdir()) / "jitney-fuzz")
    options = parser.parse_args(arguments)
    options.output.mkdir(exist_ok=True)
    warm_up()
    checked = wrong = 0
    seed = options.seed
    while checked < options.count:
        faults = check(seed, options.output, options.levels)
        seed += 1
        checked += faults is not None
        wrong += bool(faults)
        for fault in faults or ():
            print(fault, flush=True)
    print(f"Csmith: {wrong} of {checked} programs went wrong (seeds {options.seed} to {seed - 1})")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
