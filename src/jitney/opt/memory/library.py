"""What the C standard promises about its library, for calls to functions that the module only declares."""

from __future__ import annotations

from jitney.ir.flags import ARGUMENT_MEMORY, NOALIAS, NOCAPTURE, READ_ONLY
from jitney.ir.module import Function
from jitney.opt.operations import COMES_BACK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value

_MATH = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p pow hypot fmod
    sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf erfc"""
MATH_FUNCTIONS = frozenset([name + suffix for name in _MATH.split() for suffix in ("", "f")])

_INSPECTS = COMES_BACK | READ_ONLY | ARGUMENT_MEMORY

PROMISES = {
    **dict.fromkeys(["strlen", "strnlen", "strcmp", "strncmp", "memcmp", "bcmp"], _INSPECTS | NOCAPTURE),
    **dict.fromkeys(["strchr", "strrchr", "strstr", "memchr"], _INSPECTS),
    **dict.fromkeys(["strcpy", "strncpy", "strcat"], COMES_BACK | ARGUMENT_MEMORY),
    **dict.fromkeys(["malloc", "calloc", "aligned_alloc"], COMES_BACK | NOALIAS),
    **dict.fromkeys(["free", "atoi", "atol", "atof"], COMES_BACK | NOCAPTURE),
    **dict.fromkeys(MATH_FUNCTIONS, COMES_BACK),
}


def is_builtin(name: str, function: Function) -> bool:
    """Whether the name has its standard meaning in the function: `-fno-builtin` says not to trust it."""
    return "no-builtins" not in function.attributes and f"no-builtin-{name}" not in function.attributes


def distrusts_more(function: Function, other: Function) -> bool:
    """Whether some name is a builtin in the other, but not in this one."""
    return "no-builtins" not in other.attributes and any(
        key.startswith("no-builtin") and key not in other.attributes for key in function.attributes
    )


def library_name(call: Value) -> str:
    """The name of the outside function that a call goes to, if it is a builtin."""
    callee = call.args[0]
    if not isinstance(callee, Function) or callee.is_defined:
        return ""
    return callee.name if is_builtin(callee.name, call.block.function) else ""


def only_sets_errno(call: Value) -> bool:
    return call.args[0].name in MATH_FUNCTIONS and call.type.is_float and bool(library_name(call))
