"""What Python must know of a function to call it, or to stand in for it."""

from __future__ import annotations

from operator import index as as_index

from jitney.errors import CompileError
from jitney.ir.attributes import PLAIN, Signature
from jitney.ir.flags import WINDOWS
from jitney.ir.types import DOUBLE, I1, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.ir.attributes import Passing
    from jitney.ir.module import Function
    from jitney.ir.types import Type

# How a function behaves, which decides whether a call lets go of the GIL. Each promises less than the last.
LEAF = "leaf"  # brief, calls nothing, and has its code already
BRIEF = "brief"  # returns at once, so the GIL is kept
CLOSED = "closed"  # may take long but waits for no one, so the GIL is kept while Python has no other thread
OPEN = "open"  # may do anything


def check_scalars(function: Function) -> None:
    signature = function.signature
    for type in (signature.result, *signature.params):
        if not (type.is_int or type.is_float or type.is_ptr or type is VOID):
            raise function.module.error(
                CompileError,
                function.where,
                f"@{function.name} passes {type}, which has no Python counterpart",
                "pass it through a pointer",
            )


def convention(function: Function) -> int:
    """The flags that a call to this function must share with it."""
    return function.flags & WINDOWS


def signature_key(function: Function) -> object:
    """Equal for functions that are called alike."""
    signature = function.signature
    passing = [(how.kind, how.pointee, how.align) for how in (signature.result_passing, *signature.passing)]
    return signature.result, signature.params, signature.fixed, convention(function), *passing


def integer_range(type: Type) -> tuple[int, int]:
    """IR integers have no sign, so both the signed and the unsigned spelling of a value are accepted."""
    return -(1 << type.bits - 1), type.mask


def as_integer(value: Any, type: Type) -> int:
    """A value for an integer type or a pointer. NumPy's booleans count, though they are no index."""
    is_boolean = getattr(getattr(value, "dtype", None), "kind", "") == "b" and not value.shape
    number = int(value) if is_boolean else as_index(value)
    lowest, highest = integer_range(type)
    if not lowest <= number <= highest:
        raise OverflowError(f"{number if number.bit_length() <= 256 else 'the value'} does not fit in {type}")
    return number


def as_float(value: Any) -> float:
    if isinstance(value, (str, bytes, bytearray)):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    return float(value)


def is_address(value: object) -> bool:
    """Whether it is an integer. NumPy's are buffers as well, and its arrays can be indices."""
    return hasattr(type(value), "__index__") and not hasattr(value, "__len__")


def call_signature(function: Function, arguments: Sequence[object]) -> Signature:
    """The type of a call with these arguments. Those that have no parameter go as C would pass them."""
    signature = function.signature
    count, is_variadic = len(signature.params), signature.fixed is not None
    if len(arguments) == count:
        return signature
    if len(arguments) < count or not is_variadic:
        wanted = f"{'at least ' * is_variadic}{count} argument{'s' * (count != 1)}"
        raise TypeError(f"{function.name}() takes {wanted}, not {len(arguments)}")
    extra = tuple(map(_variadic_type, arguments[count:]))
    passing = signature.passing + (PLAIN,) * len(extra)
    return Signature(signature.result, signature.params + extra, count, passing, signature.result_passing)


def _variadic_type(value: object) -> Type:
    if is_address(value):
        return I64
    return DOUBLE if hasattr(type(value), "__float__") and not hasattr(value, "__len__") else PTR


def is_unsigned(type: Type, passing: Passing) -> bool:
    return type is I1 or type.is_ptr or passing.kind == "zeroext"
