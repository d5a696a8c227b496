"""Float operators. Python's and NumPy's give the same bits, but only Python's raise.

Which of the two applies may be known only when the code runs, so it is an i1, `is_python`.
"""

from __future__ import annotations

from jitney.frontend.python.types import FLOAT32, FLOAT64
from jitney.frontend.python.values import FALSE, Typed, boolean, known
from jitney.ir import ops
from jitney.ir.flags import APPROXIMATE, NO_INFINITIES, NO_NANS, REASSOCIATE
from jitney.ir.types import DOUBLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

    T = TypeVar("T")

INFINITY = float("inf")
PI = 3.141592653589793
USUALLY = 0.9995
OPERATORS = ("+", "-", "*", "/", "//", "%", "**")
MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_PLAIN = {"+": ops.FADD, "-": ops.FSUB, "*": ops.FMUL, "/": ops.FDIV}
_PREDICATES = {"==": "oeq", "!=": "une", "<": "olt", "<=": "ole", ">": "ogt", ">=": "oge"}
_BY_ZERO = {"/": "float division by zero", "//": "float floor division by zero", "%": "float modulo"}
_LARGEST_MULTIPLIED_POWER = 12
# `pow` errs by less than 0.51 units in the last place, so it rounds correctly unless the true result is
# that close to half way. Scaling the rounding error by this factor changes the result in just those cases.
_NEAR_HALF_WAY = 1.025


def as_numpy(value: Value) -> Typed:
    return Typed(FLOAT64 if value.type is DOUBLE else FLOAT32, [value])


def is_finite(cx: Context, value: Value) -> Value:
    return cx.b.fcmp("olt", cx.b.unary(ops.FABS, value), INFINITY)


def is_infinite(cx: Context, value: Value) -> Value:
    return cx.b.fcmp("oeq", cx.b.unary(ops.FABS, value), INFINITY)


def library(cx: Context, name: str, *arguments: Value) -> Value:
    """A function of the C library, by its name for doubles."""
    flags = cx.options.fastmath & ~(NO_NANS | NO_INFINITIES)  # the result is tested for those
    return cx.b.emit(ops.MATH, arguments[0].type, list(arguments), name, flags)


def fused(cx: Context, x: Value, y: Value, z: Value) -> Value:
    """x * y + z, rounded once."""
    return cx.b.emit(ops.FMA, x.type, [x, y, z])


def fits_double(cx: Context, whole: Value) -> Value:
    return cx.b.icmp("ule", cx.b.add(whole, 2**53), 2**54)


def compare(cx: Context, op: str, x: Value, y: Value) -> Value:
    return cx.b.fcmp(_PREDICATES[op], x, y, cx.options.fastmath)


def compare_with_int(cx: Context, op: str, whole: Value, real: Value) -> Value:
    """Python compares an int and a float by their exact values."""
    b = cx.b
    rounded = b.sitofp(whole, DOUBLE)

    def exactly() -> Typed:
        # What rounding added is small, so it is exact. It decides when the rounded value is a tie.
        low = b.and_(whole, 0xFFFF)
        excess = b.fsub(b.fsub(rounded, b.sitofp(b.sub(whole, low), DOUBLE)), b.sitofp(low, DOUBLE))
        return boolean(b.fcmp(_PREDICATES[op], b.fsub(rounded, real), excess))

    return cx.choose(
        fits_double(cx, whole), lambda: boolean(compare(cx, op, rounded, real)), exactly, USUALLY
    ).parts[0]


def binary(cx: Context, op: str, x: Value, y: Value, is_python: Value) -> Value:
    b = cx.b
    if cx.options.error_model != "python":
        is_python = FALSE
    if op == "**":
        return _power(cx, x, y, is_python)
    if op[0] in "/%" and is_python is not FALSE:
        cx.require_divisor(b.or_(b.fcmp("une", y, 0.0), b.not_(is_python)), _BY_ZERO[op])
    if op in _PLAIN:
        return b.binary(_PLAIN[op], x, y, cx.options.fastmath)
    if op == "//":
        from jitney.frontend.python.rules.numbers.routines import floor_quotient

        return cx.call(floor_quotient, as_numpy(x), as_numpy(y)).parts[0]
    rest = b.binary(ops.FREM, x, y)
    differs = b.xor(b.fcmp("olt", rest, 0.0), b.fcmp("olt", y, 0.0))
    signed_zero = b.binary(ops.COPYSIGN, b.constant(x.type, 0.0), y)
    return b.select(b.fcmp("oeq", rest, 0.0), signed_zero, b.select(differs, b.fadd(rest, y), rest))


