"""Functions to hand to the packages' solvers. `numba` is whatever stands in for it in this process."""

from numba import njit


@njit
def cubic(x):
    return x**3 - 1


@njit
def slope(x):
    return 3 * x**2


@njit
def curvature(x):
    return 6 * x


@njit
def hill(x):
    return 1 - (x - 0.5) ** 4


@njit
def ridge(x):
    return -(100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2)
