# mypy: allow-untyped-defs, allow-untyped-calls
"""`@`, `np.dot` and their kin, for vectors and matrices.

All go through the inner loop of `np.matmul`, which chooses among BLAS's dot, gemv, syrk and gemm. `np.dot`
makes the same choices, but first copies operands with awkward strides, and scales by a lone number.
"""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.arguments import give_up, has_axes
from jitney.frontend.python.library.borrowing import delegate, run_loop, run_to_scalar
from jitney.frontend.python.library.linalg.operands import (
    common_dtype,
    converted,
    copy_as,
    is_packed,
    is_ready,
)
from jitney.frontend.python.registry import emitter, routine
from jitney.frontend.python.rules.numbers.conversions import AS_NUMPY, cast
from jitney.frontend.python.types import Array, Number


def _are_small(a, b):
    return has_axes(a, 1, 2) and has_axes(b, 1, 2)


def _are_vectors(a, b):
    return has_axes(a, 1) and has_axes(b, 1)


def _are_arrays(a, b):
    return isinstance(a, Array) and isinstance(b, Array)


def _check_alignment(a, b):
    if a.shape[-1] != b.shape[0]:
        raise ValueError(f"shapes not aligned: the inner dimensions are {a.shape[-1]} and {b.shape[0]}")


def _new_product(a, b):
    return np.empty(a.shape[:-1] + b.shape[1:], a.dtype)


def _step(a, axis):
    return 0 if a.shape[axis] == 1 else a.strides[axis]


def _multiply(a, b):
    """The operands have one dtype. An axis that a vector lacks has length 1, and such an axis has stride 0."""
    sizes = (len(a) if a.ndim == 2 else 1, len(b), b.shape[1] if b.ndim == 2 else 1)
    left = (_step(a, 0) if a.ndim == 2 else 0, _step(a, -1))
    right = (_step(b, 0), _step(b, 1) if b.ndim == 2 else 0)
    if a.ndim == 1 and b.ndim == 1:
        if a.dtype.kind == "c":
            return run_to_scalar("matmul", a.dtype, sizes, (*left, *right, 0, 0), a, b)
        return run_to_scalar("vecdot", a.dtype, b.shape, a.strides + b.strides, a, b)
    out = _new_product(a, b)
    steps = (_step(out, 0) if a.ndim == 2 else 0, _step(out, -1) if b.ndim == 2 else 0)
    run_loop("matmul", sizes, left + right + steps, a, b, out)
    return out


@routine("numpy.matmul", when=_are_small)
def matmul(a, b):
    _check_alignment(a, b)
    dtype = common_dtype(a, b)
    return _multiply(
        a if is_ready(a, dtype) else copy_as(a, dtype), b if is_ready(b, dtype) else copy_as(b, dtype)
    )


@emitter("Array.__binary__")
def at_sign(cx, left, right, op):
    return cx.call("numpy.matmul", left, right) if op == "@" else NotImplemented


@emitter("Array.__inplace__")
def at_sign_in_place(cx, left, right, op):
    if op == "@":
        raise cx.refuse("@= is not supported in compiled code", "write a[:] = a @ b")
    return NotImplemented


def _suits_blas(a):
    for axis in range(a.ndim):
        stride = a.strides[axis]
        if stride < 0 or stride % a.itemsize != 0 or (stride == 0 and a.shape[axis] > 1):
            return False
    if a.ndim == 2 and a.shape[0] > 1 and a.shape[1] > 1:
        return a.strides == (a.shape[1] * a.itemsize, a.itemsize) or a.strides == (
            a.itemsize,
            a.shape[0] * a.itemsize,
        )
    return True


def _for_dot(a):
    return a if is_packed(a) or _suits_blas(a) else copy_as(a, a.dtype)


def _interpret_dot(a, b, out):
    out[...] = np.dot(a, b)


def _dot_of_one_term(a, b):
    """Each element is one product. NumPy has special cases here, which differ in zeros and NaN."""
    out = _new_product(a, b)
    if a.dtype.kind == "c":
        delegate(_interpret_dot, a, b, out)
    else:
        left, right, flat = a.ravel(), b.ravel(), out.reshape(out.size)
        scales_by_zero = (len(left) == 1 and left[0] == 0) or (len(right) == 1 and right[0] == 0)
        for i in range(len(left)):
            for j in range(len(right)):
                term = left[i] * right[j]
                flat[i * len(right) + j] = term if len(flat) == 1 else 0 if scales_by_zero else term + 0
    return out[()] if out.ndim == 0 else out


@routine("numpy.dot", "Array.dot", when=_are_small)
def dot(a, b):
    _check_alignment(a, b)
    dtype = common_dtype(a, b)
    left, right = converted(a, dtype), converted(b, dtype)
    if dtype.kind != "f" and dtype.kind != "c":
        return _multiply(left, right)
    if len(right) == 1:
        if dtype.kind == "f" and a.ndim == 1 and b.ndim == 1:
            return left[0] * right[0]
        return _dot_of_one_term(left, right)
    return _multiply(_for_dot(left), _for_dot(right))


@routine(
    "numpy.dot", "Array.dot", when=lambda a, b, out: _are_small(a, b) and has_axes(out, a.ndim + b.ndim - 2)
)
def dot_into(a, b, out):
    product = dot(a, b)
    if not (out.shape == np.shape(product) and out.dtype == common_dtype(a, b) and out.flags.c_contiguous):
        raise ValueError(
            "output array is not acceptable (must have the right datatype, shape, and be a C-Array)"
        )
    out[...] = product
    return product if out.ndim == 0 else out


@emitter("numpy.dot")
def dot_of_numbers(cx, a, b):
    if not (isinstance(a.type, Number) and isinstance(b.type, Number)):
        return NotImplemented
    return cx.call("numpy.multiply", *[cast(cx, each, AS_NUMPY.get(each.type, each.type)) for each in (a, b)])


@routine("numpy.inner", when=_are_small)
def inner(a, b):
    return dot(a, b.T)


@routine("numpy.vdot", "numpy.vecdot", when=_are_vectors)
def conjugate_dot(a, b):
    _check_alignment(a, b)
    dtype = common_dtype(a, b)
    left, right = converted(a, dtype), converted(b, dtype)
    return run_to_scalar("vecdot", dtype, a.shape, left.strides + right.strides, left, right)


@routine("numpy.outer", when=_are_arrays)
def outer(a, b):
    return a.ravel()[:, None] * b.ravel()[None, :]


@routine("numpy.kron", when=lambda a, b: _are_small(a, b) and a.ndim == b.ndim)
def kronecker(a, b):
    if a.ndim == 1:
        return outer(a, b).ravel()
    blocks = a[:, None, :, None] * b[None, :, None, :]
    return blocks.reshape(a.shape[0] * b.shape[0], a.shape[1] * b.shape[1])


@routine("numpy.cross", when=_are_small)
def cross(a, b):
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        give_up("np.cross needs vectors of three elements in compiled code")
    dtype = common_dtype(a, b)
    out = np.empty(np.broadcast_shapes(a.shape, b.shape), dtype)
    if out.ndim == 1:
        _cross_into(out, a, b)
    else:
        left, right = np.broadcast_arrays(a, b)
        for row in range(len(out)):
            _cross_into(out[row], left[row], right[row])
    return out


def _cross_into(out, a, b):
    kind = out.dtype.type
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        out[i] = kind(a[j]) * kind(b[k]) - kind(a[k]) * kind(b[j])
