# mypy: allow-untyped-defs, allow-untyped-calls
"""Getting arrays ready for BLAS and LAPACK.

The order in which BLAS adds depends on the strides that it is given. So to match NumPy in the last bit, an
operand is copied exactly when NumPy would copy it, and into the same order.
"""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.registry import intrinsic
from jitney.frontend.python.rules.creation import as_dtype
from jitney.frontend.python.rules.numbers.conversions import promote
from jitney.frontend.python.types import DTYPES, FLOAT64, dtype_type
from jitney.frontend.python.values import Typed, boolean


@intrinsic
def common_dtype(cx, a, b):
    return Typed(dtype_type(promote(a.type.dtype, b.type.dtype)))


@intrinsic
def inexact_dtype(cx, *arrays):
    """The dtype of a result of `np.linalg`, for which integers count as float64."""
    dtypes = [each.type.dtype if each.type.dtype.kind in "fc" else FLOAT64 for each in arrays]
    return Typed(dtype_type(promote(dtypes[0], dtypes[-1])))


@intrinsic
def double_dtype(cx, dtype):
    """`np.linalg` works in double precision, whatever it is given."""
    return Typed(dtype_type(DTYPES["c", 16] if dtype.type.dtype.kind == "c" else FLOAT64))


@intrinsic
def real_dtype(cx, dtype):
    given = dtype.type.dtype
    return Typed(dtype_type(DTYPES["f", given.size // 2] if given.kind == "c" else given))


@intrinsic
def complex_dtype(cx, dtype):
    given = dtype.type.dtype
    return Typed(dtype_type(given if given.kind == "c" else DTYPES["c", 2 * given.size]))


@intrinsic
def is_ready(cx, a, dtype):
    return boolean(a.type.dtype is as_dtype(cx, dtype) and a.type.aligned and not a.type.swapped)


@intrinsic
def is_packed(cx, a):
    """Whether it is known, while compiling, to be contiguous in one order or the other."""
    return boolean(a.type.layout != "A")


def copy_as(a, dtype):
    """A vector or matrix in C order."""
    out = np.empty(a.shape, dtype)
    if a.ndim == 1:
        for i in range(len(a)):
            out[i] = a[i]
    else:
        for i in range(a.shape[0]):
            for j in range(a.shape[1]):
                out[i, j] = a[i, j]
    return out


def runs_down_columns(a):
    return a.shape[0] > 1 and a.shape[1] > 1 and abs(a.strides[0]) < abs(a.strides[1])


def converted(a, dtype):
    """The array itself if C code can read it as this dtype, or else a copy whose axes keep their order."""
    if is_ready(a, dtype):
        return a
    if a.ndim == 2 and runs_down_columns(a):
        return copy_as(a.T, dtype).T
    return copy_as(a, dtype)
