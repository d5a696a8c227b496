"""Integer operators. Python's int is 64 bits and checked; NumPy's integers wrap, and divide by zero to 0."""

from __future__ import annotations

from jitney.frontend.python.rules.numbers import floats
from jitney.frontend.python.types import FLOAT, LARGE, UINT64, Number
from jitney.frontend.python.values import INT_MIN, TRUE, Typed, integer, known
from jitney.ir import ops
from jitney.ir.types import DOUBLE, I64, I128
from jitney.ir.values import constant, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

RING = {"+": ops.ADD, "-": ops.SUB, "*": ops.MUL, "&": ops.AND, "|": ops.OR, "^": ops.XOR}
OVERFLOWS = {"+": ops.SADD_OVERFLOWS, "-": ops.SSUB_OVERFLOWS, "*": ops.SMUL_OVERFLOWS}
_PREDICATES = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_BY_ZERO = {
    "/": "division by zero",
    "//": "integer division or modulo by zero",
    "%": "integer modulo by zero",
}
_LARGEST_UNROLLED_POWER = 64


def compare(cx: Context, op: str, left: Typed, right: Typed) -> Value:
    """Integers of any two types compare by value."""
    b, first, second = cx.b, left.type, right.type
    assert isinstance(first, Number) and isinstance(second, Number)
    x, y = left.parts[0], right.parts[0]
    if first is not second:
        x, y = b.resize(x, I64, first.kind == "i"), b.resize(y, I64, second.kind == "i")
    is_signed = "i" in (first.kind, second.kind) and not {UINT64, LARGE} & {first, second}
    predicate = _PREDICATES[op]
    answer = b.icmp(predicate if op in ("==", "!=") else "us"[is_signed] + predicate, x, y)
    if is_signed or "i" not in (first.kind, second.kind):
        return answer
    is_negative = b.icmp("slt", x if first.kind == "i" else y, 0)
    if op == "!=" or op[0] == ("<" if first.kind == "i" else ">"):
        return b.or_(answer, is_negative)
    return b.and_(answer, b.not_(is_negative))


def python(cx: Context, op: str, x: Value, y: Value) -> Typed:
    b = cx.b
    if op in RING:
        return integer(cx.checked(RING[op], x, y) if op in OVERFLOWS else b.binary(RING[op], x, y))
    if op == "**":
        return _power(cx, x, y)
    if op in ("<<", ">>"):
        cx.require(b.icmp("sge", y, 0), ValueError, "negative shift count")
        return integer(_shift_left(cx, x, y) if op == "<<" else b.ashr(x, b.binary(ops.SMIN, y, 63)))
    if cx.options.error_model == "python":
        cx.require_divisor(b.icmp("ne", y, 0), _BY_ZERO[op])
    if op == "/":
        return _true_divide(cx, x, y)
    if op == "//":
        cx.require_fit(b.or_(b.icmp("ne", y, -1), b.icmp("ne", x, INT_MIN)))
    if cx.options.error_model != "python" or (op == "//" and cx.options.wrap):
        return integer(_divide_quietly(cx, op, x, y, is_signed=True))
    if op == "//":
        return integer(b.binary(ops.FLOOR_DIV, x, y))
    return integer(b.binary(ops.FLOOR_MOD, x, b.select(b.icmp("eq", y, -1), constant(I64, 1), y)))


def _shift_left(cx: Context, x: Value, y: Value) -> Value:
    b = cx.b
    count = known(integer(y))
    if count is not None and 0 <= count < 63:
        return cx.checked(ops.MUL, x, constant(I64, 1 << count))
    limited = b.binary(ops.SMIN, y, 63)
    shifted = b.select(b.icmp("slt", y, 64), b.shl(x, limited), zero(I64))
    cx.require_fit(b.icmp("eq", b.ashr(shifted, limited), x))
    return shifted


def _true_divide(cx: Context, x: Value, y: Value) -> Typed:
    """The quotient is rounded once, so operands that a double cannot hold need long division."""
    b = cx.b

    def as_doubles() -> Typed:
        return Typed(FLOAT, [b.fdiv(b.sitofp(x, DOUBLE), b.sitofp(y, DOUBLE), cx.options.fastmath)])

    divisor = known(integer(y))
    if cx.options.fastmath or (divisor is not None and abs(divisor).bit_count() == 1):
        return as_doubles()
    exact = b.and_(floats.fits_double(cx, x), floats.fits_double(cx, y))
    if cx.options.error_model != "python":
        exact = b.or_(exact, b.icmp("eq", y, 0))

    def exactly() -> Typed:
        return long_division(cx, b.unary(ops.ABS, x), b.unary(ops.ABS, y), b.and_(b.xor(x, y), INT_MIN))

    return cx.choose(exact, as_doubles, exactly, floats.USUALLY)


