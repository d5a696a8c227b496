"""What the C standard promises about its library, for calls to functions that the module only declares."""

from __future__ import annotations

from jitney.ir.flags import ARGUMENT_MEMORY, NO_UNWIND, NOALIAS, NOCAPTURE, READ_ONLY, WILL_RETURN
from jitney.ir.module import Function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value

_MATH = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p pow hypot fmod
    sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf erfc"""
MATH_FUNCTIONS = frozenset([name + suffix for name in _MATH.split() for suffix in ("", "f")])

_COMES_BACK = NO_UNWIND | WILL_RETURN
_INSPECTS = _COMES_BACK | READ_ONLY | ARGUMENT_MEMORY

PROMISES = {
    **dict.fromkeys(["strlen", "strnlen", "strcmp", "strncmp", "memcmp", "bcmp"], _INSPECTS | NOCAPTURE),
    **dict.fromkeys(["strchr", "strrchr", "strstr", "memchr"], _INSPECTS),
    **dict.fromkeys(["strcpy", "strncpy", "strcat"], _COMES_BACK | ARGUMENT_MEMORY),
    **dict.fromkeys(["malloc", "calloc", "aligned_alloc"], _COMES_BACK | NOALIAS),
    **dict.fromkeys(["free", "atoi", "atol", "atof"], _COMES_BACK | NOCAPTURE),
    **dict.fromkeys(MATH_FUNCTIONS, _COMES_BACK),
}


def library_name(call: Value) -> str:
    """The name of the outside function that a call goes to, if any."""
    callee = call.args[0]
    return callee.name if isinstance(callee, Function) and not callee.is_defined else ""


def only_sets_errno(call: Value) -> bool:
    return call.args[0].name in MATH_FUNCTIONS and call.type.is_float and bool(library_name(call))
