# mypy: allow-untyped-defs, allow-untyped-calls
"""Statistics that leave out NaN. Most put a harmless number in its place, as NumPy does, and so round alike."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.analysis.lanes import along
from jitney.frontend.python.library.arguments import NUMBERS, ORDERED, REALS, first_holds, is_array_of
from jitney.frontend.python.registry import routine
from jitney.frontend.python.types import Number

_AXES = ("axis", "keepdims")


def _replaced(a, filler):
    return np.where(np.isnan(a), a.dtype.type(filler), a) if a.dtype.kind in "fc" else a


@routine("numpy.nansum", when=first_holds(NUMBERS), static=_AXES)
def total(a, axis=None, *, keepdims=False):
    return _replaced(a, 0).sum(axis, keepdims=keepdims)


@routine("numpy.nanprod", when=first_holds(NUMBERS), static=_AXES)
def product(a, axis=None, *, keepdims=False):
    return _replaced(a, 1).prod(axis, keepdims=keepdims)


@routine("numpy.nancumsum", when=first_holds(NUMBERS), static=_AXES)
def running_total(a, axis=None):
    return _replaced(a, 0).cumsum(axis)


@routine("numpy.nancumprod", when=first_holds(NUMBERS), static=_AXES)
def running_product(a, axis=None):
    return _replaced(a, 1).cumprod(axis)


@routine("numpy.nanmean", when=first_holds(NUMBERS), static=_AXES)
def mean(a, axis=None, *, keepdims=False):
    if a.dtype.kind in "biu":
        return a.mean(axis, keepdims=keepdims)
    count = np.sum(~np.isnan(a), axis, keepdims=keepdims)
    return (np.nansum(a, axis, keepdims=keepdims) / count).astype(a.dtype)


@routine("numpy.nanvar", when=first_holds(REALS), static=_AXES)
def variance(a, axis=None, *, ddof=0):
    if a.dtype.kind != "f":
        return np.var(a, axis, ddof=ddof)
    away = np.where(np.isnan(a), a.dtype.type(0), a - np.nanmean(a, axis, keepdims=True))
    freedom = np.sum(~np.isnan(a), axis) - ddof
    return np.where(freedom > 0, (away * away).sum(axis) / freedom, np.nan).astype(a.dtype)[()]


@routine("numpy.nanstd", when=first_holds(REALS), static=_AXES)
def deviation(a, axis=None, *, ddof=0):
    return np.sqrt(np.nanvar(a, axis, ddof=ddof))


def _least(a):
    return a.min() if np.isnan(a).all() else np.where(np.isnan(a), np.inf, a).min()


def _greatest(a):
    return a.max() if np.isnan(a).all() else np.where(np.isnan(a), -np.inf, a).max()


@routine("numpy.nanmin", when=first_holds(ORDERED), static=_AXES)
def least(a, axis=None):
    if a.dtype.kind != "f" or (axis is not None and a.size == 0):
        return a.min(axis)
    return along(_least, a.dtype, a, axis)


@routine("numpy.nanmax", when=first_holds(ORDERED), static=_AXES)
def greatest(a, axis=None):
    if a.dtype.kind != "f" or (axis is not None and a.size == 0):
        return a.max(axis)
    return along(_greatest, a.dtype, a, axis)


def _require_a_number(a, axis):
    if a.dtype.kind == "f" and a.size and np.any(np.isnan(a).all(axis)):
        raise ValueError("All-NaN slice encountered")


@routine("numpy.nanargmin", when=first_holds(REALS), static=_AXES)
def position_of_least(a, axis=None):
    _require_a_number(a, axis)
    return np.argmin(_replaced(a, np.inf), axis)


@routine("numpy.nanargmax", when=first_holds(REALS), static=_AXES)
def position_of_greatest(a, axis=None):
    _require_a_number(a, axis)
    return np.argmax(_replaced(a, -np.inf), axis)


def _is_float(x, *others):
    return is_array_of(x, "f") or (isinstance(x, Number) and x.kind == "f")


@routine("numpy.nan_to_num", when=_is_float)
def made_finite(x, *, nan=0.0, posinf=None, neginf=None):
    values = np.asarray(x)
    kind, largest = values.dtype.type, np.finfo(values.dtype).max
    high, low = kind(largest if posinf is None else posinf), kind(-largest if neginf is None else neginf)
    finite = np.where(
        np.isnan(values), kind(nan), np.where(np.isinf(values), np.where(values > 0, high, low), values)
    )
    return finite[()] if values.ndim == 0 else finite
