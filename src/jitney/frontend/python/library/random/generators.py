# mypy: allow-untyped-defs, allow-untyped-calls
"""The methods of `np.random.Generator`. They advance the caller's generator, but do not take its lock."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.addresses import located
from jitney.frontend.python.library.random import distributions, sharing, streams
from jitney.frontend.python.library.random.streams import call_routine, flat, next_double, one_bounded, repeat
from jitney.frontend.python.registry import emitter, intrinsic, routine
from jitney.frontend.python.rules.creation import as_dtype
from jitney.frontend.python.types import Array, List
from jitney.frontend.python.values import Typed, boolean


def _find_offset():
    generator = np.random.default_rng(0)
    return streams.offset_of_stream(generator, generator.bit_generator)


@intrinsic
def _stream(cx, generator):
    sharing.require_order(cx)
    return Typed(streams.OWN, [cx.b.ptr_add(generator.parts[0], cx.b.ptrtoint(located(cx, _find_offset)))])


@intrinsic
def _is_single(cx, dtype):
    type = as_dtype(cx, dtype)
    if type.name not in ("float32", "float64"):
        raise cx.refuse(f"random floats cannot have the dtype {type}")
    return boolean(type.size == 4)


def _add_distribution(name):
    @emitter(f"Generator.{name}")
    def draw(cx, generator, /, *arguments, **keywords):
        bound = distributions.bind(cx, name, arguments, keywords)
        if bound is None:
            return NotImplemented
        return distributions.sample(cx, name, cx.call(_stream, generator), *bound)


for _name in distributions.TABLE:
    _add_distribution(_name)


def _single(name, stream):
    return float(call_routine(name, np.float32, stream))


@routine("Generator.random")
def random(generator, size=None, dtype=np.float64):
    if _is_single(dtype):
        return repeat(_single, dtype, size, "standard_uniform_f", _stream(generator))
    return repeat(next_double, dtype, size, _stream(generator))


@routine("Generator.standard_normal")
def standard_normal(generator, size=None, dtype=np.float64):
    if _is_single(dtype):
        return repeat(_single, dtype, size, "standard_normal_f", _stream(generator))
    return repeat(call_routine, dtype, size, "standard_normal", float, _stream(generator))


@routine("Generator.standard_exponential")
def standard_exponential(generator, size=None, dtype=np.float64):
    if _is_single(dtype):
        return repeat(_single, dtype, size, "standard_exponential_f", _stream(generator))
    return repeat(call_routine, dtype, size, "standard_exponential", float, _stream(generator))


@routine("Generator.uniform")
def uniform(generator, low=0.0, high=1.0, size=None):
    width = float(high) - float(low)
    if np.signbit(width) and np.isfinite(width):
        raise ValueError("high - low < 0")
    return distributions.uniform(_stream(generator), low, high, size)


@routine("Generator.triangular")
def triangular(generator, left, mode, right, size=None):
    return distributions.triangular(_stream(generator), left, mode, right, size)


@routine("Generator.binomial")
def binomial(generator, n, p, size=None):
    return distributions.binomial(_stream(generator), n, p, size)


@routine("Generator.integers")
def integers(generator, low, high=None, size=None, dtype=np.int64, endpoint=False):
    return streams.integers(_stream(generator), low, high, size, dtype, endpoint, "lemire")


@routine("Generator.shuffle", when=lambda generator, x: isinstance(x, (Array, List)))
def shuffle(generator, x):
    streams.shuffle(_stream(generator), x)


@routine("Generator.permutation")
def permutation(generator, x):
    return streams.permutation(_stream(generator), x)


def _up_to(stream, last):
    return int(one_bounded(stream, 0, last, "lemire", np.int64))


def _shuffle_tail(stream, values, first):
    for i in range(len(values) - 1, first - 1, -1):
        j = _up_to(stream, i)
        values[i], values[j] = values[j], values[i]


def _fill_distinct(stream, count, out):
    """A large share is the tail of a partial shuffle. A small one is drawn by Floyd's method."""
    wanted = len(out)
    if count > 10000 and wanted > count // 50:
        everything = np.arange(count)
        _shuffle_tail(stream, everything, max(count - wanted, 1))
        out[:] = everything[count - wanted :]
        return
    taken = set()
    for i in range(wanted):
        last = count - wanted + i
        position = _up_to(stream, last)
        if position in taken:
            position = last
        taken.add(position)
        out[i] = position
    _shuffle_tail(stream, out, 1)


@routine("Generator.choice", when=streams.is_plain_choice, static=("replace",))
def choice(generator, a, size=None, replace=True, p=None):
    stream, count = _stream(generator), streams.population_size(a)
    if p is not None:
        streams.require_replacement(replace)
        return streams.chosen(a, streams.weighted_positions(stream, count, size, p))
    if replace:
        positions = streams.integers(stream, 0, count, size, np.int64, False, "lemire")
        return streams.chosen(a, int(positions) if size is None else positions)
    distinct = np.empty(1 if size is None else size, np.int64)
    if distinct.size > max(count, 0):
        raise ValueError("Cannot take a larger sample than population when replace is False")
    _fill_distinct(stream, count, flat(distinct))
    return streams.chosen(a, distinct[0] if size is None else distinct)
