"""Loops over several arrays at once, each stretched to a common shape.

An axis of length 1 stretches, and whether an axis has that length is often known only at run time. A
stride that may be zero would keep the loop from being vectorized. So where there is such doubt the loops are
made twice: once for equal lengths, with the strides as they are, and once, out of the way, for the rest.
Arrays that are all contiguous and of one shape need only one loop, whatever their number of axes.
"""

from __future__ import annotations

import numpy

from jitney.frontend.python.rules.elements import type_of
from jitney.frontend.python.rules.numbers.conversions import as_index
from jitney.frontend.python.types import Array, array_type
from jitney.frontend.python.values import TRUE, Typed, integer, make_array, make_tuple, shape_of, strides_of
from jitney.ir import ops
from jitney.ir.flags import INBOUNDS, NSW
from jitney.ir.types import I64, PTR
from jitney.ir.values import constant, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

    Shape = Sequence[Value]
    Body = Callable[[list[Value]], object]

ZERO, ONE, NO_OWNER = constant(I64, 0), constant(I64, 1), zero(PTR)
RARELY = 0.0005


def array_of(value: Typed) -> Array:
    assert isinstance(value.type, Array)
    return value.type


def product(cx: Context, lengths: Shape) -> Value:
    result = ONE
    for length in lengths:
        result = cx.b.mul(result, length, NSW)
    return result


def as_tuple(shape: Shape) -> Typed:
    return make_tuple([integer(length) for length in shape])


def view_of(
    array: Typed, shape: Shape, strides: Shape = (), layout: str = "A", data: Value | None = None
) -> Typed:
    type = array_of(array)
    if layout == "A" and len(shape) == 1 and strides[0] is constant(I64, type.dtype.size):
        layout = "C"
    return make_array(type.viewed(len(shape), layout), array.parts[0], data or array.parts[1], shape, strides)


def with_shape(array: Typed, shape: Shape) -> Typed:
    """With the very same values as lengths, which are known to be equal, so that no loop allows for stretching."""
    return Typed(array.type, [*array.parts[:2], *shape, *array.parts[2 + len(shape) :]])


def read_only(array: Typed) -> Typed:
    type = array_of(array)
    return Typed(
        array_type(type.dtype, type.ndim, type.layout, False, type.aligned, type.swapped), array.parts
    )


def are_equal(cx: Context, first: Shape, second: Shape) -> Value:
    answer = TRUE
    for one, other in zip(first, second):
        answer = cx.b.and_(answer, cx.b.icmp("eq", one, other))
    return answer


def common_shape(cx: Context, shapes: Sequence[Shape], error: type = ValueError) -> list[Value]:
    b = cx.b
    result: list[Value] = []
    for shape in shapes:
        before, result = result, [*shape[: max(len(shape) - len(result), 0)], *result]
        fits = TRUE
        for axis in range(-min(len(shape), len(before)), 0):
            old, new = result[axis], shape[axis]
            if new is not old and new is not ONE:
                is_unit = b.icmp("eq", old, 1)
                fits = b.and_(fits, b.or_(b.icmp("eq", old, new), b.or_(is_unit, b.icmp("eq", new, 1))))
                result[axis] = b.select(is_unit, new, old)
        _require_shapes(
            cx, fits, error, "operands could not be broadcast together with shapes {} {}", before, shape
        )
    return result


def require_stretchable(cx: Context, shape: Shape, target: Shape) -> None:
    b = cx.b
    fits = TRUE
    for length, wanted in zip(shape[::-1], [*target[::-1], *[ONE] * len(shape)]):
        fits = b.and_(fits, b.or_(b.icmp("eq", length, wanted), b.icmp("eq", length, 1)))
    _require_shapes(
        cx, fits, ValueError, "could not broadcast input array from shape {} into shape {}", shape, target
    )


def _require_shapes(cx: Context, fits: Value, error: type, message: str, *shapes: Shape) -> None:
    """The message shows the shapes, if their lengths are few enough to cost nothing until it is needed."""
    lengths = [length for shape in shapes for length in shape]
    shown = ["(" + ",".join(["{}"] * len(shape)) + "," * (len(shape) == 1) + ")" for shape in shapes]
    if len(lengths) > 4:
        shown, lengths = ["(...)"] * len(shapes), []
    cx.require(fits, error, message.format(*shown), *lengths)


def stretched_strides(cx: Context, array: Typed, shape: Shape, trusted: int = 0) -> list[Value]:
    """The strides for walking an array as if it had this shape. The last `trusted` axes do not stretch."""
    b = cx.b
    strides = []
    for back, (length, stride, wanted) in enumerate(
        zip(shape_of(array)[::-1], strides_of(b, array)[::-1], shape[::-1])
    ):
        if length is not wanted and (length is ONE or back >= trusted):
            stride = b.select(b.icmp("eq", length, 1), ZERO, stride)
        strides.append(stride)
    return [*[ZERO] * (len(shape) - len(strides)), *strides[::-1]]


