"""Operators that meet a constant beyond 64 bits, or a large int together with some other kind of number.

The common cases, such as `x % 2**64` and `x / 2**64`, are compiled. The rest go to Python's own arithmetic.
"""

from __future__ import annotations

from jitney.frontend.python import operators
from jitney.frontend.python.rules.numbers import arithmetic, integers, large
from jitney.frontend.python.rules.numbers.conversions import cast, convert, promote
from jitney.frontend.python.types import BOOL, BOOL_, FLOAT, INT, UINT64, Number, Union
from jitney.frontend.python.values import (
    FALSE,
    INT_MAX,
    TRUE,
    Typed,
    integer,
    is_big,
    known,
    literal,
)
from jitney.ir.types import DOUBLE, I128
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value


def with_large(cx: Context, op: str, left: Typed, right: Typed) -> Typed | None:
    """An operand may be a large int. Gives None if the unions have to be split first."""
    if large.is_within_65_bits(left) and large.is_within_65_bits(right):
        return large.binary(cx, op, left, right)
    amount = known(right) if is_big(right) and large.is_within_65_bits(left) else None
    if op == "%" and amount == 2**64:
        return large.from_unsigned(cx, large.low_bits(cx, left))
    if op == "/" and amount is not None and 0 < amount < 2**900 and amount.bit_count() == 1:
        return arithmetic.binary(cx, "*", convert(cx, left, FLOAT), literal(1 / amount))
    if isinstance(left.type, Union) or isinstance(right.type, Union):
        return None
    if BOOL_ in (left.type, right.type) and op != "/":
        cx.throw(OverflowError, "Python int too large to convert to C long")
    is_exact = op in arithmetic.COMPARISONS and not any(
        getattr(v.type, "is_numpy", False) for v in (left, right)
    )
    if is_exact or is_big(left) or is_big(right):
        return _in_python(cx, op, left, right)
    return arithmetic.ordinary(cx, op, left, right)


def with_big_constant(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    is_first = is_big(left)
    big, other = (left, right) if is_first else (right, left)
    value, type = known(big), other.type
    if not isinstance(type, Number):
        return _in_python(cx, op, left, right)

    def retried(replacement: Typed) -> Typed:
        return arithmetic.binary(cx, op, *((replacement, other) if is_first else (other, replacement)))

    if (
        op in arithmetic.COMPARISONS
        and (type.rank == 1 or type is BOOL)
        and not (type is UINT64 and 0 <= value < 2**64)
    ):
        answer = arithmetic.IN_PYTHON[op](*((value, 0) if is_first else (0, value)))
        return Typed(BOOL_ if type.is_numpy else BOOL, [TRUE if answer else FALSE])
    if type.rank > 1 or (op == "/" and type.is_numpy):
        if (
            op in arithmetic.COMPARISONS
            and not type.is_numpy
            and (abs(value) >> 1023 or float(value) != value)
        ):
            return _in_python(cx, op, left, right)
        return retried(convert(cx, big, FLOAT))
    if type.is_numpy:
        return retried(convert(cx, big, promote(type, INT)))
    if cx.options.wrap and op in integers.OVERFLOWS:
        return retried(integer(value))
    if large.is_within_65_bits(big):
        return large.binary(cx, op, left, right)
    if op == "%" and value == 2**64 and not is_first:
        return large.from_unsigned(cx, large.low_bits(cx, other))
    return _int_with_big(cx, op, value, cast(cx, other, INT).parts[0], is_first) or _in_python(
        cx, op, left, right
    )


def _int_with_big(cx: Context, op: str, value: int, small: Value, is_first: bool) -> Typed | None:
    b = cx.b
    if op == "*" and abs(value) >= 2**64:
        cx.require_fit(b.icmp("eq", small, 0))
        return integer(0)
    if abs(value) > 2**126:
        return None
    wide, big = b.sext(small, I128), constant(I128, value)
    if op in integers.RING:
        return integer(
            large.as_int(cx, b.binary(integers.RING[op], *((big, wide) if is_first else (wide, big))))
        )
    if is_first or value <= INT_MAX:
        return None
    if op == "%":
        return integer(large.as_int(cx, b.select(b.icmp("slt", small, 0), b.add(wide, big), wide)))
    if op == "/" and value.bit_count() == 1:
        return Typed(FLOAT, [b.fmul(b.sitofp(small, DOUBLE), b.constant(DOUBLE, 1 / value))])
    return integer(b.ashr(small, 63)) if op == "//" else None


def _in_python(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    """What is left is rare, and needs Python's own long arithmetic."""
    if op in ("**", "<<") and is_big(right):
        raise cx.refuse(f"the right operand of {op} is too large")
    if op[0] in "/%" and not is_big(right):
        cx.require(operators.truth(cx, right), ZeroDivisionError, "division by zero")
    if op in ("**", "<<"):
        cx.require_fit(FALSE)
    if op == ">>" and not is_big(right):
        cx.require(cx.b.icmp("sge", cast(cx, right, INT).parts[0], 0), ValueError, "negative shift count")
    result = BOOL if op in arithmetic.COMPARISONS else FLOAT if op == "/" else INT
    return cx.call_python(arithmetic.IN_PYTHON[op], [left, right], result)
