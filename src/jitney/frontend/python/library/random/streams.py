# mypy: allow-untyped-defs, allow-untyped-calls
"""Drawing from a bit generator with NumPy's own C routines.

NumPy documents a C interface for this: a `bitgen_t` holds a state and the functions that advance it, and
`random_normal(bitgen, loc, scale)` and its kin are exported by the extension module of `Generator`. A
*stream* here is the address of a `bitgen_t`. Both `Generator` and `RandomState` embed one.
"""

from __future__ import annotations

import ctypes
import math
import operator

import numpy as np

from jitney.frontend.python.library.addresses import WORD, located
from jitney.frontend.python.library.arguments import has_axes
from jitney.frontend.python.library.random import sharing
from jitney.frontend.python.registry import intrinsic
from jitney.frontend.python.rules.creation import as_dtype
from jitney.frontend.python.rules.elements import load_number, size_of
from jitney.frontend.python.rules.numbers.conversions import as_double, as_index, cast
from jitney.frontend.python.types import (
    BOOL,
    DTYPES,
    FLOAT,
    INT,
    NONE,
    UINT64,
    Array,
    Number,
    PyType,
    array_type,
)
from jitney.frontend.python.values import Typed, integer, known, make_array, make_tuple, number
from jitney.ir.attributes import PLAIN, ZERO_EXTENDED, Signature
from jitney.ir.flags import NO_UNWIND
from jitney.ir.types import DOUBLE, I1, I64, PTR, VOID, array
from jitney.ir.values import constant, zero

BITGEN_SIZE = 5 * WORD  # state, next_uint64, next_uint32, next_double, next_raw
_NEXT_DOUBLE = 3 * WORD

OWN, GLOBAL = PyType("a generator's stream", (PTR,)), PyType("the global stream", (PTR,))


def offset_of_stream(holder, bit_generator):
    """Where an object keeps its copy of a bit generator's `bitgen_t`. Found by looking, as it is not public."""
    wanted = ctypes.string_at(bit_generator.ctypes.bit_generator.value, BITGEN_SIZE)
    offset = ctypes.string_at(id(holder), type(holder).__basicsize__).find(wanted)
    if offset < 0:
        raise LookupError(f"a {type(holder).__name__} has an unknown layout")
    return offset


def _find_routine(name):
    library = ctypes.CDLL(np.random._generator.__file__)
    return ctypes.cast(library[f"random_{name}"], ctypes.c_void_p).value


def exclusively(cx, stream, action):
    """Emit an action that changes the stream."""
    return sharing.exclusively(cx, action) if stream.type is GLOBAL else action()


def _advance(cx, stream, function, signature, *arguments):
    return exclusively(cx, stream, lambda: cx.b.call(function, list(arguments), signature, NO_UNWIND))


def _run_routine(cx, name, result, stream, *arguments, passing=()):
    signature = Signature(result, [PTR, *[each.type for each in arguments]], None, passing)
    return _advance(cx, stream, located(cx, _find_routine, name), signature, stream.parts[0], *arguments)


@intrinsic
def next_double(cx, stream):
    """Uniform in [0, 1)."""
    b, [bitgen] = cx.b, stream.parts
    function = b.load(PTR, b.ptr_add(bitgen, _NEXT_DOUBLE))
    return Typed(FLOAT, [_advance(cx, stream, function, Signature(DOUBLE, [PTR]), b.load(PTR, bitgen))])


@intrinsic
def call_routine(cx, name, kind, stream, *parameters):
    """`random_NAME(stream, ...)`, which returns a `kind`. Parameters have the types of their C counterparts."""
    type = {float: FLOAT, int: INT}.get(known(kind)) or as_dtype(cx, kind)
    arguments = [each.parts[0] for each in parameters]
    return Typed(type, [_run_routine(cx, known(name), type.parts[0], stream, *arguments)])


@intrinsic
def binomial_draw(cx, stream, n, p):
    """The routine keeps its set-up in a `binomial_t`, whose first field says whether it is filled."""
    setup = cx.b.alloca(array(I64, 32), WORD)
    cx.b.store(setup, zero(I64))
    return Typed(INT, [_run_routine(cx, "binomial", I64, stream, as_double(cx, p), as_index(cx, n), setup)])


def _fill_bounded(cx, stream, dtype, low, span, method, count, address):
    unsigned = DTYPES["u", dtype.size]
    name = "bool" if dtype.kind == "b" else unsigned.name
    bounds = [cast(cx, each, unsigned).parts[0] for each in (low, span)]
    arguments = [
        *bounds,
        count,
        constant(I1, known(method) == "masked"),
        address,
    ]
    narrow = ZERO_EXTENDED if dtype.size < 4 else PLAIN
    passing = [PLAIN, narrow, narrow, PLAIN, ZERO_EXTENDED, PLAIN]
    _run_routine(cx, f"bounded_{name}_fill", VOID, stream, *arguments, passing=passing)


