import pytest

from fuzz.python import arrays, functions, scalars


@pytest.mark.parametrize("seed", range(25))
def test_random_functions(seed):
    assert functions.check(seed) is None


@pytest.mark.parametrize("seed", range(40))
def test_random_scalar_expressions(seed):
    assert scalars.check(seed) is None


@pytest.mark.parametrize("seed", range(len(arrays.CASES)), ids=[text for text, _ in arrays.CASES])
def test_array_routines(seed):
    assert arrays.check(seed) is None
