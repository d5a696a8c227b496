# mypy: allow-untyped-defs, allow-untyped-calls
"""Sampled functions: interpolating, integrating and filtering."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.analysis.kinds import is_real
from jitney.frontend.python.library.borrowing import delegate
from jitney.frontend.python.library.linalg.operands import common_dtype
from jitney.frontend.python.registry import routine
from jitney.frontend.python.types import NONE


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


@routine("numpy.interp", when=lambda x, xp, fp, left, right: is_real(xp, 1) and is_real(fp, 1))
def interpolate(x, xp, fp, left=None, right=None):
    if len(xp) != len(fp):
        raise ValueError("fp and xp are not of the same length.")
    if len(xp) == 0 and np.size(x) > 0:
        raise ValueError("array of sample points is empty")
    if not isinstance(x, np.ndarray):
        return _interpolated(np.float64(x), xp, fp, left, right)
    out = np.empty(x.size)
    for i, value in enumerate(x.flat):
        out[i] = _interpolated(np.float64(value), xp, fp, left, right)
    return out.reshape(x.shape)


@routine("numpy.trapezoid", when=lambda y, x, dx: is_real(y, 1) and (x is NONE or is_real(x, 1)))
def trapezoid(y, x=None, dx=1.0):
    widths = dx if x is None else np.diff(x)
    return (widths * (y[1:] + y[:-1]) / 2.0).sum()


@routine("numpy.polyval", when=lambda p, x: is_real(p, 1) and is_real(x))
def polynomial(p, x):
    y = np.zeros(x.shape, common_dtype(p, x))
    if len(p) == 0:
        raise ValueError("np.polyval needs a coefficient in compiled code")
    for coefficient in p:
        y[...] = y * x + p.dtype.type(coefficient)
    return y


def _interpret_filter(name, a, v, mode, out):
    out[:] = getattr(np, name)(a, v, mode)


def _filtered(name, a, v, mode):
    """Delegated, as NumPy adds in an order that depends on the lengths and on its BLAS."""
    longer, shorter = max(len(a), len(v)), min(len(a), len(v))
    length = longer if mode == "same" else longer - shorter + 1 if mode == "valid" else longer + shorter - 1
    out = np.empty(max(length, 0), common_dtype(a, v))
    delegate(_interpret_filter, name, a, v, mode, out)
    return out


def _are_signals(a, v, mode):
    return is_real(a, 1, "iufc") and is_real(v, 1, "iufc")


@routine("numpy.convolve", when=_are_signals)
def convolve(a, v, mode="full"):
    return _filtered("convolve", a, v, mode)


@routine("numpy.correlate", when=_are_signals)
def correlate(a, v, mode="valid"):
    return _filtered("correlate", a, v, mode)
