"""Ints from 2**63 up to 2**64, which is what a 64-bit hash or random generator is half of the time.

Such a value has the type `int | large int`, and its tag is then nothing but its top bit. The operators here
never branch on the tag. They take an operand as 65 bits: the low 64, and whether it is negative.
"""

from __future__ import annotations

from jitney.frontend.python.context import TOO_LARGE
from jitney.frontend.python.rules.numbers import integers
from jitney.frontend.python.rules.numbers.conversions import either
from jitney.frontend.python.types import BOOL, FLOAT, INT, LARGE, alternatives
from jitney.frontend.python.values import TRUE, Typed, boolean, holds, integer, is_big, known
from jitney.ir import ops
from jitney.ir.types import DOUBLE, I64, I128
from jitney.ir.values import constant, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_PREDICATES = {"==": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge"}


def is_within_65_bits(value: Typed) -> bool:
    """Whether it is a Python int that these operators take."""
    if is_big(value):
        return bool(0 <= known(value) < 2**64)
    return value.type is BOOL or set(alternatives(value.type)) <= {INT, LARGE}


def from_unsigned(cx: Context, bits: Value) -> Typed:
    return either(cx, cx.b.icmp("sge", bits, 0), INT, LARGE, [bits])


def low_bits(cx: Context, value: Typed) -> Value:
    return constant(I64, known(value)) if is_big(value) else cx.b.zext(value.parts[-1], I64)


def is_large(cx: Context, value: Typed) -> Value:
    return TRUE if is_big(value) else holds(cx.b, value, [LARGE])


def _is_negative(cx: Context, value: Typed) -> Value:
    return cx.b.and_(cx.b.icmp("slt", low_bits(cx, value), 0), cx.b.not_(is_large(cx, value)))


def widened(cx: Context, value: Typed) -> Value:
    """As an i128."""
    b = cx.b
    if is_big(value) or value.type is INT:
        return constant(I128, known(value)) if is_big(value) else b.sext(value.parts[0], I128)
    return b.or_(b.zext(low_bits(cx, value), I128), b.shl(b.sext(_is_negative(cx, value), I128), 64))


def _from_sign(cx: Context, bits: Value, is_negative: Value) -> Typed:
    b = cx.b
    has_top_bit = b.icmp("slt", bits, 0)
    cx.require_fit(b.or_(has_top_bit, b.not_(is_negative)))
    return either(cx, b.or_(is_negative, b.not_(has_top_bit)), INT, LARGE, [bits])


def narrowed(cx: Context, wide: Value) -> Typed:
    b = cx.b
    high = b.trunc(b.lshr(wide, 64), I64)
    cx.require_fit(b.icmp("ule", b.add(high, 1), 1))
    return _from_sign(cx, b.trunc(wide, I64), b.icmp("ne", high, 0))


def as_int(cx: Context, wide: Value) -> Value:
    """An i128 that must fit in an i64."""
    low = cx.b.trunc(wide, I64)
    cx.require_fit(cx.b.icmp("eq", cx.b.sext(low, I128), wide))
    return low


def binary(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    b = cx.b
    x, y = low_bits(cx, left), low_bits(cx, right)
    x_is_negative, y_is_negative = _is_negative(cx, left), _is_negative(cx, right)
    if op in _PREDICATES:
        return boolean(b.icmp(_PREDICATES[op], widened(cx, left), widened(cx, right)))
    if op == "&" and any(value.type is INT and (known(value) or -1) >= 0 for value in (left, right)):
        return integer(b.and_(x, y))
    if op in ("&", "|", "^"):
        rule = integers.RING[op]
        return _from_sign(cx, b.binary(rule, x, y), b.binary(rule, x_is_negative, y_is_negative))
    if op in integers.RING:
        return narrowed(cx, b.binary(integers.RING[op], widened(cx, left), widened(cx, right)))
    if op == ">>":
        cx.require(b.not_(y_is_negative), ValueError, "negative shift count")
        return _shift_right(cx, x, x_is_negative, y, (known(right) or 0) > 0)

    def as_ints() -> Typed:
        cx.require_fit(b.not_(b.or_(is_large(cx, left), is_large(cx, right))))
        return integers.python(cx, op, x, y)

    if op in ("<<", "**"):
        return as_ints()
    is_unsigned = b.and_(b.not_(b.or_(x_is_negative, y_is_negative)), b.icmp("ne", y, 0))
    return cx.choose(
        is_unsigned, lambda: _divide(cx, op, x, y, right), lambda: _signed(cx, op, left, right), 0.9995
    )


def _shift_right(cx: Context, x: Value, is_negative: Value, count: Value, moves: bool) -> Typed:
    b = cx.b
    sign = b.sext(is_negative, I64)
    shifted = b.lshr(b.xor(x, sign), b.binary(ops.UMIN, count, 63))
    bits = b.xor(b.select(b.icmp("ult", count, 64), shifted, zero(I64)), sign)
    return integer(bits) if moves else _from_sign(cx, bits, is_negative)


def _divide(cx: Context, op: str, x: Value, y: Value, divisor: Typed) -> Typed:
    """Neither is negative."""
    b = cx.b
    if op == "/":
        if (known(divisor) or 0).bit_count() == 1:
            return Typed(FLOAT, [b.fdiv(b.uitofp(x, DOUBLE), b.uitofp(y, DOUBLE))])
        return integers.long_division(cx, x, y, zero(I64))
    bits = b.binary(ops.UDIV if op == "//" else ops.UREM, x, y)
    is_small = (known(divisor) or 0) > 1 if op == "//" else divisor.type is INT
    return integer(bits) if is_small else from_unsigned(cx, bits)


def _signed(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    """One is negative, or the divisor is zero."""
    b = cx.b
    x, y = low_bits(cx, left), low_bits(cx, right)
    if cx.options.error_model == "python":
        cx.require(b.icmp("ne", y, 0), ZeroDivisionError, "division by zero")
    if op == "%" and is_big(right):
        return from_unsigned(cx, b.add(x, y))
    cx.require(b.not_(b.or_(is_large(cx, left), is_large(cx, right))), OverflowError, TOO_LARGE, fatal=True)
    return integers.python(cx, op, x, y)
