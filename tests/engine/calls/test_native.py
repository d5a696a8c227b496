"""Native functions called from Python, and Python called from them."""

import array
import ctypes
import gc
import sys
import threading
import weakref

import numpy as np
import pytest

import jitney
from jitney.engine.calls import routines
from jitney.engine.calls.callbacks import make_callback
from jitney.engine.calls.escape import prepare_escape
from jitney.engine.calls.native import NativeFunction, release_gil, revoke
from jitney.engine.calls.signatures import BRIEF, LEAF, OPEN
from jitney.link.linker import Linker

SOURCE = """
define i64 @add(i64 %a, i64 %b) { %s = add i64 %a, %b  ret i64 %s }
define i32 @add32(i32 %a, i32 %b) { %s = add i32 %a, %b  ret i32 %s }
define zeroext i8 @byte(i8 zeroext %a) { ret i8 %a }
define i1 @flip(i1 %a) { %s = xor i1 %a, true  ret i1 %s }
define i128 @twice(i128 %a) { %s = add i128 %a, %a  ret i128 %s }
define float @mix(float %x, double %y) { %t = fptrunc double %y to float  %s = fadd float %x, %t  ret float %s }
define ptr @same(ptr %p) { ret ptr %p }
define i8 @first(ptr %p) { %v = load i8, ptr %p  ret i8 %v }
define void @poke(ptr %p) { store i8 7, ptr %p  ret void }
define { i64, i64 } @pair() { ret { i64, i64 } zeroinitializer }
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @holds_gil()
declare double @back(i32, float, ptr, i1)
define double @relay(ptr %f, i32 %n) { %r = call double %f(i32 %n, float 0.5, ptr null, i1 true)  ret double %r }
define void @chase(ptr %f) { %to = call ptr %f()  call void %to()  ret void }
"""


@pytest.fixture(scope="module")
def module():
    return jitney.parse(SOURCE)


@pytest.fixture(scope="module")
def get(module):
    image = Linker().link(routines.compile_module(module))
    return lambda name, behaviour=OPEN: NativeFunction(
        module.globals[name], image.address(name), behaviour, None
    )


def twice(function, *arguments):
    """The first call takes the slow path, and the second the row that it has left."""
    first, second = function(*arguments), function(*arguments)
    assert first == second
    assert type(first) is type(second)
    return first


@pytest.mark.parametrize("behaviour", [OPEN, BRIEF])
def test_integers(get, behaviour):
    add = get("add", behaviour)
    assert twice(add, 4, 5) == 9
    assert twice(add, -(2**63), 1) == 1 - 2**63
    assert twice(add, 2**64 - 1, 0) == -1
    for number in (0, 1, -1, 2**30 - 1, 2**30, 1 - 2**30, -(2**30), 2**60):
        assert add(number, 0) == number
    assert twice(add, True, np.int8(3)) == 4


def test_a_leaf_is_called_through_ctypes_until_it_proves_hot(get, monkeypatch):
    monkeypatch.setattr(routines, "is_linked", lambda name: False)
    add, mix, same = (get(name, LEAF) for name in ("add32", "mix", "same"))
    assert (mix(0.25, 2), same(-1), same(None)) == (2.25, 2**64 - 1, 0)
    assert add(2**32 - 1, 0) == -1
    assert not add._table.rows
    assert {add(2**32 - 1, 0) for _ in range(2000)} == {-1}
    assert add._table.rows


def test_the_second_call_runs_no_python(get):
    add, events = get("add"), []
    add(1, 2)
    sys.setprofile(lambda frame, event, _: events.append(event))
    add(3, 4)
    sys.setprofile(None)
    assert "call" not in events


def test_narrow_and_wide_integers(get):
    assert twice(get("add32"), 2**32 - 1, -(2**31) + 1) == -(2**31)
    assert twice(get("byte"), -1) == 255
    assert twice(get("flip"), False) is True
    assert twice(get("twice"), -(2**100)) == -(2**101)


