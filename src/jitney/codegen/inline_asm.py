"""Inline assembly: give each operand its place, fill in the template, and hand the text to the assembler.

Every register operand is pinned to a unit here, so to the allocator the statement is one more instruction
with fixed inputs, outputs and clobbers, and the text is final before allocation starts.
"""

from __future__ import annotations

import re

from jitney.codegen.code import NO_UNIT, Demands
from jitney.codegen.constraints import read_constraints
from jitney.codegen.regalloc.moves import lowest_unit
from jitney.errors import CompileError, Error
from jitney.ir import ops
from jitney.ir.types import I1, PTR
from jitney.ir.values import signed_constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from jitney.codegen.code import Virtual
    from jitney.codegen.constraints import Constraint
    from jitney.codegen.selector import Selector
    from jitney.codegen.symbols import Symbols
    from jitney.codegen.writer import Writer
    from jitney.ir.module import Module
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_REFERENCE = re.compile(r"\$(?:(\$)|(\d+)|\{(\d*):?(\w*)\})")
_DIALECTS = re.compile(r"\$\((.*?)(?:\$\|(.*?))?\$\)", re.DOTALL)


def assemble_into(symbols: Symbols, text: str, module: Module, where: int, variant: str = "") -> None:
    from jitney.mc.parsing.parser import Parser

    # One parser serves the whole object, since a macro defined in one statement may be used in the next.
    parser = symbols.assemblers.get(variant)
    if parser is None:
        parser = symbols.assemblers[variant] = Parser(symbols.streamer, variant)
    section = symbols.streamer.current
    try:
        parser.feed(text)
    except Error as error:
        message = f"in inline assembly: {error.message}" + (f": `{error.text.strip()}`" if error.text else "")
        raise module.error(CompileError, where, message, error.hint) from None
    if symbols.streamer.current is not section:
        symbols.streamer.switch(section)


class Operand:
    __slots__ = ("constraint", "type", "argument", "result", "unit", "form")

    def __init__(
        self, constraint: Constraint, type: Type, argument: Value | None, result: Virtual | None
    ) -> None:
        self.constraint = constraint
        self.type = type
        self.argument = argument
        self.result = result
        self.unit = NO_UNIT
        self.form = "memory" if constraint.is_indirect else "register"  # or "constant" or "flag"


def _symbol_and_offset(value: Value) -> tuple[Value, int] | None:
    if value.op is ops.PTR_ADD and value.args[0].op is ops.GLOBAL and value.args[1].op is ops.CONST:
        return value.args[0], signed_constant(value.args[1])
    return (value, 0) if value.op is ops.GLOBAL else None


