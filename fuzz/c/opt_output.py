"""What `jitney opt` prints must pass LLVM's verifier, and do under `lli` what the original does.

Checks every case and C workload, from unoptimized and from optimized IR, at every level.
"""

import itertools
import subprocess
import tempfile
from pathlib import Path

import jitney
from fuzz.c.sources import SOURCES, arguments_for
from jitney import targets
from jitney.files import encode_text
from jitney.opt.driver import Optimizer

RAW, OPTIMIZED = "-O2 -Xclang -disable-llvm-passes", "-O2"
LLI = ("lli-19", "-O0", "-load=libstdc++.so.6")
BUILDS = list(itertools.product(SOURCES, (RAW, OPTIMIZED), range(4)))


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
    arguments = arguments_for(source)
    got = run(*LLI, "-", *arguments, stdin=text)
    expected = run(*LLI, module, *arguments)
    if b"JIT session error" in expected.stderr and b"JIT session error" not in got.stderr:
        # lli cannot link the original, which names symbols that optimizing has made needless.
        run(*clang, source, "-o", folder / "native", "-lm").check_returncode()
        expected = run(folder / "native", *arguments)
    if (got.returncode, got.stdout) != (expected.returncode, expected.stdout):
        return f"exit status {got.returncode}, or other output\n{got.stderr.decode(errors='replace')[-600:]}"
    return ""


def check(seed):
    source, flags, level = BUILDS[seed % len(BUILDS)]
    with tempfile.TemporaryDirectory() as folder:
        fault = find_fault(source, flags, level, Path(folder))
    return fault and f"{source.name}, clang {flags}, jitney opt -O{level}: {fault}"
