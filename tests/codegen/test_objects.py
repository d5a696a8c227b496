"""`jitney compile`: its objects link with the system's tools and agree with gcc's about the ABI."""

import platform
import random
import subprocess

import pytest

from jitney.cli.main import main
from tests.support.objects import EMULATOR
from tests.support.oracles import ROOT, need, run_tool

AARCH64_ASSEMBLY = r"""
int printf(const char *, ...);
int main(int count, char **words) {
    int cell = 5, loaded, equal;
    long sum = count;
    double twice = 2.25 * count;
    asm("add %0, %0, %1\n add %w0, %w0, %2" : "+r"(sum) : "r"(15L), "I"(7));
    asm("ldr %w0, %1" : "=r"(loaded) : "Q"(cell));
    asm("fadd %d0, %d0, %d0" : "+w"(twice));
    asm("cmp %w1, #5" : "=@cceq"(equal) : "r"(loaded));
    printf("%ld %d %g %d", sum, loaded, twice, equal);
}"""
LINKED_CASES = "exceptions.cpp tls_threads.c ctor_dtor_order.c weak_common_alias.c varargs.c"
FIELDS = [
    "signed char",
    "unsigned short",
    "int",
    "long",
    "float",
    "double",
    "_Bool",
    "__int128",
    "long double",
]


def random_interface(rng, count):
    """C for the callees and for their caller. Each callee mixes its arguments into what it returns."""
    shared, callees, calls = ["#include <stdio.h>"], [], []
    shapes = {scalar: [""] for scalar in FIELDS}
    for number in range(10):
        fields = [rng.choice(FIELDS[:7]) for _ in range(rng.choice((1, 2, 2, 3, 4, 40)))]
        shared.append(f"struct s{number} {{ {' '.join(f'{kind} f{i};' for i, kind in enumerate(fields))} }};")
        shapes[f"struct s{number}"] = [f".f{i}" for i in range(len(fields))]
    for number in range(count):
        result, *params = (rng.choice(list(shapes)) for _ in range(rng.randint(1, 16)))
        head = f"{result} f{number}({', '.join(f'{kind} p{i}' for i, kind in enumerate(params)) or 'void'})"
        mixing = "".join(
            f"h = h * 31 + (long)p{i}{part};" for i, kind in enumerate(params) for part in shapes[kind]
        )
        filling = "".join(f"r{part} = (h = h * 7 + 1) % 100;" for part in shapes[result])
        shared.append(head + ";")
        callees.append(f"{head} {{ unsigned long h = 1; {result} r; {mixing} {filling} return r; }}")
        values = [
            f"({kind}){{{', '.join(str(rng.randint(-99, 99)) for _ in shapes[kind])}}}" for kind in params
        ]
        printing = "".join(f'printf("%ld ", (long)r{part});' for part in shapes[result])
        calls.append(f"{{ {result} r = f{number}({', '.join(values)}); {printing} }}")
    return "\n".join(shared + callees), "\n".join([*shared, "int main(void) {", *calls, "}"])


class Toolchain:
    """The system's compilers for one architecture, with qemu to run what they make unless it is the host's."""

    def __init__(self, arch, folder):
        self.triple, self.folder = f"{arch}-linux-gnu", folder
        is_native = arch == platform.machine()
        self.emulator = (
            EMULATOR
            if is_native
            else [need(f"qemu-{arch}"), "-L", f"/usr/{self.triple}" if not EMULATOR else "/"]
        )

    def build(self, name, source, level=None, language="c"):
        """An object made by gcc, or by jitney at a level."""
        path, module = self.folder / f"{name}{level}.o", self.folder / f"{name}.ll"
        common = ["-w", "-fPIC", "-O2", "-x", language, "-"]
        if level is None:
            run_tool(f"{self.triple}-g++", "-c", *common, "-o", path, stdin=source.encode())
        else:
            run_tool(
                "clang-19",
                f"--target={self.triple}",
                "-S",
                "-emit-llvm",
                *common,
                "-o",
                module,
                stdin=source.encode(),
            )
            assert main(["compile", f"-O{level}", str(module), "-o", str(path)]) == 0
        return path

    def link(self, *arguments):
        run_tool(
            f"{self.triple}-g++",
            *arguments,
            "-o",
            self.folder / ("library.so" if "-shared" in arguments else "program"),
        )

    def output_of(self, *objects):
        self.link(*objects)
        return subprocess.run(
            [*self.emulator, self.folder / "program"], capture_output=True, check=True
        ).stdout