class InlineAssembly:
    """A target subclasses this, and supplies the letters and the methods that raise NotImplementedError."""

    constant_letters: str
    memory_letters: str
    always_clobbered = 0  # the units that any statement may use without saying so

    def __init__(self, selector: Selector, value: Value) -> None:
        self.s = selector
        self.value = value
        self.operands: list[Operand] = []
        self.clobbers = 0
        self.uid = selector.symbols.streamer.temporary().name.removeprefix(".Ltmp")

    def unit_named(self, name: str) -> int | None:
        """The unit of a register named in braces, if the allocator knows it."""
        raise NotImplementedError

    def units_for(self, letter: str, type: Type) -> int:
        """The units that a constraint letter allows for a type, if any."""
        raise NotImplementedError

    def spell(self, operand: Operand, modifier: str) -> str:
        raise NotImplementedError

    def read_flag(self, condition: str, result: Virtual) -> None:
        raise NotImplementedError

    def makes_call(self, text: str) -> bool:
        """Whether the statement needs the stack as it must be at a call."""
        return False

    def select(self) -> None:
        s, asm = self.s, self.value.aux
        self._read_constraints()
        self._assign_units()
        inputs, outputs = {}, []
        for operand in self.operands:
            if operand.unit != NO_UNIT and operand.result:
                outputs.append((operand.result, operand.unit))
            elif operand.unit != NO_UNIT and operand.argument:
                inputs[operand.unit] = s.loose(operand.argument)
        text = _DIALECTS.sub(lambda match: match[1 + asm.intel] or "", asm.template)
        text = _REFERENCE.sub(self._substitute, text)
        module, where, variant = s.function.module, s.where, "intel" if asm.intel else ""

        def write(writer: Writer) -> None:
            if text.strip():
                assemble_into(writer.symbols, text, module, where, variant)

        is_call, pinned = self.makes_call(text), [(value, unit) for unit, value in inputs.items()]
        s.output.has_calls |= is_call
        s.effect("asm", 0)
        s.demand(
            Demands(pinned, outputs, self.clobbers | self.always_clobbered, is_call=is_call, detail=write)
        )
        for operand in self.operands:
            if operand.form == "flag" and operand.result:
                self.read_flag(operand.constraint.named.removeprefix("@cc"), operand.result)

    def _read_constraints(self) -> None:
        value = self.value
        arguments = iter(value.args)
        results = zip(self.s.results(value), value.type.fields or (value.type,))
        for constraint in read_constraints(value.aux.constraints)[0]:
            if constraint.is_clobber:
                unit = self.unit_named(constraint.named)
                self.clobbers |= 0 if unit is None else 1 << unit
            elif constraint.is_result:
                result, type = next(results)
                self.operands.append(Operand(constraint, type, None, result))
            else:
                argument = next(arguments)
                self.operands.append(Operand(constraint, argument.type, argument, None))

    def _assign_units(self) -> None:
        """Named registers first, then those with the least choice, and last the inputs that share an output's."""
        free_choices, ties = [], {}
        for operand in self.operands:
            name, tied_to = operand.constraint.named, operand.constraint.tied_to
            if name.startswith("@cc"):
                if not operand.result or not operand.type.is_int:
                    raise self._unsupported(operand)
                operand.form = "flag"
            elif self._is_constant(operand):
                operand.form = "constant"
            elif name:
                operand.unit = self._named_unit(operand)
            elif tied_to is not None:
                ties[operand] = self.operands[tied_to]
            else:
                free_choices.append(operand)
        addresses: dict[Value | None, int] = {}
        for operand in sorted(free_choices, key=lambda operand: self._allowed(operand).bit_count()):
            allowed = self._allowed(operand)
            if operand.form != "memory":
                operand.unit = self._choose(operand, allowed, ties.values())
            else:  # such as the two halves of `+m`, which need only one register
                if operand.argument not in addresses:
                    addresses[operand.argument] = self._choose(operand, allowed, ties.values())
                operand.unit = addresses[operand.argument]
        for operand, output in ties.items():
            if output.unit == NO_UNIT or not self._is_in_bank(operand, output.unit):
                raise self._unsupported(operand)
            operand.unit = output.unit

    def _choose(self, operand: Operand, allowed: int, tied: Container[Operand]) -> int:
        """A free unit. An input shares that of an output, which is written after it is read, only if it must."""
        placed = [other for other in self.operands if other.unit != NO_UNIT]
        read = [other for other in placed if not other.result or other in tied or other.constraint.is_early]
        for rivals in (placed,) if operand.result else (placed, read):
            if free := allowed & ~self.clobbers & ~sum({1 << other.unit for other in rivals}):
                return lowest_unit(free)
        raise self.s.refuse(
            "this inline assembly needs more registers than there are", "give it fewer operands"
        )

    def _named_unit(self, operand: Operand) -> int:
        unit = self.unit_named(operand.constraint.named)
        if unit is None or not self._is_in_bank(operand, unit):
            raise self._unsupported(operand)
        return unit

    def _is_in_bank(self, operand: Operand, unit: int) -> bool:
        """Whether the unit is of the bank that holds the operand's type. The banks' units follow one another."""
        banks = self.s.backend.banks
        bank = max(bank for bank, units in enumerate(banks) if not bank or 0 <= lowest_unit(units) <= unit)
        return bank == self.s.bank_and_size(operand.type)[0]

    def _is_constant(self, operand: Operand) -> bool:
        argument, letters = operand.argument, operand.constraint.letters
        if not argument or operand.form == "memory" or set(letters).isdisjoint(self.constant_letters):
            return False
        is_number = argument.op is ops.CONST and not argument.type.is_vector
        if operand.constraint.named or self._register_units(operand):
            return is_number and argument.type.is_int and self.fits(letters, signed_constant(argument))
        return is_number or _symbol_and_offset(argument) is not None

    def fits(self, letters: list[str], number: int) -> bool:
        """Whether to write out a number that could also go in a register."""
        return abs(number) < 1 << 31

    def _register_units(self, operand: Operand) -> int:
        choices = (self.units_for(letter, operand.type) for letter in operand.constraint.letters)
        return next(filter(None, choices), 0)

    def _allowed(self, operand: Operand) -> int:
        if operand.form != "memory":
            allowed = self._register_units(operand)
        else:
            is_memory = not set(operand.constraint.letters).isdisjoint(self.memory_letters)
            allowed = self.units_for("r", PTR) if is_memory else 0
        if not allowed:
            raise self._unsupported(operand)
        return allowed & ~(1 << self.s.backend.frame_pointer)

    def _unsupported(self, operand: Operand) -> Error:
        code = "".join(operand.constraint.letters)
        return self.s.refuse(
            f"jitney cannot meet the assembly constraint {code!r} for {operand.type}",
            "use a register, memory or constant constraint",
        )

    def _substitute(self, match: re.Match[str]) -> str:
        number, modifier = match[2] or match[3], match[4] or ""
        if match[1]:
            return "$"
        if not number:
            return {"uid": self.uid, "private": ".L"}.get(modifier, "")
        if int(number) >= len(self.operands):
            raise self.s.refuse(f"the inline assembly has no operand {number}")
        if self.operands[int(number)].form == "flag":
            raise self.s.refuse(f"operand {number} of the inline assembly is a flag, which has no name")
        return self.spell(self.operands[int(number)], modifier)

    def constant_text(self, operand: Operand) -> str:
        argument = operand.argument
        assert argument
        if found := _symbol_and_offset(argument):
            symbol, offset = found
            return self.s.symbols.label(symbol).name + (f"{offset:+}" if offset else "")
        return str(argument.aux if argument.type is I1 else signed_constant(argument))
