# mypy: allow-untyped-defs, allow-untyped-calls
"""Arrays put together from others."""

from __future__ import annotations

import functools

import numpy as np

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.library.arguments import has_axes
from jitney.frontend.python.library.arrays import broadcasting, fusion
from jitney.frontend.python.library.arrays.broadcasting import ONE, ZERO, array_of, for_axis
from jitney.frontend.python.library.arrays.shapes import with_new_axis
from jitney.frontend.python.registry import emitter, routine
from jitney.frontend.python.rules.creation import as_shape, new_array
from jitney.frontend.python.rules.numbers.conversions import promote
from jitney.frontend.python.types import NONE, Array, List, Number, Tuple, alternatives
from jitney.frontend.python.values import Typed, integer, literal, make_tuple, members, shape_of, strides_of
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.frontend.python.context import Context

    Adjust = Callable[[Typed], Typed]

_FIRST = literal(0)


def _join(cx: Context, pieces: Typed, axis: int, adjust: Adjust) -> Typed:
    """Concatenate a tuple or list of arrays, each of which goes through `adjust` first."""
    b = cx.b

    def fold(start: Typed, step: Callable[[Typed, Typed], Typed]) -> Typed:
        if isinstance(pieces.type, List):
            return iteration.fold(
                cx, pieces, start, lambda state, piece: cx.split(piece, lambda a: step(state, adjust(a)))
            )
        for piece in members(pieces):
            start = step(start, adjust(piece))
        return start

    def measure(total: Typed, piece: Typed) -> Typed:
        if array_of(piece).ndim != len(shape):
            cx.throw(ValueError, "all the input arrays must have same number of dimensions")
        others = [length if k != axis else shape[k] for k, length in enumerate(shape_of(piece))]
        message = "all the input array dimensions except for the concatenation axis must match exactly"
        cx.require(broadcasting.are_equal(cx, others, shape), ValueError, message)
        seen.append(piece)
        return integer(cx.checked(ops.ADD, total.parts[0], shape_of(piece)[axis]))

    def place(offset: Typed, piece: Typed) -> Typed:
        lengths = [*shape[:axis], shape_of(piece)[axis], *shape[axis + 1 :]]
        strides = strides_of(b, result)
        start = b.ptr_add(result.parts[1], b.mul(offset.parts[0], strides[axis]))
        target = broadcasting.view_of(result, lengths, strides, layout if axis == slowest else "A", start)
        fusion.write(cx, target, broadcasting.with_shape(piece, lengths))
        return integer(b.add(offset.parts[0], lengths[axis]))

    shape = list(shape_of(adjust(operators.get_item(cx, pieces, _FIRST))))
    seen: list[Typed] = []
    shape[axis] = fold(integer(0), measure).parts[0]
    # With the floats first, int16 and uint16 each fit a float32, and do not meet in an int32 that does not.
    dtypes = sorted([fusion.dtype_of(piece) for piece in seen], key=lambda dtype: -dtype.rank)
    is_fortran = all(array_of(piece).layout == "F" and ONE not in shape_of(piece) for piece in seen)
    layout, slowest = ("F", len(shape) - 1) if is_fortran else ("C", 0)
    result = new_array(cx, functools.reduce(promote, dtypes), shape, layout)
    fold(integer(0), place)
    return result


def _with_pieces(cx: Context, pieces: Typed, action: Callable[[Typed, int], Typed]) -> Any:
    """Call `action(pieces, ndim of the first)`, once each piece of a tuple is an array of one type."""
    type = pieces.type
    if isinstance(type, List) and isinstance(type.item, Array) and isinstance(type.item.dtype, Number):
        cx.require(operators.truth(cx, pieces), ValueError, "need at least one array to concatenate")
        return action(pieces, type.item.ndim)
    if isinstance(type, List) and not alternatives(type.item):
        cx.throw(ValueError, "need at least one array to concatenate")
    if not isinstance(type, Tuple) or not type.members:
        return NotImplemented
    arrays = [cx.call("numpy.asarray", piece) for piece in members(pieces)]

    def settle(done: list[Typed]) -> Typed:
        if len(done) < len(arrays):
            return cx.split(arrays[len(done)], lambda array: settle([*done, array]))
        if not all(isinstance(array_of(array).dtype, Number) for array in done):
            raise cx.refuse("arrays of records cannot be joined in compiled code", "assign them to slices")
        return action(make_tuple(done), array_of(done[0]).ndim)

    return settle([])


