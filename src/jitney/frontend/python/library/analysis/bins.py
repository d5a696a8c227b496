# mypy: allow-untyped-defs, allow-untyped-calls
"""Sorting values into bins."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.arguments import REALS, give_up, is_array_of
from jitney.frontend.python.registry import routine
from jitney.frontend.python.types import INT, NONE


def _require_no_nan(edges):
    if np.isnan(edges).any():
        give_up("the edges of bins cannot be NaN in compiled code")


@routine("numpy.digitize", when=lambda x, bins, right: is_array_of(bins, REALS, 1))
def digitize(x, bins, right=False):
    _require_no_nan(bins)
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
    is_wide = is_array_of(a, "iu") or (is_array_of(a, "f") and a.dtype.size == 8)
    return (is_wide and bins is INT) or (
        is_array_of(a, REALS) and is_array_of(bins, REALS, 1) and range is NONE
    )


@routine("numpy.histogram", when=_takes_histogram)
def histogram(a, bins=10, range=None):
    edges = bins if isinstance(bins, np.ndarray) else _even_edges(a, bins, range)
    _require_no_nan(edges)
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
