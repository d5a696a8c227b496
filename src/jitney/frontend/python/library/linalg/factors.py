# mypy: allow-untyped-defs, allow-untyped-calls
"""Solving, inverting and factoring one matrix, by the inner loops of `numpy.linalg`.

Those loops copy their operands for LAPACK, so strides do not matter. They report a failure by raising the
processor's "invalid" flag. Routines that NumPy builds from several steps in Python are delegated whole.
"""

from __future__ import annotations

import numpy as np
from numpy.linalg import LinAlgError
from numpy.linalg._linalg import EighResult, EigResult, QRResult, SlogdetResult, SVDResult

from jitney.frontend.python.library.arguments import give_up, has_axes
from jitney.frontend.python.library.borrowing import delegate, run_loop, run_to_scalar
from jitney.frontend.python.library.linalg.operands import (
    complex_dtype,
    converted,
    double_dtype,
    inexact_dtype,
    real_dtype,
)
from jitney.frontend.python.registry import intrinsic, routine
from jitney.frontend.python.types import INT
from jitney.frontend.python.values import boolean, make_tuple, members
from jitney.ir.types import I32
from jitney.ir.values import constant

_INVALID = constant(I32, 1)  # FE_INVALID, on x86-64 and AArch64
_REAL_EIGENVALUES_ARE_FLOATS = np.linalg.eigvals(np.eye(1)).dtype.kind == "f"  # it depends on the version


def _is_matrix(a, *others):
    return has_axes(a, 2)


@intrinsic
def _fails(cx, name, sizes, *arrays):
    steps = make_tuple([step for each in arrays for step in members(cx.call("Array:strides", each))])
    cx.runtime.call(cx.b, "feclearexcept", I32, _INVALID)
    cx.call(run_loop, name, sizes, steps, *arrays)
    return boolean(cx.b.icmp("ne", cx.runtime.call(cx.b, "fetestexcept", I32, _INVALID), 0))


def _doubles(a):
    return converted(a, double_dtype(a.dtype))


def _order(a):
    if a.shape[0] != a.shape[1]:
        raise LinAlgError("Last 2 dimensions of the array must be square")
    return len(a)


@routine("numpy.linalg.solve", when=lambda a, b: has_axes(a, 2) and has_axes(b, 1, 2))
def solve(a, b):
    if _order(a) != len(b):
        raise ValueError(f"solve: the matrix has {len(a)} rows, but the right side has {len(b)}")
    dtype = inexact_dtype(a, b)
    out = np.empty(b.shape, double_dtype(dtype))
    name = "solve1" if b.ndim == 1 else "solve"
    if _fails(name, b.shape, converted(a, out.dtype), converted(b, out.dtype), out):
        raise LinAlgError("Singular matrix")
    return converted(out, dtype)


@routine("numpy.linalg.inv", when=_is_matrix)
def inverse(a):
    out = np.empty(a.shape, double_dtype(a.dtype))
    if _fails("inv", (_order(a),), _doubles(a), out):
        raise LinAlgError("Singular matrix")
    return converted(out, inexact_dtype(a))


@routine("numpy.linalg.cholesky", when=_is_matrix)
def cholesky(a, *, upper=False):
    out = np.empty(a.shape, double_dtype(a.dtype))
    sizes, values = (_order(a),), _doubles(a)
    if _fails("cholesky_up", sizes, values, out) if upper else _fails("cholesky_lo", sizes, values, out):
        raise LinAlgError("Matrix is not positive definite")
    return converted(out, inexact_dtype(a))


@routine("numpy.linalg.det", when=_is_matrix)
def determinant(a):
    values = _doubles(a)
    return inexact_dtype(a).type(run_to_scalar("det", values.dtype, (_order(a),), values.strides, values))


@routine("numpy.linalg.slogdet", when=_is_matrix)
def log_determinant(a):
    values, dtype = _doubles(a), inexact_dtype(a)
    sign = np.empty(1, values.dtype)
    logarithm = run_to_scalar("slogdet", np.float64, (_order(a),), values.strides, values, sign)
    return SlogdetResult(dtype.type(sign[0]), real_dtype(dtype).type(logarithm))


def _reads_upper(triangle):
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    return triangle in ("U", "u")


@routine("numpy.linalg.eigh", when=_is_matrix)
def hermitian_eigensystem(a, UPLO="L"):
    values, dtype, sizes = _doubles(a), inexact_dtype(a), (_order(a),)
    w, v = np.empty(sizes), np.empty(a.shape, values.dtype)
    if (
        _fails("eigh_up", sizes, values, w, v)
        if _reads_upper(UPLO)
        else _fails("eigh_lo", sizes, values, w, v)
    ):
        raise LinAlgError("Eigenvalues did not converge")
    return EighResult(converted(w, real_dtype(dtype)), converted(v, dtype))


@routine("numpy.linalg.eigvalsh", when=_is_matrix)
def hermitian_eigenvalues(a, UPLO="L"):
    values, sizes = _doubles(a), (_order(a),)
    w = np.empty(sizes)
    if (
        _fails("eigvalsh_up", sizes, values, w)
        if _reads_upper(UPLO)
        else _fails("eigvalsh_lo", sizes, values, w)
    ):
        raise LinAlgError("Eigenvalues did not converge")
    return converted(w, real_dtype(inexact_dtype(a)))


