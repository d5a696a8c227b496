# mypy: allow-untyped-defs, allow-untyped-calls
"""Complex numbers. Python and NumPy divide and take powers in different orders, so each has its own steps."""

from __future__ import annotations

import math
import sys

from jitney.frontend.python.registry import compiled, intrinsic
from jitney.frontend.python.rules.numbers import floats
from jitney.frontend.python.rules.numbers.conversions import as_double, cast, convert
from jitney.frontend.python.types import COMPLEX, COMPLEX128, DTYPES, FLOAT, Number
from jitney.frontend.python.values import Typed, boolean
from jitney.ir import ops
from jitney.ir.flags import NO_MEMORY, WILL_RETURN
from jitney.ir.types import DOUBLE, struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

# From 3.14, as in C: a real operand gets no zero imaginary part, and infinities are recovered from NaNs.
_FOLLOWS_C = sys.version_info >= (3, 14)
# Patch releases of 3.12 and 3.13 went from `/ exp(t)` to `* exp(-t)` in powers. Only the first gives zero here.
_POWER_MULTIPLIES = complex(-1) ** 230j != 0
_IN_THE_C_LIBRARY = (
    "sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "arcsin", "arccos", "arctan", "arcsinh",
    "arccosh", "arctanh",
)  # fmt: skip


def binary(cx: Context, op: str, left: Typed, right: Typed, type: Number) -> Typed:
    b, fast = cx.b, cx.options.fastmath
    if op in ("//", "%"):
        raise cx.refuse(f"complex numbers have no {op}")
    x, y = convert(cx, left, type), convert(cx, right, type)
    if type is COMPLEX and _FOLLOWS_C and (mixed := _with_real(cx, op, left, right)):
        return mixed
    if op in ("+", "-"):
        return Typed(
            type,
            [b.binary(ops.FADD if op == "+" else ops.FSUB, *pair, fast) for pair in zip(x.parts, y.parts)],
        )
    if op == "*" and type is COMPLEX and _FOLLOWS_C and not fast:
        return cx.call(_python_product, x, y)
    if op == "*":
        (p, q), (r, s) = x.parts, y.parts
        real = b.fsub(b.fmul(p, r, fast), b.fmul(q, s, fast), fast)
        return Typed(type, [real, b.fadd(b.fmul(p, s, fast), b.fmul(q, r, fast), fast)])
    if type is COMPLEX and cx.options.error_model == "python":
        return cx.call(_python_quotient if op == "/" else _python_power, x, y)
    wanted = COMPLEX128 if type is COMPLEX else type
    return cast(
        cx,
        cx.call(_numpy_quotient if op == "/" else _numpy_power, cast(cx, x, wanted), cast(cx, y, wanted)),
        type,
    )


def _with_real(cx: Context, op: str, left: Typed, right: Typed) -> Typed | None:
    is_first = left.type is not COMPLEX
    if left.type is right.type or op == "**":
        return None
    if op == "/" and is_first:
        return (
            cx.call(_real_quotient, Typed(FLOAT, [as_double(cx, left)]), right)
            if cx.options.error_model == "python"
            else None
        )
    real, (p, q) = as_double(cx, left if is_first else right), (right if is_first else left).parts
    raises = boolean(True).parts[0]
    if op in ("*", "/"):
        return Typed(COMPLEX, [floats.binary(cx, op, part, real, raises) for part in (p, q)])
    if is_first:
        return Typed(
            COMPLEX, [floats.binary(cx, op, real, p, raises), q if op == "+" else cx.b.unary(ops.FNEG, q)]
        )
    return Typed(COMPLEX, [floats.binary(cx, op, p, real, raises), q])


def compare(cx: Context, op: str, left: Typed, right: Typed, type: Number) -> Value:
    from jitney.frontend.python.rules.numbers import arithmetic

    if op not in ("==", "!="):
        raise cx.refuse(f"complex numbers cannot be compared with {op}", "compare abs() or .real")
    operands = [value if type is COMPLEX else cast(cx, value, type) for value in (left, right)]
    same = [
        arithmetic.binary(cx, "==", *[cx.call(key, value) for value in operands]).parts[0]
        for key in ("Number:real", "Number:imag")
    ]
    return cx.b.and_(*same) if op == "==" else cx.b.not_(cx.b.and_(*same))


