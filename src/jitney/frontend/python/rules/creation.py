"""New arrays: `np.empty`, `zeros`, `ones` and `full`, and their `_like` forms."""

from __future__ import annotations

import sys

from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules import elements
from jitney.frontend.python.rules.numbers.conversions import AS_NUMPY, as_index, cast, convert, is_numeric
from jitney.frontend.python.runtime.typeof import dtype_of
from jitney.frontend.python.types import (
    FLOAT64,
    INT,
    INT64,
    NONE,
    Array,
    Constant,
    DType,
    Number,
    Tuple,
    array_type,
)
from jitney.frontend.python.values import (
    NO_VALUE,
    TRUE,
    Typed,
    is_big,
    known,
    make_array,
    members,
    number,
    shape_of,
)
from jitney.ir import ops
from jitney.ir.types import I1, I64
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import Record
    from jitney.ir.values import Value


def as_dtype(cx: Context, value: Typed, default: Number | Record = FLOAT64) -> Number | Record:
    """The dtype that a `dtype=` argument stands for."""
    if value.type is NONE:
        return default
    if isinstance(value.type, DType):
        return value.type.dtype
    found = None
    if isinstance(value.type, Constant):
        spelled = value.type.value
        if not isinstance(spelled, (type, str)):
            spelled = getattr(spelled, "name", spelled)  # one of Numba's types, or of ours
        try:
            found = dtype_of(sys.modules["numpy"].dtype("bool" if spelled == "boolean" else spelled))
        except (TypeError, ValueError):
            pass
    if found is None:
        hint = "use a boolean, integer, float32, float64 or complex dtype that is known when compiling"
        raise cx.refuse(f"{value.type} is not a dtype that compiled code supports", hint)
    return found


def as_shape(cx: Context, value: Typed) -> list[Value]:
    return [as_index(cx, length) for length in (members(value) if isinstance(value.type, Tuple) else [value])]


def check_size(cx: Context, dtype: Number | Record, shape: Sequence[Value]) -> None:
    b = cx.b
    reach, fits = constant(I64, dtype.size), TRUE
    for length in shape:
        cx.require(b.icmp("sge", length, 0), ValueError, "negative dimensions are not allowed")
        factor = b.binary(ops.SMAX, length, 1) if len(shape) > 1 else length  # NumPy passes over zeros
        fits = b.and_(fits, b.not_(b.emit(ops.SMUL_OVERFLOWS, I1, [reach, factor])))
        reach = b.mul(reach, factor)
    cx.require(fits, ValueError, "array is too big; its size in bytes is larger than the maximum possible")


def new_array(
    cx: Context, dtype: Number | Record, shape: Sequence[Value], layout: str = "C", zeroed: bool = False
) -> Typed:
    check_size(cx, dtype, shape)
    size = constant(I64, dtype.size)
    for length in shape:
        size = cx.b.mul(size, length)
    block = cx.allocate(size, zeroed)
    return cx.own(make_array(array_type(dtype, len(shape), layout), block, block, shape))


def _layout(cx: Context, order: Typed, like: str = "") -> str:
    letter = like or "C" if order.type is NONE else known(order)
    if like and letter in ("K", "A"):
        letter = like
    if letter not in ("C", "F"):
        raise cx.refuse('the order must be the constant "C" or "F"')
    return str(letter)


def _filled(cx: Context, array: Typed, value: Typed) -> Typed:
    dtype = elements.type_of(array).dtype
    if not isinstance(dtype, Number):
        raise cx.refuse("an array of records can only be made empty or zeroed")
    is_weak = value.type is INT or is_big(value)
    elements.fill(cx, array, (convert if is_weak else cast)(cx, value, dtype))
    return array


def _new(cx: Context, shape: Typed, dtype: Typed, order: Typed, zeroed: bool = False) -> Typed:
    return new_array(cx, as_dtype(cx, dtype), as_shape(cx, shape), _layout(cx, order), zeroed)


@emitter("numpy.empty")
def empty(cx: Context, shape: Typed, dtype: Typed = NO_VALUE, order: Typed = NO_VALUE) -> Typed:
    return _new(cx, shape, dtype, order)


@emitter("numpy.zeros")
def zeros(cx: Context, shape: Typed, dtype: Typed = NO_VALUE, order: Typed = NO_VALUE) -> Typed:
    return _new(cx, shape, dtype, order, zeroed=True)


@emitter("numpy.ones")
def ones(cx: Context, shape: Typed, dtype: Typed = NO_VALUE, order: Typed = NO_VALUE) -> Typed:
    return _filled(cx, _new(cx, shape, dtype, order), number(INT64, 1))


@emitter("numpy.full")
def full(
    cx: Context, shape: Typed, fill_value: Typed, dtype: Typed = NO_VALUE, order: Typed = NO_VALUE
) -> Any:
    given = fill_value.type
    if not (isinstance(given, Number) or (is_big(fill_value) and dtype.type is not NONE)):
        return NotImplemented
    own = AS_NUMPY.get(given, given) if isinstance(given, Number) else INT64
    return _filled(
        cx, new_array(cx, as_dtype(cx, dtype, own), as_shape(cx, shape), _layout(cx, order)), fill_value
    )


def _like(cx: Context, model: Typed, dtype: Typed, order: Typed, shape: Typed, zeroed: bool = False) -> Any:
    type = model.type
    if isinstance(type, Number):
        return new_array(cx, as_dtype(cx, dtype, AS_NUMPY.get(type, type)), [], "C", zeroed)
    if not isinstance(type, Array) or (type.swapped and dtype.type is NONE):
        return NotImplemented
    lengths = shape_of(model) if shape.type is NONE else as_shape(cx, shape)
    layout = _layout(cx, order, "F" if type.layout == "F" else "C")
    return new_array(cx, as_dtype(cx, dtype, type.dtype), lengths, layout, zeroed)


@emitter("numpy.empty_like")
def empty_like(
    cx: Context,
    prototype: Typed,
    dtype: Typed = NO_VALUE,
    order: Typed = NO_VALUE,
    *,
    shape: Typed = NO_VALUE,
) -> Any:
    return _like(cx, prototype, dtype, order, shape)


@emitter("numpy.zeros_like")
def zeros_like(
    cx: Context, a: Typed, dtype: Typed = NO_VALUE, order: Typed = NO_VALUE, *, shape: Typed = NO_VALUE
) -> Any:
    return _like(cx, a, dtype, order, shape, zeroed=True)


@emitter("numpy.ones_like")
def ones_like(
    cx: Context, a: Typed, dtype: Typed = NO_VALUE, order: Typed = NO_VALUE, *, shape: Typed = NO_VALUE
) -> Any:
    return full_like(cx, a, number(INT64, 1), dtype, order, shape=shape)


@emitter("numpy.full_like")
def full_like(
    cx: Context,
    a: Typed,
    fill_value: Typed,
    dtype: Typed = NO_VALUE,
    order: Typed = NO_VALUE,
    *,
    shape: Typed = NO_VALUE,
) -> Any:
    array = _like(cx, a, dtype, order, shape) if is_numeric(fill_value.type) else NotImplemented
    return array if array is NotImplemented else _filled(cx, array, fill_value)
