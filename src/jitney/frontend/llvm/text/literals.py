"""Numbers in LLVM's text, as the bits of their type."""

from __future__ import annotations

import struct

from jitney.errors import ParseError, VerifyError
from jitney.ir.floats import float_bits
from jitney.ir.types import DOUBLE, FLOAT, FP128, HALF, I1, X86_FP80

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type

_HEX_PREFIXES = {"0xH": HALF, "0xK": X86_FP80, "0xL": FP128}
_CHARACTERS_AT_ONCE = 1 << 16
_SIGNED_CODES = {"i8": "b", "i16": "h", "i32": "i", "i64": "q"}


def literal_bits(token: str, type: Type) -> int | None:
    """None if the token is not a literal of the type. An integer is not yet wrapped to fit."""
    try:
        if type.is_int:
            if token[-1] <= "9" and token[0] <= "9":
                return int(token)
            if type is I1 and token in ("true", "false"):
                return int(token == "true")
            if token.startswith(("u0x", "s0x")):
                bits = int(token[3:], 16)
                return bits - (1 << bits.bit_length()) if token[0] == "s" and bits else bits
        elif type.is_float and token[0] <= "9":
            return _float_bits(token, type)
    except (ValueError, OverflowError):
        return None
    return 0 if type.is_ptr and token == "null" else None


def _float_bits(token: str, type: Type) -> int | None:
    if token[:3] in _HEX_PREFIXES:
        bits = int(token[3:], 16)
        if type is FP128:  # its low half is written first
            bits = bits >> 64 | (bits & (1 << 64) - 1) << 64
        return bits if _HEX_PREFIXES[token[:3]] is type else None
    if token.startswith("0x"):  # the bits of a double, whatever the type
        bits = int(token, 16)
        if type is DOUBLE:
            return bits
        number = struct.unpack("<d", bits.to_bytes(8, "little"))[0]
    else:
        number = float(token)
        bits = float_bits(number, DOUBLE)
    if type is DOUBLE or (type is FLOAT and number == number):
        return float_bits(number, type)
    from jitney.ir.softfloat import convert

    return convert(bits, DOUBLE, type, quieten=False)


def array_bytes(token: str, type: Type) -> bytes:
    """The data of a token such as `[i32 1, i32 2]`, which may be many megabytes long."""
    element = type.element
    data = bytearray()
    start = 1
    while start < len(token):
        end = token.find(",", start + _CHARACTERS_AT_ONCE)
        end = len(token) - 1 if end < 0 else end
        data += _plain_integers(token[start:end], element) or _any_numbers(token[start:end], element)
        start = end + 1
    if len(data) != type.size:
        raise VerifyError(f"a constant with {len(data) // element.size} members cannot have the type {type}")
    return bytes(data)


def _plain_integers(text: str, type: Type) -> bytes | None:
    """A list that is spelled just as LLVM spells it. None for any other."""
    before, *literals = f", {text.lstrip()}".split(f", {type.name} ")
    if before or type.name not in _SIGNED_CODES:
        return None
    try:
        return struct.pack(f"<{len(literals)}{_SIGNED_CODES[type.name]}", *map(int, literals))
    except (ValueError, struct.error):
        return None


def _any_numbers(text: str, type: Type) -> bytes:
    parts = text.replace(",", " , ").split()
    literals = parts[1::3]
    if len(parts) % 3 != 2 or set(parts[::3]) != {type.name} or not set(parts[2::3]) <= {","}:
        raise ParseError(f"expected a list of values of the type {type}")
    encoded = {}
    for literal in dict.fromkeys(literals):
        bits = 0 if literal in ("undef", "poison", "zeroinitializer") else literal_bits(literal, type)
        if bits is None:
            raise ParseError(f"expected a value of the type {type}, found {literal[:60]!r}")
        encoded[literal] = (bits & type.mask).to_bytes(type.size, "little")
    return b"".join(map(encoded.__getitem__, literals))
