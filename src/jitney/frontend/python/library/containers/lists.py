"""Lists: making them, indexing, iteration, and the methods that are a few instructions each."""

from __future__ import annotations

from jitney.engine.calls.writer import word
from jitney.frontend.python import iteration, values
from jitney.frontend.python.library.containers import storage
from jitney.frontend.python.library.containers.storage import (
    ITEMS,
    as_position,
    length_of,
    place_of,
    will_change,
)
from jitney.frontend.python.registry import emitter, intrinsic
from jitney.frontend.python.runtime import layouts
from jitney.frontend.python.types import List, Undecided, Union, list_type, union_of
from jitney.frontend.python.values import Typed, integer
from jitney.ir.flags import NSW
from jitney.ir.types import PTR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType
    from jitney.ir.values import Value

_NEARLY_ALWAYS = 0.99


def item_of(items: Typed) -> PyType:
    return storage.type_of(items).contents[0]


def empty(cx: Context, item: PyType) -> Typed:
    return storage.create(cx, cx.settled(list_type(item)))


def reserve(cx: Context, items: Typed, wanted: Value) -> None:
    grown = cx.runtime.call(cx.b, "jitney.reserve", PTR, items.parts[0], storage.stride_of(items), wanted)
    storage.require_memory(cx, grown)


def _item_at(cx: Context, items: Typed, position: Value) -> Typed:
    """A list in which nothing is ever put has no item to give, and its callers have made sure of that."""
    if isinstance(item_of(items), Undecided):
        cx.throw(IndexError, "list index out of range")
    return values.load(cx.b, item_of(items), place_of(cx, items, position), ITEMS)


@emitter("List.__new__", unions=True)
def display(cx: Context, *listed: Typed) -> Typed:
    items = empty(cx, union_of([value.type for value in listed]) if listed else cx.undecided())
    if listed:
        reserve(cx, items, word(len(listed)))
        for position, value in enumerate(listed):
            held = cx.retain(storage.fit(cx, items, 0, value))
            values.store(cx.b, place_of(cx, items, word(position)), held, ITEMS)
        storage.set_field(cx, items, layouts.LENGTH, word(len(listed)))
    return items


@emitter("builtins.list")
def collect(cx: Context, iterable: Typed | None = None, /) -> Typed:
    if iterable is not None and isinstance(iterable.type, List):
        return cx.call("List.copy", iterable)
    items = empty(cx, cx.undecided())
    if iterable is not None:
        append_each(cx, items, iterable)
    return items


def append_each(cx: Context, items: Typed, iterable: Typed) -> None:
    with cx.pinning():
        iteration.each(cx, iterable, lambda item: append(cx, items, item))


@emitter("List.__len__")
def length(cx: Context, items: Typed) -> Typed:
    return integer(word(0) if isinstance(item_of(items), Undecided) else length_of(cx, items))


@emitter("List.append", unions=True)
def append(cx: Context, items: Typed, value: Typed, /) -> Any:
    if not isinstance(items.type, List):
        return cx.split(items, lambda member: append(cx, member, value))
    will_change(cx, items)
    b, value = cx.b, storage.fit(cx, items, 0, value)
    count = length_of(cx, items)
    longer = b.add(count, 1, NSW)
    has_room = b.icmp("slt", count, storage.get_field(cx, items, layouts.CAPACITY))
    cx.choose(has_room, lambda: None, lambda: reserve(cx, items, longer), _NEARLY_ALWAYS)
    values.store(b, place_of(cx, items, count), cx.retain(value), ITEMS)
    storage.set_field(cx, items, layouts.LENGTH, longer)
    return None


@emitter("List.__getitem__")
def get_item(cx: Context, items: Typed, index: Typed) -> Any:
    position = as_position(cx, index)
    if position is None:
        return NotImplemented
    position = cx.index(position, length_of(cx, items), "list index out of range")
    return cx.own(cx.retain(_item_at(cx, items, position)))


@emitter("List.__setitem__", unions=True)
def set_item(cx: Context, items: Typed, index: Typed, value: Typed) -> Any:
    if isinstance(index.type, Union):
        return cx.split(index, lambda member: cx.call("List.__setitem__", items, member, value))
    position = as_position(cx, index)
    if position is None:
        return NotImplemented
    if item_of(items).counted:  # threads may share a list of plain values as they would an array
        will_change(cx, items)
    value = storage.fit(cx, items, 0, value)
    position = cx.index(position, length_of(cx, items), "list assignment index out of range")
    storage.overwrite(cx, place_of(cx, items, position), value)
    return None


@emitter("List.pop")
def pop_last(cx: Context, items: Typed, /) -> Typed:
    will_change(cx, items)
    count = length_of(cx, items)
    cx.require(cx.b.icmp("ne", count, 0), IndexError, "pop from empty list")
    last = cx.b.sub(count, 1, NSW)
    storage.set_field(cx, items, layouts.LENGTH, last)
    return cx.own(_item_at(cx, items, last))


@emitter("List.clear")
def clear(cx: Context, items: Typed) -> None:
    storage.clear(cx, items)


@emitter("List.__iter__")
def iterate(cx: Context, items: Typed) -> iteration.Cursor:
    """The length is read in each round, since the body may change it."""
    return iteration.Cursor(
        [integer(0)],
        lambda state: cx.b.icmp("slt", state[0].parts[0], length(cx, items).parts[0]),
        lambda state: cx.own(cx.retain(_item_at(cx, items, state[0].parts[0]))),
        lambda state: [integer(cx.b.add(state[0].parts[0], 1, NSW))],
    )


@emitter("List.__reversed__")
def iterate_backwards(cx: Context, items: Typed) -> iteration.Cursor:
    return iteration.Cursor(
        [integer(cx.b.sub(length(cx, items).parts[0], 1, NSW))],
        lambda state: cx.b.icmp("ult", state[0].parts[0], length(cx, items).parts[0]),
        lambda state: cx.own(cx.retain(_item_at(cx, items, state[0].parts[0]))),
        lambda state: [integer(cx.b.sub(state[0].parts[0], 1, NSW))],
    )


# For routines. Positions are not checked.


@intrinsic
def peek(cx: Context, items: Typed, position: Typed) -> Typed:
    return _item_at(cx, items, position.parts[0])


def _poke(cx: Context, items: Typed, position: Typed, value: Typed) -> None:
    value = values.widen(cx.b, value, item_of(items))
    values.store(cx.b, place_of(cx, items, position.parts[0]), value, ITEMS)


poke = intrinsic(_poke)
poke.unions = True


@intrinsic
def empty_like(cx: Context, items: Typed) -> Typed:
    return storage.create(cx, storage.type_of(items))


def scratch_list(cx: Context, item: PyType, count: Value) -> Typed:
    """A list of `count` unset items, which it does not own."""
    items = storage.create(cx, list_type(item), owns_items=False)
    reserve(cx, items, count)
    storage.set_field(cx, items, layouts.LENGTH, count)
    return items


@intrinsic
def make_room(cx: Context, items: Typed, count: Typed) -> None:
    reserve(cx, items, count.parts[0])
