# mypy: allow-untyped-defs, allow-untyped-calls
"""Sampled functions: interpolating and integrating them, and polynomials."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.arguments import REALS, give_up, is_array_of
from jitney.frontend.python.library.linalg.operands import common_dtype
from jitney.frontend.python.registry import routine
from jitney.frontend.python.types import FLOAT, FLOAT64, INT, NONE, Number


def _interpolated(x, xp, fp, left, right):
    if x > xp[-1]:
        return np.float64(fp[-1] if right is None else right)
    if x < xp[0]:
        return np.float64(fp[0] if left is None else left)
    if np.isnan(x) and len(xp) > 1:
        return x
    low, high = 0, len(xp)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if x >= xp[middle] else (low, middle)
    if high == len(xp) or x == xp[low]:
        return np.float64(fp[low])
    x0, x1, y0, y1 = np.float64(xp[low]), np.float64(xp[high]), np.float64(fp[low]), np.float64(fp[high])
    slope = (y1 - y0) / (x1 - x0)
    y = slope * (x - x0) + y0
    if np.isnan(y):  # an infinity at one end may still leave an answer from the other
        y = slope * (x - x1) + y1
    return y0 if np.isnan(y) and y0 == y1 else y


def _can_interpolate(x, xp, fp, left, right):
    is_real = is_array_of(x, REALS) or (isinstance(x, Number) and x.kind != "c")
    return is_real and is_array_of(xp, REALS, 1) and is_array_of(fp, REALS, 1)


@routine("numpy.interp", when=_can_interpolate)
def interpolate(x, xp, fp, left=None, right=None):
    if len(xp) != len(fp):
        raise ValueError("fp and xp are not of the same length.")
    if len(xp) == 0 and np.size(x) > 0:
        raise ValueError("array of sample points is empty")
    if np.ndim(x) == 0:
        return _interpolated(np.float64(x[()] if isinstance(x, np.ndarray) else x), xp, fp, left, right)
    out = np.empty(x.size)
    for i, value in enumerate(x.flat):
        out[i] = _interpolated(np.float64(value), xp, fp, left, right)
    return out.reshape(x.shape)


@routine(
    "numpy.trapezoid",
    when=lambda y, x, dx: is_array_of(y, REALS, 1) and (x is NONE or is_array_of(x, REALS, 1)),
)
def trapezoid(y, x=None, dx=1.0):
    widths = dx if x is None else np.diff(x)
    return (widths * (y[1:] + y[:-1]) / 2.0).sum()


@routine(
    "numpy.polyval",
    when=lambda p, x: is_array_of(p, REALS, 1) and (is_array_of(x, REALS) or x in (INT, FLOAT, FLOAT64)),
)
def polynomial(p, x):
    if len(p) == 0:
        give_up("np.polyval needs a coefficient in compiled code")
    points = np.asarray(x)
    y = np.zeros(points.shape, common_dtype(p, points))
    for coefficient in p:
        y[...] = y * points + p.dtype.type(coefficient)
    return y.dtype.type(y[()]) if y.ndim == 0 else y