@emitter("numpy.concatenate")
def concatenate(cx: Context, arrays: Typed, /, axis: Typed = _FIRST) -> Any:
    def join(pieces: Typed, ndim: int) -> Typed:
        if axis.type is NONE:
            return _join(cx, pieces, 0, lambda piece: cx.call("Array.ravel", piece))
        if ndim == 0:
            cx.throw(ValueError, "zero-dimensional arrays cannot be concatenated")
        return for_axis(cx, axis, ndim, lambda position: _join(cx, pieces, position, lambda piece: piece))

    return _with_pieces(cx, arrays, join)


@emitter("numpy.stack")
def stack(cx: Context, arrays: Typed, axis: Typed = _FIRST) -> Any:
    def join(pieces: Typed, ndim: int) -> Typed:
        return for_axis(
            cx, axis, ndim + 1, lambda k: _join(cx, pieces, k, lambda piece: with_new_axis(cx, piece, k))
        )

    return _with_pieces(cx, arrays, join)


@emitter("numpy.hstack")
def side_by_side(cx: Context, tup: Typed) -> Any:
    return _with_pieces(
        cx,
        tup,
        lambda pieces, ndim: _join(cx, pieces, int(ndim > 1), lambda a: cx.call("numpy.atleast_1d", a)),
    )


@emitter("numpy.vstack")
def one_above_another(cx: Context, tup: Typed) -> Any:
    return _with_pieces(
        cx, tup, lambda pieces, ndim: _join(cx, pieces, 0, lambda a: cx.call("numpy.atleast_2d", a))
    )


@emitter("numpy.dstack")
def one_behind_another(cx: Context, tup: Typed) -> Any:
    return _with_pieces(
        cx, tup, lambda pieces, ndim: _join(cx, pieces, 2, lambda a: cx.call("numpy.atleast_3d", a))
    )


@emitter("numpy.column_stack")
def as_columns(cx: Context, tup: Typed) -> Any:
    def as_column(piece: Typed) -> Typed:
        return piece if array_of(piece).ndim > 1 else with_new_axis(cx, cx.call("numpy.atleast_1d", piece), 1)

    return _with_pieces(cx, tup, lambda pieces, ndim: _join(cx, pieces, 1, as_column))


@routine("numpy.append", static=("axis",))
def append(arr, values, axis=None):
    return np.concatenate((arr, values), axis)


@routine("numpy.repeat", "Array.repeat", when=lambda a, repeats, axis: axis is NONE)
def repeat(a, repeats, axis=None):
    items = np.ravel(a)
    counts = np.broadcast_to(repeats, items.shape)
    if np.any(np.asarray(repeats) < 0):
        raise ValueError("repeats may not contain negative values.")
    result = np.empty(sum(int(count) for count in counts), items.dtype)
    start = 0
    for item, count in zip(items, counts):
        result[start : start + int(count)] = item
        start += int(count)
    return result


@routine("numpy.repeat", "Array.repeat", when=lambda a, repeats, axis: has_axes(a), static=("axis",))
def repeat_along(a, repeats, axis=None):
    return np.take(a, np.repeat(np.arange(len(a.swapaxes(0, axis))), repeats), axis)


@emitter("numpy.tile")
def tile(cx: Context, A: Typed, reps: Typed) -> Any:
    """Each axis gets a new one before it, along which the array is stretched. Then the pairs are merged."""
    if not isinstance(A.type, Array) or A.type.swapped:
        return NotImplemented
    counts = as_shape(cx, reps)
    missing = len(counts) - A.type.ndim
    counts = [*[ONE] * -missing, *counts]
    lengths, strides = [*[ONE] * missing, *shape_of(A)], [*[ZERO] * missing, *strides_of(cx.b, A)]
    paired = [each for pair in zip(counts, lengths) for each in pair]
    steps = [each for stride in strides for each in (ZERO, stride)]
    tiles = fusion.computed(cx, broadcasting.view_of(A, paired, steps), "C")
    return broadcasting.view_of(tiles, [cx.b.mul(*pair) for pair in zip(counts, lengths)], layout="C")


@routine(
    "numpy.roll",
    when=lambda a, shift, axis: isinstance(a, Array) and isinstance(shift, Number),
    static=("axis",),
)
def roll(a, shift, axis=None):
    if axis is None:
        return np.roll(a.ravel(), shift, 0).reshape(a.shape)
    result = np.empty_like(a)
    source, target = a.swapaxes(0, axis), result.swapaxes(0, axis)
    split = int(shift) % max(len(source), 1)
    target[split:] = source[: len(source) - split]
    target[:split] = source[len(source) - split :]
    return result
