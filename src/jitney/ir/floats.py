"""Python floats to and from the bits of half, float and double constants."""

from __future__ import annotations

import struct

from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


def float_bits(number: float, type: Type) -> int:
    """Round to the nearest value of the type; what is too large becomes infinite."""
    try:
        data = struct.pack(_FORMATS[type.bits], number)
    except OverflowError:
        data = struct.pack(_FORMATS[type.bits], number * float("inf"))
    return int.from_bytes(data, "little")


def bits_to_float(bits: int, type: Type) -> float:
    number: float = struct.unpack(_FORMATS[type.bits], bits.to_bytes(type.size, "little"))[0]
    return number


def float_constant(type: Type, number: float) -> Value:
    """A scalar, or a vector with the number in every lane."""
    return constant(type, float_bits(number, type.lane))
