# mypy: allow-untyped-defs, allow-untyped-calls
"""An array's elements by their position in C order: `flat`, `item` and `tolist`."""

from __future__ import annotations

from jitney.frontend.python import iteration
from jitney.frontend.python.library.arrays.broadcasting import array_of
from jitney.frontend.python.library.arrays.shapes import offset_at
from jitney.frontend.python.registry import attribute, emitter, routine
from jitney.frontend.python.rules import elements
from jitney.frontend.python.rules.numbers.conversions import as_index, is_numeric, may_be_integer
from jitney.frontend.python.types import Array, Compound, Number, interned
from jitney.frontend.python.values import Typed, integer, members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value


class Flat(Compound):
    __slots__ = ()
    is_transient = True  # in NumPy it is an iterator, and remembers how far it has got

    def __init__(self, array: Array) -> None:
        super().__init__("a flat iterator", (array,))


def _address(cx: Context, array: Typed, position: Value) -> Value:
    return cx.b.ptr_add(array.parts[1], offset_at(cx, array, position))


def _indexed(cx: Context, array: Typed, index: Typed) -> Value:
    message = "index {} is out of bounds for size {}"
    return _address(cx, array, cx.index(as_index(cx, index), elements.size_of(cx, array), message))


@attribute("Array.flat")
def flat(cx: Context, array: Typed) -> Typed:
    return Typed(interned(Flat, array.type), array.parts)


@emitter("Flat.__len__")
def length(cx: Context, value: Typed) -> Typed:
    return integer(elements.size_of(cx, members(value)[0]))


@emitter("Flat.__iter__")
def iterate(cx: Context, value: Typed) -> iteration.Cursor:
    [array] = members(value)
    return iteration.Counted(
        cx, elements.size_of(cx, array), lambda i: elements.read(cx, array, _address(cx, array, i))
    )


@emitter("Flat.__getitem__", unions=True)
def get_item(cx: Context, value: Typed, index: Typed) -> Any:
    [array] = members(value)
    return (
        elements.read(cx, array, _indexed(cx, array, index)) if may_be_integer(index.type) else NotImplemented
    )


@emitter("Flat.__setitem__", unions=True)
def set_item(cx: Context, value: Typed, index: Typed, item: Typed) -> Any:
    [array] = members(value)
    if not may_be_integer(index.type) or not is_numeric(item.type):
        return NotImplemented
    elements.require_writable(cx, array)
    elements.store_raw(cx, array, _indexed(cx, array, index), elements.prepare(cx, array, item))
    return None


@emitter("Array.item")
def item(cx: Context, array: Typed, index: Typed | None = None, /) -> Any:
    if not isinstance(array_of(array).dtype, Number):
        return NotImplemented
    if index is None:
        is_single = cx.b.icmp("eq", elements.size_of(cx, array), 1)
        cx.require(is_single, ValueError, "can only convert an array of size 1 to a Python scalar")
    address = array.parts[1] if index is None else _indexed(cx, array, index)
    return cx.call("Number.item", elements.load_raw(cx, array, address))


@routine("Array.tolist", when=lambda a: isinstance(a.dtype, Number))
def to_list(a):
    if a.ndim == 0:
        return a.item()
    return [a[i, ...].tolist() for i in range(len(a))]
