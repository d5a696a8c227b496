from pathlib import Path

import pytest

from fuzz.machine_code import instructions
from jitney.assembly import assemble, disassemble
from jitney.errors import ParseError
from jitney.mc.object_streamer import ObjectStreamer
from jitney.mc.parsing.parser import Parser
from jitney.targets.x86_64.isa.target import ISA
from tests.support.assembly import jitney_object, llvm_object, reprinted, summary

DIRECTIVES = Path(__file__).with_name("directives.s").read_text(encoding="utf-8")


def test_directives_give_llvms_object():
    assert summary(jitney_object(DIRECTIVES)) == summary(llvm_object(DIRECTIVES))


@pytest.mark.parametrize("syntax", ["att", "intel"])
def test_printed_text_gives_the_same_object(syntax):
    assert summary(jitney_object(reprinted(DIRECTIVES, syntax=syntax))) == summary(jitney_object(DIRECTIVES))


def test_line_ends_marks_and_case_change_nothing():
    assert jitney_object("\ufeff" + DIRECTIVES.replace("\n", "\r\n")) == jitney_object(DIRECTIVES)
    text = ".text\nlock addl $0x1f, 4(%rax)\nvaddps {rn-sae}, %zmm1, %zmm2, %zmm3 {%k1} {z}\n.byte 1\n"
    assert jitney_object(text.upper()) == jitney_object(text)


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ("nop\n  frob %eax", 2, 3, "unknown instruction 'frob'"),
        ("addl %eax, %rbx", 1, 12, "invalid operand"),
        ("x: movb $256, %al", 1, 9, "invalid operand"),
        ("nop; incl %foo", 1, 11, "not a register"),
        ("inc (%rax)", 1, 1, "ambiguous"),
        ("movl (%rax,%rsp), %eax", 1, 6, "cannot be the index"),
        ("movl (%rax,%rbx,3), %eax", 1, 17, "scale"),
        ("movb %ah, %sil", 1, 6, "REX"),
        ("movl 0x80000000(%rax), %eax", 1, 6, "does not fit"),
        ("addl %eax", 1, 1, "takes 2 operands"),
        ("a:\na:", 2, 1, "already defined"),
        ("nop\njmp .Lnowhere", 2, 1, "never defined"),
        ("jmp 1f", 1, 5, "no label '1:' follows"),
        (".byte 256", 1, 7, "does not fit"),
        (".byte b - a\na: .zero 300\nb:", 1, 1, "out of range"),
        (".long 1 / 0", 1, 7, "division by zero"),
        ('.ascii "open', 1, 8, "never closed"),
        ("nop /* open", 1, 5, "never closed"),
        (".frob", 1, 1, "unknown directive"),
        (".if 1\nnop", 1, 1, "no matching .endif"),
        (".macro m\nnop", 1, 1, "no matching .endm"),
        (".balign 3", 1, 9, "power of 2"),
        (".cfi_offset 1, 8", 1, 1, "must follow a .cfi_startproc"),
        ("a = b\nb = a\n.long a", 1, 1, "defined by itself"),
        (".long a * b", 1, 1, "neither a number nor a symbol"),
        (".zero 8\n.org 4", 2, 1, "size to fill"),
        (".cfi_startproc\nnop", 1, 1, "no matching .cfi_endproc"),
        (".bss\n.zero 4\n.byte 1", 3, 1, "only zeros"),
        (".bss\n.fill later, 1, 5\nlater = 2", 2, 1, "only zeros"),
        (".reloc ., R_NONE", 1, 11, "not a type of relocation"),
        (".reloc 9, R_X86_64_NONE", 1, 1, "outside section"),
        (".symver f, g", 1, 12, "a name with a version"),
        ("addl $-0x100000001, %eax", 1, 6, "invalid operand"),
        ("addq $~0x80000000, %rax", 1, 6, "invalid operand"),
        (".intel_syntax\nmov eax, [(rax + 4)]", 2, 12, "a register cannot be part"),
        (".intel_syntax\nmov eax, dword [rax]", 2, 10, "expected 'ptr'"),
        ('.include "no such file"', 1, 10, "no file"),
    ],
)
def test_errors_say_where(text, line, column, words):
    with pytest.raises(ParseError) as caught:
        jitney_object(text)
    error = caught.value
    assert (error.file, error.line, error.column) == ("test.s", line, column)
    assert words in error.message
    assert "^" in str(error)


