"""Every C and C++ test case, from each clang that is installed, as text and as bitcode, at -O0 and -O2."""

import argparse
import itertools
import random
import sys
import tempfile
from pathlib import Path

from fuzz.programs import clangs, compile_with, difference, native_output
from fuzz.random_ir import warm_up

CASES = Path(__file__).parents[1] / "tests" / "cases" / "llvm"


def check(source, clang, flags, folder, level):
    is_cpp = source.suffix == ".cpp"
    driver = ["--driver-mode=g++"] * is_cpp
    compile_with(clang, *driver, *flags, source, "-o", folder / "native", "-lm", "-lpthread")
    expected = native_output(folder / "native", 60)
    for form, module in (("-S", folder / "module.ll"), ("-c", folder / "module.bc")):
        compile_with(clang, *driver, *flags, "-emit-llvm", form, source, "-o", module)
        if fault := difference([f"-O{level}", *["--load", "libstdc++.so.6"] * is_cpp, module], expected):
            yield f"{source.name}, {clang} {' '.join(flags)} {form}, jitney -O{level}: {fault}"


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, default=sorted(CASES.glob("*.c*")))
    parser.add_argument("--count", type=int, help="check only this many builds, chosen by the seed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--flags", action="append", help="a set of flags for clang, in place of -O0 and -O2")
    parser.add_argument("--level", default="2", help="jitney's")
    options = parser.parse_args(arguments)
    builds = list(itertools.product(options.sources, clangs(), options.flags or ("-O0", "-O2")))
    random.Random(options.seed).shuffle(builds)
    warm_up()
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        for source, clang, flags in builds[: options.count]:
            for fault in check(source, clang, flags.split(), Path(folder), options.level):
                print(fault, flush=True)
                wrong += 1
    print(f"cases: {wrong} of {2 * len(builds[: options.count])} runs went wrong, with {', '.join(clangs())}")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
