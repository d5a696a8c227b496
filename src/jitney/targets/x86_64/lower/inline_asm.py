"""The constraint letters and operand modifiers of x86-64 inline assembly."""

from __future__ import annotations

from jitney.codegen.code import GENERAL
from jitney.codegen.inline_asm import InlineAssembly
from jitney.targets.x86_64.isa.registers import HIGH_BYTE
from jitney.targets.x86_64.lower import units

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.codegen.inline_asm import Operand
    from jitney.ir.types import Type

_LETTERED = 1 << units.RAX | 1 << units.RBX | 1 << units.RCX | 1 << units.RDX
_GENERAL_LETTERS = dict.fromkeys("rqlgX", units.GENERAL_UNITS) | {
    "Q": _LETTERED,
    "R": _LETTERED | 1 << units.RSI | 1 << units.RDI,
}
_MODIFIER_SIZES = {"b": 1, "w": 2, "k": 4, "q": 8, "x": 16, "t": 32, "g": 64}
_UNITS = {
    register.name: unit
    for names in units.NAMES.values()
    for unit, register in enumerate(names)
    if unit != units.RSP
}


class X86Assembly(InlineAssembly):
    constant_letters = "inIJKLMNOeZsgX"
    memory_letters = "moVgX"

    def unit_named(self, name: str) -> int | None:
        return _UNITS.get(name.lower())

    def units_for(self, letter: str, type: Type) -> int:
        if type.is_float or type.is_vector:
            return units.LOW_VECTOR_UNITS if letter in "xvX" else 0
        return _GENERAL_LETTERS.get(letter, 0)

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
            register = HIGH_BYTE[register.number]
        return register.name if intel or modifier == "V" else "%" + register.name

    def read_flag(self, condition: str, result: Virtual) -> None:
        flag = self.s.define("set" + condition, 1, self.s.temp(GENERAL, 4))
        self.s.define("movzx", (4, 1), result, flag)
