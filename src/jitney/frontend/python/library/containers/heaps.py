"""`heapq`. Items move exactly as in CPython, so the list and the order of ties come out the same.

To fill a hole, the smaller child moves up all the way to a leaf; the new item goes there and then rises as
far as it must. Most items belong near the bottom, so this takes fewer comparisons than stopping on the way down.
"""

from __future__ import annotations

from jitney.frontend.python.library.containers.list_methods import swap
from jitney.frontend.python.library.containers.lists import peek
from jitney.frontend.python.registry import emitter, routine
from jitney.frontend.python.types import List
from jitney.frontend.python.values import NO_VALUE, Typed, boolean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType


def _is_list(heap: PyType, *others: PyType) -> bool:
    return isinstance(heap, List)


def _rise(heap: Any, top: int, position: int) -> None:
    while position > top:
        parent = (position - 1) >> 1
        if not peek(heap, position) < peek(heap, parent):
            break
        swap(heap, position, parent)
        position = parent


def _sink(heap: Any, top: int) -> None:
    count, position = len(heap), top
    while position < count >> 1:
        child = 2 * position + 1
        if child + 1 < count:
            child += not peek(heap, child) < peek(heap, child + 1)
        swap(heap, position, child)
        position = child
    _rise(heap, top, position)


@routine("heapq.heappush", when=_is_list)
def push(heap: Any, item: Any, /) -> None:
    heap.append(item)
    _rise(heap, 0, len(heap) - 1)


@routine("heapq.heappop", when=_is_list)
def pop(heap: Any, /) -> Any:
    if not heap:
        raise IndexError("index out of range")
    swap(heap, 0, len(heap) - 1)
    smallest = heap.pop()
    _sink(heap, 0)
    return smallest


@routine("heapq.heapreplace", when=_is_list)
def replace(heap: Any, item: Any, /) -> Any:
    if not heap:
        raise IndexError("index out of range")
    smallest = heap[0]
    heap[0] = item
    _sink(heap, 0)
    return smallest


@routine("heapq.heappushpop", when=_is_list)
def push_and_pop(heap: Any, item: Any, /) -> Any:
    return replace(heap, item) if heap and heap[0] < item else item


@routine("heapq.heapify", when=_is_list)
def heapify(heap: Any, /) -> None:
    for position in range((len(heap) >> 1) - 1, -1, -1):
        _sink(heap, position)


def _first(items: Any, count: int) -> Any:
    return items[: max(count, 0)]


@emitter("heapq.nsmallest")
def smallest(cx: Context, n: Typed, iterable: Typed, key: Typed = NO_VALUE) -> Typed:
    return cx.call(_first, cx.call("builtins.sorted", iterable, key=key), n)


@emitter("heapq.nlargest")
def largest(cx: Context, n: Typed, iterable: Typed, key: Typed = NO_VALUE) -> Typed:
    return cx.call(_first, cx.call("builtins.sorted", iterable, key=key, reverse=boolean(True)), n)
