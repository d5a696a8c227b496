"""Calls, inner functions and the methods of the user's classes."""

import ctypes
import enum
import functools
import math
import operator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import jitney
from tests.frontend.python.compare import agrees, refused

VALUES = np.array([1.5, -2.0, 0.0, 4.25])


def scale(x, /, factor=2, *rest, shift=0.5):
    for extra in rest:
        x += extra
    return x * factor + shift


def twice(function, x):
    return function(function(x))


@agrees((3,), (1.5,))
def test_arguments_bind(x):
    pair = (x, 4)
    return scale(x), scale(*pair, 1, 2.5, shift=x), twice(scale, x), twice(abs, -x), twice(np.sqrt, x * 1.0)


HALVE = functools.partial(scale, factor=0.5)


@agrees((8,))
def test_partials_and_operator(x):
    return HALVE(x), operator.mul(x, 3), (math.sin if x > 9 else math.cos)(x)


@agrees((5,), (0,))
def test_inner_functions_see_the_latest_values(n):
    step = 1

    def advance(x, times=n):
        return x + step * times

    first = advance(0)
    step = 2.5
    square = lambda x: x * x * step  # noqa: E731
    return first, advance(0), twice(square, 2), twice(lambda x: advance(x, 1), 0)


@agrees((6,))
def test_nonlocal_and_recursion(n):
    calls = 0

    def count(amount):
        nonlocal calls
        calls += amount

    def factorial(k):
        return 1 if k < 2 else k * factorial(k - 1)

    for i in range(n):
        count(i / 2)
    return calls, factorial(n)


@agrees((3,))
def test_a_comprehension_hides_nothing_from_a_closure(n):
    add = lambda x: x + i  # noqa: E731
    i = 10
    return [add(i) + twice(lambda x: x + i, 0) for i in range(n)]  # noqa: B023


def adder(amount):
    return lambda x: x + amount


@agrees((2,))
def test_returned_closures(n):
    add = adder(n)
    return add(1), adder(0.5)(n)


def merge_depth(values, low, high):
    if high - low == 1:
        return values[low:high], 0
    left, right = merge_depth(values, low, (low + high) // 2), merge_depth(values, (low + high) // 2, high)
    out = np.empty(1)
    out[0] = left[0][0] - right[0][0]
    return out, max(left[1], right[1]) + 0.5


@agrees((VALUES,))
def test_recursion_widens_its_result(values):
    return merge_depth(values, 0, len(values))


class Vector(NamedTuple):
    x: float
    y: float

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    @property
    def length(self):
        return math.hypot(self.x, self.y)

    def scaled(self, factor):
        return self._replace(x=self.x * factor)


@dataclass(frozen=True)
class Settings:
    rate: float

    def apply(self, x):
        return x * self.rate


SETTINGS = Settings(0.25)


class Mode(enum.Enum):
    FAST = 1
    EXACT = 2


@agrees((Vector(3.0, 4.0),))
def test_methods_of_the_users_classes(v):
    mode = Mode.FAST if v.x > 5 else Mode.EXACT
    return (v + v).length, v.scaled(2), SETTINGS.apply(v.y), mode == Mode.EXACT, mode is Mode.FAST, mode.value


LIBM = ctypes.CDLL(None)
LIBM.ldexp.argtypes, LIBM.ldexp.restype = [ctypes.c_double, ctypes.c_int], ctypes.c_double
LIBM.memset.argtypes, LIBM.memset.restype = [ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t], None
LDEXP, MEMSET = LIBM.ldexp, LIBM.memset


@agrees((VALUES,))
def test_c_functions(values):
    MEMSET(values.ctypes.data, 0, 8)
    return LDEXP(values[1], 3)


def plus_one(function):
    @functools.wraps(function)
    def wrapper(*arguments, **keywords):
        return function(*arguments, **keywords) + 1

    return wrapper


@plus_one
@jitney.jit
def product(x, y=2):
    return x * y


@agrees((3,))
def test_a_wrapper_is_not_mistaken_for_the_compiled_function_inside_it(x):
    return product(x), product(x, y=0.5)


def options(a, /, b=1, **others):
    return a, b, len(others), others.get("a", 0), others["z"] if "z" in others else None  # noqa: SIM401


@agrees((VALUES,))
def test_extra_keywords(values):
    return options(1), options(1, a=values, z=2.0, b=5)


@dataclass
class Meter:
    counts: np.ndarray

    @property
    def ticked(self):
        self.counts[0] += 1
        return 1.0

    def __iter__(self):
        yield from self.counts[::2]

    def __float__(self):
        return 2.5


class Masked(NamedTuple):
    x: float

    def __getitem__(self, index):
        return 42


@agrees((VALUES,))
def test_special_methods_come_first_and_run_in_order(values):
    meter = Meter(values)
    return values * 2 + meter.ticked, list(meter), float(meter), Masked(1.0)[0]


@refused("this loop changes k")
def test_a_comprehension_that_changes_what_its_items_depend_on():
    k = 1

    def scaled(i):
        return i * k

    return [k := x + 1 for x in map(scaled, range(3))]  # here


@refused("captures down")
def test_a_recursive_function_whose_name_is_bound_anew():
    def down(k):
        return k and down(k - 1)

    kept = down  # here
    down = abs
    return kept(3)


@agrees((0,), (4,))
def test_a_recursive_function_assigns_nonlocal_variables(n):
    is_taken = np.zeros(n, bool)
    count, deepest = 0, None

    def place(row):
        nonlocal count, deepest
        deepest = row if deepest is None else max(deepest, row)
        count += 0.5 * (row == n)
        before = count
        for column in range(n):
            if not is_taken[column]:
                is_taken[column] = True
                place(row + 1)
                is_taken[column] = False
        return count - before

    return place(0), count, deepest


class Spring:
    def __init__(self, stiffness):
        self.__stiffness = stiffness

    def force(self, stretch):
        return -self.__stiffness * stretch


SPRING = Spring(2.5)


@agrees((2,))
def test_private_attributes(stretch):
    return SPRING.force(stretch)


def add_result(function, x):
    return function() + x


@refused("this changes n", 1)
def test_an_argument_that_assigns_what_an_earlier_one_captured(n):
    return add_result(lambda: n, n := 7)  # here


@refused("this changes n", 1)
def test_an_argument_that_assigns_what_the_callee_captured(n):
    return (lambda x: n + x)(n := 7)  # here


@refused("this changes n", 1)
def test_an_argument_whose_call_assigns_what_was_captured(n):
    def bump():
        nonlocal n
        n += 1
        return n

    return add_result(lambda: n, bump())  # here
