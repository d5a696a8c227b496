"""The constraint letters and operand modifiers of x86-64 inline assembly."""

from __future__ import annotations

import re
from bisect import bisect

from jitney.codegen.code import EXTENDED, GENERAL, MASK, VECTOR
from jitney.codegen.inline_asm import InlineAssembly
from jitney.ir.types import DOUBLE, FLOAT, I1, I32, I64, X86_FP80, integer, vector
from jitney.targets.x86_64.isa.registers import HIGH_BYTE
from jitney.targets.x86_64.lower import units
from jitney.targets.x86_64.lower.special import read_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.codegen.inline_asm import Operand
    from jitney.ir.types import Type

_LETTERED = 1 << units.RAX | 1 << units.RBX | 1 << units.RCX | 1 << units.RDX
_GENERAL_LETTERS = dict.fromkeys("rqlpgX", units.GENERAL_UNITS) | {
    "Q": _LETTERED,
    "R": _LETTERED | 1 << units.RSI | 1 << units.RDI,
}
_VECTOR_LETTERS = dict.fromkeys(("x", "v", "X", "^Yi", "^Yt", "^Y2"), units.LOW_VECTOR_UNITS) | {
    "^Yz": 1 << units.XMM0
}
_RANGES = dict.fromkeys("ingXe", range(-1 << 31, 1 << 31)) | {
    "I": range(32), "J": range(64), "K": range(-128, 128), "M": range(4), "N": range(256), "O": range(128),
    "Z": range(1 << 31),
}  # fmt: skip
_MODIFIER_SIZES = {"b": 1, "w": 2, "k": 4, "q": 8, "x": 16, "t": 32, "g": 64}
_UNITS = {
    register.name: unit
    for names in units.NAMES.values()
    for unit, register in enumerate(names)
    if unit != units.RSP
} | {"st": units.ST0}


def held_type(letters: list[str], type: Type) -> Type:
    """The type that suits the registers which the letters allow, if the operand's own does not."""
    banks = {_bank_of_letter(letter) for letter in letters} - {None}
    if banks == {GENERAL} and not (type.is_int or type.is_ptr) and type.bits in (16, 32, 64):
        return integer(type.bits)
    if banks == {VECTOR} and type in (I32, I64):
        return FLOAT if type is I32 else DOUBLE
    if banks == {MASK} and type.is_int and type.bits in (8, 16, 32, 64):
        return vector(I1, type.bits)
    return X86_FP80 if banks == {EXTENDED} and type in (FLOAT, DOUBLE) else type


def _bank_of_letter(letter: str) -> int | None:
    if letter[0] == "{":
        unit = _UNITS.get(letter[1:-1].lower())
        return None if unit is None else bisect((units.XMM0, units.K0, units.ST0), unit)
    if letter in "gX":
        return None
    if letter in _GENERAL_LETTERS:
        return GENERAL
    return VECTOR if letter in _VECTOR_LETTERS else {"k": MASK, "^Yk": MASK, "f": EXTENDED}.get(letter)


class X86Assembly(InlineAssembly):
    constant_letters = "inIJKLMNOeZsgX"
    memory_letters = "moVgX"
    always_clobbered = units.X87_UNITS

    def unit_named(self, name: str) -> int | None:
        return _UNITS.get(name.lower())

    def units_for(self, letter: str, type: Type) -> int:
        if type is X86_FP80:
            return units.X87_UNITS if letter in "fX" else 0
        if type.is_vector and type.lane is I1:
            return units.MASK_UNITS if letter in ("k", "^Yk") else 0
        return (_VECTOR_LETTERS if type.is_float or type.is_vector else _GENERAL_LETTERS).get(letter, 0)

    def fits(self, letters: list[str], number: int) -> bool:
        return any(number in _RANGES.get(letter, ()) for letter in letters)

    def makes_call(self, text: str) -> bool:
        return re.search(r"\bcallq?\b", text) is not None

    def spell(self, operand: Operand, modifier: str) -> str:
        intel = self.value.aux.intel
        if operand.form == "constant":
            text = self.constant_text(operand)
            if modifier == "n":
                return f"-({text})"
            return text if intel or modifier in ("c", "P", "a") else "$" + text
        if operand.form == "memory" or modifier == "a":
            base, offset = units.NAMES[8][operand.unit].name, 8 if modifier == "H" else 0
            return f"[{base}+{offset}]" if intel else f"{offset}(%{base})"
        register = units.NAMES[_MODIFIER_SIZES.get(modifier, operand.type.size)][operand.unit]
        if modifier == "h":
            if not _LETTERED >> operand.unit & 1:
                raise self.s.refuse(f"{register.name} has no high byte", "use the constraint 'Q'")
            register = HIGH_BYTE[register.number]
        return register.name if intel or modifier == "V" else "%" + register.name

    def read_flag(self, condition: str, result: Virtual) -> None:
        read_flags(self.s, condition, result)