@pytest.fixture(params=["x86_64", "aarch64"])
def tools(request, tmp_path, monkeypatch):
    monkeypatch.setenv("JITNEY_STRESS", "verify")
    return Toolchain(request.param, tmp_path)


def test_calls_agree_with_gcc_both_ways(tools):
    callees, caller = random_interface(random.Random(1), 25)
    theirs = tools.build("callees", callees), tools.build("caller", caller)
    expected = tools.output_of(*theirs)
    assert tools.output_of(tools.build("callees", callees, 2), theirs[1]) == expected
    assert tools.output_of(theirs[0], tools.build("caller", caller, 0)) == expected


@pytest.mark.parametrize("name", LINKED_CASES.split())
def test_an_object_links_into_a_shared_library(tools, name):
    source, language = (ROOT / "tests/cases/llvm" / name).read_text(), "c++" if name.endswith("pp") else "c"
    tools.link("-shared", "-Wl,-z,text", tools.build("ours", source, 2, language))
    assert tools.output_of(tools.folder / "library.so") == tools.output_of(
        tools.build("theirs", source, None, language)
    )


def test_assembly_text_assembles_to_a_working_program(tools):
    expected = tools.output_of(
        tools.build("program", (ROOT / "tests/cases/llvm/switch_tables.c").read_text(), 2)
    )
    assert main(["compile", str(tools.folder / "program.ll"), "-o", str(tools.folder / "program.s")]) == 0
    assert tools.output_of(tools.folder / "program.s") == expected
    again = tools.folder / "again.o"
    assert (
        main(
            [
                "mc",
                f"--triple={tools.triple}",
                "--filetype=obj",
                str(tools.folder / "program.s"),
                "-o",
                str(again),
            ]
        )
        == 0
    )
    assert again.read_bytes() == (tools.folder / "program2.o").read_bytes()


def test_aarch64_inline_assembly(tmp_path):
    tools = Toolchain("aarch64", tmp_path)
    assert tools.output_of(tools.build("program", AARCH64_ASSEMBLY, 2)) == b"23 5 4.5 1"


WINDOWS_CALLEE = """
__attribute__((ms_abi)) double mix(int a, double b, long c, float d, short e, double f, double (*g)(double)) {
    return g(a + b) * c - g(d) / e + f;
}"""
WINDOWS_CALLER = """
#include <math.h>
#include <stdio.h>
__attribute__((ms_abi)) double mix(int, double, long, float, short, double, double (*)(double));
int main(void) {
    double sum = 0, product = 1;
    for (long i = 1; i < 5; i++) product *= sum += mix(i, 0.5, 3 * i, 2.0f, -7, 1.25, sqrt);
    printf("%.6f %.6f", sum, product);
}"""


def test_the_windows_convention_agrees_with_gcc_both_ways(tmp_path):
    tools = Toolchain("x86_64", tmp_path)
    theirs = tools.build("callee", WINDOWS_CALLEE), tools.build("caller", WINDOWS_CALLER)
    expected = tools.output_of(*theirs)
    assert tools.output_of(tools.build("callee", WINDOWS_CALLEE, 2), theirs[1]) == expected
    assert tools.output_of(theirs[0], tools.build("caller", WINDOWS_CALLER, 2)) == expected


def test_a_triple_of_another_system_is_refused(tmp_path, capsys):
    arguments = [
        str(ROOT / "examples/queens.ll"),
        "--mtriple=arm64-apple-darwin",
        "-o",
        str(tmp_path / "out.o"),
    ]
    assert main(["compile", *arguments]) == 1
    assert "no code for arm64-apple-darwin" in capsys.readouterr().err
    assert not (tmp_path / "out.o").exists()