def test_parsing_goes_on_after_an_error():
    with pytest.raises(ParseError) as caught:
        jitney_object("one\nnop\n.two\nmovl %eax")
    assert [error.line for error in caught.value.errors] == [1, 3, 4]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (".macro m\nm\nm\n.endm\nm", "nest only 100 deep"),
        (".macro m a\nm \\a\\a\\a\\a\\a\\a\\a\\a\n.endm\nm xx", "at most 500000 statements"),
        (".rept 1000000000000\nnop\n.endr", "at most 500000 statements"),
        (".rept 1000\n.rept 100000\n.rept 100000\nnop\n.endr\n.endr\n.endr", "at most 500000 statements"),
        (".zero 1 << 40", "at most 268435456 bytes"),
        (".fill 1 << 27, 8, 1", "at most 268435456 bytes"),
        (".zero later\nlater = 1 << 40", "from 0 to 268435456 bytes"),
        (".p2align 40", "from 0 to 24"),
        (".long " + "(" * 5000 + "1" + ")" * 5000, "nest only 64 deep"),
        (".long a" + " * a" * 5000, "more than 64 steps"),
    ],
    ids=lambda text: text[:20],
)
def test_limits(text, words):
    with pytest.raises(ParseError, match=words):
        jitney_object(text)


def test_a_number_as_the_target_of_a_branch_is_an_address():
    code = assemble("call 0x401000; je 0x400000; jmp there; there = 0x123", address=0x400000, triple="x86_64")
    found = disassemble(code, address=0x400000, triple="x86_64")
    assert [instruction.target for instruction in found] == [0x401000, 0x400000, 0x123]


def test_intel_syntax_is_recognised_where_att_is_expected():
    with pytest.raises(ParseError, match=r"begin with \.intel_syntax"):
        jitney_object("mov eax, ebx")


def test_a_warning_says_where():
    with pytest.warns(UserWarning, match="mind this") as caught:
        jitney_object('nop\n.warning "mind this"')
    assert (caught[0].filename, caught[0].lineno) == ("test.s", 2)


def test_zeroed_sections_take_no_memory():
    assert summary(jitney_object(".bss\n.zero 1 << 40"))[".bss", ""][0][-1] == 1 << 40


def test_includes_are_found_beside_the_file(tmp_path):
    (tmp_path / "inner.s").write_text('.incbin "data", 1, 2\n')
    (tmp_path / "data").write_bytes(b"abcd")
    assert assemble(f'.include "{tmp_path}/inner.s"\n.byte 33', triple="x86_64") == b"bc!"


def test_inline_assembly_shares_macros_but_not_syntax():
    streamer = ObjectStreamer(ISA)
    parser = Parser(streamer)
    parser.feed(".macro twice\n1: jmp 1b\n.endm\n.intel_syntax\npush rax")
    parser.feed("twice; twice; push %rax")
    assert streamer.finish().sections[0].data.hex() == "50ebfeebfe50"


def test_a_chain_of_branches_that_lengthen_each_other_settles():
    count = 300
    text = "".join(f"jmp l{n}\n.zero 41\n" + (f"l{n - 2}:\n" if n >= 2 else "") for n in range(count))
    text += f".zero 200\nl{count - 2}:\nl{count - 1}:\n"
    code = assemble(text, triple="x86_64")
    assert len(code) == count * (5 + 41) + 200
    assert code[:5] == b"\xe9" + (3 * 41 + 2 * 5).to_bytes(4, "little")


def test_fuzzing_finds_nothing():
    assert list(filter(None, map(instructions.check, range(600)))) == []
