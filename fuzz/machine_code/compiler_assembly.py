"""Compile the cases and workloads with clang under random flags, and compare jitney's object with llvm-mc's."""

import random

from fuzz import Inconclusive
from fuzz.c.sources import SOURCES
from jitney.errors import Error
from tests.support.assembly import jitney_object, llvm_object, summary
from tests.support.oracles import run_tool

X86_64 = (
    ("-O0", "-O1", "-O2", "-O3", "-Os"),
    ("-march=x86-64", "-march=x86-64-v2", "-march=x86-64-v3", "-march=x86-64-v4", "-march=znver4"),
    ("-fPIE", "-fPIC", "-fno-pic", "-fPIC -fno-plt", "-fPIC -mtls-dialect=gnu2", "-mcmodel=large"),
    ("", "", "-g", "-gdwarf-4"),
    ("", "-ffunction-sections -fdata-sections", "-fcf-protection -fstack-protector-all", "-ffast-math"),
    ("", "", "-masm=intel"),
)
AARCH64 = (
    ("-O0", "-O1", "-O2", "-O3", "-Os"),
    ("-march=armv8-a", "-mno-outline-atomics", "-mcpu=neoverse-n1+nofp16"),
    ("-fPIE", "-fPIC", "-fno-pic", "-fno-pic -mcmodel=large"),
    ("", "", "-g"),
    ("", "-ffunction-sections -fdata-sections", "-mbranch-protection=standard", "-ffast-math"),
)


def check(seed):
    generator = random.Random(seed)
    source = SOURCES[seed % len(SOURCES)]
    arch, choices = generator.choice((("x86_64", X86_64), ("aarch64", AARCH64)))
    flags = [f"--target={arch}-linux-gnu", *" ".join(map(generator.choice, choices)).split()]
    try:
        text = run_tool("clang-19", "-w", "-S", "-o", "-", *flags, source).decode(errors="surrogateescape")
        theirs = summary(llvm_object(text, arch))
    except AssertionError:
        raise Inconclusive(
            "LLVM refuses some mixtures, such as AT&T inline assembly with -masm=intel"
        ) from None
    try:
        ours = summary(jitney_object(text, arch))
        differences = [part for part in ours.keys() | theirs.keys() if ours.get(part) != theirs.get(part)]
    except Error as error:
        differences = [str(error)]
    return f"{source.name} {' '.join(flags)}: {differences}" if differences else None
