"""Sets. CPython yields their members in an order that follows from its table, and ours is another table,
so nothing that could show the order is compiled: use `sorted`."""

from __future__ import annotations

from jitney.frontend.python import iteration
from jitney.frontend.python.library.containers import storage, tables
from jitney.frontend.python.library.containers.storage import will_change
from jitney.frontend.python.library.containers.tables import KEY, is_found
from jitney.frontend.python.registry import emitter, intrinsic
from jitney.frontend.python.types import Set, set_type, union_of
from jitney.frontend.python.values import Typed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.frontend.python.context import Context


@emitter("Set.__any_order__")
def open_members(cx: Context, members: Typed) -> iteration.Cursor:
    return tables.cursor(cx, members, lambda entry: tables.read_member(cx, members, entry, KEY))


def in_any_order(iterable: Typed) -> Typed:
    """For a consumer that gives the same result whatever the order."""
    is_set = isinstance(iterable.type, Set)
    return iteration.iterator("the members of a set", open_members, iterable) if is_set else iterable


_members = intrinsic(lambda cx, members: in_any_order(members))


@emitter("Set.__iter__", "Set.pop")
def refuse_order(cx: Context, members: Typed) -> None:
    hint = "use sorted(...), or a dict, which keeps its order"
    raise cx.refuse("a set would not give its members in CPython's order", hint)


@emitter("Set.__new__", unions=True)
def display(cx: Context, *listed: Typed) -> Typed:
    item = union_of([value.type for value in listed]) if listed else cx.undecided("member")
    members = storage.create(cx, cx.settled(set_type(item)))
    for value in listed:
        _add(cx, members, value)
    return members


def _for_each(cx: Context, iterable: Typed, action: Callable[[Typed], object]) -> None:
    with cx.pinning():
        iteration.each(cx, in_any_order(iterable), action)


@emitter("builtins.set", "Set.copy")
def collect(cx: Context, iterable: Typed | None = None, /) -> Typed:
    is_copy = iterable is not None and isinstance(iterable.type, Set)
    members = storage.create(cx, storage.type_of(iterable)) if iterable and is_copy else display(cx)
    if iterable is not None:
        _for_each(cx, iterable, lambda value: _add(cx, members, value))
    return members


def _add(cx: Context, members: Typed, value: Typed) -> None:
    held = storage.fit(cx, members, 0, value)
    entry, code = tables.find(cx, members, value)
    cx.choose(is_found(cx, entry), lambda: None, lambda: tables.add_entry(cx, members, code, held))


@emitter("Set.add")
def add(cx: Context, members: Typed, value: Typed, /) -> None:
    will_change(cx, members)
    _add(cx, members, value)


@emitter("Set.discard")
def discard(cx: Context, members: Typed, value: Typed, /) -> None:
    will_change(cx, members)
    entry, _ = tables.find(cx, members, value)
    cx.choose(is_found(cx, entry), lambda: tables.take_entry(cx, members, entry) and None)  # type: ignore[arg-type, return-value]


@emitter("Set.remove")
def remove(cx: Context, members: Typed, value: Typed, /) -> None:
    will_change(cx, members)
    entry, _ = tables.find(cx, members, value)
    cx.require(is_found(cx, entry), KeyError, value)
    tables.take_entry(cx, members, entry)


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


_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "|": _union,
    "&": _intersection,
    "-": _difference,
    "^": _symmetric_difference,
    "<=": _is_subset,
    ">=": lambda left, right: _is_subset(right, left),
    "<": lambda left, right: len(left) < len(right) and _is_subset(left, right),
    ">": lambda left, right: len(left) > len(right) and _is_subset(right, left),
    "==": lambda left, right: len(left) == len(right) and _is_subset(left, right),
    "!=": lambda left, right: len(left) != len(right) or not _is_subset(left, right),
    "isdisjoint": lambda left, right: not _intersection(left, right),
}


@emitter("Set.__binary__")
def binary(cx: Context, left: Typed, right: Typed, op: str) -> Any:
    if isinstance(left.type, Set) and isinstance(right.type, Set) and op in _OPERATORS:
        return cx.call(_OPERATORS[op], left, right)
    return NotImplemented


@emitter("Set.__inplace__")
def inplace(cx: Context, members: Typed, other: Typed, op: str) -> Any:
    if not isinstance(other.type, Set) or op not in "|&-^":
        return NotImplemented
    will_change(cx, members)
    if op != "|":
        other = binary(cx, members, other, op)
        storage.clear(cx, members)
    _for_each(cx, other, lambda value: _add(cx, members, value))
    return members


def _add_methods(name: str, op: str, updating: str = "") -> None:
    """Methods take any iterable where the operator takes a set."""

    def as_set(cx: Context, iterable: Typed) -> Typed:
        return iterable if isinstance(iterable.type, Set) else collect(cx, iterable)

    @emitter(f"Set.{name}")
    def method(cx: Context, members: Typed, other: Typed, /) -> Any:
        return binary(cx, members, as_set(cx, other), op)

    @emitter(*[f"Set.{updating}"] * bool(updating))
    def update(cx: Context, members: Typed, other: Typed, /) -> None:
        inplace(cx, members, as_set(cx, other), op)


_add_methods("union", "|", "update")
_add_methods("intersection", "&", "intersection_update")
_add_methods("difference", "-", "difference_update")
_add_methods("symmetric_difference", "^", "symmetric_difference_update")
_add_methods("issubset", "<=")
_add_methods("issuperset", ">=")
_add_methods("isdisjoint", "isdisjoint")
