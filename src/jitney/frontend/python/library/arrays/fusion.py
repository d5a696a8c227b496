"""Array expressions that have not been computed yet.

An operation on arrays checks their shapes at once, and gives an `Expression`: the arrays and numbers that
it reads, and a function from one element of each to one of the result. Further operations wrap that
function. Only when the result is needed is there a loop, so `a * b + c` makes one pass and one array.
The dtype is found by lowering the function once, into a block that is thrown away.
"""

from __future__ import annotations

from jitney.frontend.python import iteration
from jitney.frontend.python.flow import Edge
from jitney.frontend.python.library.arrays import broadcasting
from jitney.frontend.python.library.arrays.broadcasting import NO_OWNER, as_tuple, each_position
from jitney.frontend.python.rules import elements
from jitney.frontend.python.rules.creation import new_array
from jitney.frontend.python.rules.numbers.conversions import cast, is_numeric, numbers_in, promote
from jitney.frontend.python.types import (
    RANGE,
    Array,
    Buffer,
    Compound,
    List,
    Number,
    Tuple,
    Union,
    array_type,
    record_type,
)
from jitney.frontend.python.values import Typed, combine, make_array, members, number, shape_of
from jitney.ir import ops
from jitney.ir.types import I8, VOID, array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType, Record
    from jitney.ir.values import Value

    Compute = Callable[..., Typed]

_SCRATCH_BYTES = 2048


class Expression(Compound):
    """The members are the shape, and then the operands. `compute` takes one number for each operand."""

    __slots__ = ("compute", "dtype", "ndim")
    is_deferred = True

    def __init__(
        self, compute: Compute, dtype: Number | Record, shape: Typed, operands: Sequence[Typed]
    ) -> None:
        self.ndim = len(shape.parts)
        super().__init__(array_type(dtype, self.ndim).name, (shape.type, *[value.type for value in operands]))
        self.compute = compute
        self.dtype = dtype


def is_array(type: PyType) -> bool:
    return isinstance(type, (Array, Expression))


def is_sequence(type: PyType) -> bool:
    return isinstance(type, (Tuple, List, Buffer)) or type is RANGE


def is_array_like(type: PyType) -> bool:
    return is_array(type) or is_sequence(type) or is_numeric(type)


def array_like(cx: Context, value: Typed) -> Typed:
    """An array or an expression, from whatever NumPy would make one of."""
    return value if is_array(value.type) else cx.call("numpy.asarray", value)


def dtype_of(value: Typed) -> Any:
    assert isinstance(value.type, (Array, Expression))
    return value.type.dtype


def shape(value: Typed) -> Sequence[Value]:
    if isinstance(value.type, Expression):
        return value.parts[: value.type.ndim]
    return shape_of(value) if isinstance(value.type, Array) else ()


def operands_of(value: Typed) -> list[Typed]:
    return members(value)[1:] if isinstance(value.type, Expression) else [value]


def with_operands(value: Typed, operands: Sequence[Typed]) -> Typed:
    """The same computation, on copies of its operands."""
    type = value.type
    if not isinstance(type, Expression):
        return operands[0]
    lengths = members(value)[0]
    return combine(Expression(type.compute, type.dtype, lengths, operands), [lengths, *operands])


def _element(value: Typed, numbers: Sequence[Typed]) -> Typed:
    return value.type.compute(*numbers) if isinstance(value.type, Expression) else numbers[0]


def layout_of(value: Typed) -> str:
    """As in NumPy, a result is in Fortran order if the operands that have an order at all are."""
    orders = {_order_in_memory(each) for each in operands_of(value) if isinstance(each.type, Array)}
    return "F" if "F" in orders and "C" not in orders else "C"


def _order_in_memory(array: Typed) -> str:
    type = broadcasting.array_of(array)
    axes = [axis for axis, length in enumerate(shape_of(array)) if length is not broadcasting.ONE]
    if len(axes) < 2 or type.layout != "A":
        return type.layout if len(axes) > 1 else ""
    first, last = (array.parts[2 + type.ndim + axis].op is ops.CONST for axis in (axes[0], axes[-1]))
    return "F" if first and not last else "C"  # a view keeps the constant stride of what it was cut from


def elementwise(cx: Context, function: Compute, *values: Typed) -> Typed:
    """Apply a function of NumPy scalars to arrays, expressions and numbers."""
    given = [array_like(cx, value) if is_sequence(value.type) else value for value in values]
    for index, value in enumerate(given):
        if isinstance(value.type, Union):
            return _with_union(cx, function, given, index)
    if any(is_array(value.type) and not isinstance(dtype_of(value), Number) for value in given):
        raise cx.refuse("an array of records cannot be computed with", "use its fields")
    lengths = as_tuple(broadcasting.common_shape(cx, [shape(value) for value in given]))
    operands = [operand for value in given for operand in operands_of(value)]

    def compute(*numbers: Typed) -> Typed:
        rest = iter(numbers)
        return function(*[_element(value, [next(rest) for _ in operands_of(value)]) for value in given])

    if not lengths.parts:
        return compute(*[_load(cx, operand, None) for operand in operands])
    dtype = _result_type(cx, function, given)
    return combine(Expression(compute, dtype, lengths, operands), [lengths, *operands])


