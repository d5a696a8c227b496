# mypy: allow-untyped-defs, allow-untyped-calls
"""Arrays made from sequences and from ranges of numbers."""

from __future__ import annotations

import math

import numpy as np

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.library.arrays import broadcasting, fusion
from jitney.frontend.python.library.arrays.elementwise import order_of
from jitney.frontend.python.registry import compiled, emitter, routine
from jitney.frontend.python.rules import elements
from jitney.frontend.python.rules.creation import as_dtype, new_array
from jitney.frontend.python.rules.numbers import arithmetic
from jitney.frontend.python.rules.numbers.conversions import (
    AS_NUMPY,
    cast,
    for_storing,
    is_numeric,
    promote,
)
from jitney.frontend.python.types import (
    INT,
    INT64,
    NONE,
    RANGE,
    UINT64,
    Array,
    Buffer,
    DType,
    List,
    Number,
    Tuple,
    Union,
    alternatives,
    array_type,
    dtype_type,
)
from jitney.frontend.python.values import (
    NO_VALUE,
    Typed,
    integer,
    known,
    literal,
    members,
    number,
    shape_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType
    from jitney.ir.values import Value

_YES = literal(True)
_RAGGED = "setting an array element with a sequence: the requested array has an inhomogeneous shape"


# From nested sequences


def _depth(cx: Context, type: PyType) -> int:
    """How many axes a value of this type makes."""
    if isinstance(type, Array):
        return type.ndim
    if type is RANGE or is_numeric(type):
        return int(type is RANGE)
    if not isinstance(type, (Tuple, Union, List)):
        raise cx.refuse(f"{type} cannot be made an array", "it must hold numbers")
    inner = alternatives(type.item) if isinstance(type, List) else type.members
    depths = {_depth(cx, member) for member in inner}
    if len(depths) > 1:
        raise cx.refuse(f"{type} cannot be made an array", "it must hold numbers, or sequences of one depth")
    return (depths.pop() if depths else 0) + (not isinstance(type, Union))


def _shape(cx: Context, value: Typed) -> list[Value]:
    """The lengths that the first item at each depth has."""
    type = value.type
    if isinstance(type, Array) or is_numeric(type):
        return list(fusion.shape(value))
    if isinstance(type, Union):
        return list(cx.split(value, lambda member: broadcasting.as_tuple(_shape(cx, member))).parts)
    length = operators.length(cx, value).parts[0]
    if _depth(cx, type) == 1:
        return [length]
    message = "an empty list of sequences makes an array with fewer axes than a full one: use np.empty"
    cx.require(cx.b.icmp("ne", length, 0), ValueError, message, fatal=True)
    return [length, *_shape(cx, operators.get_item(cx, value, integer(0)))]


def dtypes_in(type: PyType) -> set[Any]:
    if isinstance(type, Array):
        return {type.dtype}
    if isinstance(type, (Tuple, Union, List)):
        inner = alternatives(type.item) if isinstance(type, List) else type.members
        return {dtype for member in inner for dtype in dtypes_in(member)}
    if isinstance(type, Number):
        return {AS_NUMPY.get(type, type)}
    return {INT64 if type is RANGE else UINT64}


def _discover(cx: Context, value: Typed, so_far: Typed) -> Typed:
    """The dtype that holds the items as well as `so_far`, a dtype or None. It may depend on what they are."""
    type = value.type
    dtypes = dtypes_in(type)
    if not dtypes or (isinstance(so_far.type, DType) and dtypes == {so_far.type.dtype}):
        return so_far
    if isinstance(type, Tuple):
        for member in members(value):
            so_far = _discover(cx, member, so_far)
        return so_far

    def joined(known_so_far: Typed) -> Typed:
        [dtype] = dtypes
        old = known_so_far.type
        return Typed(dtype_type(promote(old.dtype, dtype) if isinstance(old, DType) else dtype))  # type: ignore[arg-type]

    if isinstance(type, Union) and (len(dtypes) > 1 or not is_numeric(type)):
        return cx.split(value, lambda member: _discover(cx, member, so_far))
    if not isinstance(type, List) and type is not RANGE:
        return cx.split(so_far, joined)
    if len(dtypes) == 1 and _depth(cx, type) == 1:
        return cx.choose(operators.truth(cx, value), lambda: cx.split(so_far, joined), lambda: so_far, 0.99)
    return iteration.fold(cx, value, so_far, lambda dtype, item: _discover(cx, item, dtype))


def _fill(cx: Context, target: Typed, value: Typed) -> None:
    type = value.type
    if is_numeric(type):
        elements.store_raw(cx, target, target.parts[1], elements.prepare(cx, target, value))
    elif isinstance(type, Union):
        cx.split(value, lambda member: _fill(cx, target, member))
    elif isinstance(type, Array):
        cx.require(broadcasting.are_equal(cx, shape_of(value), shape_of(target)), ValueError, _RAGGED)
        fusion.write(cx, target, broadcasting.with_shape(value, shape_of(target)))
    else:
        cx.require(
            cx.b.icmp("eq", operators.length(cx, value).parts[0], target.parts[2]), ValueError, _RAGGED
        )

        def put(index: Typed, item: Typed) -> Typed:
            _fill(
                cx,
                broadcasting.without_axis(cx, target, 0, elements.address_of(cx, target, index.parts)),
                item,
            )
            return integer(cx.b.add(index.parts[0], 1))

        if isinstance(type, Tuple):
            for index, member in enumerate(members(value)):
                put(integer(index), member)
        else:
            iteration.fold(cx, value, integer(0), put)


def _from_sequence(cx: Context, value: Typed, dtype: Typed) -> Typed:
    _depth(cx, value.type)
    shape = _shape(cx, value)

    def make(chosen: Typed) -> Typed:
        result = new_array(cx, as_dtype(cx, chosen), shape)
        _fill(cx, result, value)
        return result

    return cx.split(_discover(cx, value, NO_VALUE) if dtype.type is NONE else dtype, make)


def _from_buffer(value: Typed) -> Typed:
    type = value.type
    assert isinstance(type, Buffer)
    return Typed(array_type(type.dtype, type.ndim, type.layout, type.writable, type.aligned), value.parts)


def _is_usable(value: Typed) -> bool:
    return fusion.is_array_like(value.type) and getattr(value.type, "cls", None) is not bytes


@emitter("numpy.array", lazy=True)
def array(
    cx: Context, object: Typed, dtype: Typed = NO_VALUE, *, copy: Typed = _YES, order: Typed = NO_VALUE
) -> Any:
    if not _is_usable(object) or known(copy) is not True:
        return NotImplemented
    value = _from_buffer(object) if isinstance(object.type, Buffer) else object
    if not fusion.is_array(value.type):
        result = _from_sequence(cx, value, dtype)
        return cx.call("numpy.asfortranarray", result) if known(order) == "F" else result
    if dtype.type is NONE:
        return cx.call("numpy.copy", value, order)
    return fusion.computed(cx, value, order_of(cx, order, value, "K"), as_dtype(cx, dtype))


@emitter("numpy.asarray", "numpy.asanyarray")
def as_array(cx: Context, a: Typed, dtype: Typed = NO_VALUE) -> Any:
    value = _from_buffer(a) if isinstance(a.type, Buffer) and _is_usable(a) else a
    type = value.type
    if isinstance(type, Array) and (
        dtype.type is NONE or (as_dtype(cx, dtype) is type.dtype and not type.swapped)
    ):
        return value
    return array(cx, value, dtype)


@emitter("numpy.frombuffer")
def from_buffer(cx: Context, buffer: Typed, dtype: Typed = NO_VALUE) -> Any:
    if not isinstance(buffer.type, (Buffer, Array)) or buffer.type.layout != "C":
        return NotImplemented
    row = cx.call("Array.ravel", _from_buffer(buffer) if isinstance(buffer.type, Buffer) else buffer)
    return cx.call("Array.view", row, Typed(dtype_type(as_dtype(cx, dtype))))


# From ranges


@compiled(error_model="numpy")
def _count_steps(start: Any, stop: Any, step: Any) -> int:
    distance = stop - start
    ratio = float(distance / step)
    if not abs(ratio) < 2.0**63:
        raise ValueError("arange: cannot compute length")
    if ratio == 0 and distance != 0:  # the step is so long that the ratio is too small for a float
        return int(math.copysign(1.0, ratio) > 0)
    return max(math.ceil(ratio), 0)


@emitter("numpy.arange")
def arange(
    cx: Context, start: Typed, stop: Typed = NO_VALUE, step: Typed = NO_VALUE, dtype: Typed = NO_VALUE
) -> Any:
    given = [literal(0), start] if stop.type is NONE else [start, stop]
    given.append(literal(1) if step.type is NONE else step)
    common = INT64
    for value in given:
        if not isinstance(value.type, Number) or value.type.kind == "c":
            return NotImplemented
        common = promote(common, AS_NUMPY.get(value.type, value.type))
    wanted = as_dtype(cx, dtype, common)
    if not isinstance(wanted, Number) or wanted.kind in "bc":
        return NotImplemented
    b = cx.b
    first, _, stride = given
    cx.require(operators.truth(cx, stride), ZeroDivisionError, "division by zero")
    if common is INT64:
        count = iteration.range_length(cx, Typed(RANGE, [cast(cx, value, INT).parts[0] for value in given]))
    else:
        count = cx.call(_count_steps, *given).parts[0]
    result = new_array(cx, wanted, [count])
    # NumPy converts the first two values, and steps by their difference.
    origin = cx.choose(
        b.icmp("sgt", count, 0), lambda: for_storing(cx, first, wanted), lambda: number(wanted, 0)
    )
    second = cx.choose(
        b.icmp("sgt", count, 1),
        lambda: for_storing(cx, arithmetic.binary(cx, "+", first, stride), wanted),
        lambda: origin,
    )
    gap = (
        cast(cx, stride, wanted)
        if common is INT64 and wanted.rank == 1
        else arithmetic.binary(cx, "-", second, origin)
    )

    def put(index: Value, value: Typed) -> None:
        elements.store_raw(cx, result, elements.address_of(cx, result, [index]), value)

    def compute(index: Value) -> None:
        offset = arithmetic.binary(cx, "*", cast(cx, integer(index), wanted), gap)
        put(index, arithmetic.binary(cx, "+", origin, offset))

    cx.count(count, compute)
    if (
        wanted.kind == "f"
    ):  # the first two are not computed, which could round them or lose the sign of a zero
        cx.choose(b.icmp("sgt", count, 0), lambda: put(broadcasting.ZERO, origin))
        cx.choose(b.icmp("sgt", count, 1), lambda: put(broadcasting.ONE, second))
    return result


def _are_numbers(*types: PyType) -> bool:
    return all(isinstance(type, Number) for type in types)


@routine(
    "numpy.linspace", when=lambda start, stop, num, endpoint, dtype: _are_numbers(start, stop, num, endpoint)
)
def linspace(start, stop, num=50, endpoint=True, *, dtype=None):
    if num < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    kind = np.result_type(start, stop, 1.0).type
    gaps, width = int(num) - 1 if endpoint else int(num), kind(stop) - kind(start)
    step = width / gaps if gaps > 0 else width
    result = np.empty(num, kind)
    for i in range(len(result)):
        result[i] = (kind(i) / gaps * width if step == 0 and gaps > 0 else kind(i) * step) + kind(start)
    if endpoint and num > 1:
        result[-1] = stop
    if dtype is None:
        return result
    return (np.floor(result) if np.issubdtype(dtype, np.integer) else result).astype(dtype)


@routine("numpy.eye")
def eye(N, M=None, k=0, dtype=float):
    result = np.zeros((N, N if M is None else M), dtype)
    for row in range(max(-int(k), 0), min(result.shape[0], result.shape[1] - int(k))):
        result[row, row + int(k)] = 1
    return result


@routine("numpy.identity")
def identity(n, dtype=None):
    return np.eye(n, dtype=dtype)


@routine("numpy.diag", when=lambda v, k: isinstance(v, Array) and v.ndim in (1, 2))
def diag(v, k=0):
    if v.ndim == 2:
        return v.diagonal(k)
    shift = int(k)
    result = np.zeros((len(v) + abs(shift), len(v) + abs(shift)), v.dtype)
    for i in range(len(v)):
        result[i + max(-shift, 0), i + max(shift, 0)] = v[i]
    return result
