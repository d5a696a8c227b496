# mypy: allow-untyped-defs, allow-untyped-calls
"""Describing a sample: statistics that leave out NaN, quantiles, bins and membership."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.analysis.kinds import first_is_real, is_real
from jitney.frontend.python.registry import routine
from jitney.frontend.python.types import FLOAT, INT, NONE


@routine("numpy.nanvar", when=first_is_real)
def variance_without_nan(a, *, ddof=0):
    if a.dtype.kind != "f":
        return np.var(a, ddof=ddof)
    count = np.int64(a.size - np.count_nonzero(np.isnan(a)))
    centre = a.dtype.type(np.nansum(a) / count)
    away = np.where(np.isnan(a), a.dtype.type(0), a - centre)
    return a.dtype.type((away * away).sum() / (count - ddof) if count > ddof else np.nan)


@routine("numpy.nanstd", when=first_is_real)
def deviation_without_nan(a, *, ddof=0):
    return np.sqrt(np.nanvar(a, ddof=ddof))


@routine("numpy.nanmedian", when=first_is_real)
def median_without_nan(a):
    return np.median(a[~np.isnan(a)])


def _nan_replaced(a, filler):
    if a.dtype.kind != "f":
        return a
    if a.size and np.isnan(a).all():
        raise ValueError("All-NaN slice encountered")
    return np.where(np.isnan(a), a.dtype.type(filler), a)


@routine("numpy.nanargmin", when=first_is_real)
def position_of_least(a):
    return np.argmin(_nan_replaced(a, np.inf))


@routine("numpy.nanargmax", when=first_is_real)
def position_of_greatest(a):
    return np.argmax(_nan_replaced(a, -np.inf))


@routine("numpy.nan_to_num", when=lambda x, *others: is_real(x, None, "f"))
def made_finite(x, *, nan=0.0):
    largest = np.finfo(x.dtype).max
    return np.where(np.isnan(x), x.dtype.type(nan), np.minimum(np.maximum(x, -largest), largest))


# Quantiles


def _quantile_of_sorted(ordered, q):
    """Interpolating from the nearer neighbour keeps the result between the two."""
    if not 0 <= q <= 1:
        raise ValueError("Quantiles must be in the range [0, 1]")
    if np.isnan(ordered[-1]):
        return np.float64(np.nan)
    place = (len(ordered) - 1) * q
    below = int(place)
    low, high = ordered[below], ordered[min(below + 1, len(ordered) - 1)]
    share = place - below if below < len(ordered) - 1 else place + 1
    return high - (high - low) * (1 - share) if share >= 0.5 else low + (high - low) * share


def _takes_quantiles(a, q):
    is_double = is_real(a, None, "f") and a.dtype.size == 8
    return is_double and (q is FLOAT or (is_real(q, 1, "f") and q.dtype.size == 8))


@routine("numpy.quantile", when=_takes_quantiles)
def quantile(a, q):
    ordered = np.sort(a, None)
    if not isinstance(q, np.ndarray):
        return _quantile_of_sorted(ordered, q)
    return np.array([_quantile_of_sorted(ordered, each) for each in q])


@routine("numpy.percentile", when=lambda a, q: _takes_quantiles(a, FLOAT if q is INT else q))
def percentile(a, q):
    return quantile(a, q / 100)


# Bins


@routine("numpy.digitize", when=lambda x, bins, right: is_real(bins, 1))
def digitize(x, bins, right=False):
    rises = (bins[1:] >= bins[:-1]).all()
    if not rises and not (bins[1:] <= bins[:-1]).all():
        raise ValueError("bins must be monotonically increasing or decreasing")
    edges = bins if rises else bins[::-1]
    places = np.searchsorted(edges, x, side="left") if right else np.searchsorted(edges, x, side="right")
    return places if rises else len(bins) - places


def _even_edges(a, count, limits):
    if count < 1:
        raise ValueError("`bins` must be positive, when an integer")
    if limits is not None:
        first, last = float(limits[0]), float(limits[1])
    else:
        first, last = (float(a.min()), float(a.max())) if a.size else (0.0, 1.0)
    if not (first <= last and np.isfinite(first) and np.isfinite(last)):
        raise ValueError("the range of a histogram must be finite, and must not fall")
    if first == last:
        first, last = first - 0.5, last + 0.5
    edges = np.linspace(first, last, count + 1)
    if (edges[:-1] >= edges[1:]).any():
        raise ValueError("Too many bins for data range")
    return edges


def _takes_histogram(a, bins, range):
    is_wide = is_real(a, None, "iu") or (is_real(a, None, "f") and a.dtype.size == 8)
    return (is_wide and bins is INT) or (is_real(a) and is_real(bins, 1) and range is NONE)


@routine("numpy.histogram", when=_takes_histogram)
def histogram(a, bins=10, range=None):
    edges = bins if isinstance(bins, np.ndarray) else _even_edges(a, bins, range)
    if not (edges[:-1] <= edges[1:]).all():
        raise ValueError("`bins` must increase monotonically, when an array")
    counts = np.zeros(len(edges) - 1, np.int64)
    scale = len(counts) / (np.float64(edges[-1]) - np.float64(edges[0]))
    for value in a.flat:
        if len(counts) and edges[0] <= value <= edges[-1]:
            if isinstance(bins, np.ndarray):
                place = min(int(np.searchsorted(edges, value, side="right")), len(counts)) - 1
            else:
                place = _bin_near(edges, value, (value - edges[0]) * scale)
            counts[place] += 1
    return counts, edges


def _bin_near(edges, value, estimate):
    """The estimate is off by one at most."""
    last = len(edges) - 2
    place = int(min(estimate, last))
    return place - 1 if value < edges[place] else place + int(place < last and value >= edges[place + 1])


# Membership


def _are_comparable(first, second, *others):
    return is_real(first) and is_real(second) and first.dtype is second.dtype


@routine("numpy.isin", when=_are_comparable)
def is_among(element, test_elements, *, invert=False):
    ordered, out = np.sort(test_elements, None), np.empty(element.size, np.bool_)
    for i, value in enumerate(element.flat):
        place = np.searchsorted(ordered, value)
        out[i] = (place < len(ordered) and ordered[place] == value) != invert
    return out.reshape(element.shape)


@routine("numpy.intersect1d", when=_are_comparable)
def intersection(ar1, ar2):
    distinct = np.unique(ar1)
    return distinct[is_among(distinct, ar2)]


@routine("numpy.setdiff1d", when=_are_comparable)
def difference(ar1, ar2):
    distinct = np.unique(ar1)
    return distinct[is_among(distinct, ar2, invert=True)]


@routine("numpy.union1d", when=_are_comparable)
def union(ar1, ar2):
    return np.unique(np.concatenate((ar1.ravel(), ar2.ravel())))
