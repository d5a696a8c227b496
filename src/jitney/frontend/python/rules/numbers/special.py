# mypy: allow-untyped-defs, allow-untyped-calls
"""The functions of `math` that CPython computes itself, not with the C library."""

from __future__ import annotations

import math

from jitney.frontend.python.registry import compiled, routine
from jitney.frontend.python.rules.numbers.conversions import is_numeric
from jitney.frontend.python.rules.numbers.routines import fma
from jitney.frontend.python.types import Tuple


def _all_numeric(*types):
    return all(map(is_numeric, types))


@routine("math.hypot", when=lambda coordinates: _all_numeric(*coordinates.members))
def hypot(*coordinates):
    return _norm(coordinates)


@routine("math.dist", when=lambda p, q: isinstance(p, Tuple) and isinstance(q, Tuple))
def distance(p, q, /):
    if len(p) != len(q):
        raise ValueError("both points must have the same number of dimensions")
    return _norm(_differences(p, q))


@routine("math.dist")
def distance_of_sequences(p, q, /):
    if len(p) != len(q):
        raise ValueError("both points must have the same number of dimensions")
    return _norm([float(x) - float(y) for x, y in zip(p, q)])


def _differences(p, q):
    return () if len(p) == 0 else (float(p[0]) - float(q[0]), *_differences(p[1:], q[1:]))


def _norm(coordinates):
    """The squares are summed with their rounding errors, and one step of Newton's method corrects the root."""
    largest, has_nan = 0.0, False
    for coordinate in coordinates:
        has_nan |= math.isnan(coordinate)
        largest = max(largest, math.fabs(coordinate))
    if has_nan and largest != math.inf:
        return math.nan
    if largest == 0.0 or largest == math.inf:
        return largest
    scale = 2.0**-600 if largest > 1e140 else 2.0**600 if largest < 1e-140 else 1.0
    total = lost = 0.0
    for coordinate in coordinates:
        x = float(coordinate) * scale
        square = x * x
        following = total + square
        lost += (max(total, square) - following) + min(total, square) + fma(x, x, -square)
        total = following
    root = math.sqrt(total + lost)
    return (root + (fma(-root, root, total) + lost) / (2.0 * root)) / scale


@routine("math.isclose", when=_all_numeric)
def is_close(a, b, *, rel_tol=1e-9, abs_tol=0.0):
    if rel_tol < 0.0 or abs_tol < 0.0:
        raise ValueError("tolerances must be non-negative")
    x, y = float(a), float(b)
    if x == y or math.isinf(x) or math.isinf(y):
        return x == y
    gap = abs(y - x)
    return gap <= abs(float(rel_tol) * y) or gap <= abs(float(rel_tol) * x) or gap <= float(abs_tol)


# Lanczos's approximation with 13 terms, as a ratio of polynomials with the lowest power first
_SHIFT = 6.024680040776729583740234375
_NUMERATOR = (
    23531376880.410759688572007674451636754734846804940, 42919803642.649098768957899047001988850926355848959,
    35711959237.355668049440185451547166705960488635843, 17921034426.037209699919755754458931112671403265390,
    6039542586.3520280050642916443072979210699388420708, 1439720407.3117216736632230727949123939715485786772,
    248874557.86205415651146038641322942321632125127801, 31426415.585400194380614231628318205362874684987640,
    2876370.6289353724412254090516208496135991145378768, 186056.26539522349504029498971604569928220784236328,
    8071.6720023658162106380029022722506138218516325024, 210.82427775157934587250973392071336271166969580291,
    2.5066282746310002701649081771338373386264310793408,
)  # fmt: skip
_DENOMINATOR = (
    0.0, 39916800.0, 120543840.0, 150917976.0, 105258076.0, 45995730.0, 13339535.0, 2637558.0, 357423.0,
    32670.0, 1925.0, 66.0, 1.0,
)  # fmt: skip
_FACTORIALS = tuple([float(math.factorial(n)) for n in range(23)])  # the ones that a double holds exactly


@compiled(error_model="numpy")
def _lanczos(x):
    top = bottom = 0.0
    if x < 5.0:
        for k in range(12, -1, -1):
            top, bottom = top * x + _NUMERATOR[k], bottom * x + _DENOMINATOR[k]
    else:
        for k in range(13):
            top, bottom = top / x + _NUMERATOR[k], bottom / x + _DENOMINATOR[k]
    return top / bottom


def _sine_of_half_turns(x):
    """sin(pi * x), from the nearest multiple of a half."""
    rest = math.fmod(abs(x), 2.0)
    quarter = round(2.0 * rest)
    if (2.0 * rest) % 2.0 == 0.5:  # C rounds a tie away from zero
        quarter += 1
    if quarter & 1:
        sine = math.cos(math.pi * (rest - 0.5 * quarter)) * (2 - quarter)
    else:
        sine = math.sin(math.pi * (1.0 - rest if quarter == 2 else rest - 0.5 * quarter))
    return math.copysign(1.0, x) * sine


@routine("math.lgamma", when=is_numeric)
@compiled(error_model="numpy")
def log_gamma(value, /):
    x = float(value)
    size = abs(x)
    if not math.isfinite(x):
        return size
    if x <= 2.0 and x.is_integer():
        if x <= 0.0:
            raise ValueError("math domain error")
        return 0.0
    if size < 1e-20:
        return -math.log(size)
    result = math.log(_lanczos(size)) - _SHIFT
    result += (size - 0.5) * (math.log(size + _SHIFT - 0.5) - 1)
    if x < 0.0:
        result = math.log(math.pi) - math.log(abs(_sine_of_half_turns(size))) - math.log(size) - result
    if math.isinf(result):
        raise OverflowError("math range error")
    return result


@routine("math.gamma", when=is_numeric)
@compiled(error_model="numpy")
def gamma(value, /):
    x = float(value)
    if math.isnan(x) or x == math.inf:
        return x
    if x == -math.inf or (x <= 0.0 and x.is_integer()):
        raise ValueError("math domain error")
    if x <= len(_FACTORIALS) and x.is_integer():
        return _FACTORIALS[int(x) - 1]
    if x < -200.0:
        return 0.0 / _sine_of_half_turns(x)
    result = 1.0 / x if abs(x) < 1e-20 else math.inf if x > 200.0 else _moderate_gamma(x)
    if math.isinf(result):
        raise OverflowError("math range error")
    return result


@compiled(error_model="numpy")
def _moderate_gamma(x):
    size, offset = abs(x), _SHIFT - 0.5
    shifted = size + offset
    error = (shifted - size) - offset if size > offset else (shifted - offset) - size
    correction = error * _SHIFT / shifted
    # A large power is applied in two halves, so that it does not overflow before the rest has scaled it.
    power = shifted ** (size - 0.5 if size < 140.0 else size / 2.0 - 0.25)
    again = 1.0 if size < 140.0 else power
    if x < 0.0:
        result = -math.pi / _sine_of_half_turns(size) / size * math.exp(shifted) / _lanczos(size)
        return (result - correction * result) / power / again
    result = _lanczos(size) / math.exp(shifted)
    return (result + correction * result) * power * again
