"""Arithmetic on values that may hold labels.

A sum of at most one added and one subtracted label is an `Expression`, which a relocation can carry.
Anything else, such as `(end - start) / 4`, becomes a nameless label whose value is a `Formula`, and
must come out as a number once layout has fixed the distances.
"""

from __future__ import annotations

from jitney.mc.operands import Expression, Label, displaced
from jitney.mc.target import EncodingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.mc.operands import Place, Value

DEEPEST = 64  # how far expressions, and symbols defined by symbols, may nest
_WORD = (1 << 64) - 1


def signed(value: int, bits: int = 64) -> int:
    half = 1 << (bits - 1)
    return ((value + half) & (2 * half - 1)) - half


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise EncodingError("division by zero")
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


# As in the GNU assembler, a true comparison is -1.
OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": int.__add__,
    "-": int.__sub__,
    "*": int.__mul__,
    "&": int.__and__,
    "|": int.__or__,
    "^": int.__xor__,
    "/": _divide,
    "%": lambda a, b: a - b * _divide(a, b),
    "<<": lambda a, b: a << (b & 63),
    ">>": lambda a, b: (a & _WORD) >> (b & 63),
    "!": lambda a, b: a | ~b,
    "==": lambda a, b: -(a == b),
    "!=": lambda a, b: -(a != b),
    "<": lambda a, b: -(a < b),
    "<=": lambda a, b: -(a <= b),
    ">": lambda a, b: -(a > b),
    ">=": lambda a, b: -(a >= b),
    "&&": lambda a, b: int(bool(a and b)),
    "||": lambda a, b: int(bool(a or b)),
}


class Formula:
    __slots__ = ("operator", "left", "right")

    def __init__(self, operator: str, left: int | Expression, right: int | Expression) -> None:
        self.operator = operator
        self.left = left
        self.right = right


def combine(operator: str, left: int | Expression, right: int | Expression) -> int | Expression:
    """`left operator right`, in 64 bits, in the simplest form that holds it."""
    if isinstance(right, int):
        if isinstance(left, int):
            return signed(OPERATORS[operator](signed(left), signed(right)))
        if operator in ("+", "-"):
            return displaced(left, right if operator == "+" else -right)
    elif isinstance(left, int):
        if operator == "+":
            return displaced(right, left)
    elif operator == "-" and not (left.minus or right.minus or right.modifier):
        return Expression(left.label, left.addend - right.addend, left.modifier, right.label, left.place)
    nameless = Label("", private=True)
    nameless.value = Formula(operator, left, right)
    symbolic = right if isinstance(left, int) else left
    assert isinstance(symbolic, Expression)
    return Expression(nameless, place=symbolic.place)


def fixed_address(address: int, place: Place) -> Expression:
    """A number as an operand that takes a place, so that the linker finds the distance to it."""
    nameless = Label("", private=True)
    nameless.value = address
    return Expression(nameless, place=place)


def evaluate(value: Value, laid_out: bool) -> int | Expression:
    """`value` with assigned symbols replaced, and with each known distance made a number."""
    return _Evaluation(laid_out).reduce(value, 0)


class _Evaluation:
    def __init__(self, laid_out: bool) -> None:
        self.laid_out = laid_out
        self.known: dict[Label, int | Expression] = {}

    def reduce(self, value: Value | Formula, depth: int) -> int | Expression:
        if isinstance(value, int):
            return value
        if isinstance(value, Label):
            return self.substitute(value, depth)
        if isinstance(value, Formula):
            left, right = self.reduce(value.left, depth), self.reduce(value.right, depth)
            return self.measure(combine(value.operator, left, right))
        result = combine("+", self.substitute(value.label, depth), value.addend)
        if isinstance(result, Expression):
            result.modifier = value.modifier or result.modifier
            result.place = value.place
        if value.minus:
            result = combine("-", result, self.substitute(value.minus, depth))
        return self.measure(result)

    def substitute(self, label: Label, depth: int) -> int | Expression:
        if label.value is None or label.buffer:
            return Expression(label)
        if depth > DEEPEST:
            raise EncodingError(f"a value is defined by itself, or through more than {DEEPEST} steps")
        if label not in self.known:
            self.known[label] = self.reduce(label.value, depth + 1)
        return self.known[label]

    def measure(self, value: int | Expression) -> int | Expression:
        if isinstance(value, int) or value.minus is None or value.modifier:
            return value
        end, start = value.label, value.minus
        if end.buffer and end.buffer is start.buffer:
            if end.gaps == start.gaps:
                return end.position - start.position + value.addend
            if self.laid_out:
                return end.offset - start.offset + value.addend
        return value.addend if end is start else value


def leb128(value: int, is_signed: bool = False, at_least: int = 1) -> bytes:
    """A number in DWARF's variable-length form: seven bits a byte, the lowest first."""
    if not is_signed:
        value &= _WORD
    result = bytearray()
    while True:
        low, value = value & 0x7F, value >> 7
        if value == (-1 if is_signed and low & 0x40 else 0) and len(result) + 1 >= at_least:
            return bytes(result) + bytes((low,))
        result.append(low | 0x80)
