"""Every Cpu0 instruction, once.

An instruction is one 32-bit word, or two. Here it is a single integer with the opcode word in the low
32 bits, so that each operand is simply a run of bits:

    op[31:24]  ra[23:20]  rb[19:16]  rc[15:12]     an immediate starts at bit 0, or fills the second word

A row is a mnemonic, the bits that are fixed, and its operands. Bits that no operand owns must be as the
row has them, and the decoder takes the first row that fits, so special cases such as `move` come first.
"""

from __future__ import annotations

from jitney.mc.operands import Register
from jitney.mc.target import Field
from jitney.targets.cpu0.isa import fields

_PRINTED_NAMES = ("zero", "1", "2", "3", "4", "5", "t9", "7", "8", "9", "10", "gp", "fp", "sp", "lr", "sw")
GENERAL = tuple(Register(name, number, 4, dwarf=number) for number, name in enumerate(_PRINTED_NAMES))
COPROCESSOR = (Register("pc", 0, 4, "coprocessor"), Register("epc", 1, 4, "coprocessor"))
ZERO, SP, LR, SW = GENERAL[0], *GENERAL[13:]

_TABLE = """
    nop=00000000                                                            |
    ld=01 st=02 lb=03 lbu=04 sb=05 lh=06 lhu=07 sh=08 ll=61 sc=62           | ra s16(rb)
    addiu=09 slti=26 sltiu=27                                               | ra rb s16
    andi=0c ori=0d xori=0e                                                  | ra rb u16
    lui=0f                                                                  | ra u16
    move=11 clz=15 clo=16 mult=41 multu=42 div=43 divu=44                   | ra rb
    sync=60                                                                 |
    sync=60                                                                 | kind
    movz=0a movn=0b addu=11 subu=12 add=13 sub=14 mul=17 gcd=60             | ra rb rc
    and=18 or=19 xor=1a nor=1b slt=28 sltu=29                               | ra rb rc
    srav=21 shlv=22 shrv=23 rolv=24 rorv=25                                 | ra rb rc
    rol=1c ror=1d shl=1e shr=1f sra=20                                      | ra rb u5
    cmp=2af cmpu=2bf                                                        | sw rb rc
    jeq=30 jne=31 jlt=32 jgt=33 jle=34 jge=35                               | sw pc24
    beq=37 bne=38                                                           | ra rb pc16
    jmp=36 bal=3a jsub=3b                                                   | pc24
    jalr=39e                                                                | rb
    ret=3ce                                                                 | lr
    jr=3c ret=3c mfhi=46 mflo=47 mthi=48 mtlo=49                            | ra
    mfc0=50                                                                 | ra cb
    mtc0=51                                                                 | ca rb
    c0mov=52                                                                | ca cb
    addiu32=70                                                              | ra rb s32
    sti32=71                                                                | s32 s14(rb)
"""
HAS_DELAY_SLOT = frozenset(
    ("jeq", "jne", "jlt", "jgt", "jle", "jge", "beq", "bne", "jsub", "jalr", "jr", "ret")
)
ONLY_IN_CPU032II = frozenset(("slti", "sltiu", "slt", "sltu", "beq", "bne", "bal"))


class Slot:
    """Where an operand goes: a register in four bits, a number in a field, or both for `offset(base)`."""

    def __init__(
        self, bank: tuple[Register, ...] = (), shift: int = -1, field: Field | None = None, word: int = 0
    ) -> None:
        self.bank = bank
        self.shift = shift  # -1 if the register is implied
        self.field = field
        self.word = word  # which word holds the field
        self.mask = 0xF << shift if shift >= 0 else 0
        if field:
            self.mask |= ((1 << field.bits) - 1) << (field.shift + 32 * word)


_SLOTS = {
    "ra": Slot(GENERAL, 20),
    "rb": Slot(GENERAL, 16),
    "rc": Slot(GENERAL, 12),
    "ca": Slot(COPROCESSOR, 20),
    "cb": Slot(COPROCESSOR, 16),
    "sw": Slot((SW,)),
    "lr": Slot((LR,)),
    "u5": Slot(field=Field("u5", 4, {}, bits=5, signed=False)),
    "kind": Slot(field=Field("u5", 4, {}, bits=5, shift=6, signed=False)),
    "s16": Slot(field=fields.SIGNED_16),
    "u16": Slot(field=fields.UNSIGNED_16),
    "s32": Slot(field=fields.WORD, word=1),
    "pc16": Slot(field=fields.BRANCH_16),
    "pc24": Slot(field=fields.BRANCH_24),
    "s16(rb)": Slot(GENERAL, 16, fields.SIGNED_16),
    "s14(rb)": Slot(GENERAL, 16, Field("s14", 4, {}, bits=14, signed=True)),
}


class Row:
    def __init__(self, mnemonic: str, bits: int, slots: list[Slot]) -> None:
        self.mnemonic = mnemonic
        self.bits = bits
        self.slots = slots
        self.words = 1 + any(slot.word for slot in slots)
        self.fixed = ~sum(slot.mask for slot in slots)  # the mask of the bits that no operand owns


ROWS = [
    Row(mnemonic, int(digits.ljust(8, "0"), 16), [_SLOTS[word] for word in operands.split()])
    for members, operands in (line.split("|") for line in _TABLE.strip().split("\n"))
    for mnemonic, digits in (member.split("=") for member in members.split())
]
