# mypy: allow-untyped-defs, allow-untyped-calls
"""The functions of `np.random`, which draw from NumPy's global `RandomState`."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.addresses import located, word_at
from jitney.frontend.python.library.arguments import has_axes, is_integer
from jitney.frontend.python.library.borrowing import delegate
from jitney.frontend.python.library.random import distributions, old_methods, sharing, streams
from jitney.frontend.python.library.random.streams import next_double, repeat
from jitney.frontend.python.registry import emitter, intrinsic, routine
from jitney.frontend.python.types import Array, List, Number
from jitney.frontend.python.values import NO_VALUE, Typed, static


def _find_stream():
    state = np.random.mtrand._rand
    stream = id(state) + streams.offset_of_stream(state, state._bit_generator)
    if word_at(stream + streams.BITGEN_SIZE) != stream:
        raise LookupError("a RandomState has an unknown layout")
    return stream


@intrinsic
def _stream(cx):
    sharing.require_order(cx)
    return Typed(streams.GLOBAL, [located(cx, _find_stream)])


def _add_distribution(name):
    @emitter(f"numpy.random.{name}")
    def draw(cx, /, *arguments, **keywords):
        bound = distributions.bind(cx, name, arguments, keywords)
        if bound is None:
            return NotImplemented
        stream, (size, *parameters) = cx.call(_stream), bound
        if name in old_methods.METHODS:
            return cx.call(
                repeat, static(old_methods.METHODS[name]), static(float), size, stream, *parameters
            )
        return distributions.sample(cx, name, stream, size, *parameters)


for _name in (*old_methods.METHODS, "gumbel", "laplace", "logistic", "poisson"):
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
    return repeat(old_methods.standard_normal, float, size, _stream())


@routine("numpy.random.randn")
def randn(*shape):
    return standard_normal(None if len(shape) == 0 else shape)


@routine("numpy.random.standard_exponential")
def standard_exponential(size=None):
    return repeat(old_methods.exponential, float, size, _stream(), 1.0)


@routine("numpy.random.uniform")
def uniform(low=0.0, high=1.0, size=None):
    return distributions.uniform(_stream(), low, high, size)


@routine("numpy.random.triangular")
def triangular(left, mode, right, size=None):
    return distributions.triangular(_stream(), left, mode, right, size)


def _interpret(name, out, *parameters):
    out[...] = getattr(np.random, name)(*parameters)


def _interpreted(name, dtype, size, *parameters):
    _stream()
    out = np.empty(1 if size is None else size, dtype)
    delegate(_interpret, name, out, *parameters, out.shape)
    return dtype(out[0]) if size is None else out


def _add_interpreted(name, dtype, *names):
    @emitter(f"numpy.random.{name}")
    def draw(cx, /, *arguments, **keywords):
        given = {"size": NO_VALUE} | dict(zip((*names, "size"), arguments)) | keywords
        fits = len(arguments) <= len(names) + 1 and not keywords.keys() & (*names, "size")[: len(arguments)]
        if (
            not fits
            or given.keys() != {*names, "size"}
            or not all(isinstance(given[each].type, Number) for each in names)
        ):
            return NotImplemented
        return cx.call(
            _interpreted, static(name), static(dtype), given["size"], *[given[each] for each in names]
        )


_add_interpreted("binomial", int, "n", "p")
_add_interpreted("geometric", int, "p")
_add_interpreted("hypergeometric", int, "ngood", "nbad", "nsample")
_add_interpreted("logseries", int, "p")
_add_interpreted("negative_binomial", int, "n", "p")
_add_interpreted("vonmises", float, "mu", "kappa")
_add_interpreted("wald", float, "mean", "scale")
_add_interpreted("zipf", int, "a")


@routine("numpy.random.multinomial", when=lambda n, pvals: is_integer(n) and has_axes(pvals, 1))
def multinomial(n, pvals):
    _stream()
    out = np.empty(len(pvals), np.int64)
    delegate(_interpret, "multinomial", out, n, pvals)
    return out


@routine("numpy.random.dirichlet", when=lambda alpha: has_axes(alpha, 1))
def dirichlet(alpha):
    _stream()
    out = np.empty(len(alpha))
    delegate(_interpret, "dirichlet", out, alpha)
    return out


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
    if np.ndim(a) > 1:
        raise ValueError("a must be 1-dimensional")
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
