import ctypes.util
from pathlib import Path

import pytest

from jitney.cli.main import main
from tests.support.assembly import llvm_object
from tests.support.oracles import run_tool

PROGRAM = """\
f:	movl $1000, %eax
	jmp f
	call g
	movq x@GOTPCREL(%rip), %rax
	leaq x(%rip), %rax
	pshufd $1, %xmm0, %xmm1
	lock incl 4(%rax)
"""


@pytest.fixture
def jitney(capfd):
    def run(*words, status=0):
        assert main([str(word) for word in words]) == status
        out, err = capfd.readouterr()
        return err if status else out

    return run


@pytest.mark.parametrize("flags", [["--show-encoding"], ["-show-encoding", "--output-asm-variant=1"]])
def test_mc_shows_encodings_as_llvm_does(flags, jitney, tmp_path):
    (path := tmp_path / "a.s").write_text(PROGRAM)
    ours = jitney("mc", "--triple=x86_64", *flags, path).replace("\t.intel_syntax noprefix\n", "")
    assert ours == run_tool("llvm-mc-19", "--triple=x86_64", *flags, path).decode()


def test_mc_disassembles_as_llvm_does(jitney, tmp_path):
    (path := tmp_path / "bytes").write_text("0x90 0x06 # not valid\n[0xeb,0x02] 0xb8 0 4 0 0\n0xc3\n")
    flags = ("--triple=x86_64", "--disassemble", path)
    assert jitney("mc", *flags) == run_tool("llvm-mc-19", *flags).decode()


def test_mc_shows_operands(jitney, tmp_path):
    (path := tmp_path / "a.s").write_text("addl $1, %ebx")
    shown = " ".join(jitney("mc", "--triple=x86_64", "--show-inst", path).split())
    assert shown == ".text addl $1, %ebx # <MCInst add # <MCOperand Reg:ebx> # <MCOperand Imm:1>>"


def test_mc_reports_every_error_and_writes_nothing(jitney, tmp_path):
    (path := tmp_path / "a.s").write_text("frob\nnop\n.byte 999\n")
    errors = jitney("mc", "--triple=x86_64", "--filetype=obj", path, "-o", tmp_path / "a.o", status=1)
    assert f"{path}:1:1: unknown instruction" in errors
    assert f"{path}:3:7: 999 does not fit" in errors
    assert not (tmp_path / "a.o").exists()


@pytest.mark.parametrize(
    "flags", ["-d", "-r", "-d -r -t -h -s", "-d -M intel --no-show-raw-insn", "--disassemble-symbols=g,local"]
)
def test_objdump_of_an_object_is_llvms(flags, jitney, tmp_path):
    source = Path(__file__).with_name("directives.s").read_text(encoding="utf-8")
    (path := tmp_path / "a.o").write_bytes(llvm_object(source))
    assert (
        jitney("objdump", *flags.split(), path) == run_tool("llvm-objdump-19", *flags.split(), path).decode()
    )


@pytest.mark.x86_host
def test_objdump_of_the_maths_library_is_llvms(jitney, tmp_path):
    path = run_tool("gcc", f"-print-file-name={ctypes.util.find_library('m')}").decode().strip()
    theirs = (
        run_tool("llvm-objdump-19", "-d", f"--debug-file-directory={tmp_path}", path).decode().splitlines()
    )
    ours = set(jitney("objdump", "-d", path).splitlines())
    assert len(theirs) > 50_000
    assert sum(line not in ours for line in theirs) < len(theirs) / 1000


def test_objdump_refuses_clearly(jitney, tmp_path):
    (path := tmp_path / "a.o").write_text("not an object")
    assert "not an object file" in jitney("objdump", "-d", path, status=1)
    assert "at least one of" in jitney("objdump", path, status=1)
    path.write_bytes(llvm_object("nop"))
    assert "no symbol absent" in jitney("objdump", "--disassemble-symbols=absent", path, status=1)
