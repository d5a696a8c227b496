"""The constraint letters and operand modifiers of AArch64 inline assembly."""

from __future__ import annotations

from jitney.codegen.inline_asm import InlineAssembly
from jitney.targets.aarch64.isa.registers import Name
from jitney.targets.aarch64.lower import units

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.codegen.inline_asm import Operand
    from jitney.ir.types import Type

_MODIFIER_SIZES = {"b": 1, "h": 2, "w": 4, "s": 4, "x": 8, "d": 8, "q": 16}
_UNITS = {register.name: unit for size in (1, 2, 4, 8, 16) for unit, register in enumerate(units.NAMES[size])}
_UNITS |= {"v" + name[1:]: unit for name, unit in _UNITS.items() if name[0] == "q"}
_LOW_VECTORS = sum(1 << _UNITS[f"v{number}"] for number in range(16))


class AArch64Assembly(InlineAssembly):
    constant_letters = "inIJKLMNSZsgX"
    memory_letters = "mQgX"

    def unit_named(self, name: str) -> int | None:
        unit = _UNITS.get(name.lower())
        return unit if unit is not None and (units.GENERAL_UNITS | units.VECTOR_UNITS) >> unit & 1 else None

    def units_for(self, letter: str, type: Type) -> int:
        if type.is_float or type.is_vector:
            return {"w": units.VECTOR_UNITS, "X": units.VECTOR_UNITS, "x": _LOW_VECTORS}.get(letter, 0)
        return units.GENERAL_UNITS if letter in "rgX" else 0

    def spell(self, operand: Operand, modifier: str) -> str:
        if operand.form == "constant":
            text = self.constant_text(operand)
            return f"{modifier}zr" if text == "0" and modifier in ("w", "x") else text
        if operand.form == "memory":
            return f"[{units.NAMES[8][operand.unit].name}]"
        if operand.unit >= units.V0 and not modifier:
            return f"v{units.NAMES[16][operand.unit].number}"
        return str(units.NAMES[_MODIFIER_SIZES.get(modifier, 8)][operand.unit])

    def read_flag(self, condition: str, result: Virtual) -> None:
        self.s.define("cset", 4, result, Name(condition))
