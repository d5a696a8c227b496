"""Python's `random` module must draw what it draws in CPython, and be left in the same state."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import jitney
from fuzz.python.support import outcome, same
from tests.dispatch.helpers import run_script


def shuffled(count):
    items = list(range(count))
    random.shuffle(items)
    return items


def reseeded(seed):
    random.seed(seed)
    return random.random()


@pytest.mark.parametrize(
    ("function", "calls"),
    [
        (lambda n: [random.random() for _ in range(n)], [(1,), (700,)]),
        (lambda k: random.getrandbits(k), [(k,) for k in (-1, 0, 1, 31, 32, 33, 63, 64)]),
        (
            lambda a, b: (random.randint(a, b), random.randrange(b)),
            [(0, 1), (-5, 2**40), (3, 3), (4, 3), (-1, 0)],
        ),
        (lambda a, b, c: random.randrange(a, b, c), [(0, 10, 3), (10, -7, -4), (0, 5, 0), (0, 5, -1)]),
        (lambda items: (random.choice(items), random.choice("abc")), [([1.5, 2.5, 4.0],), ([],)]),
        (
            lambda a, b: (random.uniform(a, b), random.gauss(a, b), random.normalvariate(a, b)),
            [(1.0, 2.5), (3, -1)],
        ),
        (lambda a: (random.lognormvariate(a, 1), random.expovariate(a)), [(0.5,), (0.0,), (800.0,)]),
        (lambda a: (random.paretovariate(a), random.weibullvariate(2.0, a)), [(1.5,), (0.0,)]),
        (lambda a, b, c: random.triangular(a, b, c), [(0.0, 1.0, 0.2), (1.0, 1.0, 1.0), (3, 0, None)]),
        (
            lambda n, k: random.sample(range(n), k),
            [(9, 9), (22, 5), (85, 6), (86, 6), (277, 22), (3, 4), (0, 0)],
        ),
        (shuffled, [(0,), (1,), (50,)]),
        (reseeded, [(3,), (-(2**40),)]),
    ],
)
def test_draws(function, calls):
    compiled = jitney.jit(function)
    for arguments in calls:
        results = []
        for each in (function, compiled):
            random.seed(1)
            results.append(([outcome(each, arguments) for _ in range(9)], random.getstate()))
        assert same(*results), f"for {arguments}: want {results[0][0]}, got {results[1][0]}"


def test_more_than_64_bits_overflow():
    with pytest.raises(OverflowError):
        jitney.jit(lambda k: random.getrandbits(k))(65)


def test_threads_share_the_stream_without_losing_a_draw():
    draw = jitney.jit(lambda count: [random.random() for _ in range(count)], nogil=True)
    random.seed(1)
    with ThreadPoolExecutor(3) as pool:
        drawn = [x for part in pool.map(draw, [30_000] * 3) for x in part]
    random.seed(1)
    assert sorted(drawn) == sorted(draw.py_func(90_000))


def test_cached_code_draws_from_the_stream_of_its_own_process(tmp_path):
    script = """
        import random, sys
        import jitney

        @jitney.jit(cache=True)
        def draw():
            return random.random(), random.getrandbits(9)

        random.seed(4)
        drawn = draw()
        random.seed(4)
        print(drawn == draw.py_func(), "numpy" in sys.modules, "jitney.opt" in sys.modules)
    """
    printed = [run_script(tmp_path, script, JITNEY_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert printed == ["True False True", "True False False"]
