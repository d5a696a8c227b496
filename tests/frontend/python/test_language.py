"""Each test is an ordinary function, which must do the same compiled as it does in CPython."""

import array
import cmath
import ctypes
import enum
import functools
import itertools
import math
import operator
import threading
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import jitney
from tests.frontend.python.compare import agrees

MAX = 2**63 - 1
VALUES = np.array([1.5, -2.0, 0.0, 4.25])
GRID = np.arange(12.0).reshape(3, 4)
PRIMES = (2, 3, 5, 7, 11)


# Types that depend on the path


@agrees((VALUES,), (VALUES[:0],), (VALUES.astype(np.float32),))
def test_accumulators_keep_their_types(values):
    whole, real, count = 0, 0.0, 0
    for value in values:
        whole += value
        real += value * 0.1
        count += value > 0
    return whole, real, count, real / count, (whole > 0) + (real > 0)


@agrees((VALUES, 1.0), (VALUES, 9.0))
def test_optional_values_narrow(values, least):
    best = None
    for value in values:
        if value > least and (best is None or value < best):
            best = value
    return best + 1


@agrees((1,), (2.5,), (np.float32(1),), ((1, 2),), (VALUES,), (None,), ("text",))
def test_isinstance_picks_the_branch(x):
    if x is None:
        return -1
    if isinstance(x, (int, float)):
        return x * 2
    if isinstance(x, np.floating):
        return x.dtype.itemsize
    return len(x)


@agrees((3,), (0,), (-2,))
def test_a_power_is_an_int_or_a_float(n):
    return 2**n, 3**n, PRIMES[2 ** abs(n) % 5]


# Ints at the limits


@agrees((MAX, MAX - 5, 10**18 + 9), (-MAX, 3, -7), (5, 6, 0))
def test_reduced_products_are_exact(a, b, m):
    return (
        (a * b * a + b) % m,
        (a * 6364136223846793005 + 1) % 2**63,
        (a ^ (a << 13)) & 0xFFFFFFFF,
        (a * b) >> 64,
    )


MASK = 2**64 - 1


def splitmix(state):
    state = (state + 0x9E3779B97F4A7C15) % 2**64
    z = ((state ^ (state >> 30)) * 0xBF58476D1CE4E5B9) & MASK
    z ^= (z << 13) & MASK
    return state, z ^ (z >> 31)


@agrees((b"sixty-four bits", 1), (b"", -5))
def test_64_bit_hashes_in_plain_ints(data, state):
    digest, table, seen = 0xCBF29CE484222325, np.zeros(7, np.uint64), {}
    for byte in data:
        digest ^= byte
        digest *= 0x100000001B3
        digest &= MASK
        state, z = splitmix(state)
        table[z % 7] = z
        seen[digest] = (z >> 11) / 2**53 + z / MASK
    return digest, state, table, list(seen.items()), int(table[0]) > 2**63


@agrees((np.uint64(1),), (np.uint64(2**64 - 1),))
def test_uint64_wraps(state):
    for _ in range(3):
        state += 0x9E3779B97F4A7C15
        state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    return state, (state >> 11) / 2**53, state / 2**64


@agrees((MAX - 5,), (0,))
def test_ranges_at_the_limit(start):
    last = 0
    for last in range(max(start, MAX - 9), MAX, 4):  # noqa: B007
        pass
    return last, len(range(start, MAX, 3)), start in range(0, MAX, 2), range(5, 50, 7)[-1]


def test_overflow_cannot_be_caught_or_swallowed():
    def square(x, log):
        for _ in range(2):
            try:
                try:
                    return x * x
                except ArithmeticError:
                    return -1
            finally:
                log[0] += 1
                continue  # noqa: B012

    log = np.zeros(1)
    with pytest.raises(OverflowError, match="wrap=True"):
        jitney.jit(square)(2**40, log)
    assert log[0] == 1


def test_wrap():
    def mix(x):
        return x * 0x9E3779B97F4A7C15 + (x << 62)

    assert jitney.jit(mix, wrap=True)(7) == (mix(7) + 2**63) % 2**64 - 2**63


