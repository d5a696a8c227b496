"""Numba's spellings: signatures, ufuncs and C callbacks."""

import ctypes
import math
import pickle
import sys
import threading

import numpy as np
import pytest

import jitney as numba
from jitney import float32, float64, int32, int64, types, void
from jitney.typed import Dict, List
from tests.support.oracles import need_module


def halve(x):
    return x / 2


@pytest.mark.parametrize(
    "signature", ["f8(f8)", float64(float64), (float64,), ["float64(float64)"], "(double,)"]
)
def test_ways_to_write_a_signature(signature):
    compiled = numba.njit(signature, fastmath={"nsz"}, inline="always", nopython=True)(halve)
    assert compiled(3) == 1.5
    with pytest.raises(TypeError, match="no signature for"):
        compiled(1j)


def test_signatures_convert_numbers_and_check_arrays():
    @numba.jit([float32(float32[:], float32), float64(float64[:, ::1], int32)], locals={"total": float64})
    def pick(values, x):
        total = x * 2
        return values.size + total

    assert repr(pick(np.ones(2, "f4"), 0.1)) == repr(np.float32(2 + float(np.float32(0.1) * 2)))
    assert pick(np.ones((2, 2)), 2**40) == 4.0 + 2**41
    with pytest.raises(TypeError, match=r"it takes float32\(float32\[:\], float32\)"):
        pick(np.ones(2), 1)
    with pytest.raises(TypeError, match="cannot read the signature"):
        numba.jit("float65(int)")


def test_containers_and_functions_in_a_signature():
    from jitney.types import DictType, FunctionType, Set

    signature = float64(DictType(int64, float64), Set(int64), FunctionType(float64(float64)))
    compiled = numba.njit(signature)(lambda table, keys, function: function(table[len(keys)]))
    assert compiled({1: 3.0}, {7}, halve) == 1.5
    with pytest.raises(TypeError, match=r"it takes float64\(DictType\(int64, float64\), Set"):
        compiled([3.0, 3.0], {7}, halve)


def test_types_serve_as_dtypes_and_casts():
    make = numba.njit(lambda x: np.full(2, int32(x), numba.float32))
    assert repr(make(2.5)) == repr(make.py_func(2.5)) == "array([2., 2.], dtype=float32)"


def test_typed_containers():
    @numba.njit
    def tally(items):
        counts = Dict.empty(key_type=types.int64, value_type=types.int64)
        order = List()
        for item in items:
            counts[item] = counts.get(item, 0) + 1
            order.append(item / 2)
        return counts, order, List.empty_list(float64)

    assert tally(List([1, 1])) == ({1: 2}, [0.5, 0.5], [])


@numba.vectorize([int64(int64, int64), "float64(float64, float64)"], identity="reorderable")
def larger(a, b):
    """The larger."""
    return a if a > b else b


def test_vectorize():
    grid = np.arange(40).reshape(4, 10) * 7 % 11
    assert isinstance(larger, np.ufunc)
    assert (larger.types, "The larger." in larger.__doc__) == (["ll->l", "dd->d"], True)
    assert pickle.loads(pickle.dumps(larger)) is larger
    for other in (grid[::-1].copy(), grid[0, ::-1], 2.5):
        np.testing.assert_array_equal(larger(grid, other), np.maximum(grid, other), strict=True)
    assert larger.reduce(grid, axis=None) == grid.max()
    np.testing.assert_array_equal(larger.accumulate(grid[0]), np.maximum.accumulate(grid[0]))


def test_compiled_code_calls_a_ufunc():
    both = numba.njit(lambda x: (larger(x, 2), larger(x, 0.5)))
    assert repr(both(1)) == repr(both.py_func(1))
    with pytest.raises(numba.CompileError, match="2 numbers only"):
        both(np.ones(2))


@pytest.mark.parametrize("size", [3, 100_000])  # NumPy lets go of the GIL for large arrays
def test_errors_leave_a_ufunc(size):
    root = numba.vectorize("f8(f8)")(lambda x: math.sqrt(x))
    with pytest.raises(ValueError):
        root(-np.ones((size, 2))[:, ::-1])


def test_vectorize_without_signatures():
    @numba.vectorize
    def clip(x, top):
        return top if x > top else x + 0

    for dtype in ("i8", "f4"):
        np.testing.assert_array_equal(
            clip(np.array([1, 5], dtype), np.array(3, dtype)), np.array([1, 3], dtype), strict=True
        )
    assert clip.reduce(np.array([4.0, 2.0, 3.0])) == 2.0


def test_a_reduction_without_signatures_widens_as_its_results_do():
    add, divide = numba.vectorize(lambda a, b: a + b), numba.vectorize(lambda a, b: a / b)
    small = np.array([200, 100, 4], np.uint8)
    assert (add.reduce(small), divide.reduce(small)) == (304, 0.5)
    assert add.accumulate(small).tolist() == [200, 300, 304]
    assert repr(add.reduceat(small, [0, 1], dtype="f4")) == repr(np.add.reduceat(small, [0, 1], dtype="f4"))


def test_a_side_that_is_not_taken_gives_no_floating_point_error():
    inverse = numba.vectorize(["f8(f8)"])(lambda x: 1 / x if x > 0 else 0.0)
    with np.errstate(all="raise"):
        assert inverse(np.array([0, 2, np.nan] * 20)).tolist() == [0, 0.5, 0] * 20


