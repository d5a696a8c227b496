"""What is compiled in is seen to change by the very next call, on the fast path too."""

import math
import types

import numpy as np
import pytest

import jitney
from tests.dispatch.helpers import python_frames

SCALE = 2
TABLE = np.arange(6.0)
SEEN = []


def helper(x, offset=1):
    return x + offset


def settled(function, *arguments):
    """The result, once it comes from the fast path."""
    first = function(*arguments)
    assert function(*arguments) == first
    assert python_frames(function, *arguments) == 0
    return first


def test_globals(monkeypatch):
    scaled = jitney.jit(lambda x: helper(x) * SCALE)
    assert settled(scaled, 1) == 4
    monkeypatch.setitem(globals(), "SCALE", 0.5)
    assert settled(scaled, 1) == 1.0
    monkeypatch.setattr(helper, "__defaults__", (5,))
    assert settled(scaled, 1) == 3.0
    monkeypatch.setattr(helper, "__code__", (lambda x, offset: x - offset).__code__)
    assert settled(scaled, 1) == -2.0
    monkeypatch.delitem(globals(), "SCALE")
    with pytest.raises(NameError):
        scaled(1)


def test_a_global_that_comes_to_hide_a_builtin(monkeypatch):
    size = jitney.jit(lambda x: abs(x))
    assert settled(size, -3) == 3
    monkeypatch.setitem(globals(), "abs", helper)
    assert settled(size, -3) == -2


def test_other_globals_come_and_go(monkeypatch):
    scaled = jitney.jit(lambda x: abs(x) * SCALE)
    for number in range(200):
        monkeypatch.setitem(globals(), f"filler_{number}", number)
        assert scaled(-1) == 2
    assert settled(scaled, -1) == 2
    assert len(scaled._table.rows) == len(scaled._versions[scaled.signatures[0]]) == 1


def test_cells_modules_and_classes(monkeypatch):
    class Limits:
        most = 10

    class Strict(Limits):
        pass

    shift = 0.0
    read = jitney.jit(lambda: (math.pi, Strict.most, math.copysign(1.0, shift)))
    assert settled(read) == (math.pi, 10, 1.0)
    monkeypatch.setattr(math, "pi", 3.0)
    assert settled(read) == (3.0, 10, 1.0)
    Limits.most = 5
    assert settled(read) == (3.0, 5, 1.0)
    shift = -0.0
    assert settled(read) == (3.0, 5, -1.0)


def test_attributes_of_objects():
    config = types.SimpleNamespace(size=1)
    read = jitney.jit(lambda: config.size)
    for config.size in (1, 1, 2, 2, 1):
        assert read() == config.size


def test_the_functions_own_defaults():
    @jitney.jit
    def pick(x, *, y=2):
        return x + y

    assert settled(pick, 1) == 3
    pick.py_func.__kwdefaults__["y"] = 4
    assert settled(pick, 1) == 5


def test_a_global_array_is_shared(monkeypatch):
    monkeypatch.setitem(globals(), "TABLE", np.arange(6.0))

    @jitney.jit
    def bump():
        TABLE[0] += 1.0
        return len(TABLE)

    assert (settled(bump), TABLE[0]) == (6, 3.0)
    TABLE.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        bump()


def test_a_global_list_is_shared():
    @jitney.jit
    def note(x):
        SEEN.append(x)
        return len(SEEN)

    assert (note(1), note(2)) == (1, 2)
    SEEN.append("text")
    assert (note(3), SEEN) == (4, [1, 2, "text", 3])


def test_a_class_method_that_is_replaced():
    class Scale:
        @classmethod
        def apply(cls, x):
            return 2 * x

    scaled = jitney.jit(lambda x: Scale.apply(x))
    assert settled(scaled, 2) == 4
    Scale.apply = classmethod(lambda cls, x: x + 100)
    assert scaled(2) == 102
