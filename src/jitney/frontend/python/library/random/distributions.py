# mypy: allow-untyped-defs, allow-untyped-calls
"""The distributions that are one C routine of NumPy's, with the conditions that it puts on their parameters."""

from __future__ import annotations

import math

import numpy as np

from jitney.frontend.python.library.random.streams import binomial_draw, call_routine, repeat
from jitney.frontend.python.rules.numbers.conversions import as_double
from jitney.frontend.python.types import FLOAT, Number
from jitney.frontend.python.values import NO_VALUE, Typed, literal, static

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LARGEST_RATE = 2.0**63 - 10 * math.sqrt(2.0**63)


def _anything(x):
    return True


def _not_negative(x):
    return math.isnan(x) or math.copysign(1.0, x) > 0


def _positive(x):
    return not x <= 0


def _rate(x):
    return 0 <= x <= _LARGEST_RATE


def _chance(x):
    return 0 < x <= 1


def _chance_below_one(x):
    return 0 <= x < 1


def _above_one(x):
    return x > 1


_LOCATION, _SCALE = ("loc", _anything, 0.0), ("scale", _not_negative, 1.0)

# The type of a draw, then for each parameter its name, its condition and any default
TABLE: dict[str, tuple[Any, ...]] = {
    "beta": (float, ("a", _positive), ("b", _positive)),
    "chisquare": (float, ("df", _positive)),
    "exponential": (float, _SCALE),
    "f": (float, ("dfnum", _positive), ("dfden", _positive)),
    "gamma": (float, ("shape", _not_negative), _SCALE),
    "geometric": (int, ("p", _chance)),
    "gumbel": (float, _LOCATION, _SCALE),
    "laplace": (float, _LOCATION, _SCALE),
    "logistic": (float, _LOCATION, _SCALE),
    "lognormal": (float, ("mean", _anything, 0.0), ("sigma", _not_negative, 1.0)),
    "logseries": (int, ("p", _chance_below_one)),
    "noncentral_chisquare": (float, ("df", _positive), ("nonc", _not_negative)),
    "noncentral_f": (float, ("dfnum", _positive), ("dfden", _positive), ("nonc", _not_negative)),
    "normal": (float, _LOCATION, _SCALE),
    "pareto": (float, ("a", _positive)),
    "poisson": (int, ("lam", _rate, 1.0)),
    "power": (float, ("a", _positive)),
    "rayleigh": (float, _SCALE),
    "standard_cauchy": (float,),
    "standard_gamma": (float, ("shape", _not_negative)),
    "standard_t": (float, ("df", _positive)),
    "vonmises": (float, ("mu", _anything), ("kappa", _not_negative)),
    "wald": (float, ("mean", _positive), ("scale", _positive)),
    "weibull": (float, ("a", _not_negative)),
    "zipf": (int, ("a", _above_one)),
}


def bind(cx, name, arguments, keywords):
    """The size, then the parameters as checked floats; or None if the arguments do not fit."""
    parameters = TABLE[name][1:]
    names = [*[parameter[0] for parameter in parameters], "size"]
    if len(arguments) > len(names) or not set(keywords) <= set(names[len(arguments) :]):
        return None
    given = {parameter[0]: literal(parameter[2]) for parameter in parameters if len(parameter) > 2}
    given |= dict(zip(names, arguments)) | keywords
    if not all(each in given and isinstance(given[each].type, Number) for each in names[:-1]):
        return None
    values = [Typed(FLOAT, [as_double(cx, given[each])]) for each in names[:-1]]
    for (label, condition, *_), value in zip(parameters, values):
        cx.require(cx.call(condition, value).parts[0], ValueError, f"{label} is out of range for {name}")
    return [given.get("size", NO_VALUE), *values]


def sample(cx, name, stream, size, *parameters):
    kind = static(TABLE[name][0])
    return cx.call(repeat, static(call_routine), kind, size, static(name), kind, stream, *parameters)


def uniform(stream, low, high, size):
    width = float(high) - float(low)
    if not math.isfinite(width):
        raise OverflowError("high - low range exceeds valid bounds")
    return repeat(call_routine, float, size, "uniform", float, stream, float(low), width)


def triangular(stream, left, mode, right, size):
    if left > mode or mode > right or left == right:
        raise ValueError("triangular needs left <= mode <= right, and left < right")
    return repeat(
        call_routine, float, size, "triangular", float, stream, float(left), float(mode), float(right)
    )


def binomial(stream, n, p, size):
    if not 0 <= p <= 1 or n < 0:
        raise ValueError("binomial needs n >= 0 and 0 <= p <= 1")
    return repeat(binomial_draw, np.int64, size, stream, n, p)
