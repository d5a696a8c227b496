"""Masks and index arrays.

A mask becomes the index arrays of its true positions. The slices of a subscript are applied first, which
leaves a view with one whole axis for each index array. The index arrays and the rest of that view are then
all stretched to the shape of the result, so that one loop nest reads or writes every element.
"""

from __future__ import annotations

from functools import partial

from jitney.frontend.python import iteration
from jitney.frontend.python.library.arrays import broadcasting, constructors, fusion, stores
from jitney.frontend.python.library.arrays.broadcasting import ONE, ZERO, array_of, view_of
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules import arrays, elements
from jitney.frontend.python.rules.creation import new_array
from jitney.frontend.python.rules.numbers.conversions import (
    as_index,
    cast,
    is_numeric,
    may_be_integer,
    truth_of_number,
)
from jitney.frontend.python.types import BOOL_, INT, INT64, NONE, Array, Number, Slice, Tuple, dtype_type
from jitney.frontend.python.values import (
    NO_VALUE,
    Typed,
    integer,
    known,
    literal,
    make_slice,
    make_tuple,
    members,
    shape_of,
    strides_of,
)
from jitney.ir import ops
from jitney.ir.flags import NSW
from jitney.ir.types import I64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_WHOLE = make_slice([NO_VALUE] * 3)


# Masks


def _is_mask(value: Typed) -> bool:
    return isinstance(value.type, Array) and value.type.dtype is BOOL_ and value.type.ndim > 0


def _require_mask_fits(cx: Context, mask: Typed, shape: Sequence[Value]) -> None:
    fits = broadcasting.are_equal(cx, shape_of(mask), shape)
    cx.require(fits, IndexError, "boolean index did not match indexed array")


def _compress(cx: Context, mask: Typed, dtype: Any, others: list[Typed], item: Callable[..., Typed]) -> Typed:
    """`item(position, *addresses)` for each true element, whose position is counted in C order."""
    b = cx.b
    count = cx.call("numpy.count_nonzero", mask).parts[0]
    # Every item is stored, and kept only by moving on, so the loop has no branch. That takes one spare place.
    result = new_array(cx, dtype, [b.add(count, 1, NSW)])

    def run(cx: Context, values: list[Typed], consume: Callable[[Typed], None]) -> None:
        def visit(flag: Typed, *addresses: Value) -> None:
            found[:] = addresses
            consume(flag)

        fusion.each_element(cx, mask, others, visit)

    def step(state: Typed, flag: Typed) -> Typed:
        kept, position = state.parts
        place = b.binary(ops.UMIN, kept, count)  # even if another thread has changed the mask
        elements.store_raw(cx, result, elements.address_of(cx, result, [place]), item(position, *found))
        following = b.add(kept, b.zext(truth_of_number(cx, flag), I64), NSW)
        return make_tuple([integer(following), integer(b.add(position, 1, NSW))])

    found: list[Value] = []
    iteration.fold(cx, iteration.generator(run, []), make_tuple([integer(0), integer(0)]), step)
    return view_of(result, [count], layout="C")


@emitter("numpy.flatnonzero")
def flat_positions(cx: Context, a: Typed) -> Any:
    if not isinstance(a.type, Array):
        return NotImplemented
    return _compress(cx, a, INT64, [], lambda position: Typed(INT64, [position]))


@emitter("numpy.nonzero", "Array.nonzero", "numpy.where")
def nonzero(cx: Context, a: Typed, /) -> Any:
    if not isinstance(a.type, Array) or a.type.ndim == 0:
        return NotImplemented
    flat, shape = flat_positions(cx, a), shape_of(a)

    def on_axis(axis: int) -> Typed:
        inner = broadcasting.product(cx, shape[axis + 1 :])
        return cx.force(
            fusion.elementwise(
                cx, lambda x: Typed(INT64, [cx.b.urem(cx.b.udiv(x.parts[0], inner), shape[axis])]), flat
            )
        )

    return make_tuple([flat] if len(shape) == 1 else [on_axis(axis) for axis in range(len(shape))])


@emitter("numpy.argwhere")
def positions_by_row(cx: Context, a: Typed) -> Any:
    columns = nonzero(cx, a)
    return columns if columns is NotImplemented else arrays.transposed(cx, cx.call("numpy.array", columns))