def _finite_doubles(a):
    if not np.isfinite(a).all():
        raise LinAlgError("Array must not contain infs or NaNs")
    return _doubles(a)


@routine("numpy.linalg.eigvals", when=_is_matrix)
def eigenvalues(a):
    dtype, w = inexact_dtype(a), np.empty(_order(a), np.complex128)
    if _fails("eigvals", w.shape, _finite_doubles(a), w):
        raise LinAlgError("Eigenvalues did not converge")
    if _REAL_EIGENVALUES_ARE_FLOATS and dtype.kind == "f" and (w.imag == 0).all():
        return converted(w.real, dtype)
    return converted(w, complex_dtype(dtype))


@routine("numpy.linalg.eig", when=_is_matrix)
def eigensystem(a):
    dtype, w, v = inexact_dtype(a), np.empty(_order(a), np.complex128), np.empty(a.shape, np.complex128)
    if _fails("eig", w.shape, _finite_doubles(a), w, v):
        raise LinAlgError("Eigenvalues did not converge")
    if _REAL_EIGENVALUES_ARE_FLOATS and dtype.kind == "f" and (w.imag == 0).all():
        return EigResult(converted(w.real, dtype), converted(v.real, dtype))
    return EigResult(converted(w, complex_dtype(dtype)), converted(v, complex_dtype(dtype)))


@routine("numpy.linalg.svdvals", when=_is_matrix)
def singular_values(a):
    s = np.empty(min(a.shape))
    if _fails("svd", a.shape + s.shape, _doubles(a), s):
        raise LinAlgError("SVD did not converge")
    return converted(s, real_dtype(inexact_dtype(a)))


@routine("numpy.linalg.svd", when=_is_matrix, static=("compute_uv",))
def singular_value_decomposition(a, full_matrices=True, compute_uv=True):
    if not compute_uv:
        return singular_values(a)
    values, dtype = _doubles(a), inexact_dtype(a)
    rows, columns = a.shape
    s = np.empty(min(rows, columns))
    u = np.empty((rows, rows if full_matrices else len(s)), values.dtype)
    vh = np.empty((columns if full_matrices else len(s), columns), values.dtype)
    sizes = a.shape + s.shape
    if (
        _fails("svd_f", sizes, values, u, s, vh)
        if full_matrices
        else _fails("svd_s", sizes, values, u, s, vh)
    ):
        raise LinAlgError("SVD did not converge")
    return SVDResult(converted(u, dtype), converted(s, real_dtype(dtype)), converted(vh, dtype))


# Delegated


def _interpret(name, outputs, *arguments):
    """The last `outputs` arguments take the results."""
    results = getattr(np.linalg, name)(*arguments[:-outputs])
    for out, result in zip(arguments[-outputs:], results if outputs > 1 else [results]):
        out[...] = result


@routine("numpy.linalg.qr", when=_is_matrix)
def qr(a):
    rank, dtype = min(a.shape), inexact_dtype(a)
    q, r = np.empty((a.shape[0], rank), dtype), np.empty((rank, a.shape[1]), dtype)
    delegate(_interpret, "qr", 2, a, q, r)
    return QRResult(q, r)


@routine("numpy.linalg.pinv", when=lambda a, rcond: has_axes(a, 2) and a.dtype.kind in "fc")
def pseudo_inverse(a, rcond=None):
    out = np.empty(a.T.shape, inexact_dtype(a))
    delegate(_interpret, "pinv", 1, a, rcond, out)
    return out


@routine("numpy.linalg.cond", when=_is_matrix)
def condition_number(x, p=None):
    out = np.empty(1, real_dtype(inexact_dtype(x)))
    delegate(_interpret, "cond", 1, x, p, out)
    return out[0]


@routine("numpy.linalg.matrix_rank", when=_is_matrix)
def rank(A, tol=None):
    out = np.empty(1, np.int64)
    delegate(_interpret, "matrix_rank", 1, A, tol, out)
    return np.int64(out[0])


@routine("numpy.linalg.matrix_power", when=lambda a, n: has_axes(a, 2) and n is INT)
def matrix_power(a, n):
    _order(a)
    if n == 1:
        return a
    if n < 0 and a.dtype.kind != "f" and a.dtype.kind != "c":
        give_up("a negative power of a matrix needs floats in compiled code")
    out = np.empty(a.shape, a.dtype)
    delegate(_interpret, "matrix_power", 1, a, n, out)
    return out


def _interpret_least_squares(a, b, rcond, x, residuals, rank, s):
    x[...], found, rank[0], s[...] = np.linalg.lstsq(a, b, rcond)
    residuals[: len(found)] = found
    return len(found)


@routine("numpy.linalg.lstsq", when=lambda a, b, rcond: has_axes(a, 2) and has_axes(b, 1, 2))
def least_squares(a, b, rcond=None):
    dtype = inexact_dtype(a, b)
    x, rank = np.empty(a.shape[1:] + b.shape[1:], dtype), np.empty(1, np.int32)
    residuals = np.empty(1 if b.ndim == 1 else b.shape[1], real_dtype(dtype))
    s = np.empty(min(a.shape), real_dtype(dtype))
    count = delegate(_interpret_least_squares, a, b, rcond, x, residuals, rank, s)
    return x, residuals[:count], np.int32(rank[0]), s
