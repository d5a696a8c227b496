"""Tests of the types of arguments, for `when=`."""

from __future__ import annotations

from jitney.frontend.python.types import Array, Number, PyType


def is_real(type: PyType, ndim: int | None = None, kinds: str = "iuf") -> bool:
    """Whether it is an array of one of these kinds of dtype, with so many axes if that is given."""
    is_numeric = isinstance(type, Array) and isinstance(type.dtype, Number) and type.dtype.kind in kinds
    return is_numeric and ndim in (None, getattr(type, "ndim", None))


def first_is_real(a: PyType, *others: PyType) -> bool:
    return is_real(a)


def first_is_vector(a: PyType, *others: PyType) -> bool:
    return is_real(a, 1, "biufc")


def first_is_matrix(a: PyType, *others: PyType) -> bool:
    return is_real(a, 2, "biufc")
