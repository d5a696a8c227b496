"""Basic indexing of arrays: elements and views. Masks, index arrays and copies are in `library`."""

from __future__ import annotations

from jitney.frontend.python import operators
from jitney.frontend.python.iteration import Counted
from jitney.frontend.python.registry import attribute, emitter
from jitney.frontend.python.rules import elements
from jitney.frontend.python.rules.elements import type_of
from jitney.frontend.python.rules.numbers.conversions import as_index, is_numeric, may_be_integer
from jitney.frontend.python.types import (
    BOOL,
    NONE,
    Array,
    Buffer,
    Record,
    Slice,
    Tuple,
    Union,
    alternatives,
    constant_type,
    dtype_type,
)
from jitney.frontend.python.values import (
    INT_MAX,
    INT_MIN,
    Typed,
    boolean,
    holds,
    integer,
    is_big,
    known,
    make_array,
    make_tuple,
    members,
    shape_of,
    strides_of,
)
from jitney.ir import ops
from jitney.ir.flags import INBOUNDS, NSW
from jitney.ir.types import I64
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_ELLIPSIS = constant_type(...)
_ZERO, _ONE = constant(I64, 0), constant(I64, 1)


# Slices


def _bound(cx: Context, value: Typed, default: Value, adjust: Any) -> Value:
    if isinstance(value.type, Union) and NONE in value.type.places:
        return cx.split(value, lambda member: integer(_bound(cx, member, default, adjust))).parts[0]
    if is_big(value):
        value = integer(INT_MAX if known(value) > 0 else INT_MIN)
    return default if value.type is NONE else adjust(as_index(cx, value))


def slice_bounds(cx: Context, cut: Typed, length: Value) -> tuple[Value, Value, Value]:
    """The first position, the number of items and the step that a slice picks from a sequence."""
    b = cx.b
    first, last, stride = members(cut)
    step = _bound(cx, stride, _ONE, lambda given: given)
    cx.require(b.icmp("ne", step, 0), ValueError, "slice step cannot be zero")
    falls = b.icmp("slt", step, 0)
    lowest = b.sext(falls, I64)
    highest = b.add(length, lowest, NSW)

    def clamp(index: Value) -> Value:
        from_end = b.binary(ops.SMAX, b.add(index, length), lowest)
        return b.select(b.icmp("slt", index, 0), from_end, b.binary(ops.SMIN, index, highest))

    start = _bound(cx, first, b.select(falls, highest, lowest), clamp)
    stop = _bound(cx, last, b.select(falls, lowest, highest), clamp)
    span = b.select(falls, b.sub(start, stop, NSW), b.sub(stop, start, NSW))
    if first.type is not NONE and last.type is not NONE:
        span = b.binary(ops.SMAX, span, 0)
    size = b.unary(ops.ABS, step)
    return start, b.udiv(b.add(span, b.sub(size, 1)), size), step


# Indexing


def _basic_indices(array: Typed, index: Typed) -> list[Typed] | None:
    """One index for each position between the brackets, or None if any of them is an array or a boolean."""
    type = index.type
    indices = members(index) if isinstance(type, Tuple) else [index]
    if isinstance(array.type, Buffer):
        is_whole = len(indices) == array.type.ndim and (array.type.cls is memoryview or indices[0] is index)
        return (
            indices if is_whole and all(may_be_integer(i.type) or i.type is BOOL for i in indices) else None
        )
    for each in indices:
        kinds = alternatives(each.type)
        if may_be_integer(each.type):
            if any(isinstance(kind, (Array, Slice, Tuple)) for kind in kinds):
                return None
        elif not isinstance(each.type, Slice) and each.type not in (NONE, _ELLIPSIS):
            return None
    return indices


def _position(cx: Context, array: Typed, axis: int, index: Typed) -> Value:
    message = f"index {{}} is out of bounds for axis {axis} with size {{}}"
    if isinstance(index.type, Union) and BOOL in index.type.places and isinstance(array.type, Array):
        complaint = "a bool that indexes an array is a mask: convert it with int()"
        cx.require(cx.b.not_(holds(cx.b, index, [BOOL])), TypeError, complaint, fatal=True)
    return cx.index(as_index(cx, index), shape_of(array)[axis], message)


