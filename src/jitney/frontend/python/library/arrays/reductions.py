"""Sums, products, extremes and their positions, over a whole array or along an axis.

A reduction of an expression consumes its elements as they are computed. Floats are summed in NumPy's order,
which decides the last digits: pairwise along the axis that is closest in memory, and one row after another
along any other.
"""

from __future__ import annotations

from jitney.frontend.python import iteration
from jitney.frontend.python.library.arrays import broadcasting, fusion
from jitney.frontend.python.library.arrays.broadcasting import ONE, array_of, for_axis, view_of, without_axis
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules import elements, ufuncs
from jitney.frontend.python.rules.creation import as_dtype, new_array
from jitney.frontend.python.rules.numbers import arithmetic, floats
from jitney.frontend.python.rules.numbers.conversions import cast, truth_of_number
from jitney.frontend.python.rules.reductions import find, pick
from jitney.frontend.python.types import BOOL_, INT64, NONE, UINT64, Array, Number, Tuple
from jitney.frontend.python.values import (
    FALSE,
    NO_VALUE,
    TRUE,
    Typed,
    boolean,
    integer,
    known,
    literal,
    make_tuple,
    members,
    number,
    shape_of,
    strides_of,
)
from jitney.ir import ops
from jitney.ir.flags import NSW, REASSOCIATE
from jitney.ir.types import I64
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

NO = literal(False)


def keys(*names: str) -> list[str]:
    """The first name is also that of a method."""
    return [*[f"numpy.{name}" for name in names], f"Array.{names[0]}", f"Expression.{names[0]}"]


class Reduction:
    """Combines elements with a ufunc, starting from `start`."""

    def __init__(self, cx: Context, ufunc: str, dtype: Number, start: Any) -> None:
        self.cx = cx
        self.ufunc = ufunc
        self.dtype = dtype
        self.start = number(dtype, start)

    def check(self, length: Value) -> None:
        """Fail if so many elements have no result."""

    def step(self, total: Typed, element: Typed) -> Typed:
        return ufuncs.apply(self.cx, self.ufunc, total, cast(self.cx, element, self.dtype))

    def whole(self, values: Typed) -> Typed:
        return iteration.fold(self.cx, fusion.stream(values, fusion.layout_of(values)), self.start, self.step)

    def goes_by_lanes(self, array: Typed, axis: int) -> Value:
        """Whether to finish one result at a time, and not to update all of them with one row after another."""
        type = array_of(array)
        return TRUE if axis == (0 if type.layout == "F" else type.ndim - 1) else FALSE


class PairwiseSum(Reduction):
    def whole(self, values: Typed) -> Typed:
        from jitney.frontend.python.library.arrays.pairwise import complex_sum, real_sum

        cx, order = self.cx, fusion.layout_of(values)
        if isinstance(values.type, Array) and values.type.layout == "A" and values.type.ndim > 1:
            values, order = _closest_axis_last(cx, values), "C"
        row = fusion.in_one_row(cx, values, self.dtype, order)
        add_up = complex_sum if self.dtype.kind == "c" else real_sum
        return self.step(self.start, cx.call(add_up, row, integer(0), integer(row.parts[2])))

    def goes_by_lanes(self, array: Typed, axis: int) -> Value:
        b, type = self.cx.b, array_of(array)
        if type.layout != "A" and super().goes_by_lanes(array, axis) is TRUE:
            return TRUE
        distances = [b.unary(ops.ABS, stride) for stride in strides_of(b, array)]
        is_closest = TRUE
        for other, length in enumerate(shape_of(array)):
            if other != axis:
                is_farther = b.icmp("sge" if other < axis else "sgt", distances[other], distances[axis])
                is_closest = b.and_(is_closest, b.or_(b.icmp("eq", length, 1), is_farther))
        return is_closest


def _closest_axis_last(cx: Context, array: Typed) -> Typed:
    """The array or its transpose."""
    b, shape, strides = cx.b, shape_of(array), strides_of(cx.b, array)
    if strides[-1] is constant(I64, array_of(array).dtype.size):
        return array
    is_flipped = b.icmp("ult", b.unary(ops.ABS, strides[0]), b.unary(ops.ABS, strides[-1]))
    shape, strides = (
        [b.select(is_flipped, *pair) for pair in zip(row[::-1], row)] for row in (shape, strides)
    )
    return view_of(array, shape, strides)


class Truth(Reduction):
    """`any` and `all`, which stop at the first element that decides."""

    def whole(self, values: Typed) -> Typed:
        cx, start = self.cx, self.start.parts[0]
        stream = fusion.stream(values, fusion.layout_of(values))
        return Typed(
            BOOL_, [cx.b.xor(find(cx, stream, lambda x: cx.b.xor(truth_of_number(cx, x), start)), start)]
        )


