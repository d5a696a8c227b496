"""The operations on lists that loop: slices, searches, comparisons, and changes in the middle."""

from __future__ import annotations

import sys

from jitney.frontend.python import operators
from jitney.frontend.python.library.containers import lists, storage
from jitney.frontend.python.library.containers.lists import empty_like, item_of, make_room, peek, poke
from jitney.frontend.python.library.containers.storage import as_position, same, will_change
from jitney.frontend.python.registry import emitter, routine
from jitney.frontend.python.types import List, Slice, Undecided, alternatives, join
from jitney.frontend.python.values import INT_MAX, Typed, boolean, integer, members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context

_NAMES_WHAT_IS_MISSING = sys.version_info < (3, 14)
_ORDERS = ("<", "<=", ">", ">=")


def _bound(given: Any, length: int, lowest: int, default: int) -> int:
    if given is None:
        return default
    position = int(given) + length if given < 0 else int(given)
    return min(max(position, lowest), length + lowest)


def _span(length: int, start: Any, stop: Any, step: Any) -> range:
    """`range(*slice(start, stop, step).indices(length))`"""
    stride = 1 if step is None else int(step)
    if stride == 0:
        raise ValueError("slice step cannot be zero")
    if stride > 0:
        return range(_bound(start, length, 0, 0), _bound(stop, length, 0, length), stride)
    return range(_bound(start, length, -1, length - 1), _bound(stop, length, -1, -1), stride)


def _positions(cx: Context, items: Typed, index: Typed) -> Typed:
    for bound in members(index):
        if any(getattr(each, "rank", 0) > 1 for each in alternatives(bound.type)):
            cx.throw(TypeError, "slice indices must be integers or None")
    return cx.call(_span, lists.length(cx, items), *members(index))


def _pick(items: Any, positions: range) -> Any:
    picked = empty_like(items)
    make_room(picked, len(positions))
    for position in positions:
        picked.append(peek(items, position))
    return picked


@emitter("List.__getitem__")
def get_slice(cx: Context, items: Typed, index: Typed) -> Any:
    return (
        cx.call(_pick, items, _positions(cx, items, index))
        if isinstance(index.type, Slice)
        else NotImplemented
    )


@routine("List.copy")
def copy(items: Any) -> Any:
    return _pick(items, range(len(items)))


def _replace(items: Any, positions: range, new: Any) -> None:
    if positions.step == 1:
        tail = _pick(items, range(max(positions.start, positions.stop), len(items)))
        while len(items) > positions.start:
            items.pop()
        _extend(items, new)
        _extend(items, tail)
    elif len(new) == len(positions):
        for position, item in zip(positions, new):
            items[position] = item
    else:
        raise ValueError(
            f"attempt to assign sequence of size {len(new)} to extended slice of size {len(positions)}"
        )


@emitter("List.__setitem__")
def set_slice(cx: Context, items: Typed, index: Typed, iterable: Typed) -> Any:
    if not isinstance(index.type, Slice):
        return NotImplemented
    will_change(cx, items)
    new = lists.collect(cx, iterable)
    return cx.call(_replace, items, _positions(cx, items, index), new)


def swap(items: Any, first: int, second: int) -> None:
    held = peek(items, first)
    poke(items, first, peek(items, second))
    poke(items, second, held)


def _delete(items: Any, positions: range) -> None:
    kept = 0
    for position in range(len(items)):
        if position not in positions:
            swap(items, kept, position)
            kept += 1
    while len(items) > kept:
        items.pop()


def _take_out(items: Any, position: int) -> Any:
    taken = peek(items, position)
    for later in range(position + 1, len(items)):
        poke(items, later - 1, peek(items, later))
    poke(items, len(items) - 1, taken)
    return items.pop()


@emitter("List.__delitem__")
def delete(cx: Context, items: Typed, index: Typed) -> Any:
    will_change(cx, items)
    if isinstance(index.type, Slice):
        return cx.call(_delete, items, _positions(cx, items, index))
    position = as_position(cx, index)
    if position is None:
        return NotImplemented
    position = cx.index(position, storage.length_of(cx, items), "list assignment index out of range")
    cx.call(_take_out, items, integer(position))
    return None


@emitter("List.pop")
def pop(cx: Context, items: Typed, index: Typed, /) -> Any:
    position, count = as_position(cx, index), storage.length_of(cx, items)
    if position is None:
        return NotImplemented
    will_change(cx, items)
    cx.require(cx.b.icmp("ne", count, 0), IndexError, "pop from empty list")
    return cx.call(_take_out, items, integer(cx.index(position, count, "pop index out of range")))


def _insert(items: Any, index: int, item: Any) -> None:
    position = _bound(index, len(items), 0, 0)
    items.append(item)
    added = peek(items, len(items) - 1)
    for later in range(len(items) - 1, position, -1):
        poke(items, later, peek(items, later - 1))
    poke(items, position, added)


