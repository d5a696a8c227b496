"""Products and factorizations must have NumPy's very bits, for any dtype and layout."""

import itertools
import subprocess
import sys

import numpy as np
import pytest

import jitney
from fuzz.python.support import outcome, same

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def random_array(rng, shape, dtype):
    values = rng.normal(size=shape) * 9
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.normal(size=shape)
    if values.size and rng.random() < 0.3 and np.dtype(dtype).kind in "fc":
        values.flat[rng.integers(values.size)] = rng.choice([np.nan, np.inf, 0.0, -0.0])
    return values.astype(dtype)


def layouts(a):
    """Equal arrays with different strides."""
    yield a
    yield np.asfortranarray(a)
    yield np.repeat(a, 2, axis=-1)[..., ::2]
    yield a[::-1].copy()[::-1]
    if a.ndim == 2:
        yield np.hstack([a, a])[:, : a.shape[1]]
        yield np.asfortranarray(np.vstack([a, a]))[: len(a)]


def check(compiled, *arguments):
    want, got = outcome(compiled.py_func, arguments), outcome(compiled, arguments)
    if isinstance(got, jitney.Error):
        raise got
    axes = [(each.shape, each.strides) if np.ndim(each) else each for each in arguments]
    assert same(want, got), f"for shapes and strides {axes}: want {want!r}, got {got!r}"


@pytest.mark.parametrize(
    ("axes", "dtypes"),
    [
        ((1, 1), "dd"), ((2, 1), "dd"), ((1, 2), "ff"), ((2, 2), "dd"),
        ((1, 1), "DD"), ((2, 1), "fd"), ((1, 1), "bi"), ((1, 2), "??"), ((2, 1), "FF"),
    ],
)  # fmt: skip
def test_products(axes, dtypes):
    rng = np.random.default_rng(0)
    both = jitney.jit(lambda a, b: (a @ b, np.dot(a, b)))
    for rows, inner, columns in itertools.product((0, 1, 7), (0, 1, 37), (1, 5)):
        a = random_array(rng, (rows, inner)[-axes[0] :], dtypes[0])
        b = random_array(rng, (inner, columns)[: axes[1]], dtypes[1])
        for left, right in itertools.product(layouts(a), layouts(b)):
            check(both, left, right)
    check(both, a[..., :-1], b)


def test_a_matrix_times_its_transpose():
    check(jitney.jit(lambda a: (a.T @ a, a.dot(a.T))), np.random.default_rng(0).normal(size=(40, 23)))


@pytest.mark.parametrize("dtype", "fDl")
def test_other_products(dtype):
    @jitney.jit
    def products(a, b):
        return np.vdot(a, b), np.inner(a, b), np.dot(a[0], 2.5)

    @jitney.jit
    def real_products(a, b):
        return (
            np.outer(a, b),
            np.cross(a[:3], b[:3]),
            np.kron(a, b),
            np.kron(a.reshape(4, 5), b.reshape(2, 10)),
        )

    rng = np.random.default_rng(1)
    for _ in range(5):
        a, b = random_array(rng, 20, dtype), random_array(rng, 20, dtype)
        check(products, a, b)
        check(products, a[::-1], b[::-1])
        if dtype != "D":
            check(real_products, a, b)


@pytest.mark.parametrize("dtype", "dFl")
def test_norms(dtype):
    norm = jitney.jit(lambda x, ord: np.linalg.norm(x, ord))
    along = jitney.jit(lambda x, axis: np.linalg.norm(x, axis=axis))
    rng = np.random.default_rng(2)
    for length in (0, 2, 50):
        for x, order in itertools.product(
            layouts(random_array(rng, length, dtype)), (None, 1.0, 2.0, 3.0, np.inf)
        ):
            check(norm, x, order)
        for x in layouts(random_array(rng, (length, 19), dtype)):
            check(norm, x, None)
            if dtype == "d":
                check(norm, x, "fro")
                for axis in (0, 1, -1, 2):
                    check(along, x, axis)


@pytest.mark.parametrize(
    ("function", "dtypes"),
    [
        (lambda a: np.linalg.inv(a), "dFl"),
        (lambda a: (np.linalg.solve(a, a[:, 0] + 1), np.linalg.solve(a, a.T)), "df"),
        (lambda a: (np.linalg.det(a), np.linalg.slogdet(a)), "dF"),
        (lambda a: np.linalg.cholesky(a), "d"),
        (lambda a: np.linalg.cholesky(a @ a.T, upper=True), "f"),
        (lambda a: (np.linalg.eigh(a), np.linalg.eigvalsh(a, "U")), "dF"),
        (lambda a: (np.linalg.eig(a), np.linalg.eigvals(a)), "d"),
        (lambda a: (np.linalg.svd(a), np.linalg.svd(a, False), np.linalg.svd(a, compute_uv=False)), "f"),
        (lambda a: (np.linalg.qr(a), np.linalg.pinv(a), np.linalg.matrix_rank(a)), "d"),
        (lambda a: (np.linalg.cond(a), np.linalg.matrix_power(a, 3)), "d"),
        (lambda a: np.linalg.lstsq(a, a.sum(axis=1)), "d"),
    ],
)
def test_factorizations(function, dtypes):
    compiled, rng = jitney.jit(function), np.random.default_rng(3)
    for dtype in dtypes:
        matrices = [rng.normal(size=shape) * 9 for shape in [(0, 0), (1, 1), (6, 6), (5, 3), (3, 5)]]
        matrices += [np.ones((3, 3)), np.eye(4) + 1]
        if dtype != "l":
            matrices.append(np.full((2, 2), np.nan))
        for a in matrices:
            check(compiled, a.astype(dtype))
        if dtype == "d":
            check(compiled, matrices[2][::-1])


def test_a_singular_matrix_can_be_caught():
    @jitney.jit
    def is_singular(a):
        try:
            np.linalg.inv(a)
        except np.linalg.LinAlgError:
            return True
        return False

    assert is_singular(np.ones((2, 2))) and not is_singular(np.eye(2))


CACHED = """
import numpy as np, jitney, sys

@jitney.jit(cache=True)
def f(a, rng):
    return a @ a, np.linalg.pinv(a), rng.normal(), np.random.randn()

results = []
for function in (f, f.py_func):
    np.random.seed(1)
    results.append(repr(function(np.eye(2) + 1, np.random.default_rng(1))))
assert results[0] == results[1]
print("jitney.codegen" in sys.modules)
"""


def test_cached_code_finds_numpy_again(tmp_path):
    script = tmp_path / "cached.py"
    script.write_text(CACHED)
    runs = [subprocess.check_output([sys.executable, "-W", "error", script], text=True) for _ in range(2)]
    assert runs == ["True\n", "False\n"]
