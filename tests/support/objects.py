"""Object files from real compilers, for the tests of the readers, the linker and the engine."""

import functools
import os
import platform
import tempfile
from pathlib import Path

from tests.support.oracles import run_tool

IS_X86 = platform.machine() == "x86_64"
MACHO = f"--target={'x86_64' if IS_X86 else 'arm64'}-apple-macos11"
COFF, MINGW = "--target=x86_64-pc-windows-msvc", "--target=x86_64-w64-windows-gnu"
# What runs a program that the compilers built, when this Python is itself emulated
EMULATOR = os.environ.get("EMULATOR", "").split()

# Needs no headers, so it compiles for any system. `check` returns 0, or the number of the step that failed.
PORTABLE = r"""
#ifdef _WIN32
#define NATIVE __attribute__((sysv_abi))
#else
#define NATIVE
#endif
unsigned long long strlen(const char *);
int snprintf(char *, unsigned long long, const char *, ...);
double pow(double, double);
extern int absent __attribute__((weak));
int counter = 5, zeroed[1000];
__attribute__((common)) long long tentative;
static volatile char small; static volatile short medium; static volatile int large;
static const char *volatile words[] = {"one", "three"};
static int twice(int x) { return 2 * x; }
__attribute__((weak)) int thrice(int x) { return 3 * x; }
int (*volatile table[])(int) = {twice, thrice};
struct big { int cells[3000]; } first, second;
__attribute__((noinline)) static int pick(int n) {
    switch (n) {
    case 0: return counter++; case 1: return zeroed[7]; case 2: return table[0](n);
    case 3: return table[1](n); case 4: return small; case 5: return large; default: return -1;
    }
}
__attribute__((noinline)) static int deep(int n) { volatile char room[20000]; room[n] = 3; return room[n]; }
NATIVE int check(void) {
    volatile double half = 0.5;
    volatile int three = 3;
    small = 1; medium = 2; large = 3; tentative += 4; first.cells[2999] = 9;
    __builtin_memcpy(&second, &first, sizeof first - 3 + three);
    if (small + medium + large + tentative != 10) return 1;
    if (strlen(words[1]) != 5) return 2;
    if (pick(three) != 9 || pick(three - 1) != 4 || pick(three - 3) != 5 || counter != 6) return 3;
    if (half * 2.75 != 1.375 || pow(half, three) != 0.125) return 4;
    typedef int four __attribute__((vector_size(16)));
    static volatile four lanes = {1, 2, 3, 4};
    if ((lanes + (four){5, 6, 7, 8})[3] != 12) return 8;
    char text[40];
    if (snprintf(text, 40, "%d %.1f %s", three, half, words[0]) != 9 || text[4] != '5') return 7;
    if (deep(three) != 3 || second.cells[2999] != 9) return 5;
    return &absent ? 6 : 0;
}
"""


@functools.cache
def compile_c(source, *flags, compiler="clang-19", language="c"):
    """The bytes of an object file."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.o")
        run_tool(
            compiler, "-w", "-O2", "-c", "-x", language, *flags, "-", "-o", output, stdin=source.encode()
        )
        return output.read_bytes()


def make_archive(members, *flags):
    """The bytes of a static library, from a dictionary of names and objects."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in members.items():
            Path(folder, name).write_bytes(content)
        run_tool("llvm-ar-19", *flags, "rc", Path(folder, "lib.a"), *(Path(folder, name) for name in members))
        return Path(folder, "lib.a").read_bytes()
