"""The rules of `evaluate.py` for floats, loaded when the first one is met.

Everything is exact for every type, except `MATH`, which asks the C library that compiled code will call, and
so covers float and double only. Which NaN an operation gives is not defined.
"""

from __future__ import annotations

import struct

from jitney.ir import ops, softfloat
from jitney.ir.evaluate import compare
from jitney.ir.floats import bits_to_float, float_bits
from jitney.ir.softfloat import format_of
from jitney.ir.types import DOUBLE, FLOAT
from jitney.ir.values import signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.ir.evaluate import Rule
    from jitney.ir.types import Type

_ONE_DOUBLE, _TWO_DOUBLES, _TWO_WORDS = struct.Struct("<d"), struct.Struct("<dd"), struct.Struct("<QQ")


def _exactly(function: Callable[..., int]) -> Rule:
    return lambda type, source, aux, *bits: function(format_of(type), *bits)


def _arithmetic(exact: Callable[..., int], quick: Callable[[float, float], float]) -> Rule:
    """Python's floats are doubles, and far quicker than exact arithmetic."""

    def rule(type: Type, source: Type, aux: None, a: int, b: int) -> int:
        if type is DOUBLE:
            x, y = _TWO_DOUBLES.unpack(_TWO_WORDS.pack(a, b))
            if y and (result := quick(x, y)) == result:
                return int.from_bytes(_ONE_DOUBLE.pack(result), "little")
        return exact(format_of(type), a, b)

    return rule


def _rounding(mode: str) -> Rule:
    return lambda type, source, aux, a: softfloat.round_to_whole(format_of(type), a, mode)


def _extreme(choose: Callable[..., int], prefers_number: bool) -> Rule:
    def rule(type: Type, source: Type, aux: None, a: int, b: int) -> int:
        format = format_of(type)
        nan = format.first_nan(a, b)
        if nan is None:
            return choose(a, b, key=lambda bits: (format.rank(bits), -bits))  # -0 is below +0
        return (b if format.is_nan(a) else a) if prefers_number else nan

    return rule


def _compare(type: Type, source: Type, predicate: str, a: int, b: int) -> int:
    format = format_of(source)
    if format.is_nan(a) or format.is_nan(b):
        return int(predicate[0] == "u")
    if predicate in ("ord", "uno"):
        return int(predicate == "ord")
    return compare(predicate[1:], format.rank(a), format.rank(b))


def _to_integer(is_signed: bool, saturates: bool) -> Rule:
    def rule(type: Type, source: Type, aux: None, a: int) -> int | None:
        format = format_of(source)
        low = -(1 << (type.bits - 1)) if is_signed else 0
        high = low + type.mask
        if format.is_nan(a):
            return 0 if saturates else None
        if format.is_finite(a):
            whole = softfloat.to_whole(format, a, "trunc")
        else:
            whole = low - 1 if a & format.sign else high + 1
        return min(max(whole, low), high) & type.mask if saturates or low <= whole <= high else None

    return rule


def _integer_power(format: softfloat.Format, base: int, exponent: int) -> int:
    """By squaring, in the order of the compilers' own run-time routine."""
    result = one = format.pack(1, 0)
    for position in range(abs(exponent).bit_length()):
        if abs(exponent) >> position & 1:
            result = softfloat.multiply(format, result, base)
        base = softfloat.multiply(format, base, base)
    return softfloat.divide(format, one, result) if exponent < 0 else result


def _library_function(type: Type, source: Type, name: str, *operands: int) -> int | None:
    format = format_of(type)
    if name in ("powi", "ldexp"):
        number, exponent = operands[0], signed(operands[1], 32)
        if name == "powi":
            return _integer_power(format, number, exponent)
        if not format.is_finite(number):
            return format.first_nan(number) or number
        whole, power = format.unpack(number)
        return format.pack(whole, power + exponent, number)
    if type is not DOUBLE and type is not FLOAT:
        return None
    import ctypes

    try:
        function = ctypes.CDLL("libm.so.6")[name if type is DOUBLE else name + "f"]
    except (OSError, AttributeError):
        return None
    function.restype = c_type = ctypes.c_double if type is DOUBLE else ctypes.c_float
    return float_bits(function(*[c_type(bits_to_float(bits, type)) for bits in operands]), type)


def _convert(type: Type, source: Type, aux: None, a: int) -> int:
    return softfloat.convert(a, source, type)


_ADD, _MULTIPLY = _arithmetic(softfloat.add, float.__add__), _arithmetic(softfloat.multiply, float.__mul__)

RULES: dict[ops.Op, Rule] = {
    ops.FADD: _ADD,
    ops.FSUB: _arithmetic(softfloat.subtract, float.__sub__),
    ops.FMUL: _MULTIPLY,
    ops.FDIV: _arithmetic(softfloat.divide, float.__truediv__),
    ops.FREM: _exactly(softfloat.remainder),
    ops.SQRT: _exactly(softfloat.square_root),
    ops.FMA: _exactly(softfloat.fused_multiply_add),
    ops.FMULADD: lambda type, source, aux, a, b, c: _ADD(
        type, type, aux, _MULTIPLY(type, type, aux, a, b), c
    ),
    ops.FNEG: _exactly(lambda format, a: a ^ format.sign),
    ops.FABS: _exactly(lambda format, a: a & ~format.sign),
    ops.COPYSIGN: _exactly(lambda format, a, b: a & ~format.sign | b & format.sign),
    ops.FLOOR: _rounding("floor"),
    ops.CEIL: _rounding("ceil"),
    ops.FTRUNC: _rounding("trunc"),
    ops.RINT: _rounding("rint"),
    ops.ROUND: _rounding("round"),
    ops.MINNUM: _extreme(min, prefers_number=True),
    ops.MAXNUM: _extreme(max, prefers_number=True),
    ops.MINIMUM: _extreme(min, prefers_number=False),
    ops.MAXIMUM: _extreme(max, prefers_number=False),
    ops.MATH: _library_function,
    ops.FCMP: _compare,
    ops.FPTRUNC: _convert,
    ops.FPEXT: _convert,
    ops.FPTOSI: _to_integer(is_signed=True, saturates=False),
    ops.FPTOUI: _to_integer(is_signed=False, saturates=False),
    ops.FPTOSI_SAT: _to_integer(is_signed=True, saturates=True),
    ops.FPTOUI_SAT: _to_integer(is_signed=False, saturates=True),
    ops.SITOFP: lambda type, source, aux, a: format_of(type).pack(signed(a, source.bits), 0),
    ops.UITOFP: lambda type, source, aux, a: format_of(type).pack(a, 0),
}
