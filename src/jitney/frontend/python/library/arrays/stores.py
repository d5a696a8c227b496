# mypy: allow-untyped-defs, allow-untyped-calls
"""Storing arrays in arrays: slice assignment, in-place operators and `out=`.

NumPy acts as if the right side were read in full before anything is written. An operand whose bytes may
overlap the target's is therefore tested at run time, and copied first if they do, unless each of its
elements is exactly where its result goes.
"""

from __future__ import annotations

from jitney.frontend.python import operators
from jitney.frontend.python.library.arrays import broadcasting, elementwise, fusion
from jitney.frontend.python.library.arrays.broadcasting import NO_OWNER, RARELY, are_equal, array_of
from jitney.frontend.python.registry import compiled, emitter, intrinsic, shared
from jitney.frontend.python.rules import arrays, elements
from jitney.frontend.python.rules.numbers.conversions import cast, is_numeric
from jitney.frontend.python.types import Array, Number, Union, dtype_type
from jitney.frontend.python.values import FALSE, Typed, known, literal, shape_of, strides_of
from jitney.ir import ops
from jitney.ir.flags import NOALIAS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_KINDS_IN_ORDER = "buifc"  # NumPy's "same_kind" casts never go leftwards


def _extent(cx: Context, array: Typed) -> tuple[Value, Value]:
    """The address of its lowest byte, and that after its highest."""
    b, type = cx.b, array_of(array)
    low = high = b.ptrtoint(array.parts[1])
    if type.layout != "A":
        return low, b.add(low, b.mul(elements.size_of(cx, array), type.dtype.size))
    for length, stride in zip(shape_of(array), strides_of(b, array)):
        reach = b.mul(b.sub(length, 1), stride)
        low, high = b.add(low, b.binary(ops.SMIN, reach, 0)), b.add(high, b.binary(ops.SMAX, reach, 0))
    return low, b.add(high, type.dtype.size)


def _are_strangers(first: Typed, second: Typed) -> bool:
    """Whether one was allocated by this function, and the other before the call or separately."""
    owners = first.parts[0], second.parts[0]
    is_new = [owner.op is ops.CALL and bool(owner.call_flags() & NOALIAS) for owner in owners]
    return (
        owners[0] is not owners[1]
        and any(is_new)
        and all(n or o.op is ops.PARAM for n, o in zip(is_new, owners))
    )


def _overlaps(cx: Context, operand: Typed, target: Typed, in_step: bool) -> Value:
    b = cx.b
    if _are_strangers(operand, target):
        return FALSE
    (low, high), (start, end) = _extent(cx, operand), _extent(cx, target)
    overlaps = b.and_(b.icmp("ult", low, end), b.icmp("ult", start, high))
    type, wanted = array_of(operand), array_of(target)
    if in_step and type.ndim == wanted.ndim and type.dtype.size == wanted.dtype.size:
        rows = [[array.parts[1], *shape_of(array), *strides_of(b, array)] for array in (operand, target)]
        return b.and_(overlaps, b.not_(are_equal(cx, *rows)))
    return overlaps


_copy_of = intrinsic(lambda cx, a, layout: fusion.computed(cx, a, layout.type.value))


@shared
@compiled(inline="never")
def _copied(a, layout):
    return _copy_of(a, layout)


def apart_from(cx: Context, value: Typed, target: Typed, in_step: bool = True) -> Typed:
    """An array or expression that writing to the target, position by position if `in_step`, cannot change."""

    def separate(operand: Typed) -> Typed:
        type = operand.type
        if not isinstance(type, Array) or (
            in_step and list(operand.parts) == list(target.parts) and type is target.type
        ):
            return operand
        overlaps = _overlaps(cx, operand, target, in_step)
        if overlaps is FALSE:
            return operand

        def copy() -> Typed:
            if type.swapped:
                message = "an array in the other byte order overlaps the one that is written: copy it first"
                cx.throw(ValueError, message, fatal=True)
            made = cx.call(_copied, operand, literal("F" if type.layout == "F" else "C"))
            return Typed(type, [*made.parts, *(strides_of(cx.b, made) if type.layout == "A" else ())])

        # The statement keeps the original alive, so only the copy needs an owner.
        return cx.choose(overlaps, copy, lambda: Typed(type, [NO_OWNER, *operand.parts[1:]]), RARELY)

    return fusion.with_operands(value, [separate(operand) for operand in fusion.operands_of(value)])


def as_source(cx: Context, target: Typed, item: Typed) -> Typed:
    """The right side of an assignment, as a number of the target's dtype, an array or an expression."""
    dtype = array_of(target).dtype
    if fusion.is_sequence(item.type):
        return cx.call("numpy.array", item, Typed(dtype_type(dtype)))
    if not fusion.is_array(item.type):
        return elements.prepare(cx, target, item)
    given = fusion.dtype_of(item)
    if getattr(given, "fields", None) != getattr(dtype, "fields", None):
        raise cx.refuse(f"{item.type} cannot be stored in {target.type}", "assign each field")
    return item


def assign(cx: Context, target: Typed, item: Typed) -> None:
    elements.require_writable(cx, target)
    source = as_source(cx, target, item)
    broadcasting.require_stretchable(cx, fusion.shape(source), shape_of(target))
    fusion.write(cx, target, apart_from(cx, source, target))


@emitter("Array.__setitem__", lazy=True)
def set_slice(cx: Context, array: Typed, index: Typed, item: Typed) -> Any:
    target = arrays.view(cx, array, index) if fusion.is_array_like(item.type) else None
    if target is None:
        return NotImplemented
    is_element = not shape_of(target) and known(index) is not ...
    if is_element and (fusion.is_sequence(item.type) or fusion.shape(item)):
        raise cx.refuse("one element cannot be set to a sequence", "index the sequence, or use a slice")
    return assign(cx, target, item)


@emitter("Array.fill", unions=True)
def fill(cx: Context, array: Typed, value: Typed) -> Any:
    return assign(cx, array, value) if is_numeric(value.type) else NotImplemented


def store_result(cx: Context, target: Typed, result: Typed) -> Typed:
    """As a ufunc does with its `out`."""
    if isinstance(result.type, Union):
        return cx.split(result, lambda member: store_result(cx, target, member))
    given: Any = fusion.dtype_of(result) if fusion.is_array(result.type) else result.type
    dtype = target.type.dtype if isinstance(target.type, Array) else None
    if not isinstance(dtype, Number) or _KINDS_IN_ORDER.index(given.kind) > _KINDS_IN_ORDER.index(dtype.kind):
        raise cx.refuse(
            f"NumPy does not store a result of {given} in {target.type}", "assign it with a[...] = "
        )
    if len(fusion.shape(result)) > len(shape_of(target)):
        cx.throw(ValueError, "non-broadcastable output operand")
    assign(cx, target, result if fusion.is_array(result.type) else cast(cx, result, dtype))
    return target


@emitter("Array.__inplace__", unions=True, lazy=True)
def update(cx: Context, array: Typed, operand: Typed, op: str) -> Any:
    if isinstance(operand.type, Union) and not is_numeric(operand.type):
        return cx.split(operand, lambda member: operators.inplace(cx, op, array, member))
    result = elementwise.binary(cx, array, operand, op)
    return result if result is NotImplemented else store_result(cx, array, result)
