# mypy: allow-untyped-defs, allow-untyped-calls
"""Cutting arrays up, and putting elements in or taking them out."""

from __future__ import annotations

import operator

import numpy as np

from jitney.frontend.python.library.arguments import NUMBERS, first_holds, has_axes, is_array_of, is_integer
from jitney.frontend.python.registry import routine
from jitney.frontend.python.types import NONE, List, Number, Tuple


def _can_cut(ary, cuts, axis=None):
    return (
        has_axes(ary)
        and ary.ndim > 0
        and (is_integer(cuts) or isinstance(cuts, (List, Tuple)) or is_array_of(cuts, "i", 1))
    )


@routine("numpy.array_split", when=_can_cut, static=("axis",))
def pieces(ary, indices_or_sections, axis=0):
    length = ary.shape[axis]
    if isinstance(indices_or_sections, (int, np.integer)):
        count = int(indices_or_sections)
        if count <= 0:
            raise ValueError("number sections must be larger than 0.")
        ends = [k * (length // count) + min(k, length % count) for k in range(count + 1)]
    else:
        ends = [0] + [operator.index(cut) for cut in indices_or_sections] + [length]
    rows = ary.swapaxes(axis, 0)
    return [rows[ends[k] : ends[k + 1]].swapaxes(axis, 0) for k in range(len(ends) - 1)]


@routine("numpy.split", when=_can_cut, static=("axis",))
def equal_pieces(ary, indices_or_sections, axis=0):
    if isinstance(indices_or_sections, (int, np.integer)) and ary.shape[axis] % int(indices_or_sections):
        raise ValueError("array split does not result in an equal division")
    return np.array_split(ary, indices_or_sections, axis)


@routine("numpy.hsplit", when=_can_cut)
def columns(ary, indices_or_sections):
    return np.split(ary, indices_or_sections, 1 if ary.ndim > 1 else 0)


@routine("numpy.vsplit", when=lambda ary, cuts: _can_cut(ary, cuts) and ary.ndim > 1)
def rows(ary, indices_or_sections):
    return np.split(ary, indices_or_sections)


def _can_delete(arr, obj, axis):
    return has_axes(arr) and (is_integer(obj) or is_array_of(obj, "bi", 1))


@routine("numpy.delete", when=_can_delete, static=("axis",))
def without(arr, obj, axis=None):
    if axis is None:
        return np.delete(arr.ravel(), obj, 0)
    is_kept = np.ones(len(arr.swapaxes(0, axis)), np.bool_)
    if isinstance(obj, np.ndarray) and obj.dtype.kind == "b" and len(obj) != len(is_kept):
        raise ValueError("a boolean array for delete must match the length of the axis")
    is_kept[obj] = False
    return arr[is_kept] if arr.ndim == 1 else np.take(arr, np.flatnonzero(is_kept), axis)


def _can_insert(arr, obj, values):
    return has_axes(arr, 1) and is_integer(obj) and (isinstance(values, Number) or has_axes(values, 1))


@routine("numpy.insert", when=_can_insert)
def inserted(arr, obj, values):
    if not -len(arr) <= obj <= len(arr):
        raise IndexError(f"index {obj} is out of bounds for axis 0 with size {len(arr)}")
    return np.concatenate((arr[:obj], np.array(values, arr.dtype).ravel(), arr[obj:]))


@routine("numpy.resize", when=first_holds(NUMBERS))
def resized(a, new_shape):
    items, out = a.ravel(), np.zeros(new_shape, a.dtype)
    places = out.reshape(out.size)
    for i in range(len(places) if len(items) else 0):
        places[i] = items[i % len(items)]
    return out


@routine("numpy.trim_zeros", when=first_holds(NUMBERS, 1))
def trimmed(filt):
    first, last = 0, len(filt)
    while first < last and filt[first] == 0:
        first += 1
    while first < last and filt[last - 1] == 0:
        last -= 1
    return filt[first:last]


@routine("numpy.extract", when=lambda condition, arr: has_axes(condition) and has_axes(arr))
def extracted(condition, arr):
    return np.take(arr, np.flatnonzero(condition))


def _have_equal_rank(arr, indices, axis):
    return has_axes(arr, 1, 2) and is_array_of(indices, "i", arr.ndim) and axis is not NONE


@routine("numpy.take_along_axis", when=_have_equal_rank, static=("axis",))
def taken_along(arr, indices, axis=-1):
    lanes = np.moveaxis(arr, axis, -1)
    if arr.ndim == 1:
        return lanes[indices]
    others = np.arange(len(lanes))
    return arr[others[:, None], indices] if axis % 2 else arr[indices, others]
