# mypy: allow-untyped-defs, allow-untyped-calls
"""The functions of `np.random`, which draw from NumPy's global `RandomState`.

Its streams are frozen, so several distributions use older methods than `Generator` does. NumPy does not
export those, and they are written out here: the polar method for normals, inversion for exponentials, and
Marsaglia and Tsang's method for gammas.
"""

from __future__ import annotations

import math

import numpy as np

from jitney.frontend.python.library.borrowing import WORD, delegate, located, word_at
from jitney.frontend.python.library.random import distributions, streams
from jitney.frontend.python.library.random.streams import next_double, repeat
from jitney.frontend.python.registry import emitter, intrinsic, routine
from jitney.frontend.python.types import FLOAT, Array, List
from jitney.frontend.python.values import Typed, boolean, make_tuple, static
from jitney.ir.types import DOUBLE, I32

# After its `bitgen_t`, a RandomState has a pointer to that, a flag, and the spare one of a pair of normals.
_HAS_SPARE, _SPARE = streams.BITGEN_SIZE + WORD, streams.BITGEN_SIZE + 2 * WORD


def _find_stream():
    state = np.random.mtrand._rand
    stream = id(state) + streams.offset_of_stream(state, state._bit_generator)
    if word_at(stream + streams.BITGEN_SIZE) != stream:
        raise LookupError("a RandomState has an unknown layout")
    return stream


@intrinsic
def _stream(cx):
    streams.require_order(cx)
    return Typed(streams.GLOBAL, [located(cx, _find_stream)])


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


def _standard_normal(stream):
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
    return loc + scale * _standard_normal(stream)


def _lognormal(stream, mean, sigma):
    return math.exp(_normal(stream, mean, sigma))


def _exponential(stream, scale):
    return scale * -math.log(1.0 - next_double(stream))


def _standard_gamma(stream, shape):
    if shape == 1.0:
        return _exponential(stream, 1.0)
    if shape == 0.0:
        return 0.0
    return _small_gamma(stream, shape) if shape < 1.0 else _large_gamma(stream, shape)


def _small_gamma(stream, shape):
    while True:
        u, v = next_double(stream), _exponential(stream, 1.0)
        y = 0.0 if u <= 1.0 - shape else -math.log((1.0 - u) / shape)
        x = math.pow(u if u <= 1.0 - shape else 1.0 - shape + shape * y, 1.0 / shape)
        if x <= v + y:
            return x


def _large_gamma(stream, shape):
    d = shape - 1.0 / 3.0
    c = 1.0 / math.sqrt(9.0 * d)
    while True:
        x = _standard_normal(stream)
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


_OLD_METHODS = {
    "beta": _beta, "chisquare": _chisquare, "exponential": _exponential, "gamma": _gamma,
    "lognormal": _lognormal, "normal": _normal, "standard_gamma": _standard_gamma,
}  # fmt: skip


def _add_distribution(name):
    @emitter(f"numpy.random.{name}")
    def draw(cx, /, *arguments, **keywords):
        bound = distributions.bind(cx, name, arguments, keywords)
        if bound is None:
            return NotImplemented
        stream, (size, *parameters) = cx.call(_stream), bound
        if name in _OLD_METHODS:
            return cx.call(repeat, static(_OLD_METHODS[name]), static(float), size, stream, *parameters)
        return distributions.sample(cx, name, stream, size, *parameters)


for _name in (*_OLD_METHODS, "gumbel", "laplace", "logistic", "poisson"):
    _add_distribution(_name)


def _interpret_seed(seed):
    np.random.seed(seed)


@routine("numpy.random.seed")
def set_seed(seed=None):
    _stream()
    delegate(_interpret_seed, seed)


@routine("numpy.random.random", "numpy.random.random_sample", "numpy.random.ranf", "numpy.random.sample")
def random(size=None):
    return repeat(next_double, float, size, _stream())


@routine("numpy.random.rand")
def rand(*shape):
    return random(None if len(shape) == 0 else shape)


@routine("numpy.random.standard_normal")
def standard_normal(size=None):
    return repeat(_standard_normal, float, size, _stream())


@routine("numpy.random.randn")
def randn(*shape):
    return standard_normal(None if len(shape) == 0 else shape)


@routine("numpy.random.standard_exponential")
def standard_exponential(size=None):
    return repeat(_exponential, float, size, _stream(), 1.0)


@routine("numpy.random.uniform")
def uniform(low=0.0, high=1.0, size=None):
    return distributions.uniform(_stream(), low, high, size)


@routine("numpy.random.triangular")
def triangular(left, mode, right, size=None):
    return distributions.triangular(_stream(), left, mode, right, size)


def _interpret_binomial(n, p, out):
    out[...] = np.random.binomial(n, p, out.shape)


@routine("numpy.random.binomial")
def binomial(n, p, size=None):
    _stream()
    out = np.empty(1 if size is None else size, np.int64)
    delegate(_interpret_binomial, n, p, out)
    return out[0] if size is None else out


@routine("numpy.random.randint")
def randint(low, high=None, size=None, dtype=int):
    return streams.integers(_stream(), low, high, size, dtype, False, "masked")


@routine("numpy.random.shuffle", when=lambda x: isinstance(x, (Array, List)))
def shuffle(x):
    streams.shuffle(_stream(), x)


@routine("numpy.random.permutation")
def permutation(x):
    return streams.permutation(_stream(), x)


@routine("numpy.random.choice", when=streams.is_plain_choice, static=("replace",))
def choice(a, size=None, replace=True, p=None):
    count = streams.population_size(a)
    if p is not None:
        streams.require_replacement(replace)
        return streams.chosen(a, streams.weighted_positions(_stream(), count, size, p))
    if replace:
        return streams.chosen(a, randint(0, count, size))
    distinct = np.empty(1 if size is None else size, np.int64)
    if distinct.size > max(count, 0):
        raise ValueError("Cannot take a larger sample than population when 'replace=False'")
    streams.flat(distinct)[:] = permutation(count)[: distinct.size]
    return streams.chosen(a, distinct[0] if size is None else distinct)
