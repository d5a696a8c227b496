"""Compiled code must draw what NumPy draws, and leave the generator in the same state."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import jitney
from fuzz.python.support import outcome, same
from jitney.frontend.python.library.random.distributions import TABLE

VALUES = (0.3, 2.5, 1.0, 40.0, 0.001, 0.0, -0.0, -1.0, np.nan)


def check(compiled, *arguments, bits=np.random.PCG64):
    """The first argument is a generator. The global state is compared too."""
    results = []
    for function in (compiled.py_func, compiled):
        np.random.seed(7)
        rng = np.random.Generator(bits(7))
        drawn = [outcome(function, (rng, *arguments)) for _ in range(9)]
        if isinstance(drawn[0], jitney.Error):
            raise drawn[0]
        results.append((drawn, rng.integers(1000, dtype=np.uint32), np.random.randn(), np.random.rand()))
    assert same(*results), f"for {arguments}: want {results[0]}, got {results[1]}"


def with_each_parameter(compiled, count):
    for value in VALUES:
        for position in range(count):
            check(compiled, *[value if k == position else 0.7 for k in range(count)])


@pytest.mark.parametrize("name", TABLE)
def test_distribution(name, tmp_path):
    parameters = "".join(f"{each[0]}, " for each in TABLE[name][1:])
    source = f"draw = lambda rng, {parameters}: rng.{name}({parameters})"
    (tmp_path / "draw.py").write_text(source)
    namespace = {}
    exec(compile(source, str(tmp_path / "draw.py"), "exec"), namespace)
    compiled = jitney.jit(namespace["draw"])
    check(compiled, *[0.5] * parameters.count(","))
    with_each_parameter(compiled, parameters.count(","))


@pytest.mark.parametrize(
    "function",
    [
        lambda rng, a, b: (np.random.normal(a, b), np.random.lognormal(a, b), np.random.exponential(b)),
        lambda rng, a, b: (np.random.gamma(a, b), np.random.chisquare(a), np.random.standard_gamma(b, 3)),
        lambda rng, a, b: np.random.beta(a, b, size=20),
        lambda rng, a, b: (np.random.gumbel(a, b), np.random.laplace(a, b), np.random.logistic(a, b)),
        lambda rng, a, b: (np.random.poisson(a), np.random.uniform(a, b), rng.uniform(a, b, 2)),
        lambda rng, a, b: (rng.binomial(500, a), rng.binomial(5, b, 2), np.random.binomial(9, a)),
        lambda rng, a, b: (np.random.f(a, b), np.random.standard_t(a), np.random.standard_cauchy()),
        lambda rng, a, b: (
            np.random.pareto(a),
            np.random.power(a),
            np.random.weibull(b),
            np.random.rayleigh(b),
        ),
        lambda rng, a, b: np.random.lognormal(a * 100, b),
        lambda rng, a, b: (np.random.geometric(a), np.random.vonmises(a, kappa=b), np.random.wald(a, b, 2)),
        lambda rng, a, b: (np.random.multinomial(9, [a, 0.1, 0.0]), np.random.dirichlet([b, 1.0])),
        lambda rng, a, b: (rng.triangular(0, a, 3), np.random.triangular(0, b, 3)),
    ],
)
def test_parameters(function):
    with_each_parameter(jitney.jit(function), 2)


@pytest.mark.parametrize("size", [None, 3, (2, 3)])
def test_sizes_and_bit_generators(size):
    @jitney.jit
    def draw(rng, size):
        singles = rng.random(size, np.float32), rng.standard_normal(size, dtype=np.float32)
        doubles = rng.random(size), rng.standard_exponential(size), rng.normal(scale=2, size=size)
        return singles, doubles, rng.poisson(3, size), np.random.random(size), np.random.standard_normal(size)

    for bits in (np.random.PCG64, np.random.MT19937, np.random.Philox, np.random.SFC64):
        check(draw, size, bits=bits)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, np.int32, np.uint8, np.int16, np.bool_])
def test_integers(dtype):
    @jitney.jit
    def draw(rng, low, high):
        new = rng.integers(low, high, dtype=dtype), rng.integers(low, high, 5, dtype, True)
        return new, np.random.randint(low, high, 5, dtype)

    for low, high in [(0, 1), (0, 2), (3, 3), (5, 2), (-7, 100), (0, 255), (0, 2**32), (-(2**63), 2**63 - 1)]:
        check(draw, low, high)


def test_short_forms_and_seeding():
    @jitney.jit
    def draw(rng, n):
        first = rng.integers(n), np.random.randint(n), np.random.rand(), np.random.randn(2, n)
        np.random.seed(n)
        return first, np.random.rand(n), np.random.randn()

    check(draw, 3)


@pytest.mark.parametrize("population", [6, np.arange(7.0), np.arange(12).reshape(4, 3)], ids=np.shape)
def test_permutations_and_choices(population):
    @jitney.jit
    def draw(rng, a):
        return rng.permutation(a), rng.choice(a), rng.choice(a, (2, 2)), rng.choice(a, 3, replace=False)

    @jitney.jit
    def draw_the_old_way(rng, a):
        return np.random.permutation(a), np.random.choice(a), np.random.choice(a, 3, False)

    check(draw, population)
    if np.ndim(population) < 2:
        check(draw_the_old_way, population)


def test_large_and_weighted_choices():
    distinct = jitney.jit(lambda rng, count, size: rng.choice(count, size, replace=False))
    for count, size in [(20000, 500), (20000, 30), (5, 5), (5, 6), (0, 0), (0, 1)]:
        check(distinct, count, size)
    weighted = jitney.jit(lambda rng, p: (rng.choice(3, p=p), np.random.choice(3, 4, p=p)))
    for p in ([0.1, 0.2, 0.7], [0.0, 1.0, 0.0], [0.5, 0.5], [0.5, 0.6, -0.1], [0.2, 0.2, 0.2], [np.nan] * 3):
        check(weighted, np.array(p))


def test_choosing_from_a_list():
    check(
        jitney.jit(
            lambda rng, x: (
                rng.choice([x, 2.0], p=[0.3, 0.7]),
                np.random.choice([x, 2.0], 3),
                np.random.permutation([x, 2, 3]),
            )
        ),
        0.5,
    )
    check(jitney.jit(lambda rng, a: np.random.choice(a)), np.ones((2, 2)))


def test_shuffling_a_list():
    @jitney.jit
    def shuffled(rng):
        items = list(range(9))
        rng.shuffle(items)
        np.random.shuffle(items)
        return items

    check(shuffled)


def test_a_parallel_loop_that_draws_keeps_its_order():
    @jitney.jit(parallel=True)
    def draw(rng, count):
        out = np.zeros(count)
        for i in jitney.prange(count):
            out[i] = np.random.rand() + rng.random()
        return out

    with pytest.warns(RuntimeWarning, match="one thread, because it draws random numbers"):
        draw(np.random.default_rng(), 1)
    check(draw, 500)


def test_threads_share_the_global_stream_without_losing_a_draw():
    draw = jitney.jit(lambda count: np.random.rand(count), nogil=True)
    np.random.seed(1)
    with ThreadPoolExecutor(3) as pool:
        drawn = np.concatenate(list(pool.map(draw, [200_000] * 3)))
    np.random.seed(1)
    assert np.array_equal(np.sort(drawn), np.sort(np.random.rand(600_000)))