# Index arrays


def _is_ellipsis(index: Typed) -> bool:
    return known(index) is ...


def _is_basic(index: Typed) -> bool:
    return isinstance(index.type, Slice) or index.type is NONE or _is_ellipsis(index)


def _listed(cx: Context, index: Typed) -> list[Typed] | None:
    """The indices of a subscript, with lists as arrays, or None if it is not one for this module."""
    indices = members(index) if isinstance(index.type, Tuple) else [index]
    for position, each in enumerate(indices):
        if fusion.is_sequence(each.type):
            kinds = {getattr(dtype, "kind", "") for dtype in constructors.dtypes_in(each.type)}
            if kinds != {"b"} and not kinds <= {"i", "u"}:
                return None
            indices[position] = cx.call(
                "numpy.array", each, Typed(dtype_type(BOOL_ if "b" in kinds else INT64))
            )
    for each in indices:
        is_array = isinstance(each.type, Array) and (
            _is_mask(each) or getattr(each.type.dtype, "rank", 0) == 1
        )
        if not (is_array or _is_basic(each) or (may_be_integer(each.type) and is_numeric(each.type))):
            return None
    return indices


class Selection:
    """What a subscript with index arrays picks. `base` and the `pickers` all stretch to `shape`."""

    def __init__(self, cx: Context, array: Typed, indices: list[Typed]) -> None:
        self.cx = cx
        b, ndim = cx.b, array_of(array).ndim
        used = sum(
            [len(shape_of(i)) if _is_mask(i) else not (i.type is NONE or _is_ellipsis(i)) for i in indices]
        )
        if used > ndim:
            raise cx.refuse(f"too many indices for an array with {ndim} dimensions", "check its shape")
        advanced = [position for position, index in enumerate(indices) if not _is_basic(index)]
        are_adjacent = advanced[-1] - advanced[0] == len(advanced) - 1
        basic: list[Typed] = []
        self.indices: dict[int, Typed] = {}  # by the axis of the view
        masks: dict[int, Typed] = {}
        for index in indices:
            if _is_basic(index):
                basic += [_WHOLE] * (ndim - used) if _is_ellipsis(index) else [index]
                continue
            if _is_mask(index):
                masks[len(basic)] = index
            for each in members(nonzero(cx, index)) if _is_mask(index) else [index]:
                self.indices[len(basic)] = (
                    each if isinstance(each.type, Array) else integer(as_index(cx, each))
                )
                basic.append(_WHOLE)
        view = arrays.view(cx, array, make_tuple(basic))
        assert view is not None
        self.lengths, self.strides = shape_of(view), strides_of(b, view)
        for axis, mask in masks.items():
            _require_mask_fits(cx, mask, self.lengths[axis:])
        picked = broadcasting.common_shape(
            cx, [fusion.shape(index) for index in self.indices.values()], IndexError
        )
        kept = [axis for axis in range(len(self.lengths)) if axis not in self.indices]
        before = min(self.indices) if are_adjacent else 0
        after = len(kept) - before
        self.shape = [self.lengths[axis] for axis in kept]
        self.shape[before:before] = picked
        strides = [self.strides[axis] for axis in kept]
        strides[before:before] = [ZERO] * len(picked)
        self.base = view_of(view, self.shape, strides)
        self.pickers = [
            view_of(index, [*shape_of(index), *[ONE] * after], [*strides_of(b, index), *[ZERO] * after])
            if after
            else index
            for index in self.indices.values()
            if isinstance(index.type, Array)
        ]

    def _position(self, axis: int, index: Typed) -> Value:
        message = f"index {{}} is out of bounds for axis {axis} with size {{}}"
        return self.cx.index(cast(self.cx, index, INT).parts[0], self.lengths[axis], message)

    def check(self) -> None:
        """NumPy looks at every index before it writes anything."""
        for axis, index in self.indices.items():
            fusion.each_element(self.cx, index, [], partial(self._position, axis))

    def address(self, base: Value, *places: Value) -> Value:
        """Of an element, given the addresses in `base` and in each picker."""
        b = self.cx.b
        loaded = iter(
            [elements.load_raw(self.cx, picker, place) for picker, place in zip(self.pickers, places)]
        )
        for axis, index in self.indices.items():
            position = self._position(axis, next(loaded) if isinstance(index.type, Array) else index)
            base = b.ptr_add(base, b.mul(position, self.strides[axis], NSW))
        return base


