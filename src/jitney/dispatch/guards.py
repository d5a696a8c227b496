"""Guards: the facts about Python objects that compiled code takes for granted.

A guard says that a global, a closure cell or an attribute still has the value that was compiled in. Python
can test any guard. Most can also become steps of a gate, which test them in a nanosecond each:

    a name in a dict      the dict still has the same table, with the same key and value in the same entry
    a name not in a dict  the table has had no entry added
    a class attribute     the class has the same version tag

Steps may fail although the guard holds, say when a dict has grown. The call then takes the slow path, which
writes new ones. They find their places by searching for the objects' addresses, so on a Python that lays
things out differently they are simply not made.
"""

from __future__ import annotations

import ctypes

from jitney.engine.calls import records as r
from jitney.engine.calls.records import SLOT_ZERO, WORD
from jitney.engine.calls.routines import field
from jitney.frontend.python.runtime.passing import expect_array_kind
from jitney.frontend.python.runtime.typeof import fits, typeof

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from jitney.engine.calls.gate import Plan
    from jitney.frontend.python.runtime.unit import Compiled

    Guards = list["Guard | ArrayGuard"]

MISSING = object()

_FUNCTION, _MODULE = type(lambda: None), type(ctypes)
_TYPE_VERSION, _VERSION_BITS = 384, 0xFFFFFFFF
_DICT_KEYS, _DICT_VALUES = 32, 40
_KEYS_SHAPE, _KEYS_SHAPE_BITS, _KEYS_COUNT, _KEYS_INDEXES = 8, 0xFFFFFF, 24, 32


class Guard:
    """`holder` is a dict, a cell (with no name), or an object with attributes."""

    __slots__ = ("holder", "name", "value")

    def __init__(self, holder: Any, name: str | None, value: object) -> None:
        self.holder = holder
        self.name = name
        self.value = value

    def holds(self) -> bool:
        now = read(self.holder, self.name)
        if now is not self.value and not _is_interchangeable(now, self.value):
            return False
        self.value = now
        return True


class ArrayGuard:
    """A captured array can be reshaped in place, and its shape and address are compiled in."""

    __slots__ = ("array", "facts")

    def __init__(self, array: Any) -> None:
        self.array = array
        self.facts = self._facts()

    def _facts(self) -> object:
        array = self.array
        return typeof(array), array.shape, array.strides, field(id(array), r.ARRAY_DATA).value

    def holds(self) -> bool:
        return self._facts() == self.facts


def copies_fit(compiled: Compiled) -> bool:
    """Whether the global containers that each call copies still have the types that were compiled in."""
    return all(fits(typeof(value), type) for value, type in compiled.copied)


def read(holder: Any, name: str | None) -> object:
    if isinstance(holder, dict):
        return holder.get(name, MISSING)
    try:
        return getattr(holder, name or "cell_contents")
    except (AttributeError, ValueError):
        return MISSING


def _is_interchangeable(new: Any, old: Any) -> bool:
    if type(new) is not type(old):
        return False
    if type(new) in (float, complex):
        return repr(new) == repr(old)  # which tells the zeros apart
    if type(new) is tuple:
        return len(new) == len(old) and all(a is b or _is_interchangeable(a, b) for a, b in zip(new, old))
    return type(new) in (int, str, type(read.__get__(0))) and bool(new == old)


def function_guards(function: Any) -> list[Guard]:
    """Tools that reload modules, such as IPython's, change functions in place."""
    guards = [Guard(function, "__code__", function.__code__)]
    if function.__defaults__:
        guards.append(Guard(function, "__defaults__", function.__defaults__))
    if keywords := function.__kwdefaults__:
        guards.append(Guard(function, "__kwdefaults__", keywords))
        guards += [Guard(keywords, name, value) for name, value in keywords.items()]
    return guards


