"""The kinds of operand. Each slot knows its bits of the word, and converts both ways.

`encode` is given an operand of the right shape and the word so far. It returns the operand's bits, or None
if they cannot hold this value. `decode` returns the operand, or None if the bits are not valid. An alias is
just a row whose slots decline the words that it does not stand for.
"""

from __future__ import annotations

from jitney.mc.expressions import signed
from jitney.mc.operands import Expression
from jitney.targets.aarch64.isa import fields
from jitney.targets.aarch64.isa.registers import (
    GENERAL,
    POST,
    SP,
    XZR,
    Address,
    Lane,
    Name,
    RegisterList,
    Shift,
    X,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from jitney.mc.operands import Operand, Register
    from jitney.mc.target import Field

EXTENDS = ("uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx")


def ones(count: int, shift: int = 0) -> int:
    return ((1 << count) - 1) << shift


class Slot:
    shapes: tuple[str, ...] = ("number",)
    mask = 0
    style = ""  # a format for its number, where that does not follow the listing's base

    def encode(self, operand: Any, word: int) -> int | None:
        raise NotImplementedError

    def decode(self, word: int) -> Operand | int | None:
        raise NotImplementedError

    def field(self, modifier: str) -> Field | None:
        """The fixup for a symbol with this modifier."""
        return None


class RegisterSlot(Slot):
    """A register, in one field or in two that must agree. `last` is what number 31 means."""

    def __init__(self, bank: Sequence[Register], shifts: Sequence[int], last: Register | None = None) -> None:
        self.bank = (*bank[:31], last or bank[31])
        self.shapes = (bank[0].shape,)
        self.shift = shifts[0]
        self.spread = sum(1 << shift for shift in shifts)
        self.mask = 31 * self.spread

    def encode(self, operand: Register, word: int) -> int | None:
        return operand.number * self.spread if self.bank[operand.number] is operand else None

    def decode(self, word: int) -> Register | None:
        number = word >> self.shift & 31
        return self.bank[number] if word & self.mask == number * self.spread else None


class PartnerSlot(Slot):
    """The second register of a pair, which has no bits: it follows the even one in the field at `shift`."""

    def __init__(self, bank: Sequence[Register], shift: int) -> None:
        self.bank, self.shift = bank, shift
        self.shapes = (bank[0].shape,)

    def encode(self, operand: Register, word: int) -> int | None:
        return 0 if self.decode(word) is operand else None

    def decode(self, word: int) -> Register | None:
        number = word >> self.shift & 31
        return None if number % 2 else self.bank[number + 1]


class LaneSlot(Slot):
    """A lane. `bits` are the positions of its index's bits, the lowest first; with none, it is `only`."""

    def __init__(self, size: int, shift: int, bits: Sequence[int], only: int = 0, view: str = "") -> None:
        self.size, self.shift, self.bits, self.only = size, shift, bits, only
        self.view = view
        self.shapes = (Lane(0, size, 0, view).shape,)
        self.count = 16 if shift + 4 in bits else 32  # of registers: an index may borrow the top bit
        self.mask = 31 << shift | sum(1 << bit for bit in bits)

    def encode(self, operand: Lane, word: int) -> int | None:
        index = operand.index - self.only
        if not 0 <= index < 1 << len(self.bits) or operand.number >= self.count:
            return None
        return operand.number << self.shift | sum((index >> n & 1) << bit for n, bit in enumerate(self.bits))

    def decode(self, word: int) -> Lane:
        index = sum((word >> bit & 1) << n for n, bit in enumerate(self.bits))
        return Lane((word >> self.shift) % self.count, self.size, self.only + index, self.view)


class ListSlot(Slot):
    def __init__(self, first: RegisterSlot | LaneSlot, count: int) -> None:
        self.first, self.count, self.mask = first, count, first.mask
        self.shapes = (f"{{{count}}}{first.shapes[0]}",)

    def encode(self, operand: Any, word: int) -> int | None:
        return self.first.encode(operand.first, word)

    def decode(self, word: int) -> RegisterList | None:
        first = self.first.decode(word)
        return None if first is None else RegisterList(first, self.count)


class Number(Slot):
    """The value `origin + step * n`, for the unsigned n in a run of bits."""

    def __init__(self, bits: int, shift: int, origin: int = 0, step: int = 1, style: str = "") -> None:
        self.shift, self.origin, self.step, self.style = shift, origin, step, style
        self.count = 1 << bits
        self.mask = ones(bits, shift)

    def encode(self, operand: int, word: int) -> int | None:
        steps, rest = divmod(operand - self.origin, self.step)
        return steps << self.shift if 0 <= steps < self.count and not rest else None

    def decode(self, word: int) -> int | None:
        return self.origin + self.step * ((word & self.mask) >> self.shift)


class Addend(Number):
    """The 12 bits of `add`, which may be a part of a symbol's address."""

    shapes = ("number", "symbol")

    def __init__(self) -> None:
        super().__init__(12, 10)

    def encode(self, operand: Any, word: int) -> int | None:
        if isinstance(operand, int):
            return super().encode(operand, word)
        return (modifier_of(operand) in fields.ADD_HIGH.relocations) << 22

    def field(self, modifier: str) -> Field:
        if modifier.endswith("hi12"):
            return fields.ADD_HIGH
        return fields.ADD_LOW if modifier else fields.ADD_DISTANCE


class Quarter(Number):
    """The 16 bits of `movz` and `movk`. A symbol's modifier says which quarter of the register they fill."""

    shapes = ("number", "symbol")

    def __init__(self) -> None:
        super().__init__(16, 5)

    def encode(self, operand: Any, word: int) -> int | None:
        if isinstance(operand, int):
            return super().encode(operand, word)
        field = self.field(modifier_of(operand))
        return fields.QUARTERS.index(field) << 21 if field else None

    def field(self, modifier: str) -> fields.Part | None:
        return next((field for field in fields.QUARTERS if modifier in field.relocations), None)


class Target(Slot):
    """A place, counted from this instruction or, for `adrp`, from its page."""

    shapes = ("number", "symbol")

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.fixup = fields.TARGETS[kind]
        self.mask = self.fixup.insert(0, -self.fixup.scale)

    def encode(self, operand: Any, word: int) -> int | None:
        if not isinstance(operand, int):
            return 0
        scale = self.fixup.scale
        fits = operand % scale == 0 and signed(operand // scale, self.fixup.bits) == operand // scale
        return self.fixup.insert(0, operand) if fits else None

    def decode(self, word: int) -> int:
        fixup = self.fixup
        is_split = isinstance(fixup, fields.SplitField)
        steps = word >> 5 << 2 | word >> 29 & 3 if is_split else word >> fixup.shift
        return signed(steps, fixup.bits) * fixup.scale

    def field(self, modifier: str) -> Field:
        return self.fixup


class ShiftSlot(Slot):
    """A shift or an extension: `kinds` maps each that is allowed to its bits, and `amount` holds its amount."""

    shapes = ("shift",)

    def __init__(self, kinds: Mapping[str, int], kind_mask: int, amount: Number, most: int = 63) -> None:
        self.kinds, self.kind_mask, self.amount, self.most = kinds, kind_mask, amount, most
        self.mask = kind_mask | amount.mask

    def encode(self, operand: Shift, word: int) -> int | None:
        amount = self.amount.encode(operand.amount, word)
        if amount is None or operand.amount > self.most or operand.kind not in self.kinds:
            return None
        return self.kinds[operand.kind] | amount

    def decode(self, word: int) -> Shift | None:
        kind = next((kind for kind, bits in self.kinds.items() if bits == word & self.kind_mask), None)
        amount = self.amount.decode(word) or 0
        return Shift(kind, amount) if kind and amount <= self.most else None


class NameSlot(Slot):
    """One of some names. Where two have the same number, the first is printed."""

    shapes = ("name",)

    def __init__(self, numbers: Mapping[str, int], bits: int, shift: int) -> None:
        self.numbers, self.shift, self.mask = numbers, shift, ones(bits, shift)
        self.names = {number: Name(name) for name, number in reversed(list(numbers.items()))}

    def encode(self, operand: Name, word: int) -> int | None:
        number = self.numbers.get(operand.name.lower())
        return None if number is None else number << self.shift

    def decode(self, word: int) -> Name | None:
        return self.names.get((word & self.mask) >> self.shift)


class OffsetSlot(Slot):
    """A base and a constant: `bits` of it at `shift`, counting in `scale`. With no bits it is just `scale`."""

    shapes = ("memory",)

    def __init__(self, mode: str, bits: int, shift: int, scale: int) -> None:
        self.mode, self.scale = mode, scale
        self.takes_symbol = bits == 12
        self.half = 0 if self.takes_symbol else 1 << bits >> 1  # the others are signed
        self.offset = Number(bits, shift, -self.half * scale, scale) if bits else Number(0, 0, scale)
        self.mask = 31 << 5 | self.offset.mask

    def encode(self, operand: Address, word: int) -> int | None:
        base = _base_bits(operand)
        if base is None or operand.mode != self.mode or operand.index:
            return None
        if operand.symbol:
            return base if self.takes_symbol else None
        offset = self.offset.encode(operand.displacement, word)
        return None if offset is None else base | offset ^ self.half << self.offset.shift

    def decode(self, word: int) -> Address:
        return Address(_base(word), self.offset.decode(word ^ self.half << self.offset.shift) or 0, self.mode)

    def field(self, modifier: str) -> Field:
        return fields.OFFSETS[self.scale]


class IndexSlot(Slot):
    """A base and an index, which is extended and may be scaled by the size of the access."""

    shapes = ("memory",)
    mask = 31 << 5 | 15 << 12 | 31 << 16
    _OPTIONS = ((2, "uxtw", 4), (3, "lsl", 8), (6, "sxtw", 4), (7, "sxtx", 8))

    def __init__(self, size: int) -> None:
        self.shift = size.bit_length() - 1

    def encode(self, operand: Address, word: int) -> int | None:
        base, index = _base_bits(operand), operand.index
        if base is None or not index or operand.mode or operand.displacement or operand.symbol:
            return None
        for option, extend, size in self._OPTIONS:
            if extend == operand.extend and index in GENERAL[size] and operand.shift in (None, 0, self.shift):
                return base | (operand.shift == self.shift) << 12 | option << 13 | index.number << 16
        return None

    def decode(self, word: int) -> Address | None:
        for option, extend, size in self._OPTIONS:
            if option == word >> 13 & 7:
                shift = self.shift if word >> 12 & 1 else None
                return Address(_base(word), index=GENERAL[size][word >> 16 & 31], extend=extend, shift=shift)
        return None


class StrideSlot(Slot):
    """A base to which a register is added afterwards."""

    shapes = ("memory",)
    mask = 31 << 5 | 31 << 16

    def encode(self, operand: Address, word: int) -> int | None:
        base, index = _base_bits(operand), operand.index
        if base is None or operand.mode != POST or index is None or index not in X[:31]:
            return None
        return base | index.number << 16

    def decode(self, word: int) -> Address | None:
        index = X[word >> 16 & 31]
        return None if index is XZR else Address(_base(word), mode=POST, index=index)


def modifier_of(symbol: object) -> str:
    return symbol.modifier if isinstance(symbol, Expression) else ""


def _base(word: int) -> Register:
    number = word >> 5 & 31
    return SP if number == 31 else X[number]


def _base_bits(address: Address) -> int | None:
    base = address.base
    return base.number << 5 if base and base.shape == "x" and base is not XZR else None
