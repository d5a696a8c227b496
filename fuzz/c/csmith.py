"""Random C programs from Csmith, each checked against clang's checksum at every level of jitney.

The clang, its flags, the form of the module, the CPU and the stress modes vary with the seed.
"""

import random
import tempfile
from pathlib import Path

from fuzz import Inconclusive, save
from fuzz.c.running import clangs, compile_with, difference, native_output
from fuzz.c.sources import CSMITH_HEADERS, write_random_program
from fuzz.ir.programs import CPUS
from fuzz.ir.programs import warm_up as warm_up

CLANG_FLAGS = ("-O0", "-O0", "-O2 -Xclang -disable-llvm-passes", "-O1", "-O2", "-O3 -march=native", "-Os -g")
STRESSES = ("", "", "verify", "inline,clone", "registers", "skip")


def check(seed):
    with tempfile.TemporaryDirectory() as folder:
        return find_fault(seed, Path(folder))


def find_fault(seed, folder):
    rng = random.Random(seed)
    shape = ["--max-funcs", str(rng.choice((3, 5, 10))), *rng.choice(([], ["--no-volatiles"]))]
    source = write_random_program(seed, folder, *shape)
    clang, flags = rng.choice(clangs()), rng.choice(CLANG_FLAGS)
    form, suffix = rng.choice((("-S", ".ll"), ("-c", ".bc")))
    module, program = source.with_suffix(suffix), source.with_suffix("")
    compile_with(clang, CSMITH_HEADERS, *flags.split(), "-emit-llvm", form, source, "-o", module)
    compile_with(clang, module, "-o", program)
    expected = native_output([program], 0.5)
    if expected is None:
        raise Inconclusive("the program runs too long")
    for level in range(4):
        kind, stress = rng.choice(("orc-lazy", "orc-lazy", "mcjit")), rng.choice(STRESSES)
        options = [f"-O{level}", f"--mcpu={rng.choice(CPUS)}", f"--jit-kind={kind}"]
        if fault := difference([*options, module], expected, stress):
            if not is_dependable(source, clang, expected):
                raise Inconclusive("Csmith let undefined behaviour through, and clang disagrees with itself")
            kept = save(module.name, module.read_bytes())
            return f"JITNEY_STRESS={stress} jitney run {' '.join(options)} {kept}: {fault}"
    return None


def is_dependable(source, clang, expected):
    program = source.with_suffix("")
    for level in ("-O0", "-O2"):
        compile_with(clang, CSMITH_HEADERS, level, source, "-o", program)
        if native_output([program], 10) != expected:
            return False
    return True