@agrees((np.random.default_rng(1).uniform(0, 50, 6000),))
def test_small_powers_round_as_pow_does(values):
    out = np.empty((len(values), 3))
    for i, x in enumerate(values):
        out[i, 0], out[i, 1], out[i, 2] = x**2, float(x) ** 3, x**0.5
    return out


@agrees((0.5 - 2j, 3), (0j, -1), (2 + 0j, 0.5))
def test_complex_numbers(z, n):
    return z**n, 1 / (z + 1), abs(z), z.conjugate() * np.float64(2), cmath.exp(z), cmath.sqrt(z), z == 2


# Calls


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


# Iteration


def windows(values, width):
    for start in range(len(values) - width + 1):
        if values[start] != 0:
            yield start, values[start : start + width]
    yield -1, np.zeros(width)


def evens(n):
    yield from range(0, n, 2)


@agrees((VALUES, 9.0), (VALUES, 1.0))
def test_generators(values, limit):
    total = 0
    for count, (start, window) in enumerate(windows(values, 2)):
        if window[0] > limit:
            break
        total += window[1] * start + count
    else:
        total += sum(evens(7))
    return total, start


@agrees((4,))
def test_a_generator_expression_reads_variables_late(n):
    total, factor = 0, 1
    for item in (factor * i for i in range(n)):
        total += item
        factor = 0.5
    return total


@agrees((GRID,))
def test_comprehensions(grid):
    x = 7
    sums = [sum(x * y for y in row if y > 1) for row in grid for x in (1, 2)]
    table = {i: i * i for i in range(4) if (last := i) % 2}
    return sums, table[3], x, last, any(v > 10 for row in grid for v in row), len({v % 3 for v in PRIMES})


@agrees((VALUES,), (VALUES[:0],))
def test_consumers(values):
    smallest = min(range(len(values)), key=lambda i: abs(values[i]), default=-1)
    return smallest, sum(map(abs, filter(None, values))), math.prod(PRIMES), max(values)


@agrees((VALUES,), (VALUES[:1],))
def test_next_and_product(values):
    pairs = sum(i * j for i, j in itertools.product(range(3), PRIMES))
    return (
        pairs,
        0 in values,
        next((x for x in values if x > 9), None),
        next(i for i in range(4) if values[i] < 0),
    )


def test_nan_in_a_tuple_is_not_guessed():
    is_in = jitney.jit(lambda x, y: x in (y, 1.0))
    assert not is_in(math.nan, 2.0)
    with pytest.raises(ValueError, match="identity"):
        is_in(math.nan, math.nan)


@agrees((GRID,), (GRID.T,))
def test_indices(grid):
    total = 0.0
    for index in np.ndindex(grid.shape):
        total += grid[index] * index[0]
    for (i, _), value in np.ndenumerate(grid):
        if value > 9:
            break
        total -= value * i
    for a, b in zip(reversed(range(2, 9, 3)), reversed(grid[0]), strict=True):
        total += a * b
    return total


@agrees((GRID[0, :2],), (GRID[0],), (GRID[0, :1],), messages=True)
def test_unpacking(row):
    first, *others = PRIMES
    x, y = row
    return first, others, x, y


@agrees((0, 1), (2, 0), (3, 3), (4, 9))
def test_match(a, b):
    match a, b:
        case 0, _:
            return "zero"
        case ((1 | 2), y):
            return y
        case x, y if x == y:
            return None
    return 2.5


# Arrays, buffers and strings


@agrees((GRID, 1), (np.asfortranarray(GRID), -1), (GRID[::-1, ::2], 0), (GRID, 3))
def test_views(grid, i):
    grid[1:, ::-2] = 7
    return grid[i], grid[:, i], grid[..., None, i:], grid.T[i, 1:], grid[i:][::2], grid[-99:99, 2:1]


@agrees((3,), (0,))
def test_arrays_are_replaced_in_loops(n):
    old, new = np.zeros(2), np.ones((2, 2), np.float64)[0]
    for i in range(n):
        old, new = new, np.full(2, i + old[0])
        kept = new if i else old
    return old, kept


@agrees((np.zeros(2, np.int8), 3.9), (np.zeros(2, np.int8), 200.0), (np.zeros(2, np.int64), math.nan))
def test_stores_convert(out, value):
    out[0] = value
    return np.zeros_like(out), np.ones(2, out.dtype.type), np.iinfo(out.dtype).max


