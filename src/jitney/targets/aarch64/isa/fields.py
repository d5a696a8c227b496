"""The fixups of AArch64, each with the ELF relocation that it becomes under each modifier."""

from __future__ import annotations

from jitney.mc.buffer import Gap
from jitney.mc.operands import Label, displaced
from jitney.mc.target import EncodingError, Field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.buffer import SectionBuffer
    from jitney.mc.operands import Expression


class SplitField(Field):
    """The 21 bits of `adr` and `adrp`: the lowest two at bit 29, and the others at bit 5."""

    __slots__ = ()

    def insert(self, word: int, value: int) -> int:
        steps = super().insert(0, value)
        return word | (steps & 3) << 29 | steps >> 2 << 5


class Part(Field):
    """Some bits of a value, from bit `lowest` up. The others are dropped."""

    __slots__ = ("lowest",)

    def __init__(self, name: str, relocations: dict[str, int], lowest: int, bits: int, shift: int) -> None:
        super().__init__(f"fixup_aarch64_{name}", 4, relocations, bits=bits, shift=shift)
        self.lowest = lowest

    def insert(self, word: int, value: int) -> int:
        if 0 < self.lowest < 12 and value % (1 << self.lowest):  # an offset, in units of the access
            raise EncodingError(f"{value} is not a multiple of {1 << self.lowest}")
        return word | (value >> self.lowest & ((1 << self.bits) - 1)) << self.shift


def _branch(name: str, relocations: dict[str, int], bits: int, shift: int = 5) -> Field:
    return Field(f"fixup_aarch64_{name}", 4, relocations, pc_relative=True, bits=bits, shift=shift, scale=4)


TARGETS = {
    "call": _branch("pcrel_call26", {"": 283}, 26, 0),
    "jump": _branch("pcrel_branch26", {"": 282}, 26, 0),
    "near": _branch("pcrel_branch19", {"": 280}, 19),
    "close": _branch("pcrel_branch14", {"": 279}, 14),
    "literal": _branch("ldr_pcrel_imm19", {"": 273, "got": 309, "gottprel": 543}, 19),
    "adr": SplitField("fixup_aarch64_pcrel_adr_imm21", 4, {"": 274}, pc_relative=True, bits=21),
    "adrp": SplitField(
        "fixup_aarch64_pcrel_adrp_imm21",
        4,
        {"": 275, "pg_hi21_nc": 276, "got": 311, "tlsgd": 513, "gottprel": 541, "tlsdesc": 562},
        pc_relative=True,
        bits=21,
        scale=4096,
        resolves=False,
    ),
}
_ADD_LOW = {
    "lo12": 277, "dtprel_lo12": 529, "dtprel_lo12_nc": 530, "tprel_lo12": 550, "tprel_lo12_nc": 551,
    "tlsdesc_lo12": 564, "tlsgd_lo12": 514,
}  # fmt: skip
ADD_LOW = Part("add_imm12", _ADD_LOW, 0, 12, 10)
ADD_HIGH = Part("add_imm12", {"dtprel_hi12": 528, "tprel_hi12": 549}, 12, 12, 10)
ADD_DISTANCE = Field("fixup_aarch64_add_imm12", 4, {}, bits=12, shift=10, signed=False)
_OFFSETS = {
    1: {"lo12": 278, "tprel_lo12": 552, "tprel_lo12_nc": 553},
    2: {"lo12": 284, "tprel_lo12": 554, "tprel_lo12_nc": 555},
    4: {"lo12": 285, "tprel_lo12": 556, "tprel_lo12_nc": 557},
    8: {"lo12": 286, "tprel_lo12": 558, "tprel_lo12_nc": 559},
    16: {"lo12": 299, "tprel_lo12": 570, "tprel_lo12_nc": 571},
}
_OFFSETS[8] |= {"got_lo12": 312, "gotpage_lo15": 313, "gottprel_lo12": 542, "tlsdesc_lo12": 563}
OFFSETS = {
    size: Part(f"ldst_imm12_scale{size}", relocations, size.bit_length() - 1, 13 - size.bit_length(), 10)
    for size, relocations in _OFFSETS.items()
}
_QUARTERS = (
    {"abs_g0": 263, "abs_g0_nc": 264, "tprel_g0": 547, "tprel_g0_nc": 548},
    {"abs_g1": 265, "abs_g1_nc": 266, "tprel_g1": 545, "tprel_g1_nc": 546},
    {"abs_g2": 267, "abs_g2_nc": 268, "tprel_g2": 544},
    {"abs_g3": 269},
)
QUARTERS = [Part("movw", relocations, 16 * n, 16, 5) for n, relocations in enumerate(_QUARTERS)]
TLS_CALL = Field("R_AARCH64_TLSDESC_CALL", 0, {"tlsdesc": 569})

DATA = {1: Field("FK_Data_1", 1, {})}
for _size, _absolute, _relative in ((2, 259, 262), (4, 258, 261), (8, 257, 260)):
    DATA[_size] = Field(f"FK_Data_{_size}", _size, {"": _absolute})
    DATA[_size].relative = Field(f"FK_PCRel_{_size}", _size, {"": _relative}, pc_relative=True)

MODIFIERS = frozenset(
    modifier
    for field in (*TARGETS.values(), ADD_LOW, ADD_HIGH, *OFFSETS.values(), *QUARTERS)
    for modifier in field.relocations
    if modifier
)
_JUMP = 0x1400_0000


class ConditionalBranch(Gap):
    """A branch that becomes the opposite branch around a `b`, if its own few bits cannot reach the label."""

    __slots__ = ("word", "field", "target")

    def __init__(self, word: int, field: Field, target: Label | Expression) -> None:
        self.word = word
        self.field = field
        self.target = target
        self.size = 4

    def smallest(self) -> tuple[bytes, int, Field, Expression]:
        return self.word.to_bytes(4, "little"), 0, self.field, displaced(self.target, 0)

    def resize(self, buffer: SectionBuffer, hurry: bool) -> bool:
        target = self.target
        label, addend = (target, 0) if isinstance(target, Label) else (target.label, target.addend)
        if self.size > 4 or label.buffer is None or label.binding:  # the last two are left to the linker
            return False
        reach = 2 << self.field.bits
        if label.buffer is buffer and -reach <= label.offset + addend - self.offset < reach and not hurry:
            return False
        self.size = 8
        return True

    def contents(self, buffer: SectionBuffer, fixups: list[tuple[int, Field, Expression]]) -> bytes:
        if self.size == 4:
            fixups.append((self.offset, self.field, displaced(self.target, 0)))
            return self.word.to_bytes(4, "little")
        fixups.append((self.offset + 4, TARGETS["jump"], displaced(self.target, 0)))
        opposite = self.word ^ (1 if self.word >> 24 == 0x54 else 1 << 24)  # the condition, or z and nz
        return (self.field.insert(opposite, 8) | _JUMP << 32).to_bytes(8, "little")
