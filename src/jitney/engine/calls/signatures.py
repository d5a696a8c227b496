"""What Python must know of a function to call it, or to stand in for it."""

from __future__ import annotations

from jitney.errors import CompileError
from jitney.ir.flags import WINDOWS
from jitney.ir.types import I1, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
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


def is_unsigned(type: Type, passing: Passing) -> bool:
    return type is I1 or type.is_ptr or passing.kind == "zeroext"
