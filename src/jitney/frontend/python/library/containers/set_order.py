"""Stepping through a set in CPython's order, where that can be known.

CPython yields members in the order of the slots of its table, which follows from their hashes and from the
table's history. Our entries have the same hashes and are in the order of insertion. So if a set has only been
added to, one member at a time, playing those additions on a model of CPython's table gives its order. A set that
was passed in has its entries in that order already, until it changes. After anything else, such as a removal or a
union, the order is lost, and asking for it raises.
"""

from __future__ import annotations

from jitney.engine.calls.writer import word
from jitney.frontend.python import iteration
from jitney.frontend.python.library.containers import lists, storage, tables
from jitney.frontend.python.library.containers.lists import peek, poke
from jitney.frontend.python.registry import compiled, emitter, intrinsic, shared
from jitney.frontend.python.runtime import layouts
from jitney.frontend.python.types import INT
from jitney.frontend.python.values import Typed, boolean, integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context

_FREE = -1
_FIRST_SIZE, _NEIGHBOURS, _LARGE_SET = 8, 9, 50_000
_LOST = "compiled code cannot tell the order that CPython would give this set; use sorted(...), or a dict"


@intrinsic
def _unset_slots(cx: Context, count: Typed) -> Typed:
    return lists.scratch_list(cx, INT, count.parts[0])


def _free_slots(count: int) -> Any:
    slots = _unset_slots(count)
    for slot in range(count):
        poke(slots, slot, _FREE)
    return slots


@shared
@compiled(wrap=True)
def _place(slots: Any, entry: int, code: int) -> None:
    """A slot's neighbours are tried before a jump, and each jump brings in five more bits of the hash."""
    mask = len(slots) - 1
    first = code & mask
    while True:
        for slot in range(first, first + 1 + (_NEIGHBOURS if first + _NEIGHBOURS <= mask else 0)):
            if peek(slots, slot) == _FREE:
                poke(slots, slot, entry)
                return
        code = code >> 5 & 2**59 - 1
        first = (first * 5 + 1 + code) & mask


@compiled(wrap=True)
def _replayed_slots(members: Any) -> Any:
    slots = _free_slots(_FIRST_SIZE)
    for count in range(1, len(members) + 1):
        _place(slots, count - 1, tables.entry_at(members, count - 1)[tables.HASH])
        if count * 5 >= (len(slots) - 1) * 3:
            needed = count * (2 if count > _LARGE_SET else 4)
            old, slots = slots, _free_slots(1 << needed.bit_length())
            for entry in old:
                if entry != _FREE:
                    _place(slots, entry, tables.entry_at(members, entry)[tables.HASH])
    return slots


@compiled(wrap=True)
def _entries_in_order(members: Any, is_grown: bool) -> Any:
    order, count = _unset_slots(len(members)), 0
    if is_grown:
        for entry in _replayed_slots(members):
            if entry != _FREE:
                poke(order, count, entry)
                count += 1
    else:
        entry = -1
        for count in range(len(members)):
            entry = tables.next_live(members, entry + 1, 1)
            poke(order, count, entry)
    return order


def forget(cx: Context, members: Typed) -> None:
    """CPython has done more to this set than to add members one by one."""
    storage.set_field(cx, members, layouts.HISTORY, word(layouts.FORGOTTEN))


@emitter("Set.__iter__")
def iterate(cx: Context, members: Typed) -> iteration.Cursor:
    if tables.is_never_filled(members):
        return tables.no_entries(cx)
    b, count = cx.b, storage.length_of(cx, members)
    history = storage.get_field(cx, members, layouts.HISTORY)
    is_grown = b.icmp("eq", history, layouts.GROWN)
    is_in_order = b.or_(b.icmp("eq", history, count), b.icmp("ule", count, 1))
    cx.require(b.or_(is_grown, is_in_order), ValueError, _LOST, fatal=True)
    require_unchanged = tables.watch(cx, members)

    def more(state: iteration.State) -> Any:
        require_unchanged()
        return b.icmp("slt", state[1].parts[0], count)

    return iteration.Cursor(
        [cx.call(_entries_in_order, members, boolean(is_grown)), integer(0)],
        more,
        lambda state: tables.read_member(cx, members, cx.call(peek, *state).parts[0], tables.KEY),
        lambda state: [state[0], integer(b.add(state[1].parts[0], 1))],
    )