def _is_element(array: Typed, indices: Sequence[Typed]) -> bool:
    return len(indices) == type_of(array).ndim and not any(
        isinstance(index.type, Slice) or index.type in (NONE, _ELLIPSIS) for index in indices
    )


def _address(cx: Context, array: Typed, indices: Sequence[Typed]) -> Value:
    positions = [_position(cx, array, axis, index) for axis, index in enumerate(indices)]
    return elements.address_of(cx, array, positions)


def view(cx: Context, array: Typed, index: Typed) -> Typed | None:
    """What basic indexing selects, as an array even if it has no axes. None if the indexing is not basic."""
    indices = _basic_indices(array, index)
    return None if indices is None else _view(cx, array, indices)


def _view(cx: Context, array: Typed, indices: list[Typed]) -> Typed:
    b, type = cx.b, array.type
    assert isinstance(type, Array)
    used = sum([index.type not in (NONE, _ELLIPSIS) for index in indices])
    if used > type.ndim or sum([index.type is _ELLIPSIS for index in indices]) > 1:
        raise cx.refuse(f"too many indices for an array with {type.ndim} dimensions", "check its shape")
    if not any(index.type is _ELLIPSIS for index in indices):
        indices = [*indices, Typed(_ELLIPSIS)]
    old_shape, old_strides = shape_of(array), strides_of(b, array)
    data, shape, strides = array.parts[1], [], []
    pattern = ""  # for each old axis: picked by an Integer, kept Whole, cut to a Run, or Stepped through
    for index in indices:
        axis = len(pattern)
        if index.type is NONE:
            shape.append(_ONE)
            strides.append(_ZERO)
        elif index.type is _ELLIPSIS:
            shape += old_shape[axis : axis + type.ndim - used]
            strides += old_strides[axis : axis + type.ndim - used]
            pattern += "W" * (type.ndim - used)
        else:
            if isinstance(index.type, Slice):
                start, length, step = slice_bounds(cx, index, old_shape[axis])
                shape.append(length)
                strides.append(b.mul(old_strides[axis], step))
                pattern += "S" if step is not _ONE else "W" if length is old_shape[axis] else "R"
            else:
                start = _position(cx, array, axis, index)
                pattern += "I"
            data = b.ptr_add(data, b.mul(start, old_strides[axis], NSW), INBOUNDS)
    kept = (pattern if type.layout == "C" else pattern[::-1]).lstrip("I").removeprefix("R")
    layout = type.layout if not kept.strip("W") else "A"
    if len(shape) == 1 and strides[0] is constant(I64, type.dtype.size):
        layout = "C"
    return make_array(type.viewed(len(shape), layout), array.parts[0], data, shape, strides)


@emitter("Array.__getitem__", "Buffer.__getitem__", unions=True)
def get_item(cx: Context, array: Typed, index: Typed) -> Any:
    indices = _basic_indices(array, index)
    if indices is None and isinstance(index.type, Union):
        return cx.split(index, lambda member: cx.force(operators.get_item(cx, array, member)))
    if indices is None:
        return NotImplemented
    if _is_element(array, indices):
        return elements.read(cx, array, _address(cx, array, indices))
    return _view(cx, array, indices)


@emitter("Array.__setitem__", "Buffer.__setitem__", unions=True)
def set_item(cx: Context, array: Typed, index: Typed, item: Typed) -> Any:
    indices = _basic_indices(array, index)
    if isinstance(item.type, Union) and not is_numeric(item.type):
        return cx.split(item, lambda member: operators.set_item(cx, array, index, member))
    if indices is None or not (
        is_numeric(item.type) or isinstance(item.type, Record) or isinstance(known(item), int)
    ):
        return NotImplemented
    elements.require_writable(cx, array)
    if _is_element(array, indices):
        address = _address(cx, array, indices)
        elements.store_raw(cx, array, address, elements.prepare(cx, array, item))
    else:
        target = _view(cx, array, indices)
        elements.fill(cx, target, elements.prepare(cx, array, item))
    return None