@agrees(
    (b"ab\x00", bytearray(3), array.array("f", [0.5])), (b"\xff" * 3, bytearray(3), array.array("f", [0.0]))
)
def test_buffers(data, out, floats):
    for i, byte in enumerate(data):
        out[i] = byte + 1
    return data[1:][0], 0 in data, 1 / floats[0]


@agrees(("kitten", "ten"), ("naïve €", "€"), ("", "x"))
def test_strings(text, part):
    kind = "long" if len(text) > 6 else "short"
    vowels = sum(1 for letter in text if letter in "aeiou")
    return (
        kind,
        vowels,
        text.find(part),
        text.endswith(part),
        text < part,
        part in ("ten", "six"),
        ord(text[-1]),
    )


def test_print(capsys):
    def report(x, values):
        print("x is", x, f"and {x / 3:.2f}", values[:2], None, sep=" | ")

    report(4, VALUES)
    expected = capsys.readouterr().out
    jitney.jit(report)(4, VALUES)
    assert capsys.readouterr().out == expected


# Exceptions


class Failure(Exception):
    def __init__(self, code, *, detail):
        super().__init__(code, detail)


@agrees(*[(which, -2.5, np.uint8(7)) for which in range(6)], messages=True)
def test_messages_are_built_at_run_time(which, x, n):
    if which == 0:
        raise ValueError(f"{x:8.3f} {n!r} {which > 0}")
    if which == 1:
        raise Failure(n, detail=(x, VALUES.shape))
    if which == 2:
        raise KeyError("got " + str(x) + " and %d" % n)  # noqa: UP031
    if which == 3:
        raise TypeError("{} {} {} {} {}".format(x, n, which, x, n))  # noqa: UP032
    if which == 4:
        raise NotImplementedError
    return VALUES[which]


@agrees((5,), messages=True)
def test_a_caught_exception_can_be_shown(n):
    try:
        raise ValueError(n)
    except ValueError as error:
        raise RuntimeError(f"after {error!r}") from None


def test_the_cause_and_the_line_are_kept():
    def divide(a, b):
        try:
            return a // b
        except ZeroDivisionError as error:
            raise ValueError(a) from error

    with pytest.raises(ValueError, match="9") as caught:
        jitney.jit(divide)(9, 0)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert caught.traceback[-1].lineno + 1 == divide.__code__.co_firstlineno + 4


def descend(n, log):
    try:
        return 10 // n + descend(n - 1, log)
    except ValueError:
        return 0
    finally:
        log[0] = log[0] * 10 + n


@agrees((3, np.zeros(1)))
def test_exceptions_cross_recursion(n, log):
    try:
        return descend(n, log)
    except (IndexError, ArithmeticError):
        return -1


LOCK = threading.Lock()


@agrees((VALUES, 1), (VALUES, 9), (VALUES, 2))
def test_a_global_lock_is_released(values, i):
    for _ in range(2):
        with LOCK:
            if values[i] == 0:
                continue
            values[i] += 1


def test_synchronized_calls_exclude_each_other():
    @jitney.jit(synchronized=True, nogil=True)
    def add(counter, times, index):
        before = counter[index]
        for i in range(times):
            counter[1] += math.sqrt(i)
        counter[index] = before + 1

    counter = np.zeros(2)
    with pytest.raises(IndexError):
        add(counter, 1, 5)
    threads = [
        threading.Thread(target=lambda: [add(counter, 20_000, 0) for _ in range(20)]) for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counter[0] == 60


# Numba's options


def test_declared_locals_and_error_model():
    @jitney.jit(locals={"total": jitney.float32}, error_model="numpy")
    def ratio(x, n):
        total = x
        return total, 1.0 / n, 7 // n, math.log(n)

    assert ratio(0.1, 0) == (np.float32(0.1), math.inf, 0, -math.inf)


def test_an_error_in_finally_does_not_hide_one_of_jitneys_own():
    @jitney.jit
    def square_then_index(n, values):
        index = 1
        try:
            n *= n
            index = 0
        finally:
            values[index] = 1.0

    with pytest.raises(OverflowError):
        square_then_index(2**40, np.zeros(1))
