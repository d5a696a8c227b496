"""Where `bytes`, `bytearray`, `array.array` and `memoryview` differ from NumPy's arrays."""

from __future__ import annotations

from jitney.frontend.python.registry import attribute, emitter
from jitney.frontend.python.rules import elements
from jitney.frontend.python.rules.arrays import slice_bounds
from jitney.frontend.python.rules.numbers.conversions import as_index, convert, may_be_integer
from jitney.frontend.python.types import Buffer, Number, Slice, buffer_type
from jitney.frontend.python.values import Typed, integer, make_array, strides_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context


def prepare_item(cx: Context, type: Buffer, value: Typed) -> Typed:
    dtype = type.dtype
    assert isinstance(dtype, Number)
    if dtype.rank != 1:
        return convert(cx, value, dtype)
    if not may_be_integer(value.type) or dtype.size < 8:
        value = integer(as_index(cx, value))
    if type.cls.__name__ != "array" and dtype.size < 8 and not cx.options.wrap:
        low, high = dtype.limits
        fits = cx.b.icmp("ule", cx.b.sub(value.parts[0], low), high - low)
        cx.require(fits, ValueError, f"the value must be in range({low}, {high + 1})")
    return convert(cx, value, dtype)


@emitter("Buffer.__getitem__")
def cut(cx: Context, buffer: Typed, index: Typed) -> Any:
    type = buffer.type
    if not isinstance(index.type, Slice) or not isinstance(type, Buffer) or type.ndim != 1:
        return NotImplemented
    if type.cls not in (bytes, memoryview):
        raise cx.refuse(
            f"a slice of {type.cls.__name__} is a copy", "pass a memoryview, or index the original"
        )
    assert isinstance(type.dtype, Number)
    start, length, step = slice_bounds(cx, index, buffer.parts[2])
    is_dense = type.layout == "C" and step is integer(1).parts[0]
    view = buffer_type(type.cls, type.dtype, 1, "C" if is_dense else "A", type.writable, type.aligned)
    stride = cx.b.mul(strides_of(cx.b, buffer)[0], step)
    return make_array(view, buffer.parts[0], elements.address_of(cx, buffer, [start]), [length], [stride])


@attribute("Buffer.itemsize")
def item_size(cx: Context, buffer: Typed) -> Typed:
    return integer(elements.type_of(buffer).dtype.size)


@emitter("Buffer.__contains__")
def contains(cx: Context, buffer: Typed, item: Typed) -> Any:
    from jitney.frontend.python.rules.reductions import search

    return search(cx, buffer, item) if isinstance(item.type, Number) else NotImplemented
