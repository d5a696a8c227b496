"""Intrinsics and calling conventions, against clang's build of the same program."""

import subprocess
from pathlib import Path

import pytest

import jitney
from jitney import targets
from jitney.targets.compile import compile_text
from tests.support.oracles import run_jitney, run_tool

HERE = Path(__file__).parent
VARIADIC_OUTPUT = "1 2 3 10\n5 6 7 20\n9 10 11 30\n"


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
    assert jitney_output(HERE / "variadic.ll") == VARIADIC_OUTPUT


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


def emulated_output(folder, *objects):
    run_tool("aarch64-linux-gnu-gcc", "-static", *objects, "-lm", "-o", folder / "program")
    return run_tool("qemu-aarch64", folder / "program").decode()


def compile_for_aarch64(module, level):
    target = module.with_suffix(".jitney.o")
    result = run_jitney("compile", level, "--mtriple=aarch64-linux-gnu", module, "-o", target)
    assert result.returncode == 0, result.stderr.decode()
    return target


@pytest.mark.parametrize(("name", "level"), [("neon.c", "-O0"), ("neon.c", "-O2"), ("conventions.c", "-O2")])
def test_aarch64_program(name, level, tmp_path):
    clang = ["clang-19", "-w", "--target=aarch64-linux-gnu", "-march=armv8.2-a+crypto+dotprod", level]
    module, theirs, callee = tmp_path / "program.ll", tmp_path / "clang.o", tmp_path / "callee.o"
    run_tool(*clang, "-S", "-emit-llvm", HERE / name, "-o", module)
    run_tool(*clang, "-c", module, "-o", theirs)
    run_tool(*clang, "-c", "-DLIBRARY", HERE / "conventions.c", "-o", callee)
    ours = compile_for_aarch64(module, level)
    assert emulated_output(tmp_path, ours, callee) == emulated_output(tmp_path, theirs, callee)


def test_aarch64_va_arg(tmp_path):
    """There `long double` is fp128."""
    text = (HERE / "variadic.ll").read_text().replace("x86_fp80", "fp128")
    for extended, quadruple in (("K4000C", "40008"), ("K4001E", "4001C"), ("K4002B", "40026")):
        text = text.replace(extended + "0" * 15, f"L{'0' * 16}{quadruple}{'0' * 11}")
    (tmp_path / "variadic.ll").write_text(text)
    assert emulated_output(tmp_path, compile_for_aarch64(tmp_path / "variadic.ll", "-O2")) == VARIADIC_OUTPUT