@emitter("List.insert")
def insert(cx: Context, items: Typed, index: Typed, item: Typed, /) -> Any:
    position = as_position(cx, index)
    will_change(cx, items)
    return NotImplemented if position is None else cx.call(_insert, items, integer(position), item)


def _extend(items: Any, others: Any) -> None:
    count = len(others)  # read once, since the two may be one list
    make_room(items, len(items) + count)
    for position in range(count):
        items.append(peek(others, position))


@emitter("List.extend")
def extend(cx: Context, items: Typed, iterable: Typed, /) -> None:
    will_change(cx, items)
    if isinstance(iterable.type, List):
        cx.call(_extend, items, iterable)
    else:
        lists.append_each(cx, items, iterable)


def reverse_in_place(items: Any) -> None:
    for position in range(len(items) // 2):
        swap(items, position, len(items) - 1 - position)


@emitter("List.reverse")
def reverse(cx: Context, items: Typed) -> Typed:
    will_change(cx, items)
    return cx.call(reverse_in_place, items)


# Searching


def _find(items: Any, wanted: Any, positions: range) -> int:
    for position in positions:
        if same(peek(items, position), wanted):
            return position
    return -1


@routine("List.__contains__")
def contains(items: Any, wanted: Any) -> bool:
    return _find(items, wanted, range(len(items))) >= 0


@routine("List.index")
def index(items: Any, wanted: Any, start: int = 0, stop: int = INT_MAX, /) -> int:
    position = _find(items, wanted, _span(len(items), start, stop, None))
    if position < 0:
        if _NAMES_WHAT_IS_MISSING:
            raise ValueError(f"{wanted!r} is not in list")
        raise ValueError("list.index(x): x not in list")
    return position


@routine("List.count")
def count(items: Any, wanted: Any, /) -> int:
    found = 0
    for position in range(len(items)):
        found += same(peek(items, position), wanted)
    return found


def _remove(items: Any, wanted: Any) -> None:
    position = _find(items, wanted, range(len(items)))
    if position < 0:
        raise ValueError("list.remove(x): x not in list")
    _take_out(items, position)


@emitter("List.remove")
def remove(cx: Context, items: Typed, wanted: Typed, /) -> Typed:
    will_change(cx, items)
    return cx.call(_remove, items, wanted)


# Operators


def _repeat_into(items: Any, source: Any, times: int) -> None:
    count = len(source)
    if count > 0 and times > 0:
        if times > (INT_MAX - len(items)) // count:
            raise MemoryError
        make_room(items, len(items) + count * times)
        for _ in range(times):
            for position in range(count):
                items.append(peek(source, position))


def _repeat_in_place(items: Any, times: int) -> None:
    if times > 0:
        _repeat_into(items, items, times - 1)
    else:
        items.clear()


def _first_difference(left: Any, right: Any) -> int:
    """The length of the shorter list, if it is how the longer one begins."""
    shorter = min(len(left), len(right))
    if left is not right:
        for position in range(shorter):
            if not same(peek(left, position), peek(right, position)):
                return position
    return shorter


def _equal(left: Any, right: Any) -> bool:
    return len(left) == len(right) and _first_difference(left, right) == len(left)


def _compare(cx: Context, left: Typed, right: Typed, op: str) -> Typed:
    position = cx.call(_first_difference, left, right)
    lengths = [lists.length(cx, each) for each in (left, right)]
    inside = cx.b.and_(*[cx.b.icmp("slt", position.parts[0], each.parts[0]) for each in lengths])

    def by_items() -> Typed:
        return cx.force(operators.binary(cx, op, *[cx.call(peek, each, position) for each in (left, right)]))

    return cx.choose(inside, by_items, lambda: operators.binary(cx, op, *lengths))


@emitter("List.__binary__")
def binary(cx: Context, left: Typed, right: Typed, op: str) -> Any:
    both = isinstance(left.type, List) and isinstance(right.type, List)
    if op == "*" and not both:
        source, other = (left, right) if isinstance(left.type, List) else (right, left)
        times = None if getattr(other.type, "is_numpy", False) and other is left else as_position(cx, other)
        if times is None:
            return NotImplemented
        repeated = cx.call(empty_like, source)
        cx.call(_repeat_into, repeated, source, integer(times))
        return repeated
    if both and op == "+":
        item = item_of(left) if isinstance(item_of(right), Undecided) else join(item_of(left), item_of(right))
        joined = lists.empty(cx, item)
        for part in (left, right):
            cx.call(_extend, joined, part)
        return joined
    if both and op in ("==", "!="):
        equal = cx.call(_equal, left, right)
        return equal if op == "==" else boolean(cx.b.not_(equal.parts[0]))
    return _compare(cx, left, right, op) if both and op in _ORDERS else NotImplemented


@emitter("List.__inplace__")
def inplace(cx: Context, items: Typed, other: Typed, op: str) -> Any:
    if op == "+":
        extend(cx, items, other)
        return items
    times = as_position(cx, other) if op == "*" else None
    if times is None:
        return NotImplemented
    will_change(cx, items)
    cx.call(_repeat_in_place, items, integer(times))
    return items