def long_division(cx: Context, x: Value, y: Value, sign_bit: Value) -> Typed:
    """Of unsigned numbers, to 62 bits and one more that says whether anything is left."""
    b = cx.b
    sizes = x, y
    shifts = [b.unary(ops.CTLZ, b.or_(size, 1)) for size in sizes]
    top, bottom = (b.shl(size, shift) for size, shift in zip(sizes, shifts))
    scaled = b.shl(b.zext(top, I128), 62)
    quotient = b.trunc(b.udiv(scaled, b.zext(bottom, I128)), I64)
    is_inexact = b.icmp("ne", b.mul(quotient, bottom), b.trunc(scaled, I64))
    rounded = b.sitofp(b.or_(quotient, b.zext(is_inexact, I64)), DOUBLE)
    exponent = b.add(b.sub(shifts[1], shifts[0]), 1023 - 62)
    scale = b.or_(b.shl(exponent, 52), sign_bit)
    return Typed(FLOAT, [b.fmul(rounded, b.bitcast(scale, DOUBLE))])


def _power(cx: Context, x: Value, y: Value) -> Typed:
    b = cx.b

    def whole() -> Typed:
        exponent = known(integer(y))
        if known(integer(x)) == 2:
            return integer(_shift_left(cx, constant(I64, 1), y))
        if exponent is not None and exponent <= _LARGEST_UNROLLED_POWER:
            return integer(
                floats.by_squaring(x, exponent, constant(I64, 1), lambda p, q: cx.checked(ops.MUL, p, q))
            )
        from jitney.frontend.python.rules.numbers import routines

        return cx.call(routines.wrapping_power if cx.options.wrap else routines.power, integer(x), integer(y))

    def fraction() -> Typed:
        return Typed(FLOAT, [floats.binary(cx, "**", b.sitofp(x, DOUBLE), b.sitofp(y, DOUBLE), TRUE)])

    return cx.choose(b.icmp("sge", y, 0), whole, fraction)


def _divide_quietly(cx: Context, op: str, x: Value, y: Value, is_signed: bool) -> Value:
    b = cx.b
    nothing, one = zero(x.type), constant(x.type, 1)
    is_zero = b.icmp("eq", y, 0)
    is_awkward = b.or_(is_zero, b.icmp("eq", y, -1)) if is_signed else is_zero
    divisor = b.select(is_awkward, one, y)
    if op == "%":
        return b.binary(ops.FLOOR_MOD if is_signed else ops.UREM, x, divisor)
    quotient = b.binary(ops.FLOOR_DIV if is_signed else ops.UDIV, x, divisor)
    return b.select(is_awkward, b.select(is_zero, nothing, b.sub(nothing, x)), quotient)


def numpy(cx: Context, op: str, x: Value, y: Value, type: Number) -> Value:
    b = cx.b
    is_signed = type.kind == "i"
    if op in RING:
        return b.binary(RING[op], x, y)
    if op in ("//", "%"):
        return _divide_quietly(cx, op, x, y, is_signed)
    if op == "**":
        if is_signed:
            cx.require(
                b.icmp("sge", y, 0), ValueError, "Integers to negative integer powers are not allowed."
            )
        if y.op is ops.CONST and y.aux <= _LARGEST_UNROLLED_POWER:
            return floats.by_squaring(x, y.aux, constant(x.type, 1), b.mul)
        from jitney.frontend.python.rules.numbers.routines import wrapping_power

        return b.trunc(
            cx.call(wrapping_power, integer(b.zext(x, I64)), integer(b.zext(y, I64))).parts[0], x.type
        )
    last = x.type.bits - 1
    count = b.binary(ops.UMIN, y, last)
    if op == ">>" and is_signed:
        return b.ashr(x, count)
    return b.select(b.icmp("ule", y, last), b.shl(x, count) if op == "<<" else b.lshr(x, count), zero(x.type))
