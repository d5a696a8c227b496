# mypy: allow-untyped-defs, allow-untyped-calls
"""Means, spreads and comparisons of whole arrays, made of the same steps as NumPy's so as to round alike."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.arguments import NUMBERS, ORDERED, first_holds, has_axes
from jitney.frontend.python.library.arrays import broadcasting, fusion
from jitney.frontend.python.library.arrays.reductions import NO, keys, total
from jitney.frontend.python.registry import emitter, routine
from jitney.frontend.python.rules.numbers import arithmetic
from jitney.frontend.python.rules.numbers.conversions import cast
from jitney.frontend.python.types import FLOAT64, INT64, NONE, dtype_type
from jitney.frontend.python.values import NO_VALUE, Typed
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context

_AXES = ("axis", "keepdims")


@emitter(*keys("mean"), lazy=True)
def mean(
    cx: Context, a: Typed, axis: Typed = NO_VALUE, dtype: Typed = NO_VALUE, *, keepdims: Typed = NO
) -> Any:
    if not fusion.is_array(a.type):
        is_usable = fusion.is_array_like(a.type)
        return (
            cx.call("numpy.mean", fusion.array_like(cx, a), axis, dtype, keepdims=keepdims)
            if is_usable
            else NotImplemented
        )
    if dtype.type is NONE and getattr(fusion.dtype_of(a), "rank", 2) < 2:
        dtype = Typed(dtype_type(FLOAT64))
    sums = total(cx, a, axis, dtype, keepdims=keepdims)
    if sums is NotImplemented:
        return sums
    b, size = cx.b, broadcasting.product(cx, fusion.shape(a))

    def divide(result: Typed) -> Typed:
        count = Typed(
            INT64, [b.udiv(size, b.binary(ops.UMAX, broadcasting.product(cx, fusion.shape(result)), 1))]
        )
        return fusion.elementwise(
            cx, lambda x: cast(cx, arithmetic.binary(cx, "/", x, count), x.type), result
        )

    return cx.split(sums, lambda result: cx.force(divide(result)))


@routine("numpy.var", "Array.var", when=first_holds(NUMBERS), static=_AXES)
def variance(a, axis=None, *, ddof=0, keepdims=False):
    if a.ndim == 0 and axis is None:
        return np.var(a.reshape(1), ddof=ddof)
    centre = a.mean() if axis is None else a.mean(axis, keepdims=True)
    if a.dtype.kind == "c":
        away = a - centre
        squares = (away.real * away.real + away.imag * away.imag).sum(axis, keepdims=keepdims)
    else:
        squares = np.square(a - centre).sum(axis, keepdims=keepdims)
    count = np.int64(a.size // max(squares.size, 1))
    return (squares / np.maximum(count - ddof, 0)).astype(squares.dtype)


@routine("numpy.std", "Array.std", when=first_holds(NUMBERS), static=_AXES)
def deviation(a, axis=None, *, ddof=0, keepdims=False):
    return np.sqrt(np.var(a, axis, ddof=ddof, keepdims=keepdims))


@routine("numpy.ptp", when=first_holds(ORDERED), static=_AXES)
def spread(a, axis=None, *, keepdims=False):
    return a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)


def _can_average(a, axis, weights):
    return has_axes(a) and (weights is NONE or (has_axes(weights) and axis is NONE))


@routine("numpy.average", when=_can_average, static=_AXES)
def average(a, axis=None, weights=None):
    if weights is None:
        return a.mean(axis)
    if a.shape != weights.shape:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    dtype = np.result_type(a, weights, np.float64) if a.dtype.kind in "biu" else np.result_type(a, weights)
    scale = weights.sum(dtype=dtype)
    if scale == 0:
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return np.sum(a.astype(dtype) * weights.astype(dtype)) / scale


# Comparisons


def _are_array_like(a, b, *others):
    return fusion.is_array_like(a) and fusion.is_array_like(b)


@routine("numpy.isclose", when=_are_array_like)
def is_close(a, b, rtol=1e-5, atol=1e-8, equal_nan=False):
    x: Any = a if np.isscalar(a) else np.asarray(a)
    y: Any = b * 1.0 if np.ndim(b) == 0 else np.asarray(b) * 1.0
    is_near = (np.abs(x - y) <= atol + rtol * np.abs(y)) & np.isfinite(y)
    return is_near | (x == y) | (np.isnan(x) & np.isnan(y) & bool(equal_nan))


@routine("numpy.allclose", when=_are_array_like)
def are_close(a, b, rtol=1e-5, atol=1e-8, equal_nan=False):
    return bool(np.all(np.isclose(a, b, rtol, atol, equal_nan)))


@routine("numpy.array_equal", when=_are_array_like, static=("equal_nan",))
def are_equal(a1, a2, equal_nan=False):
    x, y = np.asarray(a1), np.asarray(a2)
    return x.shape == y.shape and bool(
        np.all((x == y) | (np.isnan(x) & np.isnan(y)) if equal_nan else x == y)
    )
