"""The `math` module. It calls the C library as CPython does, and raises where CPython does."""

from __future__ import annotations

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules.builtins import to_whole
from jitney.frontend.python.rules.numbers import floats
from jitney.frontend.python.rules.numbers.conversions import as_double, as_index, is_numeric
from jitney.frontend.python.types import FLOAT
from jitney.frontend.python.values import (
    Typed,
    boolean,
    integer,
    is_big,
    known,
    literal,
    make_tuple,
)
from jitney.ir import ops
from jitney.ir.flags import NO_INFINITIES, NO_MEMORY, NO_NANS, WILL_RETURN
from jitney.ir.types import DOUBLE, I32, I64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_DOMAIN, _RANGE = "math domain error", "math range error"
_INFINITY = floats.INFINITY

# For each function of one float: the comparison that its argument (or, after "|", its size) must pass.
# They are unordered, since NaN goes in and comes out without an error.
_DOMAINS: dict[str, tuple[str, float] | None] = {
    "sqrt": ("uge", 0.0), "log2": ("ugt", 0.0), "log10": ("ugt", 0.0), "log1p": ("ugt", -1.0),
    "sin": ("|une", _INFINITY), "cos": ("|une", _INFINITY), "tan": ("|une", _INFINITY),
    "asin": ("|ule", 1.0), "acos": ("|ule", 1.0), "acosh": ("uge", 1.0), "atanh": ("|ult", 1.0),
    "atan": None, "asinh": None, "tanh": None, "erf": None, "erfc": None, "cbrt": None, "fabs": None,
    "exp": None, "exp2": None, "expm1": None, "sinh": None, "cosh": None,
}  # fmt: skip
_MAY_OVERFLOW = ("exp", "exp2", "expm1", "sinh", "cosh")
_OWN_INSTRUCTION = {"sqrt": ops.SQRT, "fabs": ops.FABS}


def _function(*names: str) -> Callable[[Callable[..., Any]], Any]:
    return emitter(*[f"math.{name}" for name in names], unions=True)


def _real(value: Value) -> Typed:
    return Typed(FLOAT, [value])


def _raises(cx: Context, excusing_flag: int) -> bool:
    return cx.options.error_model == "python" and not cx.options.fastmath & excusing_flag


def _require_domain(cx: Context, holding: Value) -> None:
    if _raises(cx, NO_NANS):
        cx.require(holding, ValueError, _DOMAIN)


def _require_no_overflow(cx: Context, result: Value, *arguments: Value) -> None:
    if _raises(cx, NO_INFINITIES):
        holding = cx.b.not_(floats.is_infinite(cx, result))
        for argument in arguments:
            holding = cx.b.or_(holding, floats.is_infinite(cx, argument))
        cx.require(holding, OverflowError, _RANGE)


def _register_unary(name: str, domain: tuple[str, float] | None) -> None:
    @_function(name)
    def unary(cx: Context, value: Typed, /) -> Typed:
        b = cx.b
        if is_big(value) and name.startswith("log"):
            return _logarithm_of_constant(cx, name, value)
        x = as_double(cx, value)
        if domain is not None:
            tested = b.unary(ops.FABS, x) if domain[0][0] == "|" else x
            _require_domain(cx, b.fcmp(domain[0].lstrip("|"), tested, domain[1]))
        if name in _OWN_INSTRUCTION:
            return _real(b.unary(_OWN_INSTRUCTION[name], x, cx.options.fastmath))
        result = floats.library(cx, name, x)
        if name in _MAY_OVERFLOW:
            _require_no_overflow(cx, result, x)
        return _real(result)


for _name, _domain in _DOMAINS.items():
    _register_unary(_name, _domain)


def _logarithm_of_constant(cx: Context, name: str, value: Typed) -> Typed:
    import math

    if known(value) < 0:
        cx.throw(ValueError, _DOMAIN)
    return literal(getattr(math, name)(known(value)))


@_function("log")
def logarithm(cx: Context, value: Typed, base: Typed | None = None, /) -> Typed:
    if base is not None:
        return operators.binary(cx, "/", logarithm(cx, value), logarithm(cx, base))
    if is_big(value):
        return _logarithm_of_constant(cx, "log", value)
    x = as_double(cx, value)
    _require_domain(cx, cx.b.fcmp("ugt", x, 0.0))
    return _real(floats.library(cx, "log", x))


@_function("pow")
def power(cx: Context, base: Typed, exponent: Typed, /) -> Typed:
    b = cx.b
    x, y = as_double(cx, base), as_double(cx, exponent)
    result = floats.binary(cx, "**", x, y, boolean(False).parts[0])

    def check() -> None:
        is_excused = b.not_(b.and_(floats.is_finite(cx, x), floats.is_finite(cx, y)))
        _require_domain(cx, b.or_(is_excused, b.and_(b.fcmp("ord", result, result), b.fcmp("une", x, 0.0))))
        cx.require(is_excused, OverflowError, _RANGE)

    if _raises(cx, NO_INFINITIES):
        cx.choose(floats.is_finite(cx, result), lambda: None, check, floats.USUALLY)
    return _real(result)