def transposed(cx: Context, array: Typed, ndim: int) -> Typed:
    """With its axes reversed, after new ones in front have brought it to `ndim`."""
    type = array_of(array)
    missing = ndim - type.ndim
    shape, strides = (
        [*shape_of(array)[::-1], *[ONE] * missing],
        [*strides_of(cx.b, array)[::-1], *[ZERO] * missing],
    )
    return view_of(array, shape, strides, "C" if type.layout == "F" and not missing else "A")


def each_position(cx: Context, shape: Shape, arrays: Sequence[Typed], body: Body, order: str = "C") -> None:
    """Call `body` with the address of an element of each array, for every position of the shape."""
    if order == "F":
        arrays, shape = [transposed(cx, array, len(shape)) for array in arrays], shape[::-1]
    is_flat = all(
        type_of(array).layout == "C"
        and type_of(array).ndim == len(shape)
        and all(length is wanted or length is not ONE for length, wanted in zip(shape_of(array), shape))
        for array in arrays
    )
    trusted = len(shape) if is_flat else 1
    is_plain = TRUE
    for array in arrays:
        if is_flat or _has_fixed_step(cx, array):
            for length, wanted in list(zip(shape_of(array)[::-1], shape[::-1]))[:trusted]:
                is_plain = is_plain if length is ONE else cx.b.and_(is_plain, cx.b.icmp("eq", length, wanted))
    starts = [array.parts[1] for array in arrays]

    def plain() -> None:
        if is_flat:
            sizes = [[constant(I64, type_of(array).dtype.size)] for array in arrays]
            _nest(cx, [product(cx, shape)], starts, sizes, body)
        else:
            strides = [stretched_strides(cx, array, shape, _has_fixed_step(cx, array)) for array in arrays]
            _nest(cx, shape, starts, strides, body)

    def stretching() -> None:
        _nest(cx, shape, starts, [stretched_strides(cx, array, shape) for array in arrays], body)

    cx.choose(is_plain, plain, stretching, 1 - RARELY)


def _has_fixed_step(cx: Context, array: Typed) -> bool:
    return type_of(array).ndim > 0 and strides_of(cx.b, array)[-1].op is ops.CONST


def _nest(cx: Context, shape: Shape, addresses: list[Value], strides: Sequence[Shape], body: Body) -> None:
    if not shape:
        body(addresses)
        return

    def step(index: Value) -> None:
        b = cx.b
        moved = [
            b.ptr_add(at, b.mul(index, steps[0], NSW), INBOUNDS) for at, steps in zip(addresses, strides)
        ]
        _nest(cx, shape[1:], moved, [steps[1:] for steps in strides], body)

    cx.count(shape[0], step)


# Axes


def for_axis(cx: Context, axis: Typed, ndim: int, action: Callable[[int], Typed | None]) -> Typed:
    """Lower an action for the axis that an argument names: once for each, if that is not a constant."""
    b = cx.b
    given = as_index(cx, axis)
    position = b.select(b.icmp("slt", given, 0), b.add(given, ndim), given)
    message = f"axis {{}} is out of bounds for array of dimension {ndim}"
    cx.require(b.icmp("ult", position, ndim), numpy.exceptions.AxisError, message, given)

    def from_axis(first: int) -> Typed:
        is_it = TRUE if first == ndim - 1 else b.icmp("eq", position, first)
        return cx.choose(is_it, lambda: action(first), lambda: from_axis(first + 1))

    return from_axis(0)


def without_axis(cx: Context, array: Typed, axis: int, data: Value | None = None) -> Typed:
    """The part of an array that has one position on an axis. `data` is where that starts."""
    type = array_of(array)
    shape, strides = list(shape_of(array)), list(strides_of(cx.b, array))
    del shape[axis], strides[axis]
    is_slowest = axis == (0 if type.layout == "C" else type.ndim - 1)
    return view_of(array, shape, strides, type.layout if is_slowest else "A", data)


def lane(cx: Context, array: Typed, axis: int, data: Value) -> Typed:
    """The elements along one axis, starting at an address."""
    return view_of(array, [shape_of(array)[axis]], [strides_of(cx.b, array)[axis]], data=data)


def each_lane(cx: Context, arrays: Sequence[Typed], axis: int, action: Callable[..., object]) -> None:
    """Call an action with matching lanes of arrays that differ in length along that axis only."""
    rests = [without_axis(cx, array, axis) for array in arrays]
    shape = shape_of(rests[0])
    rests = [with_shape(rest, shape) for rest in rests]
    each_position(
        cx, shape, rests, lambda starts: action(*[lane(cx, a, axis, at) for a, at in zip(arrays, starts)])
    )
