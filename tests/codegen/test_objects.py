"""`jitney compile`: its objects link with the system's tools and agree with gcc's about the ABI."""

import random
import subprocess

import pytest

from jitney.cli.main import main
from tests.support.oracles import ROOT, run_tool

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


def build(tmp_path, name, source, level=None, language="c"):
    """An object made by gcc, or by jitney at a level."""
    path = tmp_path / f"{name}{level}.o"
    if level is None:
        run_tool("gcc", "-w", "-O1", "-c", "-x", language, "-", "-o", path, stdin=source.encode())
    else:
        module = tmp_path / f"{name}.ll"
        run_tool(
            "clang-19",
            "-w",
            "-fPIC",
            "-O1",
            "-S",
            "-emit-llvm",
            "-x",
            language,
            "-",
            "-o",
            module,
            stdin=source.encode(),
        )
        assert main(["compile", f"-O{level}", str(module), "-o", str(path)]) == 0
    return path


def output_of(tmp_path, *objects):
    run_tool("g++", *objects, "-o", tmp_path / "program")
    return subprocess.run([tmp_path / "program"], capture_output=True, check=True).stdout


def test_calls_agree_with_gcc_both_ways(tmp_path):
    callees, caller = random_interface(random.Random(1), 25)
    theirs = build(tmp_path, "callees", callees), build(tmp_path, "caller", caller)
    expected = output_of(tmp_path, *theirs)
    assert output_of(tmp_path, build(tmp_path, "callees", callees, 2), theirs[1]) == expected
    assert output_of(tmp_path, theirs[0], build(tmp_path, "caller", caller, 0)) == expected


@pytest.mark.parametrize(
    "name", ["exceptions.cpp", "tls_threads.c", "ctor_dtor_order.c", "weak_common_alias.c"]
)
def test_an_object_links_into_a_shared_library(tmp_path, name):
    source, language = (ROOT / "tests/cases/llvm" / name).read_text(), "c++" if name.endswith("pp") else "c"
    library = tmp_path / "library.so"
    run_tool("g++", "-shared", "-Wl,-z,text", build(tmp_path, "ours", source, 2, language), "-o", library)
    assert output_of(tmp_path, library) == output_of(
        tmp_path, build(tmp_path, "theirs", source, None, language)
    )


def test_assembly_text_assembles_to_a_working_program(tmp_path):
    source = (ROOT / "tests/cases/llvm/switch_tables.c").read_text()
    expected = output_of(tmp_path, build(tmp_path, "program", source, 2))
    assert main(["compile", str(tmp_path / "program.ll"), "-o", str(tmp_path / "program.s")]) == 0
    assert output_of(tmp_path, tmp_path / "program.s") == expected