class Extreme(Reduction):
    def __init__(self, cx: Context, ufunc: str, dtype: Number) -> None:
        if dtype.kind == "c":
            raise cx.refuse("complex numbers have no order in compiled code", "use abs() or .real")
        limits = (-floats.INFINITY, floats.INFINITY) if dtype.kind == "f" else dtype.limits
        super().__init__(cx, ufunc, dtype, limits[ufunc == "minimum"])
        self.op = "<" if ufunc == "minimum" else ">"

    def check(self, length: Value) -> None:
        message = f"zero-size array to reduction operation {self.ufunc} which has no identity"
        self.cx.require(self.cx.b.icmp("ne", length, 0), ValueError, message)

    def beats(self, element: Typed, best: Typed) -> Value:
        return arithmetic.binary(self.cx, self.op, element, best).parts[0]

    def whole(self, values: Typed) -> Typed:
        if self.dtype.kind != "f":
            return super().whole(values)
        cx = self.cx

        def step(state: Typed, x: Typed) -> Typed:
            """NaN is looked for on the side, so that each step waits for one instruction only."""
            best, has_nan = members(state)
            is_nan = cx.b.fcmp("uno", x.parts[0], x.parts[0])
            return make_tuple(
                [pick(cx, self.beats(x, best), x, best), boolean(cx.b.or_(has_nan.parts[0], is_nan))]
            )

        stream = fusion.stream(values, fusion.layout_of(values))
        best, has_nan = members(iteration.fold(cx, stream, make_tuple([self.start, NO]), step))
        return pick(cx, has_nan.parts[0], number(self.dtype, float("nan")), best)


class Position(Reduction):
    """`argmin` and `argmax`: the first NaN, or else the first of the best."""

    def __init__(self, cx: Context, ufunc: str, dtype: Number) -> None:
        super().__init__(cx, ufunc, INT64, 0)
        self.extreme = Extreme(cx, ufunc, dtype)

    def check(self, length: Value) -> None:
        message = f"attempt to get arg{self.ufunc[:3]} of an empty sequence"
        self.cx.require(self.cx.b.icmp("ne", length, 0), ValueError, message)

    def goes_by_lanes(self, array: Typed, axis: int) -> Value:
        return TRUE

    def whole(self, values: Typed) -> Typed:
        cx, b = self.cx, self.cx.b

        def step(state: Typed, x: Typed) -> Typed:
            best, where, here = members(state)
            following = integer(b.add(here.parts[0], 1, NSW))
            kept, taken = make_tuple([best, where, following]), make_tuple([x, here, following])
            if self.extreme.dtype.kind != "f":
                return pick(cx, self.extreme.beats(x, best), taken, kept)
            is_news = b.fcmp("ult" if self.extreme.op == "<" else "ugt", x.parts[0], best.parts[0])
            return cx.choose(
                is_news,
                lambda: pick(cx, b.fcmp("ord", best.parts[0], best.parts[0]), taken, kept),
                lambda: kept,
                0.05,
            )

        start = make_tuple([self.extreme.start, integer(0), integer(0)])
        return cast(cx, members(iteration.fold(cx, fusion.stream(values), start, step))[1], INT64)


def _along(cx: Context, reduction: Reduction, array: Typed, axis: int) -> Typed:
    b, type = cx.b, array_of(array)
    length, rest = shape_of(array)[axis], without_axis(cx, array, axis)
    reduction.check(length)
    if type.ndim == 1:
        return reduction.whole(array)
    order = "F" if type.layout == "F" else "C"
    result = new_array(cx, reduction.dtype, shape_of(rest), order)

    def finish_one(addresses: list[Value]) -> None:
        elements.store_raw(
            cx, result, addresses[0], reduction.whole(broadcasting.lane(cx, array, axis, addresses[1]))
        )

    def take_row(index: Value) -> None:
        row = without_axis(
            cx, array, axis, b.ptr_add(array.parts[1], b.mul(index, strides_of(b, array)[axis]))
        )
        fusion.write(cx, result, fusion.elementwise(cx, reduction.step, result, row))

    def by_rows() -> None:
        elements.fill(cx, result, reduction.start)
        cx.count(length, take_row)

    def by_lanes() -> None:
        broadcasting.each_position(cx, shape_of(rest), [result, rest], finish_one, order)

    cx.choose(reduction.goes_by_lanes(array, axis), by_lanes, by_rows)
    return result


