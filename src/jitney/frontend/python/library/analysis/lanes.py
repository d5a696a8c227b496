# mypy: allow-untyped-defs, allow-untyped-calls
"""Giving an `axis` to a statistic that is written for a whole array."""

from __future__ import annotations

import numpy as np


def along(statistic, dtype, a, axis, *arguments):
    """`statistic(lane, *arguments)`, which is a number of this dtype, for each lane along the axis."""
    if axis is None:
        return statistic(np.atleast_1d(a), *arguments)
    lanes = np.moveaxis(a, axis, -1)
    if a.ndim == 1:
        return statistic(lanes, *arguments)
    out = np.empty(lanes.shape[:-1], dtype)
    for index in np.ndindex(out.shape):
        out[index] = statistic(lanes[index], *arguments)
    return out
