"""The fixups of Cpu0, each with the ELF relocation that it becomes."""

from __future__ import annotations

from jitney.mc.target import Field

# The operators, such as %hi(symbol), that take 16 bits of something, and their relocations.
OPERATORS = {
    "hi": 5, "lo": 6, "gp_rel": 7, "got": 9, "call16": 11, "got_hi": 22, "got_lo": 23, "tlsgd": 42,
    "tlsldm": 43, "dtp_hi": 44, "dtp_lo": 45, "gottprel": 46, "tp_hi": 49, "tp_lo": 50,
}  # fmt: skip


class Half(Field):
    """The upper or the lower 16 bits of a value. Unlike on MIPS, the upper half takes no carry."""

    __slots__ = ("is_upper",)

    def __init__(self, operator: str) -> None:
        super().__init__(f"fixup_Cpu0_{operator.upper()}", 4, {operator: OPERATORS[operator]}, bits=16)
        self.is_upper = operator.endswith("hi")

    def insert(self, word: int, value: int) -> int:
        return word | (value >> 16 if self.is_upper else value) & 0xFFFF


HALVES = {operator: Half(operator) for operator in OPERATORS}
SIGNED_16 = Field("s16", 4, {}, bits=16, signed=True)
UNSIGNED_16 = Field("u16", 4, {}, bits=16, signed=False)
WORD = Field("fixup_Cpu0_32", 4, {"": 2})
GP_RELATIVE_WORD = Field("fixup_Cpu0_GPREL32", 4, {"": 12})
# A branch counts from the instruction after it.
BRANCH_16 = Field("fixup_Cpu0_PC16", 4, {"": 10}, pc_relative=True, bits=16, origin=4)
BRANCH_24 = Field("fixup_Cpu0_PC24", 4, {"": 13}, pc_relative=True, bits=24, origin=4)
DATA = {size: WORD if size == 4 else Field(f"FK_Data_{size}", size, {}) for size in (1, 2, 4, 8)}