def magnitude(cx: Context, value: Typed) -> Typed:
    type = value.type
    assert isinstance(type, Number)
    size = floats.library(cx, "hypot", *value.parts)
    if type.is_numpy:
        return Typed(DTYPES["f", type.size // 2], [size])
    is_fine = cx.b.not_(floats.is_infinite(cx, size))
    for part in value.parts:
        is_fine = cx.b.or_(is_fine, floats.is_infinite(cx, part))
    cx.require(is_fine, OverflowError, "absolute value too large")
    return Typed(FLOAT, [size])


def _c_function(cx: Context, name: str, *operands: Typed) -> Typed:
    """A double complex travels as two doubles."""
    parts = [part for value in operands for part in cast(cx, value, COMPLEX128).parts]
    result = cx.runtime.call(cx.b, name, struct([DOUBLE, DOUBLE]), *parts, traits=NO_MEMORY | WILL_RETURN)
    assert isinstance(operands[0].type, Number)
    return cast(
        cx, Typed(COMPLEX128, [cx.b.extract_value(result, index) for index in range(2)]), operands[0].type
    )


def numpy_function(cx: Context, name: str, value: Typed) -> Typed:
    if name not in _IN_THE_C_LIBRARY:
        raise cx.refuse(f"numpy.{name} is not compiled for complex numbers")
    return _c_function(cx, "c" + name.replace("arc", "a"), value)


@intrinsic
def _like(cx, model, real, imaginary):
    return Typed(model.type, [real.parts[0], imaginary.parts[0]])


@intrinsic
def _c_power(cx, base, exponent):
    return _c_function(cx, "cpow", base, exponent)


@intrinsic
def libm(cx, name, *arguments):
    """A function of the C library, with none of the checks of `math`."""
    return Typed(FLOAT, [floats.library(cx, name.type.value, *[as_double(cx, value) for value in arguments])])


@intrinsic
def _by_python(cx, name, x, y):
    import operator

    return cx.call_python(getattr(operator, name.type.value), [x, y], COMPLEX)


def _is_lost(real, imaginary):
    """Whether CPython may yet find an infinity or a zero in this result."""
    return _FOLLOWS_C and math.isnan(real) and math.isnan(imaginary)


def _python_product(x, y):
    real, imaginary = x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real
    return _by_python("mul", x, y) if _is_lost(real, imaginary) else complex(real, imaginary)


def _python_quotient(x, y):
    """Smith's method, which scales by the larger part of the divisor."""
    real = imaginary = math.nan
    if abs(y.real) >= abs(y.imag):
        if y.real == 0.0:
            raise ZeroDivisionError("complex division by zero")
        ratio = y.imag / y.real
        scale = y.real + y.imag * ratio
        real, imaginary = (x.real + x.imag * ratio) / scale, (x.imag - x.real * ratio) / scale
    elif abs(y.imag) >= abs(y.real):
        ratio = y.real / y.imag
        scale = y.real * ratio + y.imag
        real, imaginary = (x.real * ratio + x.imag) / scale, (x.imag * ratio - x.real) / scale
    return _by_python("truediv", x, y) if _is_lost(real, imaginary) else complex(real, imaginary)


def _real_quotient(x, y):
    """The same without the terms of an imaginary part, which shows in the signs of zeros."""
    if y == 0:
        raise ZeroDivisionError("division by zero")
    if not (math.isfinite(y.real) and math.isfinite(y.imag)):
        return _by_python("truediv", x, y)
    if abs(y.real) >= abs(y.imag):
        ratio = y.imag / y.real
        scale = y.real + y.imag * ratio
        return complex(x / scale, -x * ratio / scale)
    ratio = y.real / y.imag
    scale = y.real * ratio + y.imag
    return complex(x * ratio / scale, -x / scale)


def _numpy_quotient(x, y):
    if abs(y.real) >= abs(y.imag):
        if y.real == 0:
            return _like(x, x.real / abs(y.real), x.imag / abs(y.real))
        ratio = y.imag / y.real
        scale = 1 / (y.real + y.imag * ratio)
        return _like(x, (x.real + x.imag * ratio) * scale, (x.imag - x.real * ratio) * scale)
    ratio = y.real / y.imag
    scale = 1 / (y.imag + y.real * ratio)
    return _like(x, (x.real * ratio + x.imag) * scale, (x.imag * ratio - x.real) * scale)


def _whole_power(base, count):
    result = type(base)(1)
    while count:
        if count & 1:
            result *= base
        base *= base
        count >>= 1
    return result


def _python_power(x, y):
    if y.imag == 0.0 and abs(y.real) <= 100.0 and y.real.is_integer():
        result = _whole_power(x, abs(int(y.real)))
        if y.real <= 0.0:
            result = _python_quotient(1 + 0j, result)
    elif x == 0:
        if y.imag != 0.0 or y.real < 0.0:
            raise ZeroDivisionError("0.0 to a negative or complex power")
        result = 0j
    else:
        result = _polar_power(x, y)
    if math.isinf(result.real) or math.isinf(result.imag):
        raise OverflowError("complex exponentiation")
    return result


@compiled(error_model="numpy")
def _polar_power(x, y):
    radius, angle = libm("hypot", x.real, x.imag), math.atan2(x.imag, x.real)
    length, phase = libm("pow", radius, y.real), angle * y.real
    if y.imag != 0.0:
        length = (
            length * math.exp(-angle * y.imag) if _POWER_MULTIPLIES else length / math.exp(angle * y.imag)
        )
        phase += y.imag * math.log(radius)
    if math.isinf(phase):
        raise ZeroDivisionError("0.0 to a negative or complex power")  # what CPython makes of cos(inf)
    return complex(length * math.cos(phase), length * math.sin(phase))


def _numpy_power(x, y):
    if y == 0:
        return type(x)(1)
    if x == 0:
        return type(x)(0) if y.real > 0 else type(x)(complex(math.nan, math.nan))
    if y.imag != 0 or not abs(y.real) < 100 or not y.real.is_integer():
        return _c_power(x, y)
    if y.real == 1 or y.real == 2 or y.real == 3:
        return x if y.real == 1 else x * x if y.real == 2 else x * (x * x)
    result = _whole_power(x, abs(int(y.real)))
    return result if y.real > 0 else _numpy_quotient(type(x)(1), result)
