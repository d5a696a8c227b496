"""Corners of the array routines that random arguments seldom reach."""

import math

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import jitney
from tests.frontend.python.compare import agrees, refused

CUBE = np.random.default_rng(0).normal(size=(5, 9, 11))


@agrees((CUBE,), (CUBE.T,))
def test_a_sum_along_neighbouring_axes(a):
    return a.sum((0, 1)), a.sum((1, 2), keepdims=True)


@agrees((-0.0, 3.0, 1.0), (0.0, 1.0, math.inf), (0.0, -1.0, math.inf), (0.0, math.inf, 1.0), (0.1, 9.0, 0.7))
def test_arange_of_floats(start, stop, step):
    return np.arange(start, stop, step)


@agrees((np.arange(4.0).reshape(2, 2), [[True, False], [False, True]]))
def test_nested_booleans_are_a_mask(a, mask):
    return a[mask], a[0][(False, True),], np.take(a, [True, False])


@refused("list", np.arange(3.0), [0.5])
def test_floats_are_no_indexes(a, positions):
    return a[positions]  # here


@agrees((np.arange(4.0).reshape(2, 2),))
def test_a_mask_takes_no_matrix(a):
    a[a > 0] = a[:1, :1]


@refused("contiguous", CUBE.T[::2])
def test_the_order_of_a_view_is_not_guessed(a):
    return a.ravel("A")  # here


@agrees((np.ones(2, np.int16), np.ones(2, np.uint16), np.ones(2, np.float32)))
def test_the_dtype_of_joined_arrays(a, b, c):
    return np.concatenate((a, b, c))


@agrees((CUBE[0].T, 0), (CUBE[0].T, 1))
def test_joined_arrays_keep_fortran_order(a, axis):
    joined = np.concatenate((a, a), axis)
    return joined, joined.strides, joined.sum()


@agrees((np.array(2.5), np.arange(4.0)))
def test_no_axes_give_a_scalar(x, v):
    return np.interp(x, v, v), np.nan_to_num(x), np.polyval(v, x)


@agrees((np.array([1, 2], np.uint8), 7), (np.array([1, 2], np.uint8), 300))
def test_where_with_an_int_that_may_not_fit(a, other):
    return np.where(a > 1, a, other)


def test_a_read_only_view_is_not_its_array():
    assert not jitney.jit(lambda a: np.broadcast_to(a, a.shape))(np.ones(3)).flags.writeable


@agrees((CUBE[0], 3), (CUBE[0].T, 0), (CUBE[0][::2], 5), (CUBE[0], 10), (CUBE[0], -1))
def test_views_with_given_strides(a, width):
    windows = sliding_window_view(a, width, 0), sliding_window_view(a, (2, width)).sum((2, 3)).shape
    return windows, as_strided(a, (2, 2), a.strides[::-1]), np.broadcast_arrays(a, a[0])


@agrees((CUBE[0],), (CUBE[0].T,), (CUBE[0][:1],), (CUBE[0][:, :1],), (np.zeros((0, 3)),))
def test_flags(a):
    return (
        a.flags.c_contiguous,
        a.flags.f_contiguous,
        a.flags.writeable,
        np.broadcast_shapes(a.shape, (2, 1, 1)),
    )


@agrees((CUBE[0, 0],), (np.arange(-3, 4, dtype=np.int8),))
def test_select(a):
    return (
        np.select([a > 1, a > 0], [a, -a]),
        np.select([a > 1], [2], 0.5),
        np.resize(a, (3, 5)),
        np.iscomplex(a),
    )


@agrees(
    (CUBE[0, :, :3], np.empty(9)), (CUBE[0, :, :3], np.empty(8)), (CUBE[0, :, :3], np.empty(9, np.float32))
)
def test_products_of_rows(a, out):
    return np.dot(a, a[0], out) is None, np.cross(a, a[0]), np.cross(a, a[::-1])


@agrees((np.array(3, np.int16),), (np.array(2.5),))
def test_statistics_of_an_array_with_no_axes(a):
    return a.var(), np.std(a, ddof=1), np.nanmax(a)


@agrees(*[(np.array([-np.inf, 1, 1, 2, np.inf, np.nan, np.nan])[:length],) for length in (0, 4, 5, 7)])
def test_searching_among_equals_infinities_and_nan(a):
    values = np.array([np.nan, np.inf, -np.inf, 1.0, 1.5])
    return np.searchsorted(a, values), np.searchsorted(a, values, "right")
