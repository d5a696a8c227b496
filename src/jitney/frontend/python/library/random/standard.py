# mypy: allow-untyped-defs, allow-untyped-calls
"""Python's `random` module. Each function uses up the stream as CPython's does, and so draws the same values."""

from __future__ import annotations

import math
import operator
import random

from jitney.frontend.python.library.random.sharing import require_order
from jitney.frontend.python.library.random.twister import one_word, swap_spare, two_words
from jitney.frontend.python.registry import emitter, intrinsic, routine
from jitney.frontend.python.types import NONE, RANGE, Array, List, Number, Tuple, is_text
from jitney.frontend.python.values import FALSE, NO_VALUE

_RATIO_BOUND = 4 * math.exp(-0.5) / math.sqrt(2.0)


def _are_reals(*types):
    return all(isinstance(type, Number) and type.kind != "c" for type in types)


def _interpret_seed(a):
    random.seed(a)


@emitter("random.seed")
def seed(cx, a=NO_VALUE):
    require_order(cx)
    cx.call_python(_interpret_seed, [a])


@routine("random.random")
def fraction():
    high, low = two_words()
    return ((high >> 5) * 2**26 + (low >> 6)) / 2.0**53


@intrinsic
def _overflow(cx):
    cx.require_fit(FALSE)


def _bits(count):
    """From 1 to 63 of them."""
    if count <= 32:
        return one_word() >> (32 - count)
    low, high = two_words()
    return (high >> (64 - count)) << 32 | low


@routine("random.getrandbits", static=("k",))
def bits(k, /):
    if k < 0:
        raise ValueError("number of bits must be non-negative")
    if k == 64:
        low, high = two_words()
        return (high << 32 | low) & (2**64 - 1)
    if k > 64:
        _overflow()
    return _bits(operator.index(k)) if k else 0


def _below(limit):
    count = limit.bit_length()
    while (drawn := _bits(count)) >= limit:
        pass
    return drawn


@routine("random.randrange")
def from_range(start, stop=None, step=1):
    if stop is None and step != 1:
        raise TypeError("Missing a non-None stop argument")
    span = range(start) if stop is None else range(start, stop, step)
    if len(span) == 0:
        raise ValueError("empty range for randrange()")
    return span[_below(len(span))]


@routine("random.randint")
def between(a, b):
    return from_range(a, operator.index(b) + 1)


@routine(
    "random.choice", when=lambda seq: isinstance(seq, (List, Tuple, Array)) or seq is RANGE or is_text(seq)
)
def choice(seq):
    if len(seq) == 0:
        raise IndexError("Cannot choose from an empty sequence")
    return seq[_below(len(seq))]


@routine("random.shuffle", when=lambda x: isinstance(x, List) or (isinstance(x, Array) and x.ndim == 1))
def shuffle(x):
    for i in range(len(x) - 1, 0, -1):
        j = _below(i + 1)
        x[i], x[j] = x[j], x[i]


@routine("random.uniform", when=_are_reals)
def uniform(a, b):
    return a + (b - a) * fraction()


@routine("random.gauss", when=_are_reals)
def gauss(mu=0.0, sigma=1.0):
    """Box and Muller's method, which gives two at a time."""
    has_spare, normal = swap_spare(False, 0.0)
    if not has_spare:
        angle = fraction() * math.tau
        radius = math.sqrt(-2.0 * math.log(1.0 - fraction()))
        normal = math.cos(angle) * radius
        swap_spare(True, math.sin(angle) * radius)
    return mu + normal * sigma


@routine("random.normalvariate", when=_are_reals)
def normal(mu=0.0, sigma=1.0):
    """Kinderman and Monahan's ratio of uniforms."""
    while True:
        across, up = fraction(), 1.0 - fraction()
        ratio = _RATIO_BOUND * (across - 0.5) / up
        if ratio * ratio / 4.0 <= -math.log(up):
            return mu + ratio * sigma


@routine("random.lognormvariate", when=_are_reals)
def lognormal(mu, sigma):
    return math.exp(normal(mu, sigma))


@routine("random.expovariate", when=_are_reals)
def exponential(lambd):
    return -math.log(1.0 - fraction()) / lambd


@routine("random.paretovariate", when=_are_reals)
def pareto(alpha):
    return (1.0 - fraction()) ** (-1.0 / alpha)


@routine("random.weibullvariate", when=_are_reals)
def weibull(alpha, beta):
    return alpha * (-math.log(1.0 - fraction())) ** (1.0 / beta)


@routine(
    "random.triangular",
    when=lambda low, high, mode: _are_reals(low, high) and (mode is NONE or _are_reals(mode)),
)
def triangular(low=0.0, high=1.0, mode=None):
    share = fraction()
    try:
        peak = 0.5 if mode is None else (mode - low) / (high - low)
    except ZeroDivisionError:
        return low
    if share > peak:
        return high + (low - high) * math.sqrt((1.0 - share) * (1.0 - peak))
    return low + (high - low) * math.sqrt(share * peak)


@routine("random.sample", when=lambda population, k: isinstance(population, List) or population is RANGE)
def sample(population, k):
    """From a copy that shrinks, or by drawing again after a repeat if a set of the draws is the smaller."""
    count = len(population)
    if not 0 <= k <= count:
        raise ValueError("Sample larger than population or is negative")
    drawn = []
    if count <= 21 + (4 ** math.ceil(math.log(k * 3, 4)) if k > 5 else 0):
        rest = list(population)
        for _ in range(k):
            position = _below(len(rest))
            drawn.append(rest[position])
            rest[position] = rest[-1]
            rest.pop()
        return drawn
    taken = set()
    while len(drawn) < k:
        position = _below(count)
        if position not in taken:
            taken.add(position)
            drawn.append(population[position])
    return drawn