def _is_whole_mask(array: Typed, indices: list[Typed]) -> bool:
    return len(indices) == 1 and _is_mask(indices[0]) and array_of(indices[0]).ndim == array_of(array).ndim


@emitter("Array.__getitem__")
def select(cx: Context, array: Typed, index: Typed) -> Any:
    indices = _listed(cx, index)
    if indices is None or array_of(array).swapped:
        return NotImplemented
    dtype = fusion.writable(array_of(array).dtype)
    if _is_whole_mask(array, indices):
        _require_mask_fits(cx, indices[0], shape_of(array))
        mask = broadcasting.with_shape(indices[0], shape_of(array))
        return _compress(
            cx, mask, dtype, [array], lambda position, address: elements.load_raw(cx, array, address)
        )
    selection = Selection(cx, array, indices)
    if not selection.shape:
        places = [picker.parts[1] for picker in selection.pickers]
        return elements.read(cx, array, selection.address(selection.base.parts[1], *places))
    result = new_array(cx, dtype, selection.shape)
    if len(selection.lengths) > len(
        selection.indices
    ):  # an empty axis would keep the indices from being seen
        cx.choose(
            cx.b.icmp("eq", elements.size_of(cx, result), 0), selection.check, probability=broadcasting.RARELY
        )

    def copy(addresses: list[Value]) -> None:
        elements.store_raw(
            cx, result, addresses[0], elements.load_raw(cx, array, selection.address(*addresses[1:]))
        )

    broadcasting.each_position(cx, selection.shape, [result, selection.base, *selection.pickers], copy)
    return result


@emitter("Array.__setitem__")
def scatter(cx: Context, array: Typed, index: Typed, item: Typed) -> Any:
    indices = _listed(cx, index) if fusion.is_array_like(item.type) else None
    if indices is None:
        return NotImplemented
    elements.require_writable(cx, array)
    source = stores.apart_from(cx, stores.as_source(cx, array, item), array, in_step=False)
    indices = [stores.apart_from(cx, each, array, in_step=False) for each in indices]
    dtype = array_of(array).dtype

    def store(element: Typed, address: Value) -> None:
        elements.store_raw(
            cx, array, address, cast(cx, element, dtype) if isinstance(dtype, Number) else element
        )

    if _is_whole_mask(array, indices) and len(fusion.shape(source)) > 1:
        cx.throw(TypeError, "NumPy boolean array indexing assignment requires a 0 or 1-dimensional input")
    if _is_whole_mask(array, indices) and not fusion.is_array(source.type):
        _require_mask_fits(cx, indices[0], shape_of(array))
        mask = broadcasting.with_shape(indices[0], shape_of(array))
        fusion.each_element(
            cx, mask, [array], lambda flag, at: cx.choose(flag.parts[0], lambda: store(source, at))
        )
        return None
    selection = Selection(cx, array, indices)
    broadcasting.require_stretchable(cx, fusion.shape(source), selection.shape)
    selection.check()
    others = [selection.base, *selection.pickers]
    fusion.each_element(
        cx, source, others, lambda element, *places: store(element, selection.address(*places))
    )
    return None


@emitter("numpy.take", "Array.take")
def take(cx: Context, a: Typed, indices: Typed, axis: Typed = NO_VALUE) -> Any:
    if not isinstance(a.type, Array) or _is_mask(indices):
        return NotImplemented
    if axis.type is NONE:
        return take(cx, cx.call("Array.ravel", a), indices, literal(0))
    picker = cx.call(
        "numpy.asarray", indices, NO_VALUE if isinstance(indices.type, Array) else Typed(dtype_type(INT64))
    )

    def along(axis: int) -> Any:
        result = cx.call("Array.__getitem__", a, make_tuple([*[_WHOLE] * axis, picker]))
        return result if isinstance(result.type, Array) else cast(cx, result, array_of(a).dtype)  # type: ignore[arg-type]

    return broadcasting.for_axis(cx, axis, a.type.ndim, along)
