"""`hash`, with CPython's own values. Python can therefore hash the keys of a dict that it copies in."""

from __future__ import annotations

import sys

from jitney.engine.calls.writer import NULL, word
from jitney.frontend.python.registry import compiled, intrinsic, shared
from jitney.frontend.python.types import STR, Number, Tuple, Union, is_text
from jitney.frontend.python.values import integer, members, widen
from jitney.ir import flags, ops
from jitney.ir.attributes import Access
from jitney.ir.types import DOUBLE, I16, I64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.values import Typed
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value

_MODULUS_BITS = 61
_MODULUS = (1 << _MODULUS_BITS) - 1
# Tuples use one lane of xxHash.
_PRIME_1, _PRIME_2, _PRIME_5 = 11400714785074694791, 14029467366897019727, 2870177450012600261
_LENGTH_SALT, _INSTEAD_OF_MINUS_ONE = _PRIME_5 ^ 3527539, 1546275796
_HASH_BYTES = "Py_HashBuffer" if sys.version_info >= (3, 14) else "_Py_HashBytes"


def hash_of(cx: Context, key: Typed) -> Value:
    b, type = cx.b, key.type
    if isinstance(type, Union):
        return cx.split(key, lambda member: integer(hash_of(cx, member))).parts[0]
    if isinstance(type, Tuple):
        if type.cls.__hash__ is not tuple.__hash__:
            raise cx.refuse(
                f"{type.cls.__name__} has a hash of its own, so it cannot be a key", "use its fields"
            )
        return _of_tuple(b, [hash_of(cx, member) for member in members(key)])
    if is_text(type):
        return _of_text(cx, widen(b, key, STR))
    if not isinstance(type, Number) or type.kind == "c":
        raise cx.refuse(
            f"{type} cannot be a key in compiled code", "use real numbers, strings or tuples of them"
        )
    [part] = key.parts
    if type.kind != "f":
        return _of_integer(b, b.resize(part, I64, type.kind == "i"), type.kind == "i")
    message = "NaN cannot be a key, since compiled code does not keep the identity that a lookup would go by"
    cx.require(b.fcmp("ord", part, part), ValueError, message, fatal=True)
    traits = flags.NO_MEMORY | flags.WILL_RETURN
    return cx.runtime.call(b, "_Py_HashDouble", I64, NULL, b.fpext(part, DOUBLE), traits=traits)


def _of_bytes(cx: Context, data: Value, size: Value) -> Typed:
    return integer(
        cx.runtime.call(cx.b, _HASH_BYTES, I64, data, size, traits=flags.READ_ONLY | flags.WILL_RETURN)
    )


def _of_text(cx: Context, text: Typed) -> Value:
    data, length, width = text.parts
    is_narrow = cx.b.icmp("eq", width, 1)
    return cx.choose(
        is_narrow, lambda: _of_bytes(cx, data, length), lambda: cx.call(_of_wide_text, text), 0.99
    ).parts[0]


@shared
@compiled(inline="never")
def _of_wide_text(text: str) -> Any:
    """A slice is as wide as the string that it was cut from. CPython's is as narrow as it can be."""
    bits = 0
    for character in text:
        bits |= ord(character)
    return _with_width(text, 1 if bits < 1 << 8 else 2 if bits < 1 << 16 else 4)


@intrinsic
def _with_width(cx: Context, text: Typed, wanted: Typed) -> Typed:
    b, (data, length, width), [narrow] = cx.b, text.parts, wanted.parts
    size = b.mul(length, narrow)

    def repacked() -> Typed:
        block = cx.allocate(b.add(size, 1))

        def copy(index: Value) -> None:  # two bytes, of which the next character may overwrite one
            character = b.load(I16, b.ptr_add(data, b.mul(index, width)))
            b.store(b.ptr_add(block, b.mul(index, narrow)), character, Access(1))

        cx.count(length, copy)
        code = _of_bytes(cx, block, size)
        cx.runtime.release(b, block)
        return code

    is_packed = b.or_(b.icmp("eq", width, narrow), b.icmp("ule", length, 1))
    return cx.choose(is_packed, lambda: _of_bytes(cx, data, size), repacked)


def _of_integer(b: Builder, value: Value, is_signed: bool) -> Value:
    """The remainder by a Mersenne prime, with the number's sign."""
    size = b.unary(ops.ABS, value) if is_signed else value
    folded = b.add(b.and_(size, _MODULUS), b.lshr(size, _MODULUS_BITS))
    rest = b.binary(ops.UMIN, folded, b.sub(folded, _MODULUS))
    if not is_signed:
        return rest
    negative = b.select(b.icmp("eq", rest, 1), word(-2), b.sub(word(0), rest))
    return b.select(b.icmp("slt", value, 0), negative, rest)


def _of_tuple(b: Builder, hashes: Sequence[Value]) -> Value:
    total = word(_PRIME_5)
    for each in hashes:
        total = b.add(total, b.mul(each, _PRIME_2))
        total = b.mul(b.emit(ops.FSHL, I64, [total, total, word(31)]), _PRIME_1)
    total = b.add(total, len(hashes) ^ _LENGTH_SALT)
    return b.select(b.icmp("eq", total, -1), word(_INSTEAD_OF_MINUS_ONE), total)
