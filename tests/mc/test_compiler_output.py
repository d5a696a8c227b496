"""Real compilers' assembly. `python -m fuzz machine_code.compiler_assembly` tries every case under more flags."""

import subprocess

import pytest

from jitney.cli.main import main
from tests.support.assembly import jitney_object, llvm_object, reprinted, summary
from tests.support.oracles import ROOT, run_tool

CASES = ROOT / "tests/cases/llvm"
pytestmark = pytest.mark.x86_host


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("atomics.c", "-O2"),
        ("exceptions.cpp", "-O2 -fPIC"),
        ("far_symbols.c", "-O2 -fno-pic -g -ffunction-sections"),
        ("long_double.c", "-O0"),
        ("switch_tables.c", "-O2 -masm=intel -gdwarf-4"),
        ("tls_threads.c", "-O2 -fPIC -fno-plt"),
        ("vectorized_loops.c", "-O3 -march=x86-64-v4 -mprefer-vector-width=512"),
        ("weak_common_alias.c", "-O2 -fcommon -mcmodel=large"),
    ],
)
def test_clang_assembly_gives_llvms_object(name, flags):
    text = run_tool("clang-19", "-w", "-S", "-o", "-", *flags.split(), CASES / name).decode()
    ours = summary(jitney_object(text))
    assert ours == summary(llvm_object(text))
    assert summary(jitney_object(reprinted(text))) == ours


@pytest.mark.parametrize(
    ("name", "flags"),
    [("long_double.c", "-O2 -g"), ("tls_threads.c", "-O2 -fPIC"), ("varargs.c", "-O0 -masm=intel")],
)
def test_gcc_assembly_links_and_runs(name, flags, tmp_path):
    source, obj = tmp_path / "program.s", tmp_path / "program.o"
    run_tool("gcc", "-w", "-S", "-o", source, *flags.split(), CASES / name)
    obj.write_bytes(jitney_object(source.read_text()))
    outputs = []
    for path in (source, obj):
        run_tool("gcc", path, "-o", tmp_path / "program", "-lm", "-lpthread")
        outputs.append(subprocess.run([tmp_path / "program"], capture_output=True, timeout=60).stdout)
    assert outputs[0] == outputs[1] != b""


@pytest.mark.parametrize(
    "name", ["switch_tables.c", "weak_common_alias.c", "exceptions.cpp", "tls_threads.c"]
)
def test_jitneys_assembly_gives_jitneys_object(name, tmp_path):
    ir, text, direct, indirect = (str(tmp_path / file) for file in ("a.ll", "a.s", "a.o", "b.o"))
    run_tool("clang-19", "-w", "-O1", "-S", "-emit-llvm", "-o", ir, CASES / name)
    assert main(["compile", ir, "--filetype=asm", "-o", text]) == 0
    assert main(["compile", ir, "--filetype=obj", "-o", direct]) == 0
    assert main(["mc", text, "--filetype=obj", "-o", indirect]) == 0
    assert (tmp_path / "a.o").read_bytes() == (tmp_path / "b.o").read_bytes()
