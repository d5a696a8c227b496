# mypy: allow-untyped-defs, allow-untyped-calls
"""The `cmath` module. The ordinary cases are compiled; infinities, NaNs and the ends of the range go to CPython."""

from __future__ import annotations

import cmath
import math

from jitney.frontend.python.registry import emitter, intrinsic, routine
from jitney.frontend.python.rules.numbers.complexes import libm
from jitney.frontend.python.rules.numbers.conversions import convert, is_numeric
from jitney.frontend.python.types import COMPLEX

_LARGEST_EXPONENT = 708.0  # up to which `exp`, `cosh` and `sinh` cannot overflow


@intrinsic
def _in_python(cx, name, z):
    return cx.call_python(getattr(cmath, name.type.value), [z], COMPLEX)


def _is_ordinary(z):
    return abs(z.real) < 1e300 and abs(z.imag) < 1e300 and max(abs(z.real), abs(z.imag)) > 1e-300


@routine("cmath.exp", when=is_numeric)
def exponential(value, /):
    z = complex(value)
    if not (z.real < _LARGEST_EXPONENT and math.isfinite(z.real) and math.isfinite(z.imag)):
        return _in_python("exp", z)
    length = math.exp(z.real)
    return complex(length * math.cos(z.imag), length * math.sin(z.imag))


@routine("cmath.sqrt", when=is_numeric)
def square_root(value, /):
    z = complex(value)
    if z == 0:
        return complex(0.0, z.imag)
    if not _is_ordinary(z):
        return _in_python("sqrt", z)
    eighth = abs(z.real) / 8.0
    larger = 2.0 * math.sqrt(eighth + libm("hypot", eighth, abs(z.imag) / 8.0))
    smaller = abs(z.imag) / (2.0 * larger)
    if z.real >= 0.0:
        return complex(larger, math.copysign(smaller, z.imag))
    return complex(smaller, math.copysign(larger, z.imag))


@routine("cmath.log", when=is_numeric)
def logarithm(value, /):
    z = complex(value)
    if z == 0:
        raise ValueError("math domain error")
    if not _is_ordinary(z):
        return _in_python("log", z)
    radius = libm("hypot", z.real, z.imag)
    if 0.71 <= radius <= 1.73:  # near 1, the logarithm of the radius would lose digits
        larger, smaller = max(abs(z.real), abs(z.imag)), min(abs(z.real), abs(z.imag))
        return complex(math.log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2.0, phase(z))
    return complex(math.log(radius), phase(z))


@routine("cmath.log", when=lambda value, base: is_numeric(value) and is_numeric(base))
def logarithm_to_base(value, base, /):
    top, bottom = logarithm(value), logarithm(base)
    if bottom == 0:
        raise ValueError("math domain error")
    return top / bottom


@routine("cmath.log10", when=is_numeric)
def decimal_logarithm(value, /):
    natural = logarithm(value)
    return complex(natural.real / math.log(10.0), natural.imag / math.log(10.0))


def _is_moderate(z):
    return abs(z.real) < _LARGEST_EXPONENT and math.isfinite(z.imag)


@routine("cmath.cosh", when=is_numeric)
def hyperbolic_cosine(value, /):
    z = complex(value)
    if not _is_moderate(z):
        return _in_python("cosh", z)
    return complex(math.cos(z.imag) * math.cosh(z.real), math.sin(z.imag) * math.sinh(z.real))


@routine("cmath.sinh", when=is_numeric)
def hyperbolic_sine(value, /):
    z = complex(value)
    if not _is_moderate(z):
        return _in_python("sinh", z)
    return complex(math.cos(z.imag) * math.sinh(z.real), math.sin(z.imag) * math.cosh(z.real))


@routine("cmath.tanh", when=is_numeric)
def hyperbolic_tangent(value, /):
    z = complex(value)
    if not _is_moderate(z):
        return _in_python("tanh", z)
    along, across, secant = math.tanh(z.real), math.tan(z.imag), 1.0 / math.cosh(z.real)
    scale = 1.0 + (along * across) * (along * across)
    return complex(along * (1.0 + across * across) / scale, across / scale * secant * secant)


def _turned_left(z):
    return complex(-z.imag, z.real)


def _turned_right(z):
    return complex(z.imag, -z.real)


@routine("cmath.cos", when=is_numeric)
def cosine(value, /):
    return hyperbolic_cosine(_turned_left(complex(value)))


@routine("cmath.sin", when=is_numeric)
def sine(value, /):
    return _turned_right(hyperbolic_sine(_turned_left(complex(value))))


@routine("cmath.tan", when=is_numeric)
def tangent(value, /):
    return _turned_right(hyperbolic_tangent(_turned_left(complex(value))))


def _register_in_python(name):
    @emitter(f"cmath.{name}")
    def call(cx, value, /):
        return cx.call_python(getattr(cmath, name), [convert(cx, value, COMPLEX)], COMPLEX)


for _name in ("acos", "acosh", "asin", "asinh", "atan", "atanh"):
    _register_in_python(_name)


@routine("cmath.phase", when=is_numeric)
def phase(value, /):
    return math.atan2(complex(value).imag, complex(value).real)


@routine("cmath.polar", when=is_numeric)
def polar(value, /):
    return abs(complex(value)), phase(value)


@routine("cmath.rect", when=lambda *types: all(map(is_numeric, types)))
def rectangular(radius, angle, /):
    length = float(radius)
    return complex(
        length * math.cos(angle),
        float(angle) * math.copysign(1.0, length) if angle == 0 else length * math.sin(angle),
    )


@routine("cmath.isnan", when=is_numeric)
def is_nan(value, /):
    return math.isnan(value.real) or math.isnan(value.imag)


@routine("cmath.isinf", when=is_numeric)
def is_infinite(value, /):
    return math.isinf(value.real) or math.isinf(value.imag)


@routine("cmath.isfinite", when=is_numeric)
def is_finite(value, /):
    return math.isfinite(value.real) and math.isfinite(value.imag)
