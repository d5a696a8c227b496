import pytest

from fuzz import python_functions, python_scalars


@pytest.mark.parametrize("seed", range(25))
def test_random_functions(seed):
    assert python_functions.check(seed) is None


@pytest.mark.parametrize("seed", range(40))
def test_random_scalar_expressions(seed):
    assert python_scalars.check(seed) is None
