import pytest

from fuzz import python_arrays, python_functions, python_scalars


@pytest.mark.parametrize("seed", range(25))
def test_random_functions(seed):
    assert python_functions.check(seed) is None


@pytest.mark.parametrize("seed", range(40))
def test_random_scalar_expressions(seed):
    assert python_scalars.check(seed) is None


@pytest.mark.parametrize(
    "seed", range(len(python_arrays.CASES)), ids=[text for text, _ in python_arrays.CASES]
)
def test_array_routines(seed):
    assert python_arrays.check(seed) is None
