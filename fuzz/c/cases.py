"""Every C and C++ test case, from each clang that is installed, as text and as bitcode, at -O0 and -O2."""

import itertools
import tempfile
from pathlib import Path

from fuzz.c.running import clangs, compile_with, difference, native_output
from fuzz.c.sources import CASES
from fuzz.ir.programs import warm_up as warm_up

BUILDS = list(itertools.product([case for case in CASES if case.suffix != ".ll"], clangs(), ("-O0", "-O2")))


def check(seed):
    source, clang, level = BUILDS[seed % len(BUILDS)]
    is_cpp = source.suffix == ".cpp"
    flags = [*["--driver-mode=g++"] * is_cpp, level]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compile_with(clang, *flags, source, "-o", folder / "native", "-lm", "-lpthread")
        expected = native_output([folder / "native"], 60)
        for form, module in (("-S", folder / "module.ll"), ("-c", folder / "module.bc")):
            compile_with(clang, *flags, "-emit-llvm", form, source, "-o", module)
            if fault := difference([*["--load", "libstdc++.so.6"] * is_cpp, module], expected):
                return f"{source.name}, {clang} {level} {form}: {fault}"
    return None
