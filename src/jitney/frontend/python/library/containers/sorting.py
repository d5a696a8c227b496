"""`list.sort` and `sorted`: a stable merge sort, with insertion sort for short runs.

Any stable sort gives CPython's answer as long as `<` is a proper order. With a NaN it is not, and the answer
depends on the algorithm, so that raises. The work is done on a copy that owns nothing, so a list stays whole
if a comparison fails or Ctrl-C comes.
"""

from __future__ import annotations

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.library.containers import lists, storage
from jitney.frontend.python.library.containers.list_methods import reverse_in_place
from jitney.frontend.python.library.containers.lists import item_of, peek, poke
from jitney.frontend.python.registry import emitter, intrinsic
from jitney.frontend.python.rules.reductions import in_any_order
from jitney.frontend.python.types import NONE, List, Set, Undecided, tuple_type
from jitney.frontend.python.values import NO_VALUE, Typed, boolean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context

_RUN = 12


@intrinsic
def _scratch_for(cx: Context, keys: Typed, items: Typed) -> Typed:
    """Room for a (key, item) for each item. With no keys, the item alone is both."""
    columns = [item_of(each) for each in (keys, items) if each.type is not NONE]
    return lists.scratch_list(cx, tuple_type(columns), storage.length_of(cx, items))


@intrinsic
def _require_order(cx: Context, key: Typed) -> None:
    if isinstance(key.type, Set):
        raise cx.refuse("sets have no proper order to be sorted by", "give a key, such as len")
    if isinstance(key.type, List):
        cx.call(_check_keys, key)
    else:
        message = "NaN has no place in a sorted list; remove it first, or use np.sort"
        cx.require(cx.b.not_(storage.has_nan(cx, key)), ValueError, message, fatal=True)


def _check_keys(keys: Any) -> None:
    for position in range(len(keys)):
        _require_order(peek(keys, position))


def _insertion_sort(rows: Any, start: int, end: int) -> None:
    for next_up in range(start + 1, end):
        row = peek(rows, next_up)
        hole = next_up
        while hole > start and row[0] < peek(rows, hole - 1)[0]:
            poke(rows, hole, peek(rows, hole - 1))
            hole -= 1
        poke(rows, hole, row)


def _merge(source: Any, target: Any, start: int, middle: int, end: int) -> None:
    left, right = start, middle
    for position in range(start, end):
        if right < end and (left == middle or peek(source, right)[0] < peek(source, left)[0]):
            poke(target, position, peek(source, right))
            right += 1
        else:
            poke(target, position, peek(source, left))
            left += 1


def _sort(items: Any, keys: Any, reverse: bool) -> None:
    count = len(items)
    if count < 2:
        return
    _check_keys(items if keys is None else keys)
    rows, spare = _scratch_for(keys, items), _scratch_for(keys, items)
    for position in range(count):
        item = peek(items, position)
        poke(rows, position, (item,) if keys is None else (peek(keys, position), item))
    if reverse:  # turning the list before and after keeps equal items in their order
        reverse_in_place(rows)
    for start in range(0, count, _RUN):
        _insertion_sort(rows, start, min(start + _RUN, count))
    width = _RUN
    while width < count:
        for start in range(0, count, 2 * width):
            _merge(rows, spare, start, min(start + width, count), min(start + 2 * width, count))
        rows, spare, width = spare, rows, 2 * width
    for position in range(count):
        poke(items, count - 1 - position if reverse else position, peek(rows, position)[-1])


@emitter("List.sort")
def sort(cx: Context, items: Typed, /, *, key: Typed = NO_VALUE, reverse: Typed = NO_VALUE) -> None:
    storage.will_change(cx, items)
    if isinstance(item_of(items), Undecided):
        return
    keys = NO_VALUE
    if key.type is not NONE:
        keys = lists.empty(cx, cx.undecided("sort key"))
        count = storage.length_of(cx, items)
        with cx.pinning():
            iteration.each(cx, items, lambda item: lists.append(cx, keys, cx.call(key, item)))
        unchanged = cx.b.and_(
            *[cx.b.icmp("eq", storage.length_of(cx, each), count) for each in (items, keys)]
        )
        cx.require(unchanged, ValueError, "list modified during sort")
    cx.call(_sort, items, keys, boolean(operators.truth(cx, reverse)))


@emitter("builtins.sorted")
def sorted_copy(cx: Context, iterable: Typed, /, **options: Typed) -> Any:
    if not options.keys() <= {"key", "reverse"}:
        return NotImplemented
    if isinstance(iterable.type, Set) and "key" not in options:  # no two members tie, so their order is moot
        iterable = in_any_order(iterable)
    items = lists.collect(cx, iterable)
    cx.call("List.sort", items, **options)
    return items
