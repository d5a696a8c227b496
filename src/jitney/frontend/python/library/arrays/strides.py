"""Views that are told their strides, and questions about an array's layout."""

from __future__ import annotations

from jitney.frontend.python.library.arrays import broadcasting
from jitney.frontend.python.library.arrays.broadcasting import array_of, for_axis, view_of
from jitney.frontend.python.library.arrays.shapes import is_contiguous, on_arrays
from jitney.frontend.python.registry import attribute, emitter
from jitney.frontend.python.rules import arrays
from jitney.frontend.python.rules.creation import as_shape, check_size
from jitney.frontend.python.types import NONE, Array, Compound, interned
from jitney.frontend.python.values import NO_VALUE, Typed, boolean, make_tuple, members, shape_of, strides_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context


class Flags(Compound):
    __slots__ = ()
    is_transient = True

    def __init__(self, array: Array) -> None:
        super().__init__("the flags of an array", (array,))


@attribute("Array.flags")
def flags(cx: Context, array: Typed) -> Typed:
    return Typed(interned(Flags, array.type), array.parts)


@emitter("Flags.__getattr__")
def flag(cx: Context, value: Typed, name: str) -> Any:
    [array] = members(value)
    if name in ("c_contiguous", "contiguous"):
        return boolean(is_contiguous(cx, array))
    if name == "f_contiguous":
        return boolean(is_contiguous(cx, arrays.transposed(cx, array)))
    return boolean(array_of(array).writable) if name == "writeable" else NotImplemented


@on_arrays("numpy.lib.stride_tricks.as_strided")
def as_strided(cx: Context, x: Typed, shape: Typed, strides: Typed) -> Any:
    """As in NumPy, nothing checks that the view stays inside the array."""
    type = array_of(x)
    lengths, steps = as_shape(cx, shape), as_shape(cx, strides)
    if len(lengths) != len(steps):
        cx.throw(ValueError, "mismatch in length of strides and shape")
    check_size(cx, type.dtype, lengths)
    for step in steps if type.aligned else ():
        is_whole = cx.b.icmp("eq", cx.b.srem(step, type.dtype.size), 0)
        cx.require(is_whole, ValueError, "compiled code needs strides that are whole elements", fatal=True)
    return view_of(x, lengths, steps)


@on_arrays("numpy.lib.stride_tricks.sliding_window_view")
def sliding_windows(cx: Context, x: Typed, window_shape: Typed, axis: Typed = NO_VALUE) -> Any:
    b, widths, ndim = cx.b, as_shape(cx, window_shape), array_of(x).ndim

    def along(*axes: int) -> Typed:
        lengths, steps = list(shape_of(x)), strides_of(b, x)
        for each, width in zip(axes, widths):
            fits = b.icmp("ule", width, lengths[each])
            cx.require(fits, ValueError, "a window can be neither negative nor larger than the array")
            lengths[each] = b.add(b.sub(lengths[each], width), 1)
        return broadcasting.read_only(
            view_of(x, [*lengths, *widths], [*steps, *[steps[each] for each in axes]])
        )

    if len(widths) != (ndim if axis.type is NONE else 1):
        return NotImplemented
    return along(*range(ndim)) if axis.type is NONE else for_axis(cx, axis, ndim, along)


@emitter("numpy.broadcast_shapes")
def common_shape(cx: Context, *shapes: Typed) -> Typed:
    listed = [as_shape(cx, shape) for shape in shapes]
    for length in [length for shape in listed for length in shape]:
        cx.require(cx.b.icmp("sge", length, 0), ValueError, "negative dimensions are not allowed")
    return broadcasting.as_tuple(broadcasting.common_shape(cx, listed))


@emitter("numpy.broadcast_arrays")
def stretched_together(cx: Context, *given: Typed) -> Any:
    if not all(isinstance(each.type, Array) for each in given):
        return NotImplemented
    shape = broadcasting.common_shape(cx, [shape_of(each) for each in given])
    return make_tuple(
        [view_of(each, shape, broadcasting.stretched_strides(cx, each, shape)) for each in given]
    )
