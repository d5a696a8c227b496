# mypy: allow-untyped-defs, allow-untyped-calls
"""Means, spreads and comparisons of whole arrays, made of the same steps as NumPy's so as to round alike."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.arrays import broadcasting, fusion
from jitney.frontend.python.library.arrays.reductions import NO, keys, total
from jitney.frontend.python.registry import emitter, routine
from jitney.frontend.python.rules.numbers import arithmetic
from jitney.frontend.python.rules.numbers.conversions import cast
from jitney.frontend.python.types import FLOAT64, INT64, NONE, Array, Number, dtype_type
from jitney.frontend.python.values import NO_VALUE, Typed
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context

_AXES = ("axis", "keepdims")


def _is_array(a, *others):
    return isinstance(a, Array) and isinstance(a.dtype, Number)


def _is_real(a, *others):
    return _is_array(a) and a.dtype.kind != "c"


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


@routine("numpy.var", "Array.var", when=_is_array, static=_AXES)
def variance(a, axis=None, *, ddof=0, keepdims=False):
    centre = a.mean() if axis is None else a.mean(axis, keepdims=True)
    if a.dtype.kind == "c":
        away = a - centre
        squares = (away.real * away.real + away.imag * away.imag).sum(axis, keepdims=keepdims)
    else:
        squares = np.square(a - centre).sum(axis, keepdims=keepdims)
    count = np.int64(a.size // max(squares.size, 1))
    return (squares / np.maximum(count - ddof, 0)).astype(squares.dtype)


@routine("numpy.std", "Array.std", when=_is_array, static=_AXES)
def deviation(a, axis=None, *, ddof=0, keepdims=False):
    return np.sqrt(np.var(a, axis, ddof=ddof, keepdims=keepdims))


@routine("numpy.ptp", when=_is_real, static=_AXES)
def spread(a, axis=None):
    return a.max(axis) - a.min(axis)


@routine(
    "numpy.average",
    when=lambda a, axis, weights: _is_array(a) and (weights is NONE or axis is NONE),
    static=_AXES,
)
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


@routine("numpy.median", when=_is_real)
def median(a):
    ordered = np.sort(a, None)
    if len(ordered) and np.isnan(ordered[-1]):
        return ordered[-1:].mean()
    return ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1].mean()


# Leaving out NaN


@routine("numpy.nansum", when=_is_array, static=_AXES)
def sum_of_numbers(a, axis=None, *, keepdims=False):
    return np.where(np.isnan(a), a.dtype.type(0), a).sum(axis, keepdims=keepdims)


@routine("numpy.nanmean", when=_is_array, static=_AXES)
def mean_of_numbers(a, axis=None):
    if a.dtype.kind in "biu":
        return a.mean(axis)
    return (np.nansum(a, axis) / np.sum(~np.isnan(a), axis)).astype(a.dtype)


@routine("numpy.nanmin", when=_is_real)
def least_number(a):
    if a.dtype.kind != "f" or np.all(np.isnan(a)):
        return a.min()
    return np.where(np.isnan(a), np.inf, a).min()


@routine("numpy.nanmax", when=_is_real)
def greatest_number(a):
    if a.dtype.kind != "f" or np.all(np.isnan(a)):
        return a.max()
    return np.where(np.isnan(a), -np.inf, a).max()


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


@routine("numpy.array_equal", when=_are_array_like)
def are_equal(a1, a2):
    x, y = np.asarray(a1), np.asarray(a2)
    return x.shape == y.shape and bool(np.all(x == y))
