"""Intrinsics and calling conventions, against clang's build of the same program."""

import subprocess
from pathlib import Path

import pytest

import jitney
from jitney import targets
from jitney.targets.compile import compile_text
from tests.support.oracles import run_jitney, run_tool

HERE = Path(__file__).parent


def jitney_output(*arguments):
    result = run_jitney("run", *arguments)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def clang_output(folder, sources, arguments=()):
    run_tool("clang-19", "-w", *sources, "-o", folder / "program")
    return subprocess.run([folder / "program", *arguments], capture_output=True, check=True).stdout.decode()


@pytest.mark.x86_host
@pytest.mark.parametrize(("level", "cpu"), [("-O0", "x86-64"), ("-O2", "native")])
def test_intrinsics(level, cpu, tmp_path):
    groups = [
        name for name in ("sse2", "aes", "sha", "avx2", "avx512vl") if name in targets.machine().features
    ]
    module = tmp_path / "intrinsics.ll"
    run_tool("clang-19", "-w", level, "-S", "-emit-llvm", HERE / "intrinsics.c", "-o", module)
    assert jitney_output(level, f"--mcpu={cpu}", module, *groups) == clang_output(tmp_path, [module], groups)


@pytest.mark.x86_host
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_calls_to_and_from_clang(level, tmp_path):
    source, module, library = HERE / "conventions.c", tmp_path / "caller.ll", tmp_path / "callee.so"
    run_tool("clang-19", "-O1", "-DLIBRARY", "-shared", "-fPIC", source, "-o", library)
    run_tool("clang-19", level, "-mcx16", "-S", "-emit-llvm", source, "-o", module)
    assert jitney_output(level, f"--load={library}", module) == clang_output(tmp_path, [module, library])


@pytest.mark.x86_host
def test_va_arg():
    assert jitney_output(HERE / "variadic.ll") == "1 2 3 10\n5 6 7 20\n9 10 11 30\n"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("@llvm.x86.sse2.frobnicate(<4 x i32> %a)", "not supported"),
        ("@llvm.x86.ssse3.phadd.d.128(<4 x i32> %a, <4 x i32> %a)", "needs a processor with ssse3"),
        ("@llvm.x86.sse2.psra.d(<4 x i32> %a, double 1.0)", "not of the types"),
    ],
)
def test_a_bad_intrinsic_is_refused(call, message):
    text = f"define <4 x i32> @f(<4 x i32> %a) {{\n%r = call <4 x i32> {call}\nret <4 x i32> %r\n}}"
    module = jitney.parse(text)
    with pytest.raises(jitney.CompileError, match=message) as caught:
        compile_text(module, [module.globals["f"]], targets.machine("x86_64"), 0)
    assert caught.value.line == 2
