"""The less common array routines against NumPy, over dtypes, layouts, empty arrays and NaN."""

import numpy as np
import pytest

import jitney
from tests.frontend.python.compare import agrees
from tests.frontend.python.library.test_linalg import check, layouts, random_array

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EDGES = np.array([-9.0, -2.0, 0.0, 0.0, 3.0, 11.0])


def samples(dtype, ndim):
    rng = np.random.default_rng(0)
    for length in (0, 1, 2, 5, 5, 5, 40, 40, 40, 300):
        a = random_array(rng, (length, 4)[:ndim], dtype)
        yield from layouts(a) if dtype == "d" else [a]
    if dtype in "fd":
        yield np.full((3, 4)[:ndim], np.nan, dtype)


@pytest.mark.parametrize(
    ("function", "dtypes"),
    [
        (lambda a: (np.nanvar(a), np.nanstd(a, ddof=1)), "dfi"),
        (lambda a: np.nanmedian(a), "dl"),
        (lambda a: (np.nanargmin(a), np.nanargmax(a)), "dB"),
        (lambda a: np.nan_to_num(a, nan=2), "df"),
        (lambda a: (np.quantile(a, 0.3), np.percentile(a, 100), np.quantile(a, np.linspace(0, 1, 8))), "d"),
        (lambda a: (np.digitize(a, EDGES), np.digitize(a, EDGES[::-1], True)), "di"),
        (lambda a: np.histogram(a, 7), "di"),
        (lambda a: (np.histogram(a, EDGES), np.histogram(a, 4, (-3, 5))), "dl"),
        (lambda a: (np.isin(a, a[::2]), np.intersect1d(a, a[::3])), "dh"),
        (lambda a: (np.union1d(a, a + 1), np.setdiff1d(a, a[::3])), "l"),
        (lambda a: (np.interp(a, EDGES, EDGES * EDGES), np.interp(0.5, np.arange(len(a)), a, -1.0)), "di"),
        (lambda a: (np.trapezoid(a), np.trapezoid(a, a * 2), np.polyval(EDGES, a)), "df"),
        (lambda a: (np.convolve(a, EDGES), np.convolve(a, EDGES, "same"), np.correlate(a, a[:2])), "di"),
        (lambda a: (np.delete(a, -2), np.delete(a, np.array([0, 3, 0]))), "d?"),
        (
            lambda a: (
                np.nanprod(a),
                np.nancumsum(a),
                np.nancumprod(a),
                np.nan_to_num(a, posinf=9, neginf=-1),
            ),
            "d",
        ),
        (lambda a: (np.percentile(a, (5, 50, 100)), np.quantile(a, 0.7)), "b"),
        (
            lambda a: (np.isin(a, EDGES), np.isin(3, a), np.setxor1d(a, a[::2] + 1), np.trim_zeros(a // 9)),
            "h",
        ),
        (
            lambda a: (
                np.array_split(a, 3),
                np.split(a, [1, 4]),
                np.insert(a, -1, 2.5),
                np.extract(a > 0, a),
            ),
            "i",
        ),
        (lambda a: (np.partition(a, 1), np.argpartition(a, -2), np.ediff1d(a), np.polyval(EDGES, a[0])), "d"),
        (lambda a: (np.isposinf(a), np.isneginf(-a), np.divmod(a, 2)), "d"),
        (lambda a: (np.sinc(a), np.unwrap(a), np.vander(a, 3), np.array_equal(a, a, True)), "d"),
        (lambda a: (np.meshgrid(a, EDGES), np.meshgrid(a, EDGES, indexing="ij")), "di"),
    ],
)
def test_vectors(function, dtypes):
    compiled = jitney.jit(function)
    for dtype in dtypes:
        for a in samples(dtype, 1):
            check(compiled, a)


@pytest.mark.parametrize("dtype", "db")
def test_matrices(dtype):
    @jitney.jit
    def parts(a, k):
        filled = a.copy()
        np.fill_diagonal(filled, 3)
        return np.tril(a, k), np.triu(a, k), np.trace(a, k), filled

    for a in samples(dtype, 2):
        for k in (0, 1, -2, 9):
            check(parts, a, k)


@pytest.mark.parametrize(
    "function",
    [
        lambda a, axis: (np.median(a, axis), np.nanmedian(a, axis)),
        lambda a, axis: (np.nanmin(a, axis), np.nanargmax(a, axis), np.nanstd(a, axis, ddof=1)),
        lambda a, axis: (np.percentile(a, 30, axis), np.nanquantile(a, [0.1, 0.6], axis)),
        lambda a, axis: (np.delete(a, [0, -1], axis), np.repeat(a, 2, axis), np.array_split(a, 3, axis)),
        lambda a, axis: np.take_along_axis(a, np.argsort(a, axis, kind="stable"), axis),
        lambda a, k: (np.tile(a, (2, 1, k + 1)), np.rot90(a, k), np.dstack((a, a)), np.diagflat(a[:2], k)),
    ],
)
def test_along_an_axis(function):
    compiled = jitney.jit(function)
    matrix = np.random.default_rng(1).normal(size=(5, 4))
    with_gaps = np.where(matrix > 0.3, np.nan, matrix)
    for a in (matrix, matrix[:1], with_gaps, np.where([1, 0, 0, 0], np.nan, matrix)):
        for axis in (0, -1, 2):
            check(compiled, a, axis)


@agrees((np.arange(12.0).reshape(3, 4) ** 2,))
def test_covariances(m):
    return (
        np.cov(m),
        np.cov(m, rowvar=False, ddof=0),
        np.cov(m[0]),
        np.corrcoef(m[0]),
        np.corrcoef(m[0], m[2]),
    )


@agrees((0,), (1,), (6,), (-1,))
def test_windows_and_progressions(n):
    return np.hanning(n), np.bartlett(n), np.logspace(0, 2.5, n), np.geomspace(1, 9, n, False)


@agrees(([3, 1, 2], (0.5, 1.5, 4.0)))
def test_sequences_serve_as_arrays(items, weights):
    return (
        np.std(items),
        np.average(weights, weights=items),
        np.interp(2, weights, [1, 2, 0]),
        np.linalg.norm(weights),
    )


def test_a_limit_of_ours_is_not_caught():
    @jitney.jit
    def place(x, edges):
        try:
            return np.digitize(x, edges)
        except ValueError:
            return -1

    with pytest.raises(ValueError, match="compiled code"):
        place(1.0, np.array([0.0, np.nan]))


@agrees((3, 4, 0), (4, 2, -1), (0, 2, 1), (3, 3, 5), (-1, 2, 0))
def test_triangles(n, m, k):
    return np.tri(n, m, k), np.tril_indices(n, k), np.triu_indices(n, k, m)


@agrees((0,), (17,), (23,), (24,), (-1,))
def test_unravel_index(position):
    return np.unravel_index(position, (2, 3, 4))


@agrees()
def test_the_number_of_threads():
    return jitney.get_num_threads()


def test_a_negative_count_raises_though_there_is_nothing_to_repeat():
    with pytest.raises(ValueError, match="negative"):
        jitney.jit(lambda a, count: np.repeat(a, count))(np.zeros(0), -1)
