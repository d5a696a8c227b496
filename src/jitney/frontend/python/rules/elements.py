"""The elements of arrays and buffers: where they are, and how they are read and written."""

from __future__ import annotations

from jitney.frontend.python.rules.numbers.conversions import AS_PYTHON, as_element, convert, for_storing
from jitney.frontend.python.types import Buffer, Number, Record, Strided, record_type
from jitney.frontend.python.values import ELEMENTS, Typed, shape_of, strides_of
from jitney.ir import ops
from jitney.ir import types as ir
from jitney.ir.attributes import Access
from jitney.ir.flags import INBOUNDS, NSW
from jitney.ir.types import I1, I8, I64
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_ACCESS = {align: Access(align, ELEMENTS) for align in (1, 2, 4, 8)}


def type_of(array: Typed) -> Strided:
    assert isinstance(array.type, Strided)
    return array.type


def size_of(cx: Context, array: Typed) -> Value:
    """The number of elements."""
    size = constant(I64, 1)
    for length in shape_of(array):
        size = cx.b.mul(size, length, NSW)
    return size


def address_of(cx: Context, array: Typed, positions: Sequence[Value]) -> Value:
    """Positions are in range, and are for the first axes. The slowest axis is added first, to be hoisted."""
    b, address = cx.b, array.parts[1]
    steps = list(zip(positions, strides_of(b, array)))
    for position, stride in reversed(steps) if type_of(array).layout == "F" else steps:
        address = b.ptr_add(address, b.mul(position, stride, NSW), INBOUNDS)
    return address


def load_number(
    cx: Context, dtype: Number, address: Value, aligned: bool = True, swapped: bool = False
) -> Typed:
    """A NumPy scalar of exactly this dtype."""
    b, type = cx.b, dtype.parts[0]
    if type is I1:
        return Typed(dtype, [b.icmp("ne", b.load(I8, address, _ACCESS[1]), 0)])
    access = _ACCESS[type.size if aligned else 1]
    parts = []
    for index in range(len(dtype.parts)):
        place = b.ptr_add(address, index * type.size)
        if swapped and type.size > 1:
            parts.append(b.bitcast(b.unary(ops.BSWAP, b.load(ir.integer(type.bits), place, access)), type))
        else:
            parts.append(b.load(type, place, access))
    return Typed(dtype, parts)


def store_number(
    cx: Context, address: Value, value: Typed, aligned: bool = True, swapped: bool = False
) -> None:
    b = cx.b
    for index, part in enumerate(value.parts):
        size = part.type.size
        if part.type is I1:
            part = b.zext(part, I8)
        elif swapped and size > 1:
            part = b.unary(ops.BSWAP, b.bitcast(part, ir.integer(8 * size)))
        b.store(b.ptr_add(address, index * size), part, _ACCESS[size if aligned else 1])


def load_raw(cx: Context, array: Typed, address: Value) -> Typed:
    """An element with the array's own dtype, as NumPy's loops see it."""
    type = type_of(array)
    if isinstance(type.dtype, Record):
        return Typed(
            record_type(type.dtype.fields, type.dtype.size, type.writable), [array.parts[0], address]
        )
    return load_number(cx, type.dtype, address, type.aligned, type.swapped)


def store_raw(cx: Context, array: Typed, address: Value, value: Typed) -> None:
    """The value already has the array's dtype."""
    type = type_of(array)
    if isinstance(type.dtype, Record):
        cx.b.emit(ops.MEMMOVE, ir.VOID, [address, value.parts[1], constant(I64, type.dtype.size)])
    else:
        store_number(cx, address, value, type.aligned, type.swapped)


def read(cx: Context, array: Typed, address: Value) -> Typed:
    """An element as indexing gives it."""
    value = load_raw(cx, array, address)
    if isinstance(array.type, Buffer) and isinstance(value.type, Number):
        return convert(cx, value, AS_PYTHON[value.type.kind])
    return as_element(cx, value)


def prepare(cx: Context, array: Typed, value: Typed) -> Typed:
    """Convert a value as assigning it to an element does."""
    type = type_of(array)
    if isinstance(type.dtype, Record):
        if not isinstance(value.type, Record) or value.type.fields != type.dtype.fields:
            raise cx.refuse(f"{value.type} cannot be stored in an array of records", "assign each field")
        return value
    if isinstance(type, Buffer):
        from jitney.frontend.python.rules.buffers import prepare_item

        return prepare_item(cx, type, value)
    return for_storing(cx, value, type.dtype)


def require_writable(cx: Context, array: Typed) -> None:
    if not type_of(array).writable:
        if isinstance(array.type, Buffer):
            cx.throw(TypeError, "cannot modify read-only memory")
        cx.throw(ValueError, "assignment destination is read-only")


def fill(cx: Context, array: Typed, value: Typed) -> None:
    """Store a value of the array's dtype in every element."""
    b, type = cx.b, type_of(array)
    if type.layout == "A":
        axes = list(zip(shape_of(array), strides_of(b, array)))
    else:
        axes = [(size_of(cx, array), constant(I64, type.dtype.size))]

    def fill_from(axis: int, address: Value) -> None:
        if axis == len(axes):
            store_raw(cx, array, address, value)
        else:
            length, stride = axes[axis]
            cx.count(
                length, lambda i: fill_from(axis + 1, b.ptr_add(address, b.mul(i, stride, NSW), INBOUNDS))
            )

    fill_from(0, array.parts[1])
