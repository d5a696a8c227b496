import random

import pytest

from jitney.assembly import assemble, disassemble
from jitney.cli.main import main
from jitney.errors import Error, ParseError
from jitney.object.reader import read_object
from jitney.targets.cpu0.isa.table import ROWS
from jitney.targets.cpu0.isa.target import ISAS
from jitney.targets.cpu0.relocations import RULES
from jitney.targets.cpu0.simulator import Simulator
from tests.support.assembly import jitney_object, reprinted, summary, text_section

both_orders = pytest.mark.parametrize("triple", ["cpu0", "cpu0el"])

# The first group is published by the tutorial; the others follow from its formats and from the 8-byte one.
VECTORS = {
    "ld $2, 8($sp)": "012d0008", "st $zero, 4($sp)": "020d0004", "addiu $3, $zero, 0": "09300000",
    "add $3, $1, $2": "13312000", "sub $3, $2, $3": "14323000", "addiu $sp, $sp, -40": "09ddffd8",
    "move $fp, $sp": "11cd0000", "ret $lr": "3ce00000", "nop": "00000000", "mul $2, $3, $2": "17232000",
    "shl $2, $2, 2": "1e220002", "shr $2, $2, 30": "1f22001e", "subu $2, $3, $2": "12232000",

    "jne $sw, 16": "31000010", "beq $2, $zero, -8": "3720fff8", "jmp -4": "36fffffc", "jalr $t9": "39e60000",
    "cmp $sw, $2, $3": "2af23000", "sync": "60000000", "sync 3": "600000c0", "gcd $2, $3, $4": "60234000",
    "mfc0 $2, $epc": "50210000", "jr $2": "3c200000", "ori $2, $2, 65535": "0d22ffff",
    "addiu32 $2, $zero, 305419896": "7020000012345678", "sti32 -2, -4($sp)": "710d3ffcfffffffe",
}  # fmt: skip


def in_order(digits, triple):
    words = [bytes.fromhex(digits[at : at + 8]) for at in range(0, len(digits), 8)]
    return b"".join(word[::-1] if triple == "cpu0el" else word for word in words)


@both_orders
def test_known_encodings(triple):
    for text, digits in VECTORS.items():
        assert assemble(text, triple=triple) == in_order(digits, triple)
        assert [str(found) for found in disassemble(in_order(digits, triple), triple=triple)] == [text]


@both_orders
def test_every_row_survives_decoding_printing_and_parsing(triple):
    generator = random.Random(0)
    for row in ROWS:
        for _ in range(8):
            bits = row.bits | generator.getrandbits(64) & ~row.fixed
            if row.mnemonic in ("mfc0", "mtc0", "c0mov"):
                bits &= ~0x00EE0000
            code = in_order(f"{bits % 2**32:08x}{bits >> 32:08x}"[: 8 * row.words], triple)
            (instruction,) = disassemble(code, triple=triple)
            assert instruction.valid, row.mnemonic
            assert assemble(instruction.text, triple=triple) == code


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("li $v0, 65535", "ori $2, $0, 65535"),
        ("li $2, -32768", "addiu $2, $zero, -32768"),
        ("li $2, 0x1234abcd", "lui $2, 0x1234; ori $2, $2, 0xabcd"),
        ("la $2, -4($3)", "addiu $2, $3, -4"),
        ("la $2, 0x18000($3)", "lui $2, %hi(0x18000); ori $2, $2, %lo(0x18000); add $2, $2, $3"),
        ("ADDU $2, $A0, $ZERO", "move $2, $4"),
        ("jr $lr", "ret $lr"),
    ],
)
def test_aliases(short, long):
    assert assemble(short, triple="cpu0") == assemble(long, triple="cpu0")


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("addiu $2, $2, 32768", 15, r"out of range \[-32768, 32767\]"),
        ("ori $2, $2, -1", 13, r"out of range \[0, 65535\]"),
        ("shl $2, $2, 32", 13, r"out of range \[0, 31\]"),
        ("sti32 1, 8192($sp)", 10, r"out of range \[-8192, 8191\]"),
        ("addiu32 $2, $2, 1 << 32", 17, "out of range"),
        ("cmp $2, $3, $4", 5, r"expected \$sw"),
        ("addu $2, $16, $3", 10, "no register"),
        ("ret $lr; addiu32 $2, $2, 1", 10, "delay slot"),
        ("beq $2, $3, far; .zero 32768; far:", 1, "out of range"),
    ],
)
def test_errors(text, column, words):
    with pytest.raises(ParseError, match=words) as caught:
        assemble(text, triple="cpu0")
    assert caught.value.column == column


def test_the_first_processor_lacks_some_instructions():
    with pytest.raises(Error, match="cpu032I lacks 'slt'"):
        ISAS["cpu0"].for_cpu("cpu032I").encode(None, "slt", ())


def test_bad_words_are_invalid():
    found = disassemble(bytes.fromhex("ff000000 00000001 50220000 70200000"), triple="cpu0")
    assert [instruction.valid for instruction in found] == [False] * 4


