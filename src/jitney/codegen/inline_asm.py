"""Inline assembly: give each operand its place, fill in the template, and hand the text to the assembler.

Every register operand is pinned to a unit here, so to the allocator the statement is one more instruction
with fixed inputs, outputs and clobbers, and the text is final before allocation starts.
"""

from __future__ import annotations

import re

from jitney.codegen.code import NO_UNIT, Demands
from jitney.codegen.regalloc.moves import lowest_unit
from jitney.errors import CompileError, Error
from jitney.ir import ops
from jitney.ir.types import PTR
from jitney.ir.values import signed_constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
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
    __slots__ = ("code", "is_early", "type", "argument", "result", "unit", "form")

    def __init__(self, constraint: str, type: Type, argument: Value | None, result: Virtual | None) -> None:
        self.code = constraint.lstrip("=&*%")
        self.is_early = "&" in constraint
        self.type = type
        self.argument = argument
        self.result = result
        self.unit = NO_UNIT
        self.form = "register"  # or "memory", "constant" or "flag"


class InlineAssembly:
    """A target subclasses this, and supplies the letters and the methods that raise NotImplementedError."""

    constant_letters: str
    memory_letters: str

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

    def select(self) -> None:
        s, asm = self.s, self.value.aux
        self._read_constraints()
        self._assign_units()
        inputs, outputs = [], []
        for operand in self.operands:
            if operand.unit != NO_UNIT and operand.result:
                outputs.append((operand.result, operand.unit))
            elif operand.unit != NO_UNIT and operand.argument:
                inputs.append((s.loose(operand.argument), operand.unit))
        text = _DIALECTS.sub(lambda match: match[1 + asm.intel] or "", asm.template)
        text = _REFERENCE.sub(self._substitute, text)
        module, where, variant = s.function.module, s.where, "intel" if asm.intel else ""

        def write(writer: Writer) -> None:
            if text.strip():
                assemble_into(writer.symbols, text, module, where, variant)

        s.effect("asm", 0)
        s.demand(Demands(inputs, outputs, self.clobbers, detail=write))
        for operand in self.operands:
            if operand.form == "flag" and operand.result:
                self.read_flag(operand.code[4:-1], operand.result)

    def _read_constraints(self) -> None:
        value = self.value
        arguments = iter(value.args)
        results = zip(self.s.results(value), value.type.fields or (value.type,))
        for constraint in filter(None, value.aux.constraints.split(",")):
            if constraint[0] == "~":
                unit = self.unit_named(constraint[2:-1])
                self.clobbers |= 0 if unit is None else 1 << unit
            elif constraint[0] == "=" and "*" not in constraint:
                result, type = next(results)
                self.operands.append(Operand(constraint, type, None, result))
            else:
                argument = next(arguments, None)
                if argument is None:
                    raise self.s.refuse(f"jitney does not support the assembly constraint {constraint!r}")
                self.operands.append(Operand(constraint, argument.type, argument, None))
                if "*" in constraint:
                    self.operands[-1].form = "memory"

    def _assign_units(self) -> None:
        """Named registers first, then outputs, then inputs. An input shares a late output only if it must."""
        taken = self.clobbers
        free_choices = []
        for operand in self.operands:
            if operand.code.startswith("{@cc"):
                operand.form = "flag"
            elif operand.code.startswith("{"):
                unit = self.unit_named(operand.code[1:-1])
                if unit is None:
                    raise self._unsupported(operand)
                operand.unit = unit
                taken |= 1 << unit
            elif self._is_constant(operand):
                operand.form = "constant"
            elif not operand.code.isdigit():
                free_choices.append(operand)
        tied = {self.operands[int(operand.code)] for operand in self.operands if operand.code.isdigit()}
        for operand in free_choices:
            allowed = self._allowed(operand)
            if not allowed & ~taken and not operand.result:
                read = {
                    other.unit
                    for other in self.operands
                    if not other.result or other in tied or other.is_early
                }
                late = [
                    other.unit for other in self.operands if other.unit not in read and other.unit != NO_UNIT
                ]
                taken &= ~sum({1 << unit for unit in late})
            if not allowed & ~taken:
                raise self.s.refuse(
                    "this inline assembly needs more registers than there are", "give it fewer operands"
                )
            operand.unit = lowest_unit(allowed & ~taken)
            taken |= 1 << operand.unit
        for operand in self.operands:
            if operand.code.isdigit():
                output = self.operands[int(operand.code)]
                operand.unit, operand.form = output.unit, output.form
                if output.form == "memory":  # the output's own address serves for both
                    operand.argument = None

    def _is_constant(self, operand: Operand) -> bool:
        argument = operand.argument
        if not argument or operand.form == "memory" or not set(operand.code) & set(self.constant_letters):
            return False
        if self._has_register_letter(operand):
            return (
                argument.op is ops.CONST and argument.type.is_int and abs(signed_constant(argument)) < 1 << 31
            )
        return argument.op is ops.CONST or argument.op is ops.GLOBAL

    def _has_register_letter(self, operand: Operand) -> bool:
        return any(self.units_for(letter, operand.type) for letter in operand.code)

    def _allowed(self, operand: Operand) -> int:
        if operand.form == "memory":
            allowed = self.units_for("r", PTR) if set(operand.code) & set(self.memory_letters) else 0
        else:
            allowed = next(filter(None, (self.units_for(letter, operand.type) for letter in operand.code)), 0)
        if not allowed:
            raise self._unsupported(operand)
        return allowed & ~(1 << self.s.backend.frame_pointer)

    def _unsupported(self, operand: Operand) -> Error:
        return self.s.refuse(
            f"jitney cannot meet the assembly constraint {operand.code!r}",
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
        return self.spell(self.operands[int(number)], modifier)

    def constant_text(self, operand: Operand) -> str:
        assert operand.argument
        if operand.argument.op is ops.GLOBAL:
            return self.s.symbols.label(operand.argument).name
        return str(signed_constant(operand.argument))
