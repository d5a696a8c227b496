"""Calling a jitted function: arguments, results, errors, and the function's own face."""

import array
import functools
import gc
import inspect
import pickle
import sys
import traceback
import weakref
from collections import namedtuple

import numpy as np
import pytest

import jitney
from tests.dispatch.helpers import python_frames, resident_megabytes

Point = namedtuple("Point", "x y")


@jitney.jit
def add(a: int, b: int = 10) -> int:
    """Add two numbers."""
    return a + b


@jitney.jit
def same(value):
    return value


def test_it_looks_like_the_function():
    assert (add.__name__, add.__doc__, add.__module__) == ("add", "Add two numbers.", __name__)
    assert inspect.signature(add) == inspect.signature(add.py_func)
    assert jitney.jit(add).py_func is add.py_func


def test_one_version_for_each_set_of_types():
    twice = jitney.jit(lambda x: x + x)
    assert [twice(2), twice(2.5), twice(3), twice(True)] == [4, 5.0, 6, 2]
    assert repr(twice.signatures) == "[(int,), (float,), (bool,)]"


def test_every_style_of_call_gets_a_fast_path():
    @jitney.jit
    def blend(a, /, b=2, *rest, scale=1.0):
        return (a - b + len(rest)) * scale

    calls = [
        ((1,), {}),
        ((1, 5), {}),
        ((1,), {"scale": 3.0, "b": 4}),
        ((1,), {"b": 4, "scale": 3.0}),
        ((1, 2, 3, 4), {}),
    ]
    for positional, keywords in calls * 2:
        assert blend(*positional, **keywords) == blend.py_func(*positional, **keywords)
    assert not any(python_frames(blend, *positional, **keywords) for positional, keywords in calls)


@pytest.mark.parametrize(
    ("positional", "keywords"), [((), {}), ((1, 2, 3), {}), ((1,), {"a": 1}), ((1,), {"c": 1})]
)
def test_a_wrong_call_gets_pythons_own_error(positional, keywords):
    with pytest.raises(TypeError) as expected:
        add.py_func(*positional, **keywords)
    with pytest.raises(TypeError) as got:
        add(*positional, **keywords)
    assert str(got.value) == str(expected.value)


@pytest.mark.parametrize(
    "value",
    [
        None, True, -(2**63), 2**63 - 1, -0.0, 1 - 2j, "", "plain", "café", "€\U0001f600", range(1, 9, 2),
        (), (1, (2.5, None), "x"), Point(1, 2.0), np.float32(1.5), np.uint64(2**64 - 1), np.int8(-3), np.bool_(True),
        np.complex64(1 + 2j), np.complex128(3j), np.dtype("f4"), np.float64, len, b"bytes",
    ],
    ids=repr,
)  # fmt: skip
def test_values_go_in_and_come_out(value):
    for _ in range(2):
        assert repr(same(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        np.zeros(3), np.zeros((2, 3), order="F"), np.zeros((4, 4), "i2")[::2, ::-1], np.zeros(()), np.zeros(2, ">f8"),
        bytearray(b"ab"), array.array("d", [1.0]), memoryview(b"abcd")[::2], [1], {1: 2}, {3},
    ],
    ids=lambda value: type(value).__name__,
)  # fmt: skip
def test_an_argument_comes_back_as_itself(value):
    before = sys.getrefcount(value)
    assert same(value) is value
    assert same(value) is value
    assert sys.getrefcount(value) == before


def test_arrays_of_other_kinds_do_not_take_a_row_that_is_not_theirs():
    @jitney.jit
    def corner(grid):
        return grid[1, 0]

    grid = np.arange(12.0).reshape(3, 4)
    kinds = [
        grid,
        grid.T,
        grid[::2, 1:],
        grid.astype("f4"),
        grid.astype(">f8"),
        pickle.loads(pickle.dumps(grid)),
    ]
    for each in kinds * 2:
        assert corner(each) == each[1, 0]
    assert not any(python_frames(corner, each) for each in kinds)


def test_an_int_past_64_bits():
    add(1, 2)
    for huge in (2**64, -(2**63) - 1):
        with pytest.raises(OverflowError, match="does not fit in 64 bits"):
            add(huge, 0)
    with pytest.raises(OverflowError, match="does not fit in 64 bits"):
        same([1, 2**70])


def test_ints_up_to_64_unsigned_bits():
    step = jitney.jit(lambda state: (state * 6364136223846793005 + 1) & 0xFFFF_FFFF_FFFF_FFFF)
    state = 1
    for _ in range(20):
        assert step(state) == step.py_func(state)
        state = step(state)
    assert type(state) is int
    mixed = [1, 2**64 - 1, 0.5]
    assert jitney.jit(lambda items: [(item, item + 0.5) for item in items])(mixed) == [
        (x, x + 0.5) for x in mixed
    ]
    assert jitney.jit(lambda table, key: table[key])({2**63: 1, 2: 3}, 2**63) == 1


