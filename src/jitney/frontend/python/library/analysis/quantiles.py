# mypy: allow-untyped-defs, allow-untyped-calls
"""Medians and quantiles, by sorting."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.analysis.lanes import along
from jitney.frontend.python.library.arguments import ORDERED, REALS, first_holds, give_up, is_array_of
from jitney.frontend.python.registry import routine
from jitney.frontend.python.types import FLOAT, FLOAT64, INT, INT64


def _median(a):
    ordered = np.sort(a, None)
    if len(ordered) and np.isnan(ordered[-1]):
        return ordered[-1:].mean()
    return ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1].mean()


def _median_of_numbers(a):
    return _median(a[~np.isnan(a)])


@routine("numpy.median", when=first_holds(ORDERED), static=("axis",))
def median(a, axis=None):
    return along(_median, a.dtype if a.dtype.kind == "f" else np.float64, a, axis)


@routine("numpy.nanmedian", when=first_holds(REALS), static=("axis",))
def median_without_nan(a, axis=None):
    return along(_median_of_numbers, a.dtype if a.dtype.kind == "f" else np.float64, a, axis)


def _of_sorted(ordered, q):
    """Interpolating from the nearer neighbour keeps the result between the two."""
    if np.isnan(ordered[-1]):
        return np.float64(np.nan)
    place = (len(ordered) - 1) * np.float64(q)
    below = int(place)
    low = ordered.dtype.type(ordered[below])
    high = ordered.dtype.type(ordered[min(below + 1, len(ordered) - 1)])
    share = place - below if below < len(ordered) - 1 else place + 1
    return high - (high - low) * (1 - share) if share >= 0.5 else low + (high - low) * share


def _of_sorted_numbers(ordered, q):
    count = len(ordered) - np.count_nonzero(np.isnan(ordered))
    return _of_sorted(ordered[:count], q) if count else np.float64(np.nan)


def _quantiles(pick, a, q, axis):
    if not np.all((q >= 0) & (q <= 1)):
        raise ValueError("Quantiles must be in the range [0, 1]")
    ordered = np.sort(a, axis)
    if not isinstance(q, np.ndarray):
        return along(pick, np.float64, ordered, axis, q)
    rest = () if axis is None else np.moveaxis(a, axis, -1).shape[:-1]
    out = np.empty(q.shape + rest)
    for i in range(len(q)):
        out[i] = along(pick, np.float64, ordered, axis, q[i])
    return out


def _taking(*shares):
    """With float32 on either side, NumPy's versions differ in the precision that they use."""

    def takes(a, q, axis):
        is_wide = is_array_of(a, "iu") or (is_array_of(a, "f") and a.dtype is FLOAT64)
        return is_wide and (q.dtype if is_array_of(q, REALS, 1) else q) in shares

    return takes


_FRACTIONS, _PERCENTS = _taking(FLOAT, FLOAT64), _taking(FLOAT, FLOAT64, INT, INT64)


@routine("numpy.quantile", when=_FRACTIONS, static=("axis",))
def quantile(a, q, axis=None):
    return _quantiles(_of_sorted, a, q, axis)


@routine("numpy.percentile", when=_PERCENTS, static=("axis",))
def percentile(a, q, axis=None):
    return _quantiles(_of_sorted, a, q / 100, axis)


def _without_nan(a, q, axis):
    if a.size == 0:
        give_up("the quantiles of an empty array cannot be taken in compiled code")
    return _quantiles(_of_sorted_numbers, a, q, axis)


@routine("numpy.nanquantile", when=_FRACTIONS, static=("axis",))
def quantile_without_nan(a, q, axis=None):
    return _without_nan(a, q, axis)


@routine("numpy.nanpercentile", when=_PERCENTS, static=("axis",))
def percentile_without_nan(a, q, axis=None):
    return _without_nan(a, q / 100, axis)
