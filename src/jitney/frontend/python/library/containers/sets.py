"""Sets. Their operations take members in any order; `set_order.py` is for the loops that show it."""

from __future__ import annotations

from jitney.frontend.python import iteration
from jitney.frontend.python.library.containers import set_order, storage, tables
from jitney.frontend.python.library.containers.storage import will_change
from jitney.frontend.python.library.containers.tables import KEY, is_found
from jitney.frontend.python.registry import emitter, intrinsic
from jitney.frontend.python.rules.reductions import in_any_order
from jitney.frontend.python.types import Dict, Set, set_type, union_of
from jitney.frontend.python.values import Typed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value


@emitter("Set.__any_order__")
def open_members(cx: Context, members: Typed) -> iteration.Cursor:
    return tables.cursor(cx, members, lambda entry: tables.read_member(cx, members, entry, KEY))


_members = intrinsic(lambda cx, members: in_any_order(members))


@emitter("Set.pop")
def refuse_pop(cx: Context, members: Typed) -> None:
    raise cx.refuse("a set would not pop the member that CPython's does", "use a list, or a dict's popitem")


@emitter("Set.__new__", unions=True)
def display(cx: Context, *listed: Typed) -> Typed:
    item = union_of([value.type for value in listed]) if listed else cx.undecided("member")
    members = storage.create(cx, cx.settled(set_type(item)))
    for value in listed:
        _add(cx, members, value)
    if len(listed) > 1:  # CPython may copy these from a constant
        set_order.forget(cx, members)
    return members


def _add_all(cx: Context, members: Typed, iterable: Typed) -> None:
    with cx.pinning():
        iteration.each(cx, in_any_order(iterable), lambda value: _add(cx, members, value))
    if isinstance(iterable.type, (Set, Dict)):  # for which CPython makes room first
        set_order.forget(cx, members)


@emitter("builtins.set", "Set.copy")
def collect(cx: Context, iterable: Typed | None = None, /) -> Typed:
    if iterable is None:
        return display(cx)
    members = storage.create(cx, iterable.type) if isinstance(iterable.type, Set) else display(cx)
    _add_all(cx, members, iterable)
    return members


def _add(cx: Context, members: Typed, value: Typed) -> None:
    held = storage.fit(cx, members, 0, value)
    entry, code = tables.find(cx, members, value)
    cx.choose(is_found(cx, entry), lambda: None, lambda: tables.add_entry(cx, members, code, held))


@emitter("Set.add")
def add(cx: Context, members: Typed, value: Typed, /) -> None:
    will_change(cx, members)
    _add(cx, members, value)


@emitter("Set.update")
def update(cx: Context, members: Typed, /, *others: Typed) -> None:
    will_change(cx, members)
    for other in others:
        _add_all(cx, members, other)


def _take_out(cx: Context, members: Typed, entry: Value) -> None:
    tables.take_entry(cx, members, entry)
    set_order.forget(cx, members)


@emitter("Set.discard")
def discard(cx: Context, members: Typed, value: Typed, /) -> None:
    will_change(cx, members)
    entry, _ = tables.find(cx, members, value)
    cx.choose(is_found(cx, entry), lambda: _take_out(cx, members, entry))


@emitter("Set.remove")
def remove(cx: Context, members: Typed, value: Typed, /) -> None:
    will_change(cx, members)
    entry, _ = tables.find(cx, members, value)
    cx.require(is_found(cx, entry), KeyError, value)
    _take_out(cx, members, entry)


# Two sets


def _union(left: Any, right: Any) -> Any:
    result = set()
    for member in _members(left):
        result.add(member)
    for member in _members(right):
        result.add(member)
    return result


def _intersection(left: Any, right: Any) -> Any:
    """Of two equal members, such as 1 and 1.0, CPython keeps that of the smaller set, or else of the right."""
    result = set()
    if len(right) > len(left):
        for member in _members(left):
            if member in right:
                result.add(member)
    else:
        for member in _members(right):
            if member in left:
                result.add(member)
    return result


def _difference(left: Any, right: Any) -> Any:
    result = set()
    for member in _members(left):
        if member not in right:
            result.add(member)
    return result


def _symmetric_difference(left: Any, right: Any) -> Any:
    return _union(_difference(left, right), _difference(right, left))


def _is_subset(left: Any, right: Any) -> bool:
    for member in _members(left):  # noqa: SIM110
        if member not in right:
            return False
    return True


def _are_disjoint(left: Any, right: Any) -> bool:
    for member in _members(right):  # noqa: SIM110
        if member in left:
            return False
    return True


_COMBINATIONS = {"|": _union, "&": _intersection, "-": _difference, "^": _symmetric_difference}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": _is_subset,
    ">=": lambda left, right: _is_subset(right, left),
    "<": lambda left, right: len(left) < len(right) and _is_subset(left, right),
    ">": lambda left, right: len(left) > len(right) and _is_subset(right, left),
    "==": lambda left, right: len(left) == len(right) and _is_subset(left, right),
    "!=": lambda left, right: len(left) != len(right) or not _is_subset(left, right),
}


@emitter("Set.__binary__")
def binary(cx: Context, left: Typed, right: Typed, op: str) -> Any:
    if not (isinstance(left.type, Set) and isinstance(right.type, Set)):
        return NotImplemented
    if op not in _COMBINATIONS:
        return cx.call(_COMPARISONS[op], left, right) if op in _COMPARISONS else NotImplemented
    result = cx.call(_COMBINATIONS[op], left, right)
    set_order.forget(cx, result)
    return result


@emitter("Set.__inplace__")
def inplace(cx: Context, members: Typed, other: Typed, op: str) -> Any:
    if not isinstance(other.type, Set) or op not in _COMBINATIONS:
        return NotImplemented
    will_change(cx, members)
    if op != "|":
        other = binary(cx, members, other, op)
        storage.clear(cx, members)
    _add_all(cx, members, other)
    return members


# Methods take any iterable where the operator takes a set.


def _as_set(cx: Context, iterable: Typed) -> Typed:
    return iterable if isinstance(iterable.type, Set) else collect(cx, iterable)


def _register_method(name: str, action: Callable[[Context, Typed, Typed, str], Any], op: str) -> None:
    @emitter(f"Set.{name}")
    def method(cx: Context, members: Typed, other: Typed, /) -> Any:
        result = action(cx, members, _as_set(cx, other), op)
        return None if action is inplace else result


for _name, _op in (("intersection", "&"), ("difference", "-"), ("symmetric_difference", "^")):
    _register_method(_name, binary, _op)
    _register_method(f"{_name}_update", inplace, _op)
for _name, _op in (("union", "|"), ("issubset", "<="), ("issuperset", ">=")):
    _register_method(_name, binary, _op)


@emitter("Set.isdisjoint")
def is_disjoint(cx: Context, members: Typed, other: Typed, /) -> Typed:
    return cx.call(_are_disjoint, members, _as_set(cx, other))
