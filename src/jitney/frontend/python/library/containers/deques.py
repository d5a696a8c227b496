"""`collections.deque`: a list whose items start somewhere inside their block, with room on both sides.

When one side has run out, the items move to the middle of a new block that has room for as many again. So each
operation at an end takes constant time on average, and indexing is as cheap as a list's.
"""

from __future__ import annotations

import operator

from jitney.engine.calls.writer import word
from jitney.frontend.python import iteration, values
from jitney.frontend.python.library.containers import storage
from jitney.frontend.python.library.containers.storage import (
    as_position,
    get_field,
    length_of,
    same,
    set_field,
    will_change,
)
from jitney.frontend.python.registry import attribute, compiled, emitter, intrinsic, routine
from jitney.frontend.python.runtime import layouts
from jitney.frontend.python.runtime.layouts import CHANGES, HEAD, LENGTH, LIMIT
from jitney.frontend.python.types import NONE, Deque, Undecided, interned
from jitney.frontend.python.values import NO_VALUE, Typed, integer
from jitney.ir import ops
from jitney.ir.flags import NSW
from jitney.ir.types import PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_SPARE = 32  # places on each side, at least
_NEARLY_ALWAYS = 0.99


def _adjust(cx: Context, queue: Typed, offset: int, change: int) -> None:
    set_field(cx, queue, offset, cx.b.add(get_field(cx, queue, offset), change, NSW))


def _place(cx: Context, queue: Typed, position: Value) -> Value:
    return storage.place_of(cx, queue, cx.b.add(get_field(cx, queue, HEAD), position, NSW))


def _peek(cx: Context, queue: Typed, position: Value) -> Typed:
    [item] = storage.type_of(queue).contents
    if isinstance(item, Undecided):  # it is empty, as the caller has found out already
        cx.throw(IndexError, "deque index out of range")
    return values.load(cx.b, item, _place(cx, queue, position), storage.ITEMS)


@emitter("collections.deque")
def collect(cx: Context, iterable: Typed | None = None, maxlen: Typed = NO_VALUE) -> Any:
    limit = word(layouts.NO_LIMIT) if maxlen.type is NONE else as_position(cx, maxlen)
    if limit is None:
        return NotImplemented
    cx.require(cx.b.icmp("sge", limit, 0), ValueError, "maxlen must be non-negative")
    queue = storage.create(cx, cx.settled(interned(Deque, cx.undecided("deque item"))))
    set_field(cx, queue, LIMIT, limit)
    if iterable is not None:
        with cx.pinning():
            iteration.each(cx, iterable, lambda item: _push(cx, queue, item, at_left=False))
    return queue


@emitter("Deque.__len__")
def length(cx: Context, queue: Typed) -> Typed:
    return integer(
        word(0) if isinstance(storage.type_of(queue).contents[0], Undecided) else length_of(cx, queue)
    )


@attribute("Deque.maxlen")
def longest(cx: Context, queue: Typed) -> Typed:
    limit = get_field(cx, queue, LIMIT)
    return cx.choose(cx.b.icmp("eq", limit, layouts.NO_LIMIT), lambda: NO_VALUE, lambda: integer(limit))


# The ends


@intrinsic
def _move_to_middle(cx: Context, queue: Typed) -> None:
    b, count, stride = cx.b, length_of(cx, queue), storage.stride_of(queue)
    spare = b.add(b.lshr(count, 1), _SPARE)
    capacity = b.add(count, b.shl(spare, 1))
    block = cx.allocate(b.mul(capacity, stride))
    b.emit(
        ops.MEMMOVE,
        VOID,
        [b.ptr_add(block, b.mul(spare, stride)), _place(cx, queue, word(0)), b.mul(count, stride)],
    )
    cx.runtime.release(b, get_field(cx, queue, layouts.ITEMS, PTR))
    for offset, value in ((layouts.ITEMS, block), (layouts.CAPACITY, capacity), (HEAD, spare)):
        set_field(cx, queue, offset, value)


@compiled(inline="never")
def _make_room(queue: Any) -> None:
    _move_to_middle(queue)


def _push(cx: Context, queue: Typed, item: Typed, at_left: bool) -> None:
    b, item = cx.b, storage.fit(cx, queue, 0, item)
    count, head = length_of(cx, queue), get_field(cx, queue, HEAD)
    if at_left:
        has_room = b.icmp("sgt", head, 0)
    else:
        has_room = b.icmp("slt", b.add(head, count, NSW), get_field(cx, queue, layouts.CAPACITY))
    cx.choose(has_room, lambda: NO_VALUE, lambda: cx.call(_make_room, queue), _NEARLY_ALWAYS)
    if at_left:
        _adjust(cx, queue, HEAD, -1)
    values.store(b, _place(cx, queue, word(0) if at_left else count), cx.retain(item), storage.ITEMS)
    _adjust(cx, queue, LENGTH, 1)
    _adjust(cx, queue, CHANGES, 1)

    def drop_the_farthest() -> None:
        _take(cx, queue, at_left=not at_left)

    cx.choose(b.icmp("sge", count, get_field(cx, queue, LIMIT)), drop_the_farthest)


