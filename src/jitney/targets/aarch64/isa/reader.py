"""Read AArch64 instructions.

A word such as `b1`, `eq` or `lsl` may also be the name of a symbol. The table settles that: a word is read
as a register, a name or a shift only where some form of the mnemonic has one.
"""

from __future__ import annotations

from functools import cache

from jitney.mc.expressions import signed
from jitney.mc.operands import Expression, Register
from jitney.mc.parsing.reader import Reader
from jitney.targets.aarch64.isa import fields, registers
from jitney.targets.aarch64.isa.encoder import fits
from jitney.targets.aarch64.isa.forms import forms_of
from jitney.targets.aarch64.isa.registers import POST, PRE, Address, Float, Lane, Name, RegisterList, Shift
from jitney.targets.aarch64.isa.slots import EXTENDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.operands import Operand, Operands
    from jitney.mc.parsing.tokens import Tokens
    from jitney.mc.streamer import Streamer

_BANKS = (*registers.GENERAL.values(), *registers.SCALAR.values(), *registers.VECTOR.values())
_REGISTERS = {
    register.name: register for bank in (*_BANKS, (registers.SP, registers.WSP)) for register in bank
}
_REGISTERS |= {"fp": registers.FP, "lr": registers.LR, "ip0": registers.X[16], "ip1": registers.X[17]}
_ELEMENTS = {f"v{n}.{letter}": (n, size) for n in range(32) for size, letter in registers.LETTERS.items()}
_ELEMENTS |= {f"v{n}.4b": (n, 4) for n in range(32)}
_WHOLE_VECTORS = {f"v{n}": Register(f"v{n}", n, 16, "vector") for n in range(32)}  # only to be given a name
_SHIFTS = ("lsl", "lsr", "asr", "ror", "msl", *EXTENDS)
_BRANCHES = {f"b{name}": f"b.{name}" for name in (*registers.CONDITIONS, "cs", "cc")}  # as gcc writes them
_NOTES = (".arch", ".arch_extension", ".cpu", ".variant_pcs")  # every instruction is always accepted


@cache
def _shapes(mnemonic: str, position: int) -> frozenset[str]:
    forms = (*forms_of(mnemonic, False), *forms_of(mnemonic, True))
    return frozenset(
        shape for form in forms for slot in form.slots[position : position + 1] for shape in slot.shapes
    )


class AArch64Reader(Reader):
    comment = "//"

    def register(self, tokens: Tokens) -> Register | None:
        register = _REGISTERS.get(tokens.next.lower())
        if register:
            tokens.take()
        return register

    def directive(self, name: str, tokens: Tokens, streamer: Streamer) -> bool:
        if name == ".tlsdesccall":
            streamer.emit(name, (Expression(tokens.label(), place=tokens.statement.place()),))
        elif name == ".inst":
            for _ in tokens.each():
                streamer.emit_value(tokens.number(0, 2**32 - 1), 4)
        elif name in (".ltorg", ".pool"):
            streamer.emit_literals()
        elif name == ".unreq":
            tokens.scope.registers.pop(tokens.name().lower(), None)
        elif name in _NOTES:
            streamer.verbatim(f"{name} {tokens.rest()}")
        else:
            return False
        return True

    def instruction(self, tokens: Tokens) -> list[tuple[str, Operands]]:
        if tokens.scope.registers:
            _replace_aliases(tokens)
        mnemonic = tokens.take().lower()
        if tokens.next.lower() == ".req":
            self._name_register(mnemonic, tokens)
            return []
        mnemonic = _BRANCHES.get(mnemonic, mnemonic)
        operands: list[Operand | int] = []
        for at in tokens.each():
            tokens.operand_starts.append(at)
            if tokens.next == "=" and mnemonic in ("ldr", "ldrsw") and len(operands) == 1:
                return [_load_literal(mnemonic, operands[0], tokens)]
            operands += self._operands(tokens, _shapes(mnemonic, len(operands)))
        return [(mnemonic, operands)]

    def _name_register(self, name: str, tokens: Tokens) -> None:
        tokens.take()
        tokens.uses_symbols = True
        register = _WHOLE_VECTORS.get(tokens.next.lower()) or _REGISTERS.get(tokens.next.lower())
        if register is None:
            raise tokens.wanted("a register")
        tokens.take()
        tokens.scope.registers[name] = register

    def _operands(self, tokens: Tokens, shapes: frozenset[str]) -> list[Operand | int]:
        """One; or two for a quarter of a number, as in `:abs_g1:0x12345678`, which implies a shift."""
        ahead = tokens.next == "#"
        modifier = tokens.peek(ahead + 1).lower() if tokens.peek(ahead) == ":" else ""
        operand = self._operand(tokens, shapes)
        if isinstance(operand, int) and modifier.startswith("abs_g"):
            return [operand, Shift("lsl", 16 * int(modifier[5]))]
        return [operand]

    def _operand(self, tokens: Tokens, shapes: frozenset[str]) -> Operand | int:
        word = tokens.next.lower()
        if word == "[":
            return self._address(tokens)
        if word == "{":
            return self._list(tokens)
        if "shift" in shapes and word in _SHIFTS:
            return Shift(tokens.take().lower(), _amount(tokens) or 0)
        if "name" in shapes and tokens.is_name():
            return Name(tokens.take().lower())
        if shapes != {"number", "symbol"}:
            if tokens.peek(1) == "[" and _element(word):
                return Lane(*self._element(tokens), _index(tokens), "4b" if word.endswith(".4b") else "")
            if word in _REGISTERS:
                return _REGISTERS[tokens.take().lower()]
        return _float(tokens) if "float" in shapes else _value(tokens)

    def _element(self, tokens: Tokens) -> tuple[int, int]:
        element = _element(tokens.next.lower())
        if element is None:
            raise tokens.wanted("a vector register")
        tokens.take()
        return element

    def _list(self, tokens: Tokens) -> RegisterList:
        at = tokens.at
        tokens.expect("{")
        first = tokens.next.lower()
        number, size = self._element(tokens)
        count = 1
        while tokens.next in (",", "-"):
            is_range = tokens.take() == "-"
            is_alike = tokens.next.lower().partition(".")[2] == first.partition(".")[2]
            distance = (self._element(tokens)[0] - number) % 32
            if not is_alike or (distance != count and not is_range):
                raise tokens.error("the registers of a list must be alike, and follow each other", at)
            count = distance + 1
        tokens.expect("}")
        is_lane = first in _ELEMENTS or tokens.next == "["
        return RegisterList(Lane(number, size, _index(tokens)) if is_lane else _REGISTERS[first], count)

    def _address(self, tokens: Tokens) -> Address:
        tokens.expect("[")
        address = Address(self.register(tokens))
        if address.base is None:
            raise tokens.wanted("a base register")
        if tokens.accept(","):
            self._offset(tokens, address)
            if address.index and tokens.accept(","):
                address.extend, address.shift = tokens.take().lower(), _amount(tokens)
            tokens.expect("]")
            address.mode = PRE if tokens.accept("!") else ""
            return address
        tokens.expect("]")
        if tokens.accept(","):
            self._offset(tokens, address)
            address.mode = POST
        return address

    def _offset(self, tokens: Tokens, address: Address) -> None:
        address.index = self.register(tokens)
        value = 0 if address.index else _value(tokens)
        if isinstance(value, int):
            address.displacement = value
        else:
            address.symbol = value


