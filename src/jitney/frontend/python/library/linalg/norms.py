# mypy: allow-untyped-defs, allow-untyped-calls
"""`np.linalg.norm`. The usual norms are compiled, and add in NumPy's order; the others are delegated."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.arguments import has_axes
from jitney.frontend.python.library.borrowing import delegate
from jitney.frontend.python.library.linalg.operands import (
    converted,
    inexact_dtype,
    real_dtype,
    runs_down_columns,
)
from jitney.frontend.python.registry import routine
from jitney.frontend.python.types import INT, NONE


def _euclidean(x):
    flat = x.T.ravel() if x.ndim == 2 and runs_down_columns(x) else x.ravel()
    if x.dtype.kind == "c":
        return np.sqrt(np.dot(flat.real, flat.real) + np.dot(flat.imag, flat.imag))
    return np.sqrt(np.dot(flat, flat))


def _interpret_norm(x, ord, axis, out):
    out[...] = np.linalg.norm(x, ord, axis)


@routine("numpy.linalg.norm", when=lambda x, ord, axis: has_axes(x, 1, 2) and axis is NONE)
def norm(x, ord=None, axis=None):
    values = converted(x, inexact_dtype(x))
    if ord is None:
        return _euclidean(values)
    if x.ndim == 1 and not isinstance(ord, str) and len(x) > 0:
        if ord == 2:
            return _euclidean(values)
        if ord == 1 and x.dtype.kind != "c":
            return np.abs(values).sum()
        if ord == np.inf and x.dtype.kind != "c":
            return np.abs(values).max()
    out = np.empty(1, real_dtype(values.dtype))
    delegate(_interpret_norm, x, ord, None, out)
    return out[0]


def _takes_axis(x, ord, axis, keepdims):
    return has_axes(x, 2) and axis is INT


@routine("numpy.linalg.norm", when=_takes_axis, static=("keepdims",))
def norms_along(x, ord=None, axis=None, keepdims=False):
    norms = _norms_along(x, ord, axis)
    return np.expand_dims(norms, axis) if keepdims else norms


def _norms_along(x, ord, axis):
    values = converted(x, inexact_dtype(x))
    if values.dtype.kind == "f" and (ord is None or ord == 2) and -2 <= axis < 2:
        if runs_down_columns(values):
            return np.sqrt((values.T * values.T).sum(axis=(axis + 1) % 2))
        return np.sqrt((values * values).sum(axis=axis))
    out = np.empty(x.shape[(axis + 1) % 2], real_dtype(values.dtype))
    delegate(_interpret_norm, x, ord, axis, out)
    return out
