"""The promise that programs keep working. Add to these lists when the public set grows; never take from them."""

import ast
import inspect
import platform
import re
import subprocess
import sys

import pytest

import jitney
from jitney.cli.main import main
from tests.support.oracles import ROOT, run_jitney

NAMES = """
    Error ParseError VerifyError CompileError LinkError parse load Engine MemoryManager jit njit prange vectorize
    guvectorize cfunc carray farray get_num_threads set_num_threads assemble assemble_object disassemble
    asm_function types typeof optional void boolean bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 intp
    uintp intc uintc int_ float32 float64 double complex64 complex128 b1 i1 i2 i4 i8 u1 u2 u4 u8 f4 f8 c8 c16
"""
IR_NAMES = "Builder Module VOID PTR I1 I8 I16 I32 I64 FLOAT DOUBLE integer vector array struct"
SIGNATURES = """
    parse(source, name='<string>')
    load(path)
    set_num_threads(count)
    carray(pointer, shape, dtype=None)
    farray(pointer, shape, dtype=None)
    assemble(text, *, address=0, symbols=None, triple=None, syntax='')
    assemble_object(text, *, triple=None, syntax='')
    disassemble(code, *, address=0, triple=None, syntax='')
    asm_function(text, signature, *, syntax='')
    Engine(kind='lazy', opt=2, cache=None, *, cpu=None, tiered=False, remote=False, memory=None)
    Engine.add_module(self, module, *, replace=False)
    Engine.add_object(self, source)
    Engine.add_archive(self, source)
    Engine.load_library(self, path)
    Engine.define(self, name, value)
    Engine.remove_module(self, handle)
    Engine.finalize(self)
    Engine.function(self, name)
    Engine.run_function(self, name, arguments=())
    Engine.address(self, name)
    Engine.recompile(self, name, opt)
    Engine.free_function(self, name)
    Engine.read_global(self, name)
    Engine.write_global(self, name, value)
    Engine.read_memory(self, address, size)
    Engine.close(self)
    MemoryManager.allocate_code(self, size, alignment, name)
    MemoryManager.allocate_data(self, size, alignment, name, read_only)
    MemoryManager.find_symbol(self, name)
    MemoryManager.finalize(self)
    MemoryManager.register_frames(self, address, size)
"""
OPTIONS = {
    "boundscheck": True, "wrap": False, "fastmath": False, "parallel": False, "nogil": False, "synchronized": False,
    "cache": False, "opt": 2, "error_model": "python", "inline": "never", "locals": {},
}  # fmt: skip
FLAGS = {
    "run": """-O --jit-kind --force-interpreter --tiered --remote --entry-function --extra-module --extra-object
        --extra-archive --load --object-cache-dir --mcpu --perf --stats""",
    "opt": """-o -O -S --mcpu --passes --skip-passes --print-passes --print-after-all --verify-each --time-passes
        --remarks""",
    "compile": "-o -O --mtriple --mcpu --filetype",
    "mc": """-o --triple --mcpu --filetype --disassemble --show-encoding --show-inst --output-asm-variant
        --x86-asm-syntax""",
    "objdump": "-d -r -t -h -s -M --disassemble-symbols --no-show-raw-insn",
    "explain": "-o -O --mcpu",
    "cache": "--object-cache-dir",
}
FLAGS_OF_LLVM = """
    run --mattr= --mtriple={triple} --fake-argv0=x --disable-lazy-compilation --relocation-model=pic
    run --remote-mcjit
    opt --mattr= --passes=default<O2> -o {out}
    compile --mattr= --march=x86-64 --x86-asm-syntax=intel --relocation-model=pic -o {out}
    explain --mattr= -o {out}
"""
BUILDER_METHODS = """
    at_end add sub mul sdiv udiv srem urem and_ or_ xor shl lshr ashr fadd fsub fmul fdiv icmp fcmp trunc zext sext
    fptrunc fpext sitofp uitofp fptosi fptoui bitcast constant select phi call alloca load store element jump branch
    switch ret unreachable
"""
REFERENCE = (ROOT / "docs/reference.md").read_text("utf-8")


def test_names():
    assert sorted(jitney.__all__) == sorted(NAMES.split())
    assert sorted(jitney.ir.__all__) == sorted(IR_NAMES.split())
    for module in (jitney, jitney.ir, jitney.typed):
        assert all(hasattr(module, name) for name in module.__all__)


def test_editors_see_the_same_names():
    stub = ast.parse((ROOT / "src/jitney/__init__.pyi").read_text())
    assert sorted(ast.literal_eval(stub.body[-1].value)) == sorted(jitney.__all__)


@pytest.mark.parametrize("line", SIGNATURES.strip().splitlines(), ids=lambda line: line.strip().split("(")[0])
def test_arguments(line):
    name = line.strip().split("(")[0]
    parameters = inspect.signature(
        eval(name, {name: getattr(jitney, name) for name in jitney.__all__})
    ).parameters
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters.values()]
    assert name + str(inspect.Signature(bare)) == line.strip()


def test_options_and_attributes_of_a_compiled_function():
    def double(x):
        return 2 * x

    compiled = jitney.jit(**OPTIONS)(double)
    assert compiled(4) == 8
    assert compiled.py_func is double
    assert len(compiled.signatures) == 1
    assert "define" in compiled.inspect_ir()
    assert "ret" in compiled.inspect_asm()
    assert "<html" in compiled.explain().html()
    assert all(f"`{option}`" in REFERENCE for option in OPTIONS)


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command, capsys):
    try:
        assert main([command, "--help"]) == 0
    except SystemExit as ending:
        assert ending.code == 0
    text = capsys.readouterr().out
    assert f"jitney {command}" in text.partition("example")[2]
    [row] = [line for line in REFERENCE.splitlines() if line.startswith(f"| `{command} ")]
    assert set(FLAGS[command].split()) == set(re.findall(r"`(-[\w-]+)`", row))
    assert set(FLAGS[command].split()) <= set(re.findall(r"(?<![\w-])-[\w-]+", text))


@pytest.mark.parametrize("line", FLAGS_OF_LLVM.strip().splitlines(), ids=str.strip)
def test_flags_that_are_taken_for_the_sake_of_llvms_tools(line, tmp_path):
    (tmp_path / "main.ll").write_text("define i32 @main() { ret i32 0 }")
    words = line.format(triple=f"{platform.machine()}-linux-gnu", out=tmp_path / "out").split()
    result = run_jitney(*words, tmp_path / "main.ll")
    assert result.returncode == 0, result.stderr.decode()
    assert all(f"`{word.partition('=')[0]}" in REFERENCE for word in words if word.startswith("-"))


def test_methods_of_the_builder():
    manual = (ROOT / "docs/llvm-ir.md").read_text("utf-8")
    for name in BUILDER_METHODS.split():
        assert callable(getattr(jitney.ir.Builder, name))
        assert re.search(rf"`{name}[`(]", manual)


def test_importing_the_package_loads_nothing_else():
    program = "import sys; before = set(sys.modules); import jitney; print(*set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"jitney"]