def _take(cx: Context, queue: Typed, at_left: bool) -> Typed:
    item = cx.own(_peek(cx, queue, word(0) if at_left else cx.b.sub(length_of(cx, queue), 1, NSW)))
    if at_left:
        _adjust(cx, queue, HEAD, 1)
    _adjust(cx, queue, LENGTH, -1)
    _adjust(cx, queue, CHANGES, 1)
    return item


def _register_end(suffix: str, at_left: bool) -> None:
    @emitter(f"Deque.append{suffix}", unions=True)
    def append(cx: Context, queue: Typed, item: Typed, /) -> Any:
        if not isinstance(queue.type, Deque):
            return cx.split(queue, lambda member: append(cx, member, item))
        will_change(cx, queue)
        return _push(cx, queue, item, at_left)

    @emitter(f"Deque.extend{suffix}")
    def extend(cx: Context, queue: Typed, iterable: Typed, /) -> None:
        source = (
            cx.call("builtins.list", iterable) if iterable.type is queue.type else iterable
        )  # it may be itself
        with cx.pinning():
            iteration.each(cx, source, lambda item: append(cx, queue, item))

    @emitter(f"Deque.pop{suffix}")
    def pop(cx: Context, queue: Typed, /) -> Typed:
        will_change(cx, queue)
        cx.require(cx.b.icmp("ne", length_of(cx, queue), 0), IndexError, "pop from an empty deque")
        return _take(cx, queue, at_left)


_register_end("", at_left=False)
_register_end("left", at_left=True)


@routine("Deque.clear")
def clear(queue: Any) -> None:
    while queue:
        queue.pop()


@intrinsic
def _note_change(cx: Context, queue: Typed) -> None:
    _adjust(cx, queue, CHANGES, 1)


@routine("Deque.rotate")
def rotate(queue: Any, n: int = 1, /) -> None:
    if len(queue) > 1:
        _note_change(queue)
        steps = operator.index(n) % len(queue)
        if 2 * steps <= len(queue):
            for _ in range(steps):
                queue.appendleft(queue.pop())
        else:
            for _ in range(len(queue) - steps):
                queue.append(queue.popleft())


# The items


def _position(cx: Context, queue: Typed, index: Typed) -> Value | None:
    given = as_position(cx, index)
    return None if given is None else cx.index(given, length_of(cx, queue), "deque index out of range")


@emitter("Deque.__getitem__")
def get_item(cx: Context, queue: Typed, index: Typed) -> Any:
    position = _position(cx, queue, index)
    return NotImplemented if position is None else cx.own(cx.retain(_peek(cx, queue, position)))


@emitter("Deque.__setitem__")
def set_item(cx: Context, queue: Typed, index: Typed, item: Typed) -> Any:
    position = _position(cx, queue, index)
    if position is None:
        return NotImplemented
    will_change(cx, queue)
    return storage.overwrite(cx, _place(cx, queue, position), storage.fit(cx, queue, 0, item))


@routine("Deque.count")
def count(queue: Any, wanted: Any, /) -> int:
    return sum(same(item, wanted) for item in queue)


@routine("Deque.__contains__")
def contains(queue: Any, wanted: Any) -> bool:
    return any(same(item, wanted) for item in queue)


@emitter("Deque.copy")
def copy(cx: Context, queue: Typed) -> Typed:
    return cx.call("collections.deque", queue, longest(cx, queue))


def _cursor(cx: Context, queue: Typed, backwards: bool) -> iteration.Cursor:
    b, [count], changes = cx.b, length(cx, queue).parts, get_field(cx, queue, CHANGES)

    def more(state: iteration.State) -> Value:
        is_inside = b.icmp("ult", state[0].parts[0], count)
        is_fine = b.icmp("eq", get_field(cx, queue, CHANGES), changes)
        if backwards:  # then CPython does not look after the last item
            is_fine = b.or_(is_fine, b.not_(is_inside))
        cx.require(is_fine, RuntimeError, "deque mutated during iteration")
        return is_inside

    return iteration.Cursor(
        [integer(b.sub(count, 1, NSW) if backwards else word(0))],
        more,
        lambda state: cx.own(cx.retain(_peek(cx, queue, state[0].parts[0]))),
        lambda state: [integer(b.add(state[0].parts[0], -1 if backwards else 1, NSW))],
    )


@emitter("Deque.__iter__")
def iterate(cx: Context, queue: Typed) -> iteration.Cursor:
    return _cursor(cx, queue, backwards=False)


@emitter("Deque.__reversed__")
def iterate_backwards(cx: Context, queue: Typed) -> iteration.Cursor:
    return _cursor(cx, queue, backwards=True)
