"""Calls of C functions that `ctypes` has described, and the addresses of arrays to pass to them."""

from __future__ import annotations

import ctypes

from jitney.frontend.python.registry import attribute, emitter
from jitney.frontend.python.rules.numbers.conversions import AS_PYTHON, as_double, as_index, cast, convert
from jitney.frontend.python.types import DTYPES, FLOAT, NONE, UINT64, Array, Compound, Number, interned
from jitney.frontend.python.values import NO_VALUE, Typed, integer
from jitney.ir.attributes import PLAIN, SIGN_EXTENDED, ZERO_EXTENDED, Signature
from jitney.ir.flags import NO_UNWIND
from jitney.ir.types import PTR, VOID
from jitney.ir.values import zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.attributes import Passing
    from jitney.ir.values import Value

_KINDS = {"?": "b", **dict.fromkeys("bhilq", "i"), **dict.fromkeys("BHILQ", "u"), "f": "f", "d": "f"}
_NEEDS_THE_INTERPRETER = 4  # the flag of PYFUNCTYPE


class ArrayAddress(Compound):
    """`array.ctypes`"""

    __slots__ = ()

    def __init__(self, array: Array) -> None:
        super().__init__(f"ctypes of {array}", (array,))


def address_of(array: Typed) -> Typed:
    return Typed(interned(ArrayAddress, array.type), array.parts)


@attribute("ArrayAddress.data")
def as_integer(cx: Context, address: Typed) -> Typed:
    cx.retain(address)  # an int cannot keep the array alive, so it is left for the end of the call to free
    return integer(cx.b.ptrtoint(address.parts[1]))


@emitter("ArrayAddress.data_as")
def as_pointer(cx: Context, address: Typed, cls: Typed) -> Typed:
    return address


def _number_type(cx: Context, declared: Any) -> Number:
    code = getattr(declared, "_type_", None)
    found = (
        DTYPES.get((_KINDS[code], ctypes.sizeof(declared)))
        if isinstance(code, str) and code in _KINDS
        else None
    )
    if found is None:
        raise cx.refuse(
            f"a C function that takes or returns {declared} cannot be called", "keep to numbers and pointers"
        )
    return found


def _is_pointer(declared: Any) -> bool:
    return isinstance(declared, type) and issubclass(declared, (ctypes.c_void_p, ctypes._Pointer))


def _argument(cx: Context, value: Typed, declared: Any) -> tuple[Value, Passing]:
    if not _is_pointer(declared):
        type = _number_type(cx, declared)
        given = Typed(FLOAT, [as_double(cx, value)]) if type.kind == "f" else value
        if type.rank == 1 and value.type is not UINT64:
            given = integer(as_index(cx, value))
        extended = SIGN_EXTENDED if type.kind == "i" else ZERO_EXTENDED
        return cast(cx, given, type).parts[0], extended if type.size < 4 else PLAIN
    is_ndpointer = hasattr(declared, "_dtype_")
    if isinstance(value.type, ArrayAddress) or is_ndpointer:
        if not isinstance(value.type, (ArrayAddress, Array)):
            raise cx.refuse(f"an array is needed here, not {value.type}")
        return value.parts[1], PLAIN
    return zero(PTR) if value.type is NONE else cx.b.inttoptr(as_index(cx, value)), PLAIN


def call_foreign(cx: Context, function: Any, arguments: Sequence[Typed]) -> Typed:
    b = cx.b
    if function.argtypes is None or len(function.argtypes) != len(arguments):
        raise cx.refuse(
            "the arguments do not match the C function's argtypes", "set its argtypes and restype"
        )
    if function._flags_ & _NEEDS_THE_INTERPRETER or function.errcheck is not None:
        raise cx.refuse("a C function that uses Python's API or has an errcheck cannot be called")
    passed = [_argument(cx, *pair) for pair in zip(arguments, function.argtypes)]
    is_address = function.restype is ctypes.c_void_p
    result = (
        None if function.restype is None else UINT64 if is_address else _number_type(cx, function.restype)
    )
    signature = Signature(
        result.parts[0] if result else VOID,
        [value.type for value, _ in passed],
        None,
        [how for _, how in passed],
    )
    # A ctypes object starts with a pointer to its C value. Reading that at run time keeps the code cacheable.
    target = b.load(PTR, b.load(PTR, b.ptr_add(cx.runtime.object(function), object.__basicsize__)))
    returned = b.call(target, [value for value, _ in passed], signature, NO_UNWIND)
    if result is None:
        return NO_VALUE
    value = convert(cx, Typed(result, [returned]), AS_PYTHON[result.kind])
    return cx.choose(b.icmp("ne", returned, 0), lambda: value, lambda: NO_VALUE) if is_address else value
