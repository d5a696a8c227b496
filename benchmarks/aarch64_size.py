"""The C workloads for AArch64: how many instructions jitney makes of clang's -O2 IR, beside llc -O2.

Time under an emulator proves nothing, so this counts the instructions in each object.
"""

import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean

from benchmarks.c_programs import WORKLOADS
from jitney.cli.main import main as jitney_main
from jitney.object.model import EXECUTE
from jitney.object.reader import read_object

TRIPLE = "aarch64-linux-gnu"


def instructions(path):
    sections = read_object(path.read_bytes(), path.name).sections
    return sum(section.size for section in sections if section.flags & EXECUTE) // 4


def main():
    print(f"{'instructions':16}{'jitney':>9}{'llc -O2':>9}{'/ llc':>9}")
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        module, ours, theirs = (Path(scratch, name) for name in ("module.ll", "ours.o", "theirs.o"))
        for source in sorted(WORKLOADS.glob("*.c")):
            subprocess.run(
                ["clang-19", f"--target={TRIPLE}", "-O2", "-S", "-emit-llvm", source, "-o", module],
                check=True,
            )
            subprocess.run(
                ["llc-19", "-O2", "-relocation-model=pic", "-filetype=obj", module, "-o", theirs], check=True
            )
            if jitney_main(["compile", str(module), "-o", str(ours)]):
                raise SystemExit(1)
            ratios.append(instructions(ours) / instructions(theirs))
            print(f"{source.stem:16}{instructions(ours):9}{instructions(theirs):9}{ratios[-1]:9.2f}")
    print(f"{'geometric mean':34}{geometric_mean(ratios):9.2f}")


if __name__ == "__main__":
    main()