def by_squaring(base: T, exponent: int, one: T, multiply: Callable[[T, T], T]) -> T:
    result = base if exponent else one
    for bit in bin(exponent)[3:]:
        result = multiply(result, result)
        if bit == "1":
            result = multiply(result, base)
    return result


def _power(cx: Context, x: Value, y: Value, is_python: Value) -> Value:
    b, fast = cx.b, cx.options.fastmath
    exponent = known(as_numpy(y))
    one = b.constant(x.type, 1.0)
    if exponent in (0, 1):
        return x if exponent else one
    is_small = exponent is not None and abs(exponent) <= _LARGEST_MULTIPLIED_POWER and exponent % 1 == 0
    if fast & (APPROXIMATE | REASSOCIATE):
        if exponent == 0.5:
            return b.unary(ops.SQRT, x, fast)
        if is_small:
            product = by_squaring(x, int(abs(exponent)), one, lambda p, q: b.fmul(p, q, fast))
            return product if exponent > 0 else b.fdiv(one, product, fast)

    if exponent == 2 and x.op is ops.FPEXT:
        return b.fmul(x, x)  # a double holds the square of any float exactly

    def in_full() -> Typed:
        result = library(cx, "pow", x, y)
        if is_python is not FALSE:
            is_fine = b.or_(is_finite(cx, result), b.not_(is_python))
            cx.choose(is_fine, lambda: None, lambda: _check_power(cx, x, y, result), USUALLY)
        return as_numpy(result)

    if is_small and exponent > 0:
        rounded, error = _exact_power(cx, x, int(exponent))
    elif exponent == 0.5:
        rounded = b.unary(ops.SQRT, x)
        error = b.fdiv(fused(cx, b.unary(ops.FNEG, rounded), rounded, x), b.fadd(rounded, rounded))
    else:
        return in_full().parts[0]
    # An infinity or NaN fails this test too. So does a result so small that its error has lost bits.
    is_sure = b.fcmp("oeq", fused(cx, error, b.constant(x.type, _NEAR_HALF_WAY), rounded), rounded)
    tiny = 2.0**-960 if x.type is DOUBLE else 2.0**-96
    is_large = b.fcmp("ogt", b.unary(ops.FABS, x if exponent == 0.5 else rounded), tiny)
    is_sure = b.and_(is_sure, b.or_(is_large, b.fcmp("oeq", x, 0.0)) if exponent == 2 else is_large)
    return cx.choose(is_sure, lambda: as_numpy(rounded), in_full, 1 / _NEAR_HALF_WAY).parts[0]


def _exact_power(cx: Context, x: Value, exponent: int) -> tuple[Value, Value]:
    """A power as a rounded value and what rounding left out."""
    b = cx.b

    def multiply(p: tuple[Value, ...], q: tuple[Value, ...]) -> tuple[Value, ...]:
        high = b.fmul(p[0], q[0])
        low = fused(cx, p[0], q[0], b.unary(ops.FNEG, high))
        for one, other in ((p, q), (q, p)):
            if len(one) > 1:
                low = fused(cx, one[1], other[0], low)
        return high, low

    start: tuple[Value, ...] = (x,)
    high, low = by_squaring(start, exponent, start, multiply)
    if exponent == 2:
        return high, low
    rounded = b.fadd(high, low)
    return rounded, b.fadd(b.fsub(high, rounded), low)


def _check_power(cx: Context, x: Value, y: Value, result: Value) -> None:
    """Python raises where finite operands give a result that is not."""
    b = cx.b
    is_excused = b.not_(b.and_(is_finite(cx, x), is_finite(cx, y)))
    message = "0.0 cannot be raised to a negative power"
    cx.require(b.or_(is_excused, b.fcmp("une", x, 0.0)), ZeroDivisionError, message)
    message = "a negative float to a fractional power is complex: write complex(x) ** y"
    cx.require(b.or_(is_excused, b.fcmp("ord", result, result)), ValueError, message, fatal=True)
    cx.require(is_excused, OverflowError, "Numerical result out of range")
