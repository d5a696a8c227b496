"""Every form of the table, against itself and against LLVM; then real code."""

import random
import subprocess
from pathlib import Path

import pytest

from jitney.assembly import assemble, disassemble
from jitney.cli.main import main
from jitney.errors import ParseError
from jitney.mc.instruction import decode_all
from jitney.targets.aarch64.isa.forms import every_form
from jitney.targets.aarch64.isa.immediates import logical_bits
from jitney.targets.aarch64.isa.target import ISA
from tests.support.aarch64_samples import sample
from tests.support.assembly import jitney_object, llvm_object, reprinted, summary, text_section
from tests.support.oracles import ROOT, need, run_tool

CASES = ROOT / "tests/cases/llvm"


@pytest.fixture(scope="module")
def code():
    """A random instance of each form that decodes. Those that only encode are in spellings.s."""
    generator = random.Random(9)
    drawn = [(form, sample(form, generator)) for form in every_form() if "alias" not in form.flags]
    # With no shift, these are always printed as `mov`; and a byte is never shifted.
    assert {form.mnemonic for form, word in drawn if not word} <= {"movz", "movn", "movi"}
    return b"".join(word for _, word in drawn if word)


def test_every_form_survives_decoding_printing_and_parsing(code):
    printer = ISA.printer()
    text = "\n".join(printer.decoded(found, in_listing=False) for found in decode_all(ISA.decoder(), code))
    assert assemble(text, triple="aarch64") == code


def objdumps(path, capfd, *flags):
    assert main(["objdump", "-d", str(path)]) == 0
    return capfd.readouterr().out.splitlines(), run_tool(
        "llvm-objdump-19", "-d", *flags, path
    ).decode().splitlines()


def test_every_form_prints_as_in_llvm(code, tmp_path, capfd):
    words = (int.from_bytes(code[at : at + 4], "little") for at in range(0, len(code), 4))
    (path := tmp_path / "forms.o").write_bytes(
        jitney_object("".join(f".inst {word}\n" for word in words), "aarch64")
    )
    differing = [theirs for ours, theirs in zip(*objdumps(path, capfd), strict=True) if ours != theirs]
    # LLVM knows more names for hints, prefetches and system registers, and warns of a discarded acquire.
    assert [
        line for line in differing if not any(word in line for word in ("prf", "mrs", "msr", "acquire"))
    ] == []


def test_the_maths_library_prints_as_in_llvm(tmp_path, capfd):
    path = run_tool("aarch64-linux-gnu-gcc", "-print-file-name=libm.so.6").decode().strip()
    ours, theirs = objdumps(path, capfd, f"--debug-file-directory={tmp_path}")
    assert len(theirs) > 50_000
    assert len(set(theirs) - set(ours)) < len(theirs) / 1000


def test_data_among_code_prints_as_in_llvm(tmp_path, capfd):
    text = "f: ldr x0, =0x123456789; ldr x1, =far; ret; .ltorg; g: nop; .byte 1, 2, 3"
    (path := tmp_path / "pool.o").write_bytes(llvm_object(text, "aarch64"))
    ours, theirs = objdumps(path, capfd)
    assert ours == theirs


def test_spellings_assemble_as_in_llvm():
    text = Path(__file__).with_name("spellings.s").read_text()
    ours = summary(jitney_object(text, "aarch64"))
    assert ours == summary(llvm_object(text, "aarch64"))
    assert summary(jitney_object(reprinted(text, "aarch64"), "aarch64")) == ours


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("exceptions.cpp", "-O2 -g"),
        ("switch_tables.c", "-O2"),
        ("tls_threads.c", "-O0 -fPIC"),
        ("vectorized_loops.c", "-O3"),
    ],
)
def test_clang_assembly_gives_llvms_object(name, flags):
    text = run_tool(
        "clang-19", "--target=aarch64-linux-gnu", "-w", "-S", "-o-", *flags.split(), CASES / name
    ).decode()
    assert summary(jitney_object(text, "aarch64")) == summary(llvm_object(text, "aarch64"))


def test_gcc_assembly_links_and_runs(tmp_path):
    source, obj, program = tmp_path / "program.s", tmp_path / "program.o", tmp_path / "program"
    run_tool("aarch64-linux-gnu-gcc", "-w", "-O3", "-S", "-o", source, CASES / "vectorized_loops.c")
    obj.write_bytes(jitney_object(source.read_text(), "aarch64"))
    outputs = []
    for path in (source, obj):
        run_tool("aarch64-linux-gnu-gcc", "-static", path, "-o", program, "-lm")
        outputs.append(
            subprocess.run([need("qemu-aarch64"), program], capture_output=True, timeout=60).stdout
        )
    assert outputs[0] == outputs[1] != b""


def test_exactly_the_repeated_runs_of_ones_are_logical_immediates():
    runs = [(period, (1 << count) - 1) for period in (2, 4, 8, 16, 32, 64) for count in range(1, period)]
    values = {
        (run << turn | run >> period - turn) % 2**period * ((2**64 - 1) // (2**period - 1))
        for period, run in runs
        for turn in range(period)
    }
    assert len({logical_bits(value, 64) for value in values} - {None}) == len(values) == 5334
    assert all(logical_bits(other, 64) is None for other in {value ^ 4 for value in values} - values)


def test_a_branch_that_cannot_reach_goes_around_a_jump():
    text = "tbz x0, #1, far; b.eq far; cbz w0, cold; .zero 32768; far: ret; .section .text.cold; cold: ret"
    section = text_section(jitney_object(text, "aarch64"))
    assert [str(found) for found in disassemble(section.data[:20], triple="aarch64")] == [
        "tbnz w0, #0x1, 0x8", "b 0x8014", "b.eq 0x8014", "cbnz w0, 0x14", "b 0x10",
    ]  # fmt: skip
    assert [(relocation.offset, relocation.kind) for relocation in section.relocations] == [(16, 282)]


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("add x0, x1, #4097", 13, "cannot encode"),
        ("add x0, w1, x2", 9, "invalid operand"),
        ("add x0, xzr, #1", 9, "cannot encode"),
        ("orr w0, w1, #5", 13, "cannot encode"),
        ("ldr x0, [x1, #32769]", 9, "cannot encode"),
        ("ldr x0, [x1, x2, lsl #2]", 9, "cannot encode"),
        ("ldr x0, [x1, sym]", 1, "must be a number"),
        ("mov x0, #size; size = 0x12345", 1, "cannot encode"),
        ("ldr w0, =1 << 32", 10, "does not fit"),
        ("ldr x0, [x1, :lo12:odd]; odd = 4", 1, "multiple of 8"),
        ("casp x1, x2, x4, x5, [x0]", 10, "cannot encode"),
        ("mov x0, #0x12345", 9, "cannot encode"),
        ("fmov d0, #0.3", 10, "cannot encode"),
        ("mul v0.8h, v1.8h, v16.h[0]", 19, "cannot encode"),
        ("ld2 {v0.4s, v2.4s}, [x0]", 5, "follow each other"),
        ("cbz x0, :lo12:f", 9, "cannot take"),
        ("ret x0, x1", 1, "does not take 2"),
    ],
)
def test_errors(text, column, words):
    with pytest.raises(ParseError, match=words) as caught:
        assemble(text, triple="aarch64")
    assert caught.value.column == column