def _merged(cx: Context, array: Typed, axes: list[int]) -> tuple[Typed, list[int]]:
    """NumPy takes axes that run on into each other in memory as one, which changes how a sum is rounded."""
    first, last, layout = axes[0], axes[-1], array_of(array).layout
    if layout == "A" or first == last or last - first >= len(axes):
        return array, axes
    shape = list(shape_of(array))
    shape[first : last + 1] = [broadcasting.product(cx, shape[first : last + 1])]
    return view_of(array, shape, layout=layout), [first]


def _with_axes(cx: Context, result: Typed, axes: list[int]) -> Typed:
    """Put back the axes that were reduced, with length 1."""
    array = fusion.array_like(cx, result)
    shape = list(shape_of(array))
    for axis in sorted(axes):
        shape.insert(axis, ONE)
    return view_of(array, shape, layout=array_of(array).layout)


def reduce(cx: Context, make: Callable[[Number], Reduction], a: Typed, axis: Typed, keepdims: Typed) -> Any:
    if not fusion.is_array_like(a.type) or known(keepdims) is None:
        return NotImplemented
    values = fusion.array_like(cx, a)
    if not fusion.is_array(values.type):
        return cx.split(values, lambda member: reduce(cx, make, member, axis, keepdims))
    ndim, dtype = len(fusion.shape(values)), fusion.dtype_of(values)
    if not isinstance(dtype, Number):
        return NotImplemented
    reduction = make(dtype)

    def along(*axes: int) -> Typed:
        if len(axes) == ndim:
            reduction.check(broadcasting.product(cx, fusion.shape(values)))
            result = reduction.whole(values)
        else:
            result, rest = _merged(cx, cx.force(values), sorted(axes))
            for each in reversed(rest):
                result = _along(cx, reduction, result, each)
        return _with_axes(cx, result, list(axes)) if known(keepdims) and axes else result

    if axis.type is NONE:
        return along(*range(ndim))
    if not isinstance(axis.type, Tuple):
        return for_axis(cx, axis, ndim, along)
    listed = [known(each) for each in members(axis)]
    axes = {each % ndim for each in listed if isinstance(each, int) and -ndim <= each < ndim}
    return (
        along(*axes)
        if axes and len(axes) == len(listed) and not isinstance(reduction, Position)
        else NotImplemented
    )


def accumulator_type(cx: Context, element: Number, dtype: Typed) -> Number:
    """Small integers are added and multiplied in 64 bits."""
    result = as_dtype(cx, dtype, element if element.rank > 1 else UINT64 if element.kind == "u" else INT64)
    if not isinstance(result, Number):
        raise cx.refuse("the dtype must be that of a number")
    return result


@emitter(*keys("sum"), lazy=True)
def total(
    cx: Context, a: Typed, axis: Typed = NO_VALUE, dtype: Typed = NO_VALUE, *, keepdims: Typed = NO
) -> Any:
    def make(element: Number) -> Reduction:
        type = accumulator_type(cx, element, dtype)
        is_ordered = type.rank > 1 and not cx.options.fastmath & REASSOCIATE
        return (PairwiseSum if is_ordered else Reduction)(cx, "add", type, 0)

    return reduce(cx, make, a, axis, keepdims)


@emitter(*keys("prod"), lazy=True)
def product(
    cx: Context, a: Typed, axis: Typed = NO_VALUE, dtype: Typed = NO_VALUE, *, keepdims: Typed = NO
) -> Any:
    return reduce(
        cx, lambda type: Reduction(cx, "multiply", accumulator_type(cx, type, dtype), 1), a, axis, keepdims
    )


def _register(names: str, make: Callable[[Context, Number], Reduction]) -> None:
    @emitter(*keys(*names.split()), lazy=True)
    def call(cx: Context, a: Typed, axis: Typed = NO_VALUE, *, keepdims: Typed = NO) -> Any:
        return reduce(cx, lambda dtype: make(cx, dtype), a, axis, keepdims)


_register("min amin", lambda cx, dtype: Extreme(cx, "minimum", dtype))
_register("max amax", lambda cx, dtype: Extreme(cx, "maximum", dtype))
_register("argmin", lambda cx, dtype: Position(cx, "minimum", dtype))
_register("argmax", lambda cx, dtype: Position(cx, "maximum", dtype))
_register("any", lambda cx, dtype: Truth(cx, "logical_or", BOOL_, False))
_register("all", lambda cx, dtype: Truth(cx, "logical_and", BOOL_, True))


@emitter("numpy.count_nonzero", lazy=True)
def count_nonzero(cx: Context, a: Typed, axis: Typed = NO_VALUE, *, keepdims: Typed = NO) -> Any:
    if not fusion.is_array_like(a.type):
        return NotImplemented
    return total(cx, fusion.elementwise(cx, lambda x: cast(cx, x, BOOL_), a), axis, keepdims=keepdims)
