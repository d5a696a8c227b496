"""Cpu0's assembly language: `addiu $sp, $sp, -8`, `ld $2, %lo(table)($3)`."""

from __future__ import annotations

from jitney.mc.expressions import signed
from jitney.mc.operands import Expression, Label, Memory, Register, displaced
from jitney.mc.parsing.reader import Reader
from jitney.mc.printer import Printer
from jitney.mc.target import EncodingError
from jitney.targets.cpu0.isa.fields import HALVES
from jitney.targets.cpu0.isa.table import COPROCESSOR, GENERAL, LR, ZERO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.operands import Operand, Operands
    from jitney.mc.parsing.tokens import Tokens
    from jitney.mc.streamer import Streamer

_NAMES = ("zero", "at", "v0", "v1", "a0", "a1", "t9", "t0", "t1", "s0", "s1", "gp", "fp", "sp", "lr", "sw")
_REGISTERS = (
    dict(zip(_NAMES, GENERAL)) | {str(r.number): r for r in GENERAL} | {r.name: r for r in COPROCESSOR}
)
_DATA_DIRECTIVES = {1: ".byte", 2: ".2byte", 4: ".4byte", 8: ".8byte"}
# These describe the code for other tools, and add nothing to it.
_NOTES = (".ent", ".end", ".frame", ".mask", ".fmask", ".cpload", ".cprestore")
_OPTIONS = ("reorder", "noreorder", "macro", "nomacro", "at", "noat")


class Cpu0Printer(Printer):
    data_directives = _DATA_DIRECTIVES

    def instruction(self, mnemonic: str, operands: Operands) -> str:
        if mnemonic == "addu" and operands[-1] is ZERO:
            mnemonic, operands = "move", operands[:-1]
        elif mnemonic in ("jr", "ret"):
            mnemonic = "ret" if operands[0] is LR else "jr"
        elif mnemonic == "sync" and list(operands) == [0]:
            operands = ()
        return f"{mnemonic}\t{', '.join(map(self._operand, operands))}".rstrip()

    def _operand(self, operand: Operand | int) -> str:
        if isinstance(operand, Register):
            return self.register(operand)
        if isinstance(operand, Memory):
            offset = (
                displaced(operand.symbol, operand.displacement) if operand.symbol else operand.displacement
            )
            return f"{self.value(offset)}({self.register(operand.base or ZERO)})"
        assert isinstance(operand, (int, Label, Expression))
        return self.value(operand)

    def register(self, register: Register) -> str:
        return "$" + register.name

    def name(self, name: str) -> str:
        is_private = name[:1] == "$" and name[1:].isidentifier() and name[1:].lower() not in _REGISTERS
        return name if is_private else super().name(name)

    def with_modifier(self, symbol: str, rest: str, modifier: str) -> str:
        return f"%{modifier}({symbol}{rest})"


class Cpu0Reader(Reader):
    def register(self, tokens: Tokens) -> Register | None:
        name = tokens.peek(1).lower()
        if tokens.next != "$" or not (name in _REGISTERS or name.isdigit()):
            return None
        if name not in _REGISTERS:
            raise tokens.error(f"there is no register ${name}")
        tokens.take()
        tokens.take()
        return _REGISTERS[name]

    def directive(self, name: str, tokens: Tokens, streamer: Streamer) -> bool:
        if name == ".gpword":
            streamer.emit(name, (tokens.expression(),))
        elif name in _NOTES or (name == ".set" and tokens.next in _OPTIONS and not tokens.peek(1)):
            streamer.verbatim(f"{name}\t{tokens.rest()}")
        else:
            return False
        return True

    def instruction(self, tokens: Tokens) -> list[tuple[str, Operands]]:
        mnemonic, operands = tokens.take().lower(), []
        for at in tokens.each():
            tokens.operand_starts.append(at)
            operands.append(self._operand(tokens))
        if mnemonic in ("li", "la"):
            return _load(mnemonic, operands)
        return [(mnemonic, [LR] if mnemonic == "ret" and not operands else operands)]

    def _operand(self, tokens: Tokens) -> Operand | int:
        register = self.register(tokens)
        if register:
            return register
        has_offset = not (
            tokens.next == "(" and tokens.peek(1) == "$" and tokens.peek(2).lower() in _REGISTERS
        )
        value = _value(tokens) if has_offset else 0
        if not tokens.accept("("):
            return value
        base = self.register(tokens)
        if base is None:
            raise tokens.wanted("a register")
        tokens.expect(")")
        return (
            Memory(0, base, displacement=value) if isinstance(value, int) else Memory(0, base, symbol=value)
        )


def _value(tokens: Tokens) -> int | Expression:
    if not tokens.accept("%"):
        return tokens.expression()
    operator = tokens.next.lower()
    if operator not in HALVES:
        raise tokens.wanted(f"one of the operators {', '.join(HALVES)}")
    tokens.take()
    tokens.expect("(")
    value = tokens.expression()
    tokens.expect(")")
    return _half(operator, value)


def _half(operator: str, value: int | Expression) -> int | Expression:
    if isinstance(value, int):
        return HALVES[operator].insert(0, value)
    return Expression(value.label, value.addend, operator, value.minus, value.place)


def _load(mnemonic: str, operands: Operands) -> list[tuple[str, Operands]]:
    """`li` and `la`: one instruction for a small number, and otherwise a half at a time."""
    if len(operands) != 2:
        raise EncodingError(f"'{mnemonic}' takes 2 operands, not {len(operands)}")
    result, value = operands
    base = None
    if mnemonic == "la" and isinstance(value, Memory):
        base, value = value.base, value.symbol or value.displacement
    if isinstance(value, int) and -(2**31) <= value < 2**32:
        if mnemonic == "li" and 0 <= value < 2**16:
            return [("ori", (result, ZERO, value))]
        if -(2**15) <= signed(value, 32) < 2**15:
            return [("addiu", (result, base or ZERO, signed(value, 32)))]
    elif not isinstance(value, Expression) or value.modifier:
        raise EncodingError("expected a symbol or a number of 32 bits", 1)
    if base is result:
        raise EncodingError(
            "the base would be overwritten before it is added", 1, "load into another register"
        )
    halves: list[tuple[str, Operands]] = [
        ("lui", (result, _half("hi", value))),
        ("ori", (result, result, _half("lo", value))),
    ]
    return [*halves, ("add", (result, result, base))] if base else halves
