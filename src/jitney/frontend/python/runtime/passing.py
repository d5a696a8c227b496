"""How arguments get from a gate into its slots.

Most are *direct*: a gate's steps check them and take them apart, with no help from Python. If any argument
is not, Python copies them all into one `bytes` object (see `crossing.py`), and that is what the gate gets.

A direct value takes one slot for each of its parts, but for these, which the entry finishes:

    int, bool, str, buffer       one slot: the object
    range                        its three int objects
    array                        the object stands in the place of the owner
"""

from __future__ import annotations

import sys

from jitney.engine.calls import records as r
from jitney.engine.calls.records import WORD
from jitney.engine.calls.routines import field
from jitney.frontend.python import types
from jitney.frontend.python.types import BOOL, INT, NONE, RANGE, STR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from jitney.engine.calls.gate import Plan
    from jitney.frontend.python.types import PyType

# A str keeps its characters right after a header, which is shorter if they are all ASCII.
STR_STATE, STR_WIDTH_SHIFT, STR_WIDTH_MASK, STR_IS_ASCII = 32, 2, 7, 1 << 6
ASCII_HEADER = "".__sizeof__() - 1
WIDE_HEADER = bytes([255, 255]).decode("latin-1").__sizeof__() - 3

_ARRAY_MODULE_FORMAT = 40  # where an array.array points to the description of its type code
_DTYPE_CODE_BITS = 0xFFFFFFFF_00FFFFFF
_HALF_WORD = 0xFFFFFFFF


def is_direct(type: PyType) -> bool:
    if isinstance(type, types.Tuple):
        return all(map(is_direct, type.members))
    if isinstance(type, types.Buffer):
        return type.cls in (bytes, bytearray, getattr(sys.modules.get("array"), "array", None))
    if type is types.LARGE:
        return False
    kinds = (types.Number, types.Array, types.Constant, types.DType, types.Opaque)
    return type in (NONE, STR, RANGE) or isinstance(type, kinds)


def slot_count(type: PyType) -> int:
    if isinstance(type, types.Tuple):
        return sum(map(slot_count, type.members))
    if type is types.COMPLEX64 or type is STR or isinstance(type, types.Buffer):
        return 1
    return len(type.parts)


def plan_value(plan: Plan, type: PyType, value: Any, place: tuple[int, int], slots: Iterator[int]) -> None:
    """Add the steps that accept objects like `value`, found at `place`, and fill the next slots from them."""
    is_kept = isinstance(type, (types.Buffer, types.Array, types.Opaque)) or type in (INT, BOOL, STR)
    if type is NONE or isinstance(type, types.Constant):
        plan.expect_object(*place, value)
        return
    slot = plan.load(*place, next(slots) if is_kept else None)
    plan.expect_class(slot, value.__class__)
    if isinstance(type, types.Tuple):
        plan.expect(slot, r.OBJECT_SIZE, len(value))
        for index, member in enumerate(type.members):
            plan_value(plan, member, value[index], (slot, r.TUPLE_ITEMS + WORD * index), slots)
    elif isinstance(type, types.Array):
        _plan_array(plan, type, value, slot, slots)
    elif isinstance(type, types.DType):
        _expect_dtype(plan, place, value)
    elif isinstance(type, types.Buffer) and type.cls not in (bytes, bytearray):
        plan.expect(slot, _ARRAY_MODULE_FORMAT, field(id(value), _ARRAY_MODULE_FORMAT).value)
    elif not is_kept:
        for index in range(slot_count(type)):
            plan.load(slot, r.OBJECT_VALUE + WORD * index, next(slots))


def _plan_array(plan: Plan, type: types.Array, array: Any, slot: int, slots: Iterator[int]) -> None:
    expect_array_kind(plan, array, slot)
    plan.load(slot, r.ARRAY_DATA, next(slots))
    for offset in (r.ARRAY_SHAPE, r.ARRAY_STRIDES)[: 1 + (type.layout == "A")]:
        sizes = plan.load(slot, offset)
        for axis in range(type.ndim):
            plan.load(sizes, WORD * axis, next(slots))


def expect_array_kind(plan: Plan, array: Any, slot: int) -> None:
    """Accept arrays of the same type as this one."""
    flags = field(id(array), r.ARRAY_FLAGS).value
    telling = r.C_CONTIGUOUS | r.ALIGNED | r.WRITEABLE | (0 if flags & r.C_CONTIGUOUS else r.F_CONTIGUOUS)
    plan.expect(slot, r.ARRAY_NDIM, array.ndim, _HALF_WORD)
    plan.expect(slot, r.ARRAY_FLAGS, flags, telling)
    _expect_dtype(plan, (slot, r.ARRAY_DTYPE), array.dtype)


def _expect_dtype(plan: Plan, place: tuple[int, int], dtype: Any) -> None:
    """Plain dtypes are compared by content, because each array that is unpickled has one of its own."""
    if dtype.names:
        plan.expect_object(*place, dtype)
    else:
        plan.expect(plan.load(*place), r.DTYPE_CODES, field(id(dtype), r.DTYPE_CODES).value, _DTYPE_CODE_BITS)


def array_flags(type: types.Array) -> int:
    """What NumPy must be told of an array that it is to wrap."""
    return r.WRITEABLE * type.writable | r.F_CONTIGUOUS * (type.layout == "F")


def text_parts(text: str) -> tuple[int, int, int]:
    state = field(id(text), STR_STATE).value
    header = ASCII_HEADER if state & STR_IS_ASCII else WIDE_HEADER
    return id(text) + header, len(text), state >> STR_WIDTH_SHIFT & STR_WIDTH_MASK
