"""Views with another shape, order of axes or dtype. Where NumPy gives a view so do these, and a copy where not."""

from __future__ import annotations

from jitney.frontend.python import operators
from jitney.frontend.python.library.arrays import broadcasting, fusion
from jitney.frontend.python.library.arrays.broadcasting import ONE, ZERO, array_of, for_axis, product, view_of
from jitney.frontend.python.library.arrays.elementwise import order_of
from jitney.frontend.python.registry import Entry, attribute, emitter
from jitney.frontend.python.rules import arrays, elements
from jitney.frontend.python.rules.creation import as_dtype, as_shape, check_size, new_array
from jitney.frontend.python.rules.numbers.conversions import as_index
from jitney.frontend.python.types import DTYPES, NONE, Array, Number, Tuple, array_type
from jitney.frontend.python.values import (
    NO_VALUE,
    TRUE,
    Typed,
    known,
    literal,
    make_array,
    make_slice,
    make_tuple,
    members,
    shape_of,
    strides_of,
)
from jitney.ir import ops
from jitney.ir.types import I1, I64
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value


def on_arrays(*keys: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """An emitter whose first argument is made an array, if it is not one."""

    def register(action: Callable[..., Any]) -> Callable[..., Any]:
        def call(cx: Context, a: Typed, /, *arguments: Typed, **keywords: Typed) -> Any:
            if isinstance(a.type, Array):
                return cx.try_entry(Entry(action), [a, *arguments], keywords)
            if not fusion.is_array_like(a.type):
                return NotImplemented
            return cx.call(keys[0], cx.call("numpy.asarray", a), *arguments, **keywords)

        call.__module__ = action.__module__
        emitter(*keys)(call)
        return action

    return register


# Reshaping


def is_contiguous(cx: Context, array: Typed) -> Value:
    """Whether it is in C order, whatever its type says."""
    b, type = cx.b, array_of(array)
    if type.layout == "C":
        return TRUE
    dense = strides_of(b, view_of(array, shape_of(array), layout="C"))
    answer = TRUE
    for length, stride, wanted in zip(shape_of(array), strides_of(b, array), dense):
        answer = b.and_(answer, b.or_(b.icmp("eq", length, 1), b.icmp("eq", stride, wanted)))
    return b.or_(answer, b.icmp("eq", elements.size_of(cx, array), 0))


def offset_at(cx: Context, array: Typed, position: Value) -> Value:
    """The byte offset of an element, given its position in C order. The array is not empty."""
    b, type = cx.b, array_of(array)
    if type.layout == "C":
        return b.mul(position, type.dtype.size)
    offset = ZERO
    for length, stride in list(zip(shape_of(array), strides_of(b, array)))[:0:-1]:
        offset, position = b.add(offset, b.mul(b.urem(position, length), stride)), b.udiv(position, length)
    return b.add(offset, b.mul(position, strides_of(b, array)[0]))


def _resolved(cx: Context, wanted: Sequence[Value], size: Value) -> list[Value]:
    """The shape, with the one length that is negative, if any, worked out."""
    b = cx.b
    unknowns, rest, fits = ZERO, ONE, TRUE
    for length in wanted:
        is_unknown = b.icmp("slt", length, 0)
        factor = b.select(is_unknown, ONE, length)
        fits = b.and_(fits, b.not_(b.emit(ops.SMUL_OVERFLOWS, I1, [rest, factor])))
        unknowns, rest = b.add(unknowns, b.zext(is_unknown, I64)), b.mul(rest, factor)
    missing = b.udiv(size, b.binary(ops.UMAX, rest, 1))
    shape = [b.select(b.icmp("slt", length, 0), missing, length) for length in wanted]
    fits = b.and_(fits, b.icmp("ule", unknowns, b.zext(b.icmp("ne", rest, 0), I64)))
    total = ONE
    for length in shape:
        total = b.mul(total, length)
    cx.require(
        b.and_(fits, b.icmp("eq", total, size)),
        ValueError,
        "cannot reshape array of size {} into this shape",
        size,
    )
    return shape


def _can_view(cx: Context, array: Typed, shape: Sequence[Value]) -> Value:
    """Wherever the old axes do not run on into each other in memory, the new shape must start an axis too."""
    b = cx.b
    starts = [product(cx, shape[axis:]) for axis in range(len(shape) + 1)]
    answer, inner, expected = TRUE, ONE, ZERO
    for length, stride in zip(shape_of(array)[::-1], strides_of(b, array)[::-1]):
        is_unit = b.icmp("eq", length, 1)
        is_fine = b.or_(is_unit, b.icmp("eq", stride, expected))
        for start in starts:
            is_fine = b.or_(is_fine, b.icmp("eq", inner, start))
        answer = b.and_(answer, is_fine)
        inner, expected = b.mul(inner, length), b.select(is_unit, expected, b.mul(stride, length))
    return b.and_(answer, b.icmp("ne", inner, 0))


def _copy_in_c_order(cx: Context, array: Typed, shape: Sequence[Value]) -> Typed:
    return view_of(cx.call("Array.copy", array), shape, layout="C")


def _in_order(cx: Context, array: Typed, order: Typed) -> bool:
    """Whether Fortran order is asked for."""
    type = array_of(array)
    if known(order) in ("K", "A") and type.layout == "A" and type.ndim > 1:
        raise cx.refuse(f'order "{known(order)}" is compiled only for contiguous arrays', 'use "C" or "F"')
    return order_of(cx, order, array, "C") == "F"


@on_arrays("numpy.reshape")
def reshape(cx: Context, a: Typed, shape: Typed, order: Typed = NO_VALUE) -> Typed:
    if known(order) in ("K", "A"):
        raise cx.refuse('the order of a new shape must be "C" or "F"')
    if _in_order(cx, a, order):
        backwards = broadcasting.as_tuple(as_shape(cx, shape)[::-1])
        return arrays.transposed(cx, reshape(cx, arrays.transposed(cx, a), backwards))
    lengths = _resolved(cx, as_shape(cx, shape), elements.size_of(cx, a))
    if array_of(a).layout == "C":
        return view_of(a, lengths, layout="C")

    def as_view() -> Typed:
        return view_of(
            a, lengths, [offset_at(cx, a, product(cx, lengths[k + 1 :])) for k in range(len(lengths))]
        )

    can_view = TRUE if array_of(a).ndim == 1 else _can_view(cx, a, lengths)
    return cx.choose(can_view, as_view, lambda: _copy_in_c_order(cx, a, lengths))


@emitter("Array.reshape")
def reshape_method(cx: Context, a: Typed, first: Typed, /, *others: Typed, order: Typed = NO_VALUE) -> Any:
    return reshape(cx, a, make_tuple([first, *others]) if others else first, order)


@on_arrays("numpy.ravel", "Array.ravel")
def ravel(cx: Context, a: Typed, order: Typed = NO_VALUE) -> Typed:
    if _in_order(cx, a, order):
        a = arrays.transposed(cx, a)
    size = [elements.size_of(cx, a)]
    return cx.choose(
        is_contiguous(cx, a), lambda: view_of(a, size, layout="C"), lambda: _copy_in_c_order(cx, a, size)
    )


@emitter("Array.flatten")
def flatten(cx: Context, a: Typed, order: Typed = NO_VALUE) -> Typed:
    return _copy_in_c_order(
        cx, arrays.transposed(cx, a) if _in_order(cx, a, order) else a, [elements.size_of(cx, a)]
    )


@on_arrays("numpy.ascontiguousarray")
def as_contiguous(cx: Context, a: Typed, dtype: Typed = NO_VALUE) -> Typed:
    a = _at_least(cx, a, 1)
    wanted = as_dtype(cx, dtype, array_of(a).dtype)
    if wanted is not array_of(a).dtype or (array_of(a).swapped and dtype.type is not NONE):
        return fusion.computed(cx, a, "C", wanted)
    return cx.choose(
        is_contiguous(cx, a), lambda: view_of(a, shape_of(a), layout="C"), lambda: cx.call("Array.copy", a)
    )


@on_arrays("numpy.asfortranarray")
def as_fortran(cx: Context, a: Typed, dtype: Typed = NO_VALUE) -> Typed:
    return arrays.transposed(cx, as_contiguous(cx, arrays.transposed(cx, a), dtype))


# Axes


def permuted(cx: Context, a: Typed, axes: Sequence[int]) -> Typed:
    if list(axes) == sorted(axes):
        return a
    if list(axes) == sorted(axes, reverse=True):
        return arrays.transposed(cx, a)
    shape, strides = shape_of(a), strides_of(cx.b, a)
    return view_of(a, [shape[axis] for axis in axes], [strides[axis] for axis in axes])


@on_arrays("numpy.transpose")
def transpose(cx: Context, a: Typed, axes: Typed = NO_VALUE) -> Any:
    ndim = array_of(a).ndim
    if axes.type is NONE:
        return arrays.transposed(cx, a)
    given = members(axes) if isinstance(axes.type, Tuple) else [axes]

    def choose_from(chosen: list[int]) -> Typed:
        if len(given) != ndim or len(set(chosen)) < len(chosen):
            cx.throw(ValueError, "axes don't match array")
        if len(chosen) == ndim:
            return permuted(cx, a, chosen)
        return for_axis(cx, given[len(chosen)], ndim, lambda axis: choose_from([*chosen, axis]))

    return choose_from([]) if ndim <= 3 or all(known(axis) is not None for axis in given) else NotImplemented


@emitter("Array.transpose")
def transpose_method(cx: Context, a: Typed, /, *axes: Typed) -> Any:
    return transpose(cx, a, *axes) if len(axes) < 2 else transpose(cx, a, make_tuple(axes))


def _for_two_axes(cx: Context, a: Typed, first: Typed, second: Typed, arrange: Callable[..., None]) -> Typed:
    ndim = array_of(a).ndim

    def arranged(one: int, other: int) -> Typed:
        axes = list(range(ndim))
        arrange(axes, one, other)
        return permuted(cx, a, axes)

    return for_axis(
        cx, first, ndim, lambda one: for_axis(cx, second, ndim, lambda other: arranged(one, other))
    )


@on_arrays("numpy.swapaxes", "Array.swapaxes")
def swap_axes(cx: Context, a: Typed, axis1: Typed, axis2: Typed) -> Typed:
    def swap(axes: list[int], one: int, other: int) -> None:
        axes[one], axes[other] = other, one

    return _for_two_axes(cx, a, axis1, axis2, swap)


@on_arrays("numpy.moveaxis")
def move_axis(cx: Context, a: Typed, source: Typed, destination: Typed) -> Typed:
    return _for_two_axes(cx, a, source, destination, lambda axes, old, new: axes.insert(new, axes.pop(old)))


def with_new_axis(cx: Context, a: Typed, axis: int) -> Typed:
    shape, strides = list(shape_of(a)), list(strides_of(cx.b, a))
    shape.insert(axis, ONE)
    strides.insert(axis, ZERO)
    return view_of(a, shape, strides, array_of(a).layout)


@on_arrays("numpy.expand_dims")
def expand(cx: Context, a: Typed, axis: Typed) -> Typed:
    return for_axis(cx, axis, array_of(a).ndim + 1, lambda position: with_new_axis(cx, a, position))


@on_arrays("numpy.squeeze", "Array.squeeze")
def squeeze(cx: Context, a: Typed, axis: Typed = NO_VALUE) -> Typed:
    def drop(position: int) -> Typed:
        message = "cannot select an axis to squeeze out which has size not equal to one"
        cx.require(cx.b.icmp("eq", shape_of(a)[position], 1), ValueError, message)
        rest = broadcasting.without_axis(cx, a, position)
        return rest if array_of(a).layout == "A" else view_of(a, shape_of(rest), layout=array_of(a).layout)

    if axis.type is NONE:
        raise cx.refuse("the number of axes that squeeze leaves is not known when compiling", "name the axis")
    return for_axis(cx, axis, array_of(a).ndim, drop)


def _at_least(cx: Context, a: Typed, ndim: int) -> Typed:
    while array_of(a).ndim < ndim:
        a = with_new_axis(cx, a, 0)
    return a


@on_arrays("numpy.atleast_1d")
def at_least_1d(cx: Context, a: Typed) -> Typed:
    return _at_least(cx, a, 1)


@on_arrays("numpy.atleast_2d")
def at_least_2d(cx: Context, a: Typed) -> Typed:
    return _at_least(cx, a, 2)


@on_arrays("numpy.atleast_3d")
def at_least_3d(cx: Context, a: Typed) -> Typed:
    return a if array_of(a).ndim > 2 else with_new_axis(cx, _at_least(cx, a, 2), 2)


@on_arrays("numpy.flip")
def flip(cx: Context, m: Typed, axis: Typed = NO_VALUE) -> Typed:
    def along(*axes: int) -> Typed:
        cuts = [
            make_slice([NO_VALUE, NO_VALUE, literal(-1 if k in axes else 1)]) for k in range(array_of(m).ndim)
        ]
        return operators.get_item(cx, m, make_tuple(cuts)) if cuts else elements.load_raw(cx, m, m.parts[1])

    return (
        along(*range(array_of(m).ndim)) if axis.type is NONE else for_axis(cx, axis, array_of(m).ndim, along)
    )


@on_arrays("numpy.flipud")
def flip_rows(cx: Context, m: Typed) -> Any:
    return flip(cx, m, literal(0)) if array_of(m).ndim >= 1 else NotImplemented


@on_arrays("numpy.fliplr")
def flip_columns(cx: Context, m: Typed) -> Any:
    return flip(cx, m, literal(1)) if array_of(m).ndim >= 2 else NotImplemented


@on_arrays("numpy.broadcast_to")
def stretch(cx: Context, array: Typed, shape: Typed) -> Typed:
    lengths = as_shape(cx, shape)
    if len(lengths) < array_of(array).ndim:
        cx.throw(ValueError, "input operand has more dimensions than allowed by the axis remapping")
    check_size(cx, array_of(array).dtype, lengths)
    broadcasting.require_stretchable(cx, shape_of(array), lengths)
    return broadcasting.read_only(view_of(array, lengths, broadcasting.stretched_strides(cx, array, lengths)))


@on_arrays("numpy.diagonal", "Array.diagonal")
def diagonal(cx: Context, a: Typed, offset: Typed = literal(0)) -> Any:  # noqa: B008
    if array_of(a).ndim != 2:
        return NotImplemented
    b, shift = cx.b, as_index(cx, offset)
    row = b.binary(ops.UMIN, b.sub(ZERO, b.binary(ops.SMIN, shift, 0)), shape_of(a)[0])
    column = b.binary(ops.SMIN, b.binary(ops.SMAX, shift, 0), shape_of(a)[1])
    length = b.binary(ops.SMIN, b.sub(shape_of(a)[0], row), b.sub(shape_of(a)[1], column))
    start = elements.address_of(cx, a, [row, column])
    return broadcasting.read_only(view_of(a, [length], [b.add(*strides_of(b, a))], data=start))


def _register_question(name: str) -> None:
    def ask(cx: Context, a: Typed) -> Typed:
        return operators.get_attribute(cx, a, name)

    on_arrays(f"numpy.{name}")(ask)


for _name in ("shape", "ndim", "size"):
    _register_question(_name)


# Other dtypes


def _retyped(a: Typed, dtype: Number, layout: str, aligned: bool) -> Array:
    type = array_of(a)
    return array_type(dtype, type.ndim, layout, type.writable, type.aligned and aligned, type.swapped)


def _component(cx: Context, a: Typed, index: int) -> Any:
    dtype = array_of(a).dtype
    if not isinstance(dtype, Number):
        return NotImplemented
    if dtype.kind != "c":
        return broadcasting.read_only(new_array(cx, dtype, shape_of(a), zeroed=True)) if index else a
    half = DTYPES["f", dtype.size // 2]
    data = cx.b.ptr_add(a.parts[1], index * half.size)
    return make_array(_retyped(a, half, "A", True), a.parts[0], data, shape_of(a), strides_of(cx.b, a))


@attribute("Array.real")
@on_arrays("numpy.real")
def real(cx: Context, a: Typed) -> Any:
    return _component(cx, a, 0)


@attribute("Array.imag")
@on_arrays("numpy.imag")
def imaginary(cx: Context, a: Typed) -> Any:
    return _component(cx, a, 1)


@emitter("Array.view")
def reinterpret(cx: Context, a: Typed, dtype: Typed = NO_VALUE) -> Any:
    b, type = cx.b, array_of(a)
    wanted = as_dtype(cx, dtype, type.dtype)
    if not isinstance(wanted, Number) or type.swapped:
        return NotImplemented
    is_aligned = isinstance(type.dtype, Number) and wanted.parts[0].size <= type.dtype.parts[0].size
    if wanted.size == type.dtype.size:
        return Typed(_retyped(a, wanted, type.layout, is_aligned), a.parts)
    if type.ndim == 0:
        return NotImplemented
    (*outer, last), (*steps, step) = shape_of(a), strides_of(b, a)
    size = b.mul(last, type.dtype.size)
    is_dense = b.or_(b.icmp("eq", step, type.dtype.size), b.icmp("eq", last, 1))
    is_dense = b.or_(is_dense, b.icmp("eq", elements.size_of(cx, a), 0))
    message = "to change to a dtype of a different size, the last axis must be contiguous and divide evenly"
    cx.require(b.and_(is_dense, b.icmp("eq", b.urem(size, wanted.size), 0)), ValueError, message)
    view = _retyped(a, wanted, "C" if type.layout == "C" else "A", is_aligned)
    return make_array(
        view,
        a.parts[0],
        a.parts[1],
        [*outer, b.udiv(size, wanted.size)],
        [*steps, constant(I64, wanted.size)],
    )
