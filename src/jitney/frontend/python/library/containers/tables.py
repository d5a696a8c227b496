"""The hash table under dicts and sets: finding, adding, deleting and walking entries.

Adding and growing do not depend on the types, and are routines of the runtime (`runtime/native/growing.py`).
"""

from __future__ import annotations

from jitney.engine.calls.writer import NULL, word
from jitney.frontend.python import iteration, values
from jitney.frontend.python.library.containers import storage
from jitney.frontend.python.library.containers.hashing import hash_of
from jitney.frontend.python.library.containers.storage import ITEMS, get_field, place_of, set_field
from jitney.frontend.python.registry import compiled, emitter, intrinsic
from jitney.frontend.python.runtime import layouts
from jitney.frontend.python.runtime.native.growing import first_slot
from jitney.frontend.python.types import INT, Dict, Undecided
from jitney.frontend.python.values import Typed, boolean, integer
from jitney.ir.attributes import Access
from jitney.ir.flags import NSW
from jitney.ir.types import I32, I64, PTR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

HASH, KEY, VALUE = 0, 1, 2  # the members of an entry
_DELETED = layouts.DELETED


def is_never_filled(table: Typed) -> bool:
    return isinstance(storage.type_of(table).contents[0], Undecided)


@emitter("Dict.__len__", "Set.__len__")
def length(cx: Context, table: Typed) -> Typed:
    return integer(word(0) if is_never_filled(table) else storage.length_of(cx, table))


def peek_entry(cx: Context, table: Typed, entry: Value) -> list[Typed]:
    """Hash, key and value, borrowed. The loads that nobody uses cost nothing."""
    type = layouts.item_type(storage.type_of(table))
    return values.members(values.load(cx.b, type, place_of(cx, table, entry), ITEMS))


def read_member(cx: Context, table: Typed, entry: Value, member: int) -> Typed:
    return cx.own(cx.retain(peek_entry(cx, table, entry)[member]))


def _store_entry(cx: Context, table: Typed, address: Value, members: list[Typed]) -> None:
    values.store(cx.b, address, values.combine(layouts.item_type(storage.type_of(table)), members), ITEMS)


@intrinsic
def entry_at(cx: Context, table: Typed, entry: Typed) -> Typed:
    return values.make_tuple(peek_entry(cx, table, entry.parts[0]))


@intrinsic
def _first_slot(cx: Context, code: Typed) -> Typed:
    return integer(first_slot(cx.b, code.parts[0]))


@intrinsic
def _index_at(cx: Context, table: Typed, slot: Typed) -> Typed:
    """The entry that a slot leads to, or -1."""
    b = cx.b
    position = b.and_(slot.parts[0], get_field(cx, table, layouts.INDEX_MASK))
    address = b.element(get_field(cx, table, layouts.INDEX, PTR), I32, position)
    return integer(b.sub(b.zext(b.load(I32, address, Access(4, ITEMS)), I64), 1, NSW))


@intrinsic
def _used(cx: Context, table: Typed) -> Typed:
    return integer(get_field(cx, table, layouts.USED))


@compiled(wrap=True)
def _search(table: Any, key: Any, code: int) -> int:
    if len(table) == 0:
        return -1
    slot = _first_slot(code)
    while True:
        entry: int = _index_at(table, slot)
        if entry < 0 or (entry_at(table, entry)[HASH] == code and entry_at(table, entry)[KEY] == key):
            return entry
        slot += 1


def find(cx: Context, table: Typed, key: Typed) -> tuple[Value, Value]:
    """The number of the key's entry or -1, and the key's hash."""
    code = hash_of(cx, key)
    return (
        word(-1) if is_never_filled(table) else cx.call(_search, table, key, integer(code)).parts[0]
    ), code


def is_found(cx: Context, entry: Value) -> Value:
    return cx.b.icmp("sge", entry, 0)


@emitter("Dict.__contains__", "Set.__contains__")
def contains(cx: Context, table: Typed, key: Typed) -> Typed:
    return boolean(is_found(cx, find(cx, table, key)[0]))