def _with_union(cx: Context, function: Compute, values: list[Typed], index: int) -> Typed:
    """A number of several types is converted before the loop, if they all meet the arrays in one float type."""
    before, union, after = values[:index], values[index], values[index + 1 :]
    dtypes = [dtype_of(value) for value in values if is_array(value.type) and dtype_of(value).kind != "b"]
    common = {promote(member, dtype) for member in numbers_in(union) for dtype in dtypes}
    if is_numeric(union.type) and len(common) == 1 and (type := common.pop()).rank > 1:
        return elementwise(cx, function, *before, cast(cx, union, type), *after)
    return cx.split(union, lambda member: cx.force(elementwise(cx, function, *before, member, *after)))


def _result_type(cx: Context, function: Compute, values: Sequence[Typed]) -> Number:
    """Whatever fails for every element, such as adding 300 to bytes, fails here instead."""
    b = cx.b

    def attempt() -> Typed:
        types = [dtype_of(value) if is_array(value.type) else None for value in values]
        samples = [Typed(t, [b.phi(p) for p in t.parts]) if t else v for t, v in zip(types, values)]
        return function(*samples)

    here, mark = cx.leave(), len(cx.function.blocks)
    cx.resume(Edge(cx.function.add_block(), dict(here.variables), here.held, None))
    try:
        ends = cx.reach(attempt)
    finally:
        cx.discard(mark)
        cx.resume(here)
    if not ends:
        function(*[number(dtype_of(value), 0) if is_array(value.type) else value for value in values])
    result = ends[0].value
    assert result is not None and isinstance(result.type, Number)
    return result.type


def _load(cx: Context, operand: Typed, address: Value | None) -> Typed:
    return elements.load_raw(cx, operand, address or operand.parts[1]) if is_array(operand.type) else operand


def each_element(
    cx: Context, value: Typed, others: Sequence[Typed], body: Callable[..., object], order: str = "C"
) -> None:
    """Call `body(element, *addresses)`, with the matching address in each other array.

    The loop has the shape of the first of those, if there are any.
    """
    operands = operands_of(value)
    arrays = [operand for operand in operands if is_array(operand.type)]

    def visit(addresses: list[Value]) -> None:
        rest = iter(addresses[len(others) :])
        numbers = [_load(cx, operand, next(rest) if is_array(operand.type) else None) for operand in operands]
        body(_element(value, numbers), *addresses[: len(others)])

    each_position(cx, shape(others[0] if others else value), [*others, *arrays], visit, order)


def stream(value: Typed, order: str = "C") -> Typed:
    """The elements, as a generator."""
    return iteration.generator(
        lambda cx, values, consume: each_element(cx, values[0], [], consume, order), [value]
    )


def write(cx: Context, target: Typed, value: Typed) -> None:
    """Store a value that fits the target's shape and shares no memory with it, converting as `astype` does."""
    type = broadcasting.array_of(target)
    if value.type is type and type.layout != "A" and list(shape_of(value)) == list(shape_of(target)):
        size = cx.b.mul(elements.size_of(cx, target), type.dtype.size)
        cx.b.emit(ops.MEMMOVE, VOID, [target.parts[1], value.parts[1], size])
        return

    def store(element: Typed, address: Value) -> None:
        converted = cast(cx, element, type.dtype) if isinstance(type.dtype, Number) else element
        elements.store_raw(cx, target, address, converted)

    each_element(cx, value, [target], store, "F" if type.layout == "F" else "C")


def computed(cx: Context, value: Typed, layout: str = "", dtype: Number | Record | None = None) -> Typed:
    """A new array with the elements of an array or expression."""
    result = new_array(cx, dtype or writable(dtype_of(value)), shape(value), layout or layout_of(value))
    write(cx, result, value)
    return result


def writable(dtype: Number | Record) -> Number | Record:
    return dtype if isinstance(dtype, Number) else record_type(dtype.fields, dtype.size)


def in_one_row(cx: Context, value: Typed, dtype: Number, order: str) -> Typed:
    """The elements as a one-dimensional array that is only read, and only until the statement ends.

    If they have to be copied and are few, that is done on the stack.
    """
    b, type = cx.b, value.type
    size = broadcasting.product(cx, shape(value))
    if (
        isinstance(type, Array)
        and type.dtype is dtype
        and not type.swapped
        and (type.ndim == 1 or type.layout == order)
    ):
        return value if type.ndim == 1 else broadcasting.view_of(value, [size], layout="C")
    row = array_type(dtype, 1)

    def on_the_stack() -> Typed:
        return make_array(row, NO_OWNER, b.alloca(array(I8, _SCRATCH_BYTES), 16), [size])

    is_small = b.icmp("sle", size, _SCRATCH_BYTES // dtype.size)
    result = cx.choose(is_small, on_the_stack, lambda: new_array(cx, dtype, [size]))
    write(cx, broadcasting.view_of(result, shape(value), layout=order), value)
    return result