def test_guvectorize():
    def scaled_sums(grid, scale, rows, total):
        total[0] = 0.0
        for i in range(grid.shape[0]):
            rows[i] = 0.0
            for value in grid[i]:
                rows[i] += scale * value
            total[0] += rows[i]

    layout = "(n, m), () -> (n), ()"
    eager = numba.guvectorize([void(float64[:, :], float64, float64[:], float64[:])], layout)(scaled_sums)
    grids, scales = np.arange(24.0).reshape(2, 4, 3).transpose(0, 2, 1), np.array([1.0, 2.0])
    expected = grids.sum(axis=2) * scales[:, None]
    for rows, total in (
        eager(grids, scales),
        numba.guvectorize(layout)(scaled_sums)(grids, scales, np.empty((2, 3)), np.empty(2)),
    ):
        assert (rows.tolist(), total.tolist()) == (expected.tolist(), expected.sum(axis=1).tolist())
    with pytest.raises(ValueError, match="not a layout"):
        numba.guvectorize("(n)->n")(scaled_sums)


def test_cfunc_with_scipy():
    scipy = need_module("scipy")

    @numba.cfunc("float64(float64)")
    def square(x):
        return x * x

    @numba.cfunc(float64(types.intc, types.CPointer(float64)))
    def product(n, values):
        return values[0] * numba.carray(values, n)[-1]

    assert square(3.0) == square.ctypes(3.0) == 9.0
    assert scipy.integrate.quad(scipy.LowLevelCallable(square), 0, 3)[0] == pytest.approx(9)
    assert scipy.integrate.quad(scipy.LowLevelCallable(product.ctypes), 0, 2, args=(5,))[0] == pytest.approx(
        10
    )


def test_an_error_in_a_cfunc_is_reported(monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "unraisablehook", reported.append)
    inverse = numba.cfunc("float64(int8)")(lambda x: 1 / x)
    pointer = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int8)(inverse.address)
    assert pointer(-2) == -0.5
    assert math.isnan(pointer(0))
    assert reported[0].exc_type is ZeroDivisionError


def test_a_parallel_ufunc_agrees_with_numpy(four_threads):
    minus = numba.vectorize(["int64(int64, int64)"], target="parallel")(lambda a, b: a - b)
    uses = (
        lambda ufunc, a: ufunc(a, a[::-1]),
        lambda ufunc, a: ufunc(a[:3], 1),
        lambda ufunc, a: ufunc(a, 1, out=a),
        lambda ufunc, a: ufunc(a[1:], 1, out=a[:-1]),
        lambda ufunc, a: ufunc(a.astype("i4"), a),
        lambda ufunc, a: ufunc.reduce(a),
        lambda ufunc, a: ufunc.reduce(a.reshape(4, -1)),
        lambda ufunc, a: ufunc.accumulate(a),
    )
    for use in uses:
        got, wanted = (use(ufunc, np.arange(400_000) ** 2) for ufunc in (minus, np.subtract))
        np.testing.assert_array_equal(got, wanted, strict=True)


def test_a_parallel_ufunc_uses_the_pool_and_lets_it_call_python(four_threads):
    meeting = threading.Barrier(2, timeout=30)
    meet = ctypes.CFUNCTYPE(ctypes.c_int64)(meeting.wait)
    arrival = numba.vectorize(["int64(int64)"], target="parallel")(lambda x: x + meet())
    assert sorted(arrival(np.zeros(2, "i8"))) == [0, 1]


def test_a_parallel_gufunc_raises_the_earliest_error(four_threads):
    @numba.guvectorize(["(f8[:], f8[:])"], "(n)->()", target="parallel")
    def spread(values, out):
        if values[0] < 0:
            raise ValueError(f"row {int(values[1])}")
        out[0] = np.sort(values)[-1] - values.min()

    rows = np.stack([np.ones(1000), np.arange(1000.0)], axis=1)
    assert spread(rows).tolist() == np.ptp(rows, axis=1).tolist()
    rows[[400, 900], 0] = -1
    with pytest.raises(ValueError, match="row 400"):
        spread(rows)


def test_a_declared_integer_is_a_cast_for_every_caller():
    @numba.njit("i4(i8)", locals={"last": numba.uint16})
    def mixed(x):
        last = -1
        return x + last

    caller = numba.njit(lambda x: mixed(x) + 1)
    assert (mixed(2**31), caller(2**31)) == (65535 - 2**31, 65536 - 2**31)


def test_typeof_names_types_for_a_signature():
    assert numba.typeof((np.int32(1), 0.5)) == numba.types.Tuple([int32, float64])
    assert numba.types.List((int32, float64)) == numba.types.List(numba.types.Tuple([int32, float64]))
    first = numba.njit(float64(numba.typeof(np.zeros(1, np.float32)), numba.typeof("")))(lambda a, text: a[0])
    assert first(np.ones(2, np.float32), "any") == 1.0


def test_a_gufunc_with_no_outputs_writes_to_its_arguments():
    @numba.guvectorize(["(f8[:], f8[:])"], "(n),(k)")
    def fill(values, out):
        out[:] = values.sum()

    out = np.zeros((2, 3))
    fill(np.array([[1.0, 2.0], [3.0, 4.0]]), out)
    assert out.tolist() == [[3.0] * 3, [7.0] * 3]
