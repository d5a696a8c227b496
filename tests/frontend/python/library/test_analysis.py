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


@agrees((3, 4, 0), (4, 2, -1), (0, 2, 1), (3, 3, 5), (-1, 2, 0))
def test_triangles(n, m, k):
    return np.tri(n, m, k), np.tril_indices(n, k), np.triu_indices(n, k, m)


@agrees((0,), (17,), (23,), (24,), (-1,))
def test_unravel_index(position):
    return np.unravel_index(position, (2, 3, 4))


@agrees()
def test_the_number_of_threads():
    return jitney.get_num_threads()