# Iteration and attributes


@emitter("Array.__len__", "Buffer.__len__")
def length(cx: Context, array: Typed) -> Typed:
    if type_of(array).ndim == 0:
        cx.throw(TypeError, "len() of unsized object")
    return integer(array.parts[2])


@emitter("Array.__iter__", "Buffer.__iter__")
def iterate(cx: Context, array: Typed) -> Any:
    type = type_of(array)
    rows = length(cx, array).parts[0]
    if type.ndim == 1:
        return Counted(cx, rows, lambda i: elements.read(cx, array, elements.address_of(cx, array, [i])))
    if not isinstance(type, Array):
        return NotImplemented
    row = type.viewed(type.ndim - 1, "C" if type.layout == "C" else "A")
    shape, strides = shape_of(array)[1:], strides_of(cx.b, array)[1:]
    return Counted(
        cx,
        rows,
        lambda i: make_array(row, array.parts[0], elements.address_of(cx, array, [i]), shape, strides),
    )


@emitter("Array.__bool__")
def is_true(cx: Context, array: Typed) -> Typed:
    message = "the truth value of an array is ambiguous unless it has one element: use a.any() or a.size"
    cx.require(cx.b.icmp("eq", elements.size_of(cx, array), 1), ValueError, message)
    return boolean(operators.truth(cx, elements.read(cx, array, array.parts[1])))


def _has_shape(array: Typed) -> bool:
    return not isinstance(array.type, Buffer) or array.type.cls is memoryview


@attribute("Array.shape", "Buffer.shape")
def shape(cx: Context, array: Typed) -> Any:
    return (
        make_tuple([integer(length) for length in shape_of(array)]) if _has_shape(array) else NotImplemented
    )


@attribute("Array.ndim", "Buffer.ndim")
def dimensions(cx: Context, array: Typed) -> Any:
    return integer(type_of(array).ndim) if _has_shape(array) else NotImplemented


@attribute("Array.strides")
def strides(cx: Context, array: Typed) -> Typed:
    return make_tuple([integer(stride) for stride in strides_of(cx.b, array)])


@attribute("Array.size")
def size(cx: Context, array: Typed) -> Typed:
    return integer(elements.size_of(cx, array))


@attribute("Array.itemsize")
def item_size(cx: Context, array: Typed) -> Typed:
    return integer(type_of(array).dtype.size)


@attribute("Array.nbytes")
def byte_count(cx: Context, array: Typed) -> Typed:
    return integer(cx.b.mul(elements.size_of(cx, array), type_of(array).dtype.size, NSW))


@attribute("Array.dtype")
def dtype(cx: Context, array: Typed) -> Typed:
    if type_of(array).swapped:
        raise cx.refuse("the dtype of an array in the other byte order cannot be used", "name a native dtype")
    return Typed(dtype_type(type_of(array).dtype))


@attribute("Array.T")
def transposed(cx: Context, array: Typed) -> Typed:
    type = array.type
    assert isinstance(type, Array)
    flipped = type.viewed(type.ndim, {"C": "F", "F": "C", "A": "A"}[type.layout])
    return make_array(
        flipped, array.parts[0], array.parts[1], shape_of(array)[::-1], strides_of(cx.b, array)[::-1]
    )


@attribute("Array.flags")
def flags(cx: Context, array: Typed) -> Typed:
    from jitney.frontend.python.rules.flags import flags_of

    return flags_of(array)


@attribute("Array.ctypes")
def for_c(cx: Context, array: Typed) -> Typed:
    from jitney.frontend.python.rules.foreign import address_of

    return address_of(array)


@emitter("Array.__contains__")
def contains(cx: Context, array: Typed, item: Typed) -> Any:
    from jitney.frontend.python.rules.reductions import search

    return search(cx, array, item) if type_of(array).ndim == 1 and is_numeric(item.type) else NotImplemented