@intrinsic
def fill_bounded(cx, stream, low, span, method, out):
    """Fill a vector from `low` to `low + span`. The old method is "masked", and the new is "lemire"."""
    _fill_bounded(cx, stream, out.type.dtype, low, span, method, out.parts[2], out.parts[1])


@intrinsic
def one_bounded(cx, stream, low, span, method, dtype):
    type = as_dtype(cx, dtype)
    assert isinstance(type, Number)
    place = cx.b.alloca(I64, WORD)
    _fill_bounded(cx, stream, type, low, span, method, constant(I64, 1), place)
    value = load_number(cx, type, place)
    python = {int: INT, bool: BOOL}.get(known(dtype))  # asking for one of these gives a Python number
    return Typed(python, value.parts) if python else value


@intrinsic
def _limits(cx, dtype):
    type = as_dtype(cx, dtype)
    if not isinstance(type, Number) or type.rank > 1:
        raise cx.refuse(f"random integers cannot have the dtype {type}")
    lowest, highest = type.limits
    return make_tuple([integer(lowest), number(UINT64, highest)])


def span_of(low, high, endpoint, dtype):
    """The distance from `low` to the highest integer that may be drawn."""
    lowest, highest = _limits(dtype)
    if low < lowest:
        raise ValueError("low is out of bounds for the dtype")
    if high < low or (high == low and not endpoint):
        raise ValueError("low >= high")
    last = high if endpoint else high - 1
    if last > highest:
        raise ValueError("high is out of bounds for the dtype")
    return _unsigned(last) - _unsigned(low)


@intrinsic
def _unsigned(cx, value):
    return cast(cx, value, UINT64) if value.type is UINT64 else Typed(UINT64, [as_index(cx, value)])


@intrinsic
def flat(cx, out):
    """A new array as a vector."""
    return make_array(array_type(out.type.dtype, 1), out.parts[0], out.parts[1], [size_of(cx, out)])


def integers(stream, low, high, size, dtype, endpoint, method):
    if high is None:
        return integers(stream, 0, low, size, dtype, endpoint, method)
    if size is None:
        return one_bounded(stream, _unsigned(low), span_of(low, high, endpoint, dtype), method, dtype)
    out = np.empty(size, dtype)
    if out.size > 0:
        fill_bounded(stream, _unsigned(low), span_of(low, high, endpoint, dtype), method, flat(out))
    return out


def repeat(draw, dtype, size, *arguments):
    """One `draw(*arguments)`, or an array of them."""
    if size is None:
        return draw(*arguments)
    out = np.empty(size, dtype)
    values = flat(out)
    for i in range(len(values)):
        values[i] = draw(*arguments)
    return out


def shuffle(stream, x):
    """Fisher and Yates's method, from the end, along the first axis."""
    for i in range(len(x) - 1, 0, -1):
        j = call_routine("interval", int, stream, i)
        if isinstance(x, np.ndarray) and x.ndim > 1:
            row = x[j].copy()
            x[j] = x[i]
            x[i] = row
        else:
            x[i], x[j] = x[j], x[i]


def permutation(stream, x):
    out = np.arange(x) if isinstance(x, (int, np.integer)) else np.array(x)
    shuffle(stream, out)
    return out


def population_size(a):
    return len(a) if isinstance(a, np.ndarray) else operator.index(a)


def _cumulative_shares(p, count):
    """Check the probabilities of a choice, and give their running total, scaled to end at 1."""
    if len(p) != count:
        raise ValueError("a and p must have same size")
    totals = np.empty(count)
    total = compensated = lost = 0.0
    for i in range(count):
        share = float(p[i])
        if not share >= 0:
            raise ValueError("probabilities must be numbers that are not negative")
        total += share
        totals[i] = total
        term = share - lost
        lost = (compensated + term) - compensated - term
        compensated += term
    epsilon = 2.0**-23 if p.dtype == np.float32 else 2.0**-52
    if not abs(compensated - 1.0) <= math.sqrt(epsilon):
        raise ValueError("probabilities do not sum to 1")
    for i in range(count):
        totals[i] /= total
    return totals


def _weighted_position(stream, totals):
    return int(np.searchsorted(totals, next_double(stream), side="right"))


@intrinsic
def require_replacement(cx, replace):
    if not known(replace):
        raise cx.refuse("a choice with weights needs replace=True in compiled code")


def weighted_positions(stream, count, size, p):
    return repeat(_weighted_position, int, size, stream, _cumulative_shares(p, count))


def is_plain_choice(*types):
    population, _, _, weights = types[-4:]
    return isinstance(population, (Array, Number)) and (weights is NONE or has_axes(weights, 1))


def chosen(a, positions):
    """The members of a population at a position, or at an array of them."""
    if not isinstance(a, np.ndarray):
        return positions
    if isinstance(positions, np.ndarray):
        return a[flat(positions)].reshape(positions.shape + a.shape[1:])
    return a.dtype.type(a[positions]) if a.ndim == 1 else a[positions]
