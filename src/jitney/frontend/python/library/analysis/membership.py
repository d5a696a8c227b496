# mypy: allow-untyped-defs, allow-untyped-calls
"""Arrays as sets of numbers."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.arguments import REALS, is_array_of
from jitney.frontend.python.registry import routine
from jitney.frontend.python.rules.numbers.conversions import AS_NUMPY, promote
from jitney.frontend.python.types import Number


def _are_alike(first, second):
    return is_array_of(first, REALS) and is_array_of(second, REALS) and first.dtype is second.dtype


def _can_be_sought(element, among, invert):
    """Integers must not meet in a float, as int64 and uint64 do: NumPy's answer then depends on its method."""
    dtype = element.dtype if is_array_of(element, REALS) else AS_NUMPY.get(element, element)
    if not (isinstance(dtype, Number) and dtype.kind in REALS and is_array_of(among, REALS)):
        return False
    return promote(dtype, among.dtype).rank == max(dtype.rank, among.dtype.rank)


@routine("numpy.isin", when=_can_be_sought)
def is_among(element, test_elements, *, invert=False):
    sought = np.asarray(element)
    dtype = np.result_type(sought, test_elements)
    ordered, out = np.sort(test_elements.astype(dtype, copy=False), None), np.empty(sought.size, np.bool_)
    for i, value in enumerate(sought.astype(dtype, copy=False).flat):
        place = np.searchsorted(ordered, value)
        out[i] = (place < len(ordered) and ordered[place] == value) != bool(invert)
    return out.reshape(sought.shape)


@routine("numpy.intersect1d", when=_are_alike)
def intersection(ar1, ar2):
    distinct = np.unique(ar1)
    return distinct[is_among(distinct, ar2)]


@routine("numpy.setdiff1d", when=_are_alike)
def difference(ar1, ar2):
    distinct = np.unique(ar1)
    return distinct[is_among(distinct, ar2, invert=True)]


@routine("numpy.setxor1d", when=_are_alike)
def symmetric_difference(ar1, ar2):
    return np.sort(np.concatenate((difference(ar1, ar2), difference(ar2, ar1))))


@routine("numpy.union1d", when=lambda ar1, ar2: is_array_of(ar1, REALS) and is_array_of(ar2, REALS))
def union(ar1, ar2):
    return np.unique(np.concatenate((ar1, ar2), None))
