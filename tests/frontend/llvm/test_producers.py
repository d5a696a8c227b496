"""On what compilers write, text and bitcode give the same IR, and printing it gives valid LLVM that reads back."""

import random
import shutil
import struct

import pytest

import jitney
from jitney.ir.verifier import verify_module
from tests.support.oracles import ROOT, run_jitney, run_tool

CASES = ROOT / "tests/cases/llvm"
EVERYTHING = ROOT / "tests/frontend/llvm/everything.ll"


def check_both_forms(text, bitcode):
    module = jitney.parse(text)
    verify_module(module)
    printed = str(module)
    assert str(jitney.parse(bitcode)) == printed
    assert str(jitney.parse(printed)) == printed
    run_tool("opt-19", "-passes=verify", "-disable-output", stdin=printed.encode())


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("exceptions.cpp", "-O2 -g"),
        ("virtual_calls.cpp", "-O1"),
        ("computed_goto.c", "-O0 -g"),
        ("global_initializers.c", "-O0"),
        ("vectorized_loops.c", "-O3 -ffast-math"),
        ("atomics.c", "-O2"),
        ("struct_passing.c", "-O2 -fno-discard-value-names"),
        ("long_double.c", "-O2"),
        ("int128.c", "-O2"),
        ("tls_threads.c", "-O2"),
        ("asm_barriers.c", "-O2"),
        ("weak_common_alias.c", "-O2"),
        ("ctor_dtor_order.c", "-O0"),
    ],
)
def test_clang(name, flags):
    bitcode = run_tool("clang-19", "-w", *flags.split(), "-c", "-emit-llvm", CASES / name, "-o", "-")
    check_both_forms(run_tool("llvm-dis-19", stdin=bitcode), bitcode)


@pytest.mark.skipif(not shutil.which("clang-14"), reason="`make fuzz` covers the other versions of clang")
def test_typed_pointers():
    command = ["clang-14", "-O1", "-g", "-emit-llvm", CASES / "virtual_calls.cpp", "-o", "-"]
    check_both_forms(run_tool(*command, "-S"), run_tool(*command, "-c"))


@pytest.mark.parametrize("path", [EVERYTHING, *sorted(CASES.glob("*.ll"))], ids=lambda path: path.name)
def test_handwritten(path):
    bitcode = run_tool("llvm-as-19", path, "-o", "-")
    check_both_forms(run_tool("llvm-dis-19", stdin=bitcode), bitcode)


@pytest.mark.x86_host
@pytest.mark.parametrize("flag", ["-O0", "-O2", "--force-interpreter"])
def test_rare_constructs_mean_what_they_do_in_llvm(flag):
    assert run_jitney("run", flag, EVERYTHING).stdout == run_tool("lli-19", EVERYTHING)


def test_wrapped_bitcode_under_any_name(tmp_path):
    bitcode = run_tool("llvm-as-19", EVERYTHING, "-o", "-")
    path = tmp_path / "wrapped.ll"
    path.write_bytes(struct.pack("<5I", 0x0B17C0DE, 0, 20, len(bitcode), 7) + bitcode + bytes(12))
    assert str(jitney.load(path)) == str(jitney.parse(bitcode))


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_long_arrays(bits):
    rng = random.Random(bits)
    numbers = [rng.getrandbits(rng.choice((1, bits - 1, bits))) for _ in range(40_000)]
    members = ", ".join(f"i{bits} {number}" for number in numbers)
    text = f"@a = global [{len(numbers)} x i{bits}] [{members}]\n@after = global i8 7".encode()
    bitcode = run_tool("llvm-as-19", "-o", "-", stdin=text)
    expected = b"".join(number.to_bytes(bits // 8, "little") for number in numbers)
    for source in (text, bitcode, run_tool("llvm-dis-19", stdin=bitcode)):
        assert [symbol.data for symbol in jitney.parse(source).globals.values()] == [expected, b"\7"]


def test_bitcode_cut_anywhere():
    bitcode = run_tool("llvm-as-19", EVERYTHING, "-o", "-")
    for end in range(4, len(bitcode) - 400, 37):
        with pytest.raises(jitney.ParseError, match="cut short"):
            jitney.parse(bitcode[:end])


@pytest.mark.x86_host
@pytest.mark.parametrize("flags", ["-O0 -S", "-O2 -c"])
def test_rare_features_of_c(flags, tmp_path):
    source = ROOT / "tests/frontend/llvm/rare_features.c"
    run_tool("clang-19", source, "-lm", "-o", tmp_path / "native")
    module = run_tool("clang-19", *flags.split(), "-emit-llvm", source, "-o", "-")
    assert run_jitney("run", "-", stdin=module).stdout == run_tool(tmp_path / "native")


def test_streams_work_when_newer_headers_leave_their_setup_to_the_library():
    module = b"""module asm ".globl _ZSt21ios_base_library_initv"
    @_ZSt4cout = external global i8
    declare ptr @_ZNSolsEi(ptr, i32)
    declare i1 @_ZNSt8ios_base15sync_with_stdioEb(i1 zeroext)
    define i32 @main() {
      call ptr @_ZNSolsEi(ptr @_ZSt4cout, i32 4)
      call i1 @_ZNSt8ios_base15sync_with_stdioEb(i1 false)
      call ptr @_ZNSolsEi(ptr @_ZSt4cout, i32 2)
      ret i32 0 }"""
    assert sorted(run_jitney("run", "--load", "libstdc++.so.6", "-", stdin=module).stdout) == sorted(b"42")
