"""Exact floating point in integers, for every float type.

A finite number is unpacked to a whole number times a power of two. An operation works out its exact result,
or enough of it with a last bit that stands for all the rest, and `Format.pack` rounds once, to nearest even.
"""

from __future__ import annotations

from math import isqrt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type


class Format:
    __slots__ = (
        "precision",
        "field",
        "sign",
        "infinity",
        "quiet_nan",
        "smallest_normal",
        "lowest",
        "_explicit",
    )

    def __init__(self, width: int, precision: int, explicit_one: bool = False) -> None:
        self.precision = precision
        self.field = precision - 1 + explicit_one  # the bits below the exponent
        self._explicit = explicit_one << (precision - 1)  # x87 stores the leading one
        self.sign = 1 << (width - 1)
        self.infinity = self.sign - (1 << self.field) | self._explicit
        self.quiet_nan = self.infinity | 1 << (precision - 2)
        self.smallest_normal = 1 << self.field | self._explicit
        self.lowest = 3 - (self.sign >> self.field + 1) - precision  # the power of two of the least number

    def is_nan(self, bits: int) -> bool:
        return bits & ~self.sign > self.infinity

    def is_finite(self, bits: int) -> bool:
        return bits & ~self.sign < self.infinity

    def is_zero(self, bits: int) -> bool:
        return not bits & ~self.sign

    def rank(self, bits: int) -> int:
        """An integer that orders numbers as their values do."""
        return -(bits ^ self.sign) if bits & self.sign else bits

    def unpack(self, bits: int) -> tuple[int, int]:
        """A signed whole number and the power of two to scale it by."""
        exponent, whole = divmod(bits & ~self.sign, 1 << self.field)
        if exponent:
            whole |= 1 << (self.precision - 1)
        return -whole if bits & self.sign else whole, self.lowest + max(exponent - 1, 0)

    def pack(self, whole: int, power: int, sign_of_zero: int = 0) -> int:
        if not whole:
            return sign_of_zero & self.sign
        sign, whole = self.sign if whole < 0 else 0, abs(whole)
        excess = max(whole.bit_length() - self.precision, self.lowest - power)
        whole = _shift_to_nearest(whole, excess)
        power += excess
        if whole >> self.precision:
            whole, power = whole >> 1, power + 1
        leading = 1 << (self.precision - 1)
        if whole >= leading:
            whole = (power - self.lowest + 1) << self.field | whole - leading | self._explicit
        return sign | min(whole, self.infinity)

    def first_nan(self, *operands: int) -> int | None:
        return next((bits | self.quiet_nan for bits in operands if self.is_nan(bits)), None)


def _shift_to_nearest(whole: int, count: int) -> int:
    if count <= 0:
        return whole << -count
    if count > whole.bit_length():
        return 0
    return (whole + (1 << (count - 1)) - 1 + (whole >> count & 1)) >> count


_FORMATS = {
    16: Format(16, 11),
    32: Format(32, 24),
    64: Format(64, 53),
    80: Format(80, 64, True),
    128: Format(128, 113),
}


def format_of(type: Type) -> Format:
    return _FORMATS[type.bits]


def convert(bits: int, source_type: Type, target_type: Type, quieten: bool = True) -> int:
    source, target = format_of(source_type), format_of(target_type)
    sign = target.sign if bits & source.sign else 0
    if source.is_finite(bits):
        return target.pack(*source.unpack(bits), sign)
    payload = (bits & (1 << source.precision - 1) - 1) << target.precision >> source.precision
    return (
        sign
        | payload
        | (target.quiet_nan if source.is_nan(bits) and (quieten or not payload) else target.infinity)
    )


def add(format: Format, left: int, right: int) -> int:
    return fused_multiply_add(format, left, format.pack(1, 0), right)


def subtract(format: Format, left: int, right: int) -> int:
    return add(format, left, right if format.is_nan(right) else right ^ format.sign)


def multiply(format: Format, left: int, right: int) -> int:
    return fused_multiply_add(format, left, right, format.sign)


def fused_multiply_add(format: Format, left: int, right: int, addend: int) -> int:
    if nan := format.first_nan(left, right, addend):
        return nan
    sign = (left ^ right) & format.sign
    if not format.is_finite(left) or not format.is_finite(right):
        invalid = (
            format.is_zero(left) or format.is_zero(right) or addend == format.infinity | sign ^ format.sign
        )
        return format.quiet_nan if invalid else format.infinity | sign
    if not format.is_finite(addend):
        return addend
    (a, a_power), (b, b_power), (c, c_power) = map(format.unpack, (left, right, addend))
    power = min(a_power + b_power, c_power)
    return format.pack((a * b << a_power + b_power - power) + (c << c_power - power), power, sign & addend)


def divide(format: Format, left: int, right: int) -> int:
    if nan := format.first_nan(left, right):
        return nan
    sign = (left ^ right) & format.sign
    if not format.is_finite(right):
        return sign if format.is_finite(left) else format.quiet_nan
    if format.is_zero(right) or not format.is_finite(left):
        return format.quiet_nan if format.is_zero(left) else format.infinity | sign
    (a, a_power), (b, b_power) = format.unpack(left), format.unpack(right)
    extra = 2 * format.precision + 2
    quotient, rest = divmod(abs(a) << extra, abs(b))
    return sign | format.pack(quotient << 1 | bool(rest), a_power - b_power - extra - 1)


def remainder(format: Format, left: int, right: int) -> int:
    if format.is_nan(right) or format.is_zero(right) or not format.is_finite(left):
        return format.first_nan(left, right) or format.quiet_nan
    if not format.is_finite(right):
        return left
    (a, a_power), (b, b_power) = format.unpack(left), format.unpack(right)
    power = min(a_power, b_power)
    return left & format.sign | format.pack((abs(a) << a_power - power) % (abs(b) << b_power - power), power)


def square_root(format: Format, bits: int) -> int:
    if format.is_zero(bits) or bits == format.infinity:
        return bits
    if bits > format.infinity:
        return format.first_nan(bits) or format.quiet_nan
    whole, power = format.unpack(bits)
    extra = 2 * format.precision + 2 + power % 2
    root = isqrt(whole << extra)
    return format.pack(root << 1 | (root * root != whole << extra), (power - extra) // 2 - 1)


def to_whole(format: Format, bits: int, mode: str) -> int:
    """A finite number rounded as the C function of that name does: floor, ceil, trunc, rint or round."""
    whole, power = format.unpack(bits)
    if power >= 0:
        return whole << power
    if mode == "floor":
        return whole >> -power
    if mode == "ceil":
        return -(-whole >> -power)
    if mode == "rint":
        size = _shift_to_nearest(abs(whole), -power)
    else:
        size = (abs(whole) + ((mode == "round") << (-power - 1))) >> -power
    return -size if whole < 0 else size


def round_to_whole(format: Format, bits: int, mode: str) -> int:
    if not format.is_finite(bits):
        return format.first_nan(bits) or bits
    return format.pack(to_whole(format, bits, mode), 0, bits)