def plan_guards(plan: Plan, guards: Iterable[Guard | ArrayGuard]) -> bool:
    """Add steps that fail once a guard no longer holds. Gives False if some guard cannot be tested so."""
    by_dict: dict[int, tuple[dict[str, object], dict[str, object]]] = {}
    for guard in guards:
        if isinstance(guard, ArrayGuard):
            _plan_array(plan, guard.array)
            continue
        holder, name, value = guard.holder, guard.name, guard.value
        plan.kept.append(holder)
        if type(holder) is _MODULE and name in vars(holder):
            holder = vars(holder)
        if isinstance(holder, dict) and name is not None:
            by_dict.setdefault(id(holder), (holder, {}))[1][name] = value
        elif not _plan_attribute(plan, holder, name, value):
            return False
    return all(_plan_dict(plan, holder, names) for holder, names in by_dict.values())


def _plan_array(plan: Plan, array: Any) -> None:
    slot = plan.load(*plan.hold(array))
    expect_array_kind(plan, array, slot)
    plan.expect(slot, r.ARRAY_DATA, field(id(array), r.ARRAY_DATA).value)
    sizes = plan.load(slot, r.ARRAY_SHAPE)
    for index, size in enumerate((*array.shape, *array.strides)):
        plan.expect(sizes, WORD * index, size)


def _plan_attribute(plan: Plan, holder: Any, name: str | None, value: object) -> bool:
    if name is None:
        plan.kept.append(value)
        plan.expect(SLOT_ZERO, id(holder) + r.OBJECT_VALUE, 0 if value is MISSING else id(value))
        return True
    if isinstance(holder, type):
        version = field(id(holder), _TYPE_VERSION).value & _VERSION_BITS
        plan.expect(SLOT_ZERO, id(holder) + _TYPE_VERSION, version, _VERSION_BITS)
        return bool(version)
    if type(holder) is _FUNCTION and name.startswith("__"):
        offset = _find(ctypes.string_at(id(holder), _FUNCTION.__basicsize__), value)
        plan.expect_object(SLOT_ZERO, id(holder) + offset, value)
        return offset >= 0
    return name in getattr(holder, "_fields", ()) or _is_frozen_field(holder, name)


def _is_frozen_field(holder: Any, name: str) -> bool:
    return name in getattr(holder, "__dataclass_fields__", ()) and holder.__dataclass_params__.frozen


def _find(memory: bytes, *objects: object) -> int:
    """Where the addresses of these objects stand side by side, or -1."""
    offset = memory.find(b"".join([id(each).to_bytes(WORD, "little") for each in objects]))
    return -1 if offset % WORD else offset


def _plan_dict(plan: Plan, holder: dict[str, object], names: dict[str, object]) -> bool:
    if type(holder) is not dict or field(id(holder), _DICT_VALUES).value:
        return False
    table = field(id(holder), _DICT_KEYS).value
    shape, count = field(table, _KEYS_SHAPE).value, field(table, _KEYS_COUNT).value
    entries = table + _KEYS_INDEXES + (1 << (shape >> 8 & 0xFF))
    has_hashes = not shape >> 16 & 0xFF
    if table != field(id(holder), _DICT_KEYS).value:  # another thread has just grown it
        return False
    memory = ctypes.string_at(entries, count * WORD * (2 + has_hashes))
    plan.expect(SLOT_ZERO, id(holder) + _DICT_KEYS, table)
    # A new table may have the old address.
    plan.expect(SLOT_ZERO, table + _KEYS_SHAPE, shape, _KEYS_SHAPE_BITS)
    keys = {key: key for key in list(holder) if key in names}
    if len(keys) < len(names):
        plan.expect(SLOT_ZERO, table + _KEYS_COUNT, count)
        if count:
            last_key = len(memory) - 2 * WORD
            plan.expect(SLOT_ZERO, entries + last_key, int.from_bytes(memory[last_key:][:WORD], "little"))
    for name, key in keys.items():
        offset = _find(memory, key, names[name])
        if offset < 0:
            return False
        plan.expect_object(SLOT_ZERO, entries + offset, key)
        plan.expect_object(SLOT_ZERO, entries + offset + WORD, names[name])
    return True
