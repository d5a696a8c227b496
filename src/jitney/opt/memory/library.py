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


def library_name(call: Value) -> str:
    """The name of the outside function that a call goes to, unless `-fno-builtin` says not to trust it."""
    callee, attributes = call.args[0], call.block.function.attributes
    if not isinstance(callee, Function) or callee.is_defined:
        return ""
    return "" if "no-builtins" in attributes or f"no-builtin-{callee.name}" in attributes else callee.name


def only_sets_errno(call: Value) -> bool:
    return call.args[0].name in MATH_FUNCTIONS and call.type.is_float and bool(library_name(call))