class Odd(int):
    def __add__(self, other):
        return 0


@pytest.mark.parametrize(
    "value",
    [Odd(1), object(), np.ma.zeros(2), np.zeros(2, "U3"), np.float16(1)],
    ids=lambda value: type(value).__name__,
)
def test_values_with_no_type_are_refused(value):
    with pytest.raises(jitney.CompileError, match=r"(?s)given for 'value'.*def same.*hint"):
        same(value)


def test_a_list_that_holds_itself_is_refused():
    loop = []
    loop += [loop, loop]
    with pytest.raises(jitney.CompileError, match="holds itself"):
        same(loop)


def test_methods():
    class Counter:
        step = 2

        def __init__(self):
            self.count = 0
            self.log = sys.stderr  # has no type, which matters only if it is used

        @jitney.jit
        def advance(self, times):
            for _ in range(times):
                self.count += self.step
            return self.count

        @jitney.jit
        @staticmethod
        def double(x):
            return 2 * x

    counter = Counter()
    bound = counter.advance
    assert (counter.advance(3), bound(1), Counter.advance(counter, 1), counter.count) == (6, 8, 10, 10)
    assert counter.double(4) == 8


def test_the_traceback_shows_the_line():
    @jitney.jit
    def divide(a, b):
        a += 1
        return a // b

    for _ in range(2):
        with pytest.raises(ZeroDivisionError) as caught:
            divide(1, 0)
        _, last = traceback.extract_tb(caught.tb)
        assert (last.filename, last.name, last.line) == (__file__, "divide", "return a // b")


def test_a_buffer_is_let_go_after_a_failure():
    @jitney.jit
    def poke(data, index):
        data[index] = 1

    data = bytearray(2)
    for index, error in ((5, IndexError), (2**70, OverflowError)) * 2:
        with pytest.raises(error):
            poke(data, index)
    poke(data, 0)
    data.append(7)
    assert data == b"\1\0\7"


def test_results_keep_their_memory_alive():
    @jitney.jit
    def halves(values):
        fresh = np.ones(4)
        return fresh[:2], fresh[1:], values[1:]

    values = np.arange(3.0)
    first, second, tail = halves(values)
    first[1] = 5.0
    del first, values
    gc.collect()
    assert (second.tolist(), tail.tolist()) == ([5.0, 1.0, 1.0], [1.0, 2.0])


def test_nothing_leaks():
    @jitney.jit
    def make(n, index):
        scratch, result = np.ones(n), np.ones(n)
        result[0] = scratch[index]
        return result

    make(4, 0)
    before = resident_megabytes()
    for _ in range(1_000_000):
        make(64, 0)
    for _ in range(1000):
        with pytest.raises(IndexError):
            make(8192, 10**6)
    assert resident_megabytes() - before < 16


def test_a_function_that_is_dropped_goes_away():
    function = jitney.jit(lambda x: x + 1)
    function(1)
    watcher = weakref.ref(function)
    del function
    assert watcher() is None


def test_inspection():
    @jitney.jit
    def total(values):
        s = 0.0
        for i in range(len(values)):
            s += values[i]
        return s

    with pytest.raises(jitney.Error, match="call it first"):
        total.inspect_ir()
    total(np.ones(3))
    assert any(name.endswith("total") for name in jitney.parse(total.inspect_ir()).globals)
    assert "total" in total.inspect_asm(total.signatures[0])
    assert "s += values[i]" in total.explain()


def test_jitney_disable(monkeypatch):
    monkeypatch.setenv("JITNEY_DISABLE", "1")
    assert jitney.jit(cache=True)(add.py_func) is add.py_func


def test_wrong_options():
    with pytest.raises(TypeError, match="no option 'fastmaht'"):
        jitney.jit(fastmaht=True)
    with pytest.raises(ValueError, match="opt=7"):
        jitney.jit(opt=7)
    with pytest.raises(ValueError, match="not a fastmath flag"):
        jitney.jit(fastmath={"quick"})
    with pytest.raises(TypeError, match="def or lambda"):
        jitney.jit(len)


def test_a_wrapper_is_not_taken_for_what_it_wraps():
    inner = jitney.jit(lambda x: x)

    @functools.wraps(inner)
    def wrapper(x):
        return inner(x) + 1

    assert jitney.jit(wrapper)(1) == jitney.jit(lambda x: wrapper(x))(1) == 2


def test_inspecting_a_signature_that_was_not_compiled():
    double = jitney.jit(lambda x: 2 * x)
    double(1)
    assert "i64" in double.inspect_ir(double.signatures[0])
    with pytest.raises(jitney.Error, match="has not been compiled for 'f8"):
        double.inspect_ir("f8(f8)")
