"""What `jitney opt` prints must pass LLVM's verifier, and do under `lli` what the original does.

Checks every case and C workload, from unoptimized and from optimized IR, at every level.
"""

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import jitney
from jitney import targets
from jitney.files import encode_text
from jitney.opt.driver import Optimizer

ROOT = Path(__file__).parents[1]
WORKLOADS = sorted((ROOT / "benchmarks" / "workloads" / "c").glob("*.c"))
CASES = sorted(
    path for path in (ROOT / "tests" / "cases" / "llvm").iterdir() if path.suffix in (".c", ".cpp", ".ll")
)
RAW, OPTIMIZED = "-O2 -Xclang -disable-llvm-passes", "-O2"
LLI = ("lli-19", "-O0", "-load=libstdc++.so.6")
TINY_SCALE = "0.001"


def run(*command, stdin=b""):
    return subprocess.run(list(map(str, command)), input=stdin, capture_output=True, timeout=120)


def find_fault(source, flags, level, folder):
    """What is wrong, or nothing."""
    clang = ["clang++-19" if source.suffix == ".cpp" else "clang-19", "-w", "-ffp-contract=off"]
    module = source
    if source.suffix != ".ll":
        module = folder / "module.ll"
        run(*clang, *flags.split(), "-S", "-emit-llvm", source, "-o", module).check_returncode()
    optimizer = Optimizer(jitney.load(module), targets.machine(), level, verify_each=True)
    text = encode_text(str(optimizer.optimized_module()))
    verdict = run("opt-19", "-passes=verify", "-disable-output", stdin=text)
    if verdict.returncode:
        return verdict.stderr.decode(errors="replace")
    arguments = [TINY_SCALE] * (source in WORKLOADS)
    got = run(*LLI, "-", *arguments, stdin=text)
    expected = run(*LLI, module, *arguments)
    if b"JIT session error" in expected.stderr and b"JIT session error" not in got.stderr:
        # lli cannot link the original, which names symbols that optimizing has made needless.
        run(*clang, source, "-o", folder / "native", "-lm").check_returncode()
        expected = run(folder / "native", *arguments)
    if (got.returncode, got.stdout) != (expected.returncode, expected.stdout):
        return f"exit status {got.returncode}, or other output\n{got.stderr.decode(errors='replace')[-600:]}"
    return ""


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, help="check only this many builds, chosen by the seed")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    builds = list(itertools.product(WORKLOADS + CASES, (RAW, OPTIMIZED), range(4)))
    random.Random(options.seed).shuffle(builds)
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        for source, flags, level in builds[: options.count]:
            if fault := find_fault(source, flags, level, Path(folder)):
                print(f"{source.name}, clang {flags}, jitney opt -O{level}: {fault}", flush=True)
                wrong += 1
    print(f"opt_output: {wrong} of {len(builds[: options.count])} builds went wrong")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
