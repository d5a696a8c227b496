# mypy: allow-untyped-defs, allow-untyped-calls
"""Sorting, searching and counting. The algorithms are in `orderings.py`."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python import operators
from jitney.frontend.python.library.arguments import ORDERED, is_array_of
from jitney.frontend.python.library.arrays import broadcasting, fusion, orderings
from jitney.frontend.python.library.arrays.broadcasting import array_of, for_axis
from jitney.frontend.python.library.arrays.shapes import on_arrays
from jitney.frontend.python.registry import emitter, routine
from jitney.frontend.python.rules import elements, ufuncs
from jitney.frontend.python.rules.creation import new_array
from jitney.frontend.python.rules.numbers.conversions import convert, promote
from jitney.frontend.python.types import BOOL, INT64, NONE
from jitney.frontend.python.values import NO_VALUE, Typed, known, literal, shape_of, static

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context

_LAST = literal(-1)
_KINDS = (None, "quicksort", "mergesort", "stable", "heapsort")


def _is_ordered(type):
    return is_array_of(type, ORDERED) and not type.swapped


@emitter("Array.sort")
def sort_in_place(cx: Context, a: Typed, axis: Typed = _LAST, kind: Typed = NO_VALUE) -> Any:
    if not _is_ordered(a.type) or known(kind) not in _KINDS:
        return NotImplemented
    elements.require_writable(cx, a)

    def along(position: int) -> None:
        broadcasting.each_lane(cx, [a], position, lambda lane: cx.call(orderings.sort_values, lane))

    for_axis(cx, axis, array_of(a).ndim, along)
    return None


@on_arrays("numpy.sort")
def sort(
    cx: Context, a: Typed, axis: Typed = _LAST, kind: Typed = NO_VALUE, *, stable: Typed = NO_VALUE
) -> Any:
    if not _is_ordered(a.type) or stable.type not in (NONE, BOOL):
        return NotImplemented
    result = cx.call("Array.flatten" if axis.type is NONE else "numpy.copy", a)
    cx.call("Array.sort", result, _LAST if axis.type is NONE else axis, kind)
    return result


@on_arrays("numpy.argsort", "Array.argsort")
def argsort(
    cx: Context, a: Typed, axis: Typed = _LAST, kind: Typed = NO_VALUE, *, stable: Typed = NO_VALUE
) -> Any:
    if not _is_ordered(a.type) or known(kind) not in _KINDS or stable.type not in (NONE, BOOL):
        return NotImplemented
    if axis.type is NONE:
        return cx.call("numpy.argsort", cx.call("Array.ravel", a))
    result = new_array(cx, INT64, shape_of(a))

    def along(position: int) -> None:
        broadcasting.each_lane(
            cx, [a, result], position, lambda *lanes: cx.call(orderings.sort_positions, *lanes)
        )

    for_axis(cx, axis, array_of(a).ndim, along)
    return result


@on_arrays("numpy.searchsorted", "Array.searchsorted")
def search(cx: Context, a: Typed, v: Typed, side: Typed = literal("left")) -> Any:  # noqa: B008
    if not _is_ordered(a.type) or array_of(a).ndim != 1 or not fusion.is_array_like(v.type):
        return NotImplemented
    is_right = operators.binary(cx, "==", side, literal("right"))
    is_valid = cx.b.or_(is_right.parts[0], operators.binary(cx, "==", side, literal("left")).parts[0])
    cx.require(is_valid, ValueError, "search side must be 'left' or 'right'")

    def locate(value: Typed) -> Typed:
        type = promote(fusion.dtype_of(a), ufuncs.common_type(value))
        after_equals = is_right if known(is_right) is None else static(known(is_right))
        return cx.call(orderings.insertion_point, a, convert(cx, value, type), after_equals)

    return cx.force(fusion.elementwise(cx, locate, v))


_FLAGS = ("return_index", "return_inverse", "return_counts")


@routine("numpy.unique", when=lambda ar, *flags: _is_ordered(ar), static=_FLAGS)
def unique(ar, return_index=False, return_inverse=False, return_counts=False):
    if return_index or return_inverse:
        order = np.argsort(ar, None)
        ordered = ar.ravel()[order]
    else:
        ordered = np.sort(ar, None)
    is_new = np.ones(len(ordered), np.bool_)
    is_new[1:] = (ordered[1:] != ordered[:-1]) & ~np.isnan(ordered[:-1])
    results: Any = (ordered[is_new],)
    if return_index:
        results += (order[is_new],)
    if return_inverse:
        inverse = np.empty(len(ordered), np.int64)
        inverse[order] = np.cumsum(is_new) - 1
        results += (inverse.reshape(ar.shape),)
    if return_counts:
        results += (np.diff(np.append(np.flatnonzero(is_new), len(ordered))),)
    return results if len(results) > 1 else results[0]


def _can_count(x, weights, minlength):
    return is_array_of(x, "biu", 1) and (weights is NONE or is_array_of(weights, ORDERED, 1))


@routine("numpy.bincount", when=_can_count)
def count_values(x, /, weights=None, minlength=0):
    if minlength < 0 or (len(x) and x.min() < 0):
        raise ValueError("neither the values nor minlength may be negative")
    if weights is not None and len(weights) != len(x):
        raise ValueError("The weights and list don't have the same length.")
    size = max(int(x.max()) + 1 if len(x) else 0, int(minlength))
    counts = np.zeros(size, np.int64 if weights is None else np.float64)
    for i in range(len(x)):
        counts[int(x[i])] += 1 if weights is None else weights[i]
    return counts