RELOCATED = """
    .set noreorder
    .ent f
f:  .frame $sp, 8, $lr
    lui $2, %hi(x + 0x10004)
    ld $2, %lo(x + 0x10004)($2)
    ld $t9, %call16(g)($gp)
    addiu $4, $gp, %tlsgd(t)
    beq $2, $zero, g
    jsub g
    nop
    addiu32 $2, $zero, x + 8
$BB0_1:
    jmp $BB0_1
    .end f
    .4byte $BB0_1
    .gpword f
"""


@both_orders
def test_relocations_keep_their_addends_in_place(triple):
    data = jitney_object(RELOCATED, triple)
    assert data[4:6] == bytes((1, 2 if triple == "cpu0" else 1))  # 32 bits, and the byte order
    text = text_section(data)
    assert [(r.offset, RULES[r.kind].name.removeprefix("R_CPU0_"), r.symbol.name) for r in text.relocations] == [
        (0, "HI16", "x"), (4, "LO16", "x"), (8, "CALL16", "g"), (12, "TLS_GD", "t"), (16, "PC16", "g"),
        (20, "PC24", "g"), (32, "32", "x"), (40, "32", ".text"), (44, "GPREL32", ".text"),
    ]  # fmt: skip
    words = (
        "0f200001 01220004 016b0000 094b0000 37200000 3b000000 00000000 70200000 00000008 36fffffc 00000024"
    )
    assert text.data == in_order(words.replace(" ", "") + "00000000", triple)
    assert summary(jitney_object(reprinted(RELOCATED, triple), triple)) == summary(data)


def test_objdump(tmp_path, capfd):
    (path := tmp_path / "a.o").write_bytes(jitney_object(RELOCATED, "cpu0"))
    assert main(["objdump", "-d", "-r", str(path)]) == 0
    listing = " ".join(capfd.readouterr().out.split())
    assert "00000000 <f>: 0: 0f 20 00 01 lui $2, 1 00000000: R_CPU0_HI16 x 4:" in listing
    assert "jmp -4 <f+0x24>" in listing


FACTORIAL = """
    .globl factorial
factorial:
    addiu $sp, $sp, -8
    st $lr, 4($sp)
    beq $a0, $zero, 1f
    li $v0, 1               # in the delay slot, so on both paths
    st $a0, 0($sp)
    jsub factorial
    addiu $a0, $a0, -1
    ld $a0, 0($sp)
    mul $v0, $v0, $a0
1:  ld $lr, 4($sp)
    ret $lr
    addiu $sp, $sp, 8
"""
MAIN = """
    .globl main
main:
    move $s0, $lr
    la $t0, table - 0xfffc      # the halves of this addend carry into each other
    addiu32 $t0, $t0, 0xfffc
    lh $a0, 2($t0)
    ld $t9, 4($t0)
    jalr $t9
    nop
    jr $s0
    nop
    .data
table: .2byte 0, 10
    .4byte factorial
"""


def simulator(triple, *texts):
    return Simulator([read_object(jitney_object(text, triple)) for text in texts])


@both_orders
def test_linked_programs_run(triple):
    machine = simulator(triple, MAIN, FACTORIAL)
    assert machine.call("factorial", 5) == 120
    assert machine.call("main") == 3628800


@pytest.mark.parametrize(
    ("body", "left", "right", "result"),
    [
        ("nor $2, $4, $5", 5, 2, -8),
        ("sra $2, $4, 1", -7, 0, -4),
        ("shlv $2, $4, $5", 1, 32, 0),
        ("ror $2, $4, 4", 0x12, 0, 0x20000001),
        ("clo $2, $4", -2, 0, 31),
        ("sltiu $2, $4, -1", 5, 0, 1),
        ("slt $2, $4, $5", -1, 0, 1),
        ("li $2, 9; movz $2, $4, $5", 3, 1, 9),
        ("div $4, $5; mflo $2", -7, 2, -3),
        ("div $4, $5; mfhi $2", -7, 2, -1),
        ("multu $4, $5; mfhi $2", -1, 2, 1),
        ("mult $4, $5; mfhi $2", -1, 2, -1),
        ("gcd $2, $4, $5", 12, 18, 6),
        ("add $3, $4, $5; move $2, $sw", 2**31 - 1, 1, 8),
        ("cmp $sw, $4, $5; jlt $sw, 1f; li $2, 1; li $2, 0; 1:", -1, 0, 1),
        ("cmpu $sw, $4, $5; jlt $sw, 1f; li $2, 1; li $2, 0; 1:", -1, 0, 0),
        ("li $2, 1; jmp 1f; li $2, 0; 1:", 0, 0, 1),
        ("sti32 -2, -4($sp); lb $2, -1($sp)", 0, 0, -2),
        ("li $zero, 1; move $2, $zero", 0, 0, 0),
    ],
)
def test_instructions_compute(body, left, right, result):
    assert simulator("cpu0", f".globl f; f: {body}; ret $lr; nop").call("f", left, right) == result


def test_faults_stop_the_simulator():
    for body, words in (
        ("jmp f", "still running"),
        ("ld $2, -4($0)", "outside memory"),
        (".word -1", "no valid"),
    ):
        with pytest.raises(Error, match=words):
            simulator("cpu0", f".globl f; f: {body}").call("f", most_steps=100)