@pytest.mark.parametrize(("name", "value"), [("add32", 2**32), ("add32", -(2**31) - 1), ("add", 2**64)])
def test_integers_that_do_not_fit(get, name, value):
    function = get(name)
    twice(function, 1, 2)
    with pytest.raises(OverflowError, match=f"argument 2 of {name}"):
        function(0, value)


def test_floats(get):
    assert twice(get("mix"), 0.25, 2.0) == twice(get("mix"), np.float32(0.25), 2) == 2.25


def test_pointers(get):
    same, first, poke = get("same"), get("first"), get("poke")
    assert (twice(same, None), twice(same, 4096), twice(same, ctypes.c_void_p(8))) == (0, 4096, 8)
    assert twice(same, np.uint64(4096)) == 4096
    assert twice(same, first) == first.address
    assert twice(first, b"A") == 65
    for buffer in (bytearray(2), array.array("b", [0]), np.zeros(2, np.int8), (ctypes.c_int8 * 2)()):
        twice(poke, buffer)
        assert buffer[0] == 7
    with pytest.raises(TypeError, match="not contiguous"):
        poke(np.zeros(4, np.int8)[::2])


def test_wrong_calls(get):
    with pytest.raises(TypeError, match="takes 2 arguments, not 1"):
        get("add")(1)
    with pytest.raises(TypeError, match="argument 1 of add"):
        get("add")(1.5, 1)
    with pytest.raises(TypeError, match="encode the text"):
        get("first")("A")
    with pytest.raises(jitney.CompileError, match="no Python counterpart"):
        get("pair")


def test_variadic(module):
    snprintf = NativeFunction(module.globals["snprintf"], Linker().find_outside("snprintf"), OPEN, None)
    out = bytearray(32)
    assert out[: snprintf(out, 32, b"%ld %.1f %s", -3, 2.5, b"x")] == b"-3 2.5 x"


def test_revoked_callables_raise_and_go_away(get):
    add = get("add")
    twice(add, 1, 2)
    revoke(add, "the engine is closed")
    with pytest.raises(jitney.Error, match="closed"):
        add(1, 2)
    watcher = weakref.ref(add)
    del add
    gc.collect()
    assert watcher() is None


def test_callbacks(module, get):
    seen = []
    callback = make_callback(module.globals["back"], lambda *arguments: seen.append(arguments) or 3)
    assert twice(get("relay"), callback.address, -2) == 3.0
    assert seen[0] == (-2, 0.5, 0, True)


def test_errors_pass_through_nested_callbacks(module, get):
    relay = get("relay")
    callback = make_callback(
        module.globals["back"], lambda n, *_: relay(callback.address, n - 1) if n else 1 / n
    )
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            relay(callback.address, 3)
    wrong = make_callback(module.globals["back"], lambda *_: "text")
    with pytest.raises(TypeError, match="bound as @back"):
        relay(wrong.address, 0)


def test_an_error_with_nobody_to_tell_is_reported(module, monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "unraisablehook", reported.append)
    callback = make_callback(module.globals["back"], lambda *_: 1 / 0)
    assert ctypes.CFUNCTYPE(ctypes.c_double)(callback.address)() == 0.0
    assert reported[0].exc_type is ZeroDivisionError


def test_escape(get):
    assert prepare_escape(KeyError()) == 0
    stub = ctypes.CFUNCTYPE(ctypes.c_size_t)(lambda: prepare_escape(KeyError("gone")))
    with pytest.raises(KeyError, match="gone"):
        get("chase")(stub)


def test_the_gil_is_kept_only_on_request(module):
    holds_gil = NativeFunction(
        module.globals["holds_gil"], Linker().find_outside("PyGILState_Check"), BRIEF, None
    )
    assert twice(holds_gil) == 1
    release_gil(holds_gil)
    assert twice(holds_gil) == 0


def test_threads(get):
    add, totals = get("add"), []
    threads = [
        threading.Thread(target=lambda: totals.append(sum(add(k, 1) for k in range(500)))) for _ in range(8)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert totals == [125250] * 8