@_function("atan2")
def angle(cx: Context, y: Typed, x: Typed, /) -> Typed:
    return _real(floats.library(cx, "atan2", as_double(cx, y), as_double(cx, x)))


@_function("copysign")
def copy_sign(cx: Context, x: Typed, y: Typed, /) -> Typed:
    return _real(cx.b.binary(ops.COPYSIGN, as_double(cx, x), as_double(cx, y)))


def c_function(cx: Context, name: str, *arguments: Value) -> Value:
    """A pure function of the C library that the optimizer knows nothing about."""
    suffix = "" if arguments[0].type is DOUBLE else "f"
    return cx.runtime.call(cx.b, name + suffix, arguments[0].type, *arguments, traits=NO_MEMORY | WILL_RETURN)


def _checked_remainder(cx: Context, result: Value, x: Value, y: Value) -> Typed:
    _require_domain(cx, cx.b.or_(cx.b.fcmp("ord", result, result), cx.b.fcmp("uno", x, y)))
    return _real(result)


@_function("fmod")
def truncated_remainder(cx: Context, dividend: Typed, divisor: Typed, /) -> Typed:
    x, y = as_double(cx, dividend), as_double(cx, divisor)
    return _checked_remainder(cx, cx.b.binary(ops.FREM, x, y), x, y)


@_function("remainder")
def nearest_remainder(cx: Context, dividend: Typed, divisor: Typed, /) -> Typed:
    x, y = as_double(cx, dividend), as_double(cx, divisor)
    return _checked_remainder(cx, c_function(cx, "remainder", x, y), x, y)


@_function("nextafter")
def next_after(cx: Context, x: Typed, y: Typed, /) -> Typed:
    return _real(c_function(cx, "nextafter", as_double(cx, x), as_double(cx, y)))


def scale(cx: Context, x: Value, exponent: Value) -> Value:
    limited = cx.b.binary(ops.SMIN, cx.b.binary(ops.SMAX, exponent, -(2**20)), 2**20)
    return floats.library(cx, "ldexp", x, cx.b.trunc(limited, I32))


@_function("ldexp")
def load_exponent(cx: Context, fraction: Typed, exponent: Typed, /) -> Typed:
    x = as_double(cx, fraction)
    result = scale(cx, x, as_index(cx, exponent))
    _require_no_overflow(cx, result, x)
    return _real(result)


@_function("frexp")
def split_exponent(cx: Context, value: Typed, /) -> Typed:
    b = cx.b
    x, slot = as_double(cx, value), b.alloca(I32)
    fraction = cx.runtime.call(b, "frexp", DOUBLE, x, slot, traits=WILL_RETURN)
    exponent = b.select(floats.is_finite(cx, x), b.sext(b.load(I32, slot), I64), b.constant(I64, 0))
    return make_tuple([_real(fraction), integer(exponent)])


@_function("modf")
def split_fraction(cx: Context, value: Typed, /) -> Typed:
    b = cx.b
    x = as_double(cx, value)
    whole = b.unary(ops.FTRUNC, x)
    fraction = b.select(floats.is_infinite(cx, x), b.constant(DOUBLE, 0.0), b.fsub(x, whole))
    return make_tuple([_real(b.binary(ops.COPYSIGN, fraction, x)), _real(whole)])


@_function("degrees")
def degrees(cx: Context, x: Typed, /) -> Typed:
    return _real(cx.b.fmul(as_double(cx, x), cx.b.constant(DOUBLE, 180 / floats.PI), cx.options.fastmath))


@_function("radians")
def radians(cx: Context, x: Typed, /) -> Typed:
    return _real(cx.b.fmul(as_double(cx, x), cx.b.constant(DOUBLE, floats.PI / 180), cx.options.fastmath))


@_function("isnan")
def is_nan(cx: Context, value: Typed, /) -> Typed:
    x = as_double(cx, value)
    return boolean(cx.b.fcmp("uno", x, x))


@_function("isinf")
def is_infinite(cx: Context, x: Typed, /) -> Typed:
    return boolean(floats.is_infinite(cx, as_double(cx, x)))


@_function("isfinite")
def is_finite(cx: Context, x: Typed, /) -> Typed:
    return boolean(floats.is_finite(cx, as_double(cx, x)))


def _register_rounding(name: str, rounding: ops.Op) -> None:
    @_function(name)
    def whole(cx: Context, x: Typed, /) -> Any:
        if name != "trunc" and getattr(x.type, "is_numpy", False):
            x = _real(as_double(cx, x))  # NumPy's integers have no methods for these
        return to_whole(cx, x, rounding) if is_numeric(x.type) else NotImplemented


for _name, _rounding in (("floor", ops.FLOOR), ("ceil", ops.CEIL), ("trunc", ops.FTRUNC)):
    _register_rounding(_name, _rounding)


@_function("prod")
def product(cx: Context, iterable: Typed, /, *, start: Typed | None = None) -> Typed:
    return iteration.fold(
        cx, iterable, start or literal(1), lambda x, y: cx.force(operators.binary(cx, "*", x, y))
    )