@emitter("Dict.clear", "Set.clear")
def clear(cx: Context, table: Typed) -> None:
    storage.clear(cx, table)


def add_entry(cx: Context, table: Typed, code: Value, *contents: Typed) -> None:
    """The key must not be there yet, and the contents must have been through `storage.fit`."""
    address = cx.runtime.call(cx.b, "jitney.add_entry", PTR, table.parts[0], storage.stride_of(table), code)
    storage.require_memory(cx, address)
    _store_entry(cx, table, address, [integer(code), *map(cx.retain, contents)])


def replace_value(cx: Context, table: Typed, entry: Value, value: Typed) -> None:
    type: Any = layouts.item_type(storage.type_of(table))
    address, first = place_of(cx, table, entry), type.starts[VALUE]
    old = peek_entry(cx, table, entry)[VALUE]
    for part, offset in zip(cx.retain(value).parts, type.in_memory.offsets[first:]):
        cx.b.store(cx.b.ptr_add(address, offset), part, Access(part.type.align, ITEMS))
    cx.release(old)


def take_entry(cx: Context, table: Typed, entry: Value) -> list[Typed]:
    """Delete an entry, and give its contents to the caller."""
    type = layouts.item_type(storage.type_of(table))
    contents = [cx.own(member) for member in peek_entry(cx, table, entry)[KEY:]]
    address = place_of(cx, table, entry)
    values.store(cx.b, address, Typed(INT, [word(_DELETED)]), ITEMS)
    for index in type.counted:
        cx.b.store(cx.b.ptr_add(address, type.in_memory.offsets[index]), NULL, Access(8, ITEMS))
    set_field(cx, table, layouts.LENGTH, cx.b.sub(storage.length_of(cx, table), 1))
    return contents


@compiled(wrap=True)
def next_live(table: Any, entry: int, step: int) -> int:
    while 0 <= entry < _used(table) and entry_at(table, entry)[HASH] == _DELETED:
        entry += step
    return entry


def take_last(cx: Context, table: Typed) -> list[Typed]:
    """The table must not be empty. The index may go on leading to this entry, which does no harm."""
    last = integer(cx.b.sub(get_field(cx, table, layouts.USED), 1))
    [entry] = cx.call(next_live, table, last, integer(-1)).parts
    set_field(cx, table, layouts.USED, entry)
    return take_entry(cx, table, entry)


def no_entries(cx: Context) -> iteration.Cursor:
    return iteration.Counted(cx, word(0), lambda position: values.NO_VALUE)


def watch(cx: Context, table: Typed) -> Callable[[], None]:
    """Gives what emits a check that the table has the keys that it has now."""
    length, room = get_field(cx, table, layouts.LENGTH), get_field(cx, table, layouts.ROOM)
    noun = "dictionary" if isinstance(table.type, Dict) else "Set"

    def require_unchanged() -> None:
        has_length = cx.b.icmp("eq", get_field(cx, table, layouts.LENGTH), length)
        cx.require(has_length, RuntimeError, f"{noun} changed size during iteration")
        has_room = cx.b.icmp("eq", get_field(cx, table, layouts.ROOM), room)
        cx.require(has_room, RuntimeError, f"{noun} keys changed during iteration", fatal=True)

    return require_unchanged


def cursor(
    cx: Context, table: Typed, item: Callable[[Value], Typed], backwards: bool = False
) -> iteration.Cursor:
    """In the order of insertion."""
    if is_never_filled(table):
        return no_entries(cx)
    b, step = cx.b, -1 if backwards else 1
    require_unchanged = watch(cx, table)

    def live_from(entry: Value) -> list[Typed]:
        return [cx.call(next_live, table, integer(entry), integer(step))]

    def more(state: iteration.State) -> Value:
        require_unchanged()
        return b.icmp("ult", state[0].parts[0], get_field(cx, table, layouts.USED))

    return iteration.Cursor(
        live_from(b.sub(get_field(cx, table, layouts.USED), 1) if backwards else word(0)),
        more,
        lambda state: item(state[0].parts[0]),
        lambda state: live_from(b.add(state[0].parts[0], step, NSW)),
    )
