"""The programs that the fuzzers start from: the test cases, the workloads, and what Csmith writes."""

import subprocess

from fuzz import ROOT

WORKLOADS = sorted((ROOT / "benchmarks" / "workloads" / "c").glob("*.c"))
CASES = sorted(
    path for path in (ROOT / "tests" / "cases" / "llvm").iterdir() if path.suffix in (".c", ".cpp", ".ll")
)
SOURCES = WORKLOADS + CASES
TINY_SCALE = "0.001"  # the argument that makes a workload quick
CSMITH_HEADERS = "-I/usr/include/csmith"


def arguments_for(source):
    return [TINY_SCALE] if source in WORKLOADS else []


def write_random_program(seed, folder, *options):
    source = folder / f"csmith-{seed}.c"
    subprocess.run(["csmith", "--seed", str(seed), *options, "-o", source], check=True, cwd=folder)
    return source
