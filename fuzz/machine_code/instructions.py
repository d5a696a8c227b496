"""Feed random bytes to the decoders, and damaged assembly text to the parser.

Bytes must decode without an exception, and what they decode to must assemble to something that prints
the same. Text must assemble or raise `jitney.Error`.
"""

import random
import re
import traceback
from functools import cache

from fuzz import ROOT
from jitney.errors import Error
from jitney.mc.listing_streamer import ListingStreamer
from jitney.mc.parsing.parser import Parser, assemble_file
from jitney.object.elf_writer import write_elf
from jitney.targets.instruction_sets import instruction_set

TESTS = ROOT / "tests"
CPU0 = """f: lui $2, %hi(x + 4)\nld $2, %lo(x)($2)\nbeq $2, $zero, f\nsti32 x, -4($sp)\nla $2, 70000($3)
.gpword f\n.set noreorder\njne $sw, 1f\n1: ret $lr\nsync 3\nmfc0 $2, $pc\n.4byte f - .\n$L: jmp $L"""
DEBUG = (
    '.file 0 "d" "a.c" md5 0x1\n.file 1 "b.c"\n.loc 1 2 3 prologue_end view .LVU1\nnop\n.loc 0 9 is_stmt 0\n'
)
ODD_WORDS = (
    *"()[]{},:;$%@*+-\\\"'#.=", "0", "-1", "1<<63", "99999999999999999999", "1f", "1b", "x", "é", "²", "\0",
    "\n", "v0.s[3]", "sp", "xzr", "lsl", ":lo12:", "!", "1e999", "%rip", "%ah", "%zmm31", "%k0", "%st(7)",
    "{z}", "{1to8}", "@PLT", ".endm", ".endr", ".else", ".bss",
)  # fmt: skip
STARTS = (
    b"",
    b"",
    b"\x0f",
    b"\x66\x0f",
    b"\x48",
    b"\xf3\x0f",
    b"\x66\x0f\x38",
    b"\xc5",
    b"\xc4\xe2",
    b"\x62\xf1",
)


def check_bytes(triple, data, syntax):
    isa = instruction_set(triple)
    printer, decode = isa.printer(syntax), isa.decoder()
    instruction = decode(data, 0, 0)
    assert 0 < len(instruction.data) <= len(data)
    if not instruction.valid:
        return
    printer.decoded(instruction)
    printer.remark(instruction)
    text = printer.decoded(instruction, in_listing=False)
    if instruction.target is None:  # a distance means something else once the instruction is shorter
        code = assemble_file(isa, text, "", syntax).sections[0].data
        assert len(code) <= len(instruction.data) + 1, text
        assert decode(bytes(code), 0, 0).valid, text


def check_text(triple, text):
    isa = instruction_set(triple)
    try:
        Parser(ListingStreamer(isa, "", show_encoding=True, show_parts=True)).feed(text)
        write_elf(assemble_file(isa, text, "fuzz.s"))
    except Error as error:
        assert str(error)


def damaged(generator, lines):
    start = generator.randrange(len(lines))
    chosen = lines[start : start + generator.choice((1, 1, 2, 8))]
    words = re.findall(r"[\w.]+|\W", "\n".join(chosen))
    for _ in range(generator.randrange(3)):
        at = generator.randrange(len(words) + 1)
        other = re.findall(r"[\w.%]+", generator.choice(lines)) or [""]
        words[at : at + generator.randrange(2)] = generator.choice(
            ([], [generator.choice(ODD_WORDS)], [generator.choice(other)])
        )
    return "".join(words)


@cache
def sources():
    """Lines of assembly, each set with its target and what must come before it."""
    att, intel = (TESTS / "targets/x86_64/isa/spellings.s").read_text().split(".intel_syntax noprefix")
    directives = (TESTS / "mc/directives.s").read_text(encoding="utf-8") + DEBUG
    return [
        ("x86_64", "", re.split(r"[;\n]", att)),
        ("x86_64", ".intel_syntax\n", re.split(r"[;\n]", intel)),
        ("x86_64", "", directives.split("\n")),
        ("x86_64", ".cfi_startproc\n.cfi_endproc\n", directives.split("\n")),
        ("aarch64", "", re.split(r"[;\n]", (TESTS / "targets/aarch64/isa/spellings.s").read_text())),
        ("cpu0", "", CPU0.split("\n")),
    ]


def check(seed):
    generator = random.Random(seed)
    triple, prelude, lines = generator.choice(sources())
    data = (generator.choice(STARTS) + generator.randbytes(15))[: generator.choice((1, 3, 15, 15, 15))]
    syntax = generator.choice(("", "intel")) if triple == "x86_64" else ""
    for trial, *inputs in ((check_bytes, data, syntax), (check_text, prelude + damaged(generator, lines))):
        try:
            trial(triple, *inputs)
        except Exception:
            return f"{triple}: {inputs!r}\n{traceback.format_exc()}"
    return None
