"""The constraint letters and operand modifiers of AArch64 inline assembly."""

from __future__ import annotations

from jitney.codegen.constraints import read_constraints
from jitney.codegen.inline_asm import InlineAssembly
from jitney.targets.aarch64.isa.registers import Name
from jitney.targets.aarch64.lower import units
from jitney.targets.aarch64.lower.immediates import (
    halfword_moves,
    is_arithmetic_immediate,
    is_logical_immediate,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.codegen.code import Virtual
    from jitney.codegen.inline_asm import Operand
    from jitney.ir.types import Type

_MODIFIER_SIZES = {"b": 1, "h": 2, "w": 4, "s": 4, "x": 8, "d": 8, "q": 16}
_UNITS = {register.name: unit for size in (1, 2, 4, 8, 16) for unit, register in enumerate(units.NAMES[size])}
_UNITS |= {"v" + name[1:]: unit for name, unit in _UNITS.items() if name[0] == "q"}
_LOW_VECTORS = sum(1 << _UNITS[f"v{number}"] for number in range(16))

# The letters that take only some numbers
_NUMBERS: dict[str, Callable[[int], bool]] = {
    "I": is_arithmetic_immediate,
    "J": lambda number: is_arithmetic_immediate(-number),
    "K": lambda number: is_logical_immediate(number % 2**32, 4),
    "L": lambda number: is_logical_immediate(number % 2**64, 8),
    "M": lambda number: len(halfword_moves(number, 4)) == 1,
    "N": lambda number: len(halfword_moves(number, 8)) == 1,
    "Z": lambda number: number == 0,
    "z": lambda number: number == 0,
}


class AArch64Assembly(InlineAssembly):
    constant_letters = "inIJKLMNSZzsgX"
    memory_letters = "moQgX"

    def unit_named(self, name: str) -> int | None:
        unit = _UNITS.get(name.lower())
        return unit if unit is not None and (units.GENERAL_UNITS | units.VECTOR_UNITS) >> unit & 1 else None

    def units_for(self, letter: str, type: Type) -> int:
        if type.is_float or type.is_vector:
            return {"w": units.VECTOR_UNITS, "X": units.VECTOR_UNITS, "x": _LOW_VECTORS}.get(letter, 0)
        return units.GENERAL_UNITS if letter in "rgX" else 0

    def fits(self, letters: list[str], number: int) -> bool:
        return any(
            _NUMBERS[letter](number) if letter in _NUMBERS else letter in self.constant_letters
            for letter in letters
        )

    def makes_call(self, text: str) -> bool:
        """A call overwrites x30, so the statement says that it does; only a frame can keep that safe."""
        constraints = read_constraints(self.value.aux.constraints)[0]
        clobbered = {constraint.named.lower() for constraint in constraints if constraint.is_clobber}
        if clobbered & {"fp", "x29", "w29"}:
            raise self.s.refuse("inline assembly may not change x29", "save and restore it in the statement")
        return bool(clobbered & {"lr", "x30", "w30"})

    def spell(self, operand: Operand, modifier: str) -> str:
        if modifier not in ("", "a", "c", "n", "z", *_MODIFIER_SIZES):
            raise self.s.refuse(f"jitney does not know the operand modifier {modifier!r}")
        if operand.form == "constant":
            text = self.constant_text(operand)
            if text == "0" and (modifier in ("w", "x") or "z" in operand.constraint.letters):
                return "wzr" if modifier == "w" else "xzr"
            return f"-({text})" if modifier == "n" else text
        if operand.form == "memory" or modifier == "a":
            return f"[{units.NAMES[8][operand.unit].name}]"
        if operand.unit >= units.V0 and not modifier:
            return f"v{units.NAMES[16][operand.unit].number}"
        return str(units.NAMES[_MODIFIER_SIZES.get(modifier, 8)][operand.unit])

    def read_flag(self, condition: str, result: Virtual) -> None:
        self.s.define("cset", 4, result, Name(condition))