def _replace_aliases(tokens: Tokens) -> None:
    for at, word in enumerate(tokens.items):
        name, dot, lanes = word.lower().partition(".")
        if at and name in tokens.scope.registers:
            tokens.items[at] = tokens.scope.registers[name].name + dot + lanes
            tokens.uses_symbols = True  # the name may be given to another


def _load_literal(mnemonic: str, result: Operand | int, tokens: Tokens) -> tuple[str, Operands]:
    """`ldr x0, =value`: a move if one `movz` will do, and otherwise a load from the next pool."""
    if not isinstance(result, Register) or result.size < 4:
        raise tokens.error("a literal is loaded into a register of 32 bits or more", 1)
    tokens.expect("=")
    at, value, size = tokens.at, tokens.expression(), 4 if mnemonic == "ldrsw" else result.size
    if isinstance(value, int):
        if not -(1 << 8 * size - 1) <= value < 1 << 8 * size:
            raise tokens.error(f"{value} does not fit in {8 * size} bits", at)
        shift = max(value.bit_length() - 1, 0) // 16 * 16
        moved = result, value >> shift, Shift("lsl", shift)
        if mnemonic == "ldr" and not value % (1 << shift) and fits("movz", moved):
            return "movz", moved
    tokens.uses_symbols = True
    return mnemonic, (
        result,
        Expression(tokens.scope.streamer.literal(value, size), place=tokens.statement.place()),
    )


def _element(word: str) -> tuple[int, int] | None:
    """The number and the size of element of `v1.s` or `v1.4s`."""
    is_vector = word in _ELEMENTS or (word in _REGISTERS and "." in word)
    return (_ELEMENTS.get(word) or _ELEMENTS[f"{word.partition('.')[0]}.{word[-1]}"]) if is_vector else None


def _index(tokens: Tokens) -> int:
    tokens.expect("[")
    index = tokens.number(0, 15, "the index of a lane")
    tokens.expect("]")
    return index


def _amount(tokens: Tokens) -> int | None:
    if tokens.next in ("", "]"):
        return None
    tokens.accept("#")
    return tokens.number(0, 63, "the amount of a shift")


def _value(tokens: Tokens) -> int | Expression:
    tokens.accept("#")
    modifier = ""
    if tokens.accept(":"):
        if tokens.next.lower() not in fields.MODIFIERS:
            raise tokens.wanted("a modifier, such as lo12")
        modifier = tokens.take().lower()
        tokens.expect(":")
    at, value = tokens.at, tokens.expression()
    if not isinstance(value, int):
        return Expression(value.label, value.addend, modifier, value.minus, value.place)
    if modifier.startswith("abs_g"):
        quarter = value >> 16 * int(modifier[5])
        return quarter & 0xFFFF if modifier.endswith(("_nc", "3")) else quarter
    if modifier:
        raise tokens.error(f":{modifier}: needs a symbol", at)
    return signed(value)


def _float(tokens: Tokens) -> Float:
    tokens.accept("#")
    at, text = tokens.at, "-" * tokens.accept("-") + tokens.take()
    try:
        return Float(float(text))
    except ValueError:
        raise tokens.error("expected a register or a floating-point number", at) from None
