# mypy: allow-untyped-defs, allow-untyped-calls
"""The distributions of `RandomState` that use older methods than those of `Generator`.

Its streams are frozen, and NumPy does not export these routines, so they are written out here: the polar method
for normals, inversion for exponentials, and Marsaglia and Tsang's method for gammas. As in C, a
result may be infinite or NaN.
"""

from __future__ import annotations

import math

from jitney.frontend.python.library.addresses import WORD
from jitney.frontend.python.library.random import streams
from jitney.frontend.python.library.random.streams import next_double
from jitney.frontend.python.registry import compiled, intrinsic
from jitney.frontend.python.types import FLOAT
from jitney.frontend.python.values import Typed, boolean, make_tuple
from jitney.ir.types import DOUBLE, I32

# After its `bitgen_t`, a RandomState has a pointer to that, a flag, and the spare one of a pair of normals.
_HAS_SPARE, _SPARE = streams.BITGEN_SIZE + WORD, streams.BITGEN_SIZE + 2 * WORD


_as_in_c = compiled(error_model="numpy")


@intrinsic
def _swap_spare(cx, stream, is_kept, value):
    """Gives whether there was a spare normal, and its value."""
    b = cx.b
    flag, spare = (b.ptr_add(stream.parts[0], offset) for offset in (_HAS_SPARE, _SPARE))

    def swap():
        old = [boolean(b.icmp("ne", b.load(I32, flag), 0)), Typed(FLOAT, [b.load(DOUBLE, spare)])]
        b.store(flag, b.zext(is_kept.parts[0], I32))
        b.store(spare, value.parts[0])
        return make_tuple(old)

    return streams.exclusively(cx, stream, swap)


def standard_normal(stream):
    has_spare, spare = _swap_spare(stream, False, 0.0)
    if has_spare:
        return spare
    while True:
        x = 2.0 * next_double(stream) - 1.0
        y = 2.0 * next_double(stream) - 1.0
        square = x * x + y * y
        if 0.0 < square < 1.0:
            factor = math.sqrt(-2.0 * math.log(square) / square)
            _swap_spare(stream, True, factor * x)
            return factor * y


def _normal(stream, loc, scale):
    return loc + scale * standard_normal(stream)


@_as_in_c
def _lognormal(stream, mean, sigma):
    return math.exp(_normal(stream, mean, sigma))


def exponential(stream, scale):
    return scale * -math.log(1.0 - next_double(stream))


def _standard_gamma(stream, shape):
    if shape == 1.0:
        return exponential(stream, 1.0)
    if shape == 0.0:
        return 0.0
    return _small_gamma(stream, shape) if shape < 1.0 else _large_gamma(stream, shape)


@_as_in_c
def _small_gamma(stream, shape):
    while True:
        u, v = next_double(stream), exponential(stream, 1.0)
        y = 0.0 if u <= 1.0 - shape else -math.log((1.0 - u) / shape)
        x = math.pow(u if u <= 1.0 - shape else 1.0 - shape + shape * y, 1.0 / shape)
        if x <= v + y:
            return x


@_as_in_c
def _large_gamma(stream, shape):
    d = shape - 1.0 / 3.0
    c = 1.0 / math.sqrt(9.0 * d)
    while True:
        x = standard_normal(stream)
        v = 1.0 + c * x
        if v <= 0.0:
            continue
        v = v * v * v
        u = next_double(stream)
        if u < 1.0 - 0.0331 * (x * x) * (x * x) or math.log(u) < 0.5 * x * x + d * (1.0 - v + math.log(v)):
            return d * v


def _gamma(stream, shape, scale):
    return scale * _standard_gamma(stream, shape)


def _chisquare(stream, df):
    return 2.0 * _standard_gamma(stream, df / 2.0)


@_as_in_c
def _beta(stream, a, b):
    if not (a <= 1.0 and b <= 1.0):
        first = _standard_gamma(stream, a)
        return first / (first + _standard_gamma(stream, b))
    while True:  # Jöhnk's method
        u, v = next_double(stream), next_double(stream)
        x, y = math.pow(u, 1.0 / a), math.pow(v, 1.0 / b)
        if 0.0 < x + y <= 1.0:
            return x / (x + y)
        if x + y == 0.0:
            log_x, log_y = math.log(u) / a, math.log(v) / b
            largest = max(log_x, log_y)
            log_x, log_y = log_x - largest, log_y - largest
            return math.exp(log_x - math.log(math.exp(log_x) + math.exp(log_y)))


@_as_in_c
def _f(stream, dfnum, dfden):
    return (_chisquare(stream, dfnum) * dfden) / (_chisquare(stream, dfden) * dfnum)


@_as_in_c
def _standard_cauchy(stream):
    return standard_normal(stream) / standard_normal(stream)


@_as_in_c
def _standard_t(stream, df):
    normal = standard_normal(stream)
    return math.sqrt(df / 2) * normal / math.sqrt(_standard_gamma(stream, df / 2))


@_as_in_c
def _pareto(stream, a):
    return math.exp(exponential(stream, 1.0) / a) - 1


@_as_in_c
def _weibull(stream, a):
    return 0.0 if a == 0.0 else math.pow(exponential(stream, 1.0), 1.0 / a)


@_as_in_c
def _power(stream, a):
    return math.pow(1 - math.exp(-exponential(stream, 1.0)), 1.0 / a)


def _rayleigh(stream, scale):
    return scale * math.sqrt(-2.0 * math.log1p(-next_double(stream)))


METHODS = {
    "beta": _beta, "chisquare": _chisquare, "exponential": exponential, "f": _f, "gamma": _gamma,
    "lognormal": _lognormal, "normal": _normal, "pareto": _pareto, "power": _power, "rayleigh": _rayleigh,
    "standard_cauchy": _standard_cauchy, "standard_gamma": _standard_gamma, "standard_t": _standard_t,
    "weibull": _weibull,
}  # fmt: skip
