"""Rules for calls to the C library. Those that may set `errno` stay calls."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import UNALIGNED
from jitney.ir.flags import FAST, NO_MEMORY
from jitney.ir.ops import (
    ABS,
    CALL,
    CONST,
    FABS,
    FADD,
    FMUL,
    FMULADD,
    FPEXT,
    FPTRUNC,
    GLOBAL,
    MEMCPY,
    MEMMOVE,
    MEMSET,
    PTR_ADD,
    SITOFP,
    SQRT,
    UITOFP,
)
from jitney.ir.types import DOUBLE, FLOAT, I8, I32, I64, PTR, VOID
from jitney.ir.values import constant
from jitney.opt.memory.library import PROMISES, library_name
from jitney.opt.morph.bytes import integer_of_size
from jitney.opt.morph.known_bits import is_non_negative
from jitney.opt.morph.rules import rule
from jitney.opt.morph.rules.floats import number_in
from jitney.opt.morph.rules.memory import constant_data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value


_FOR_DOUBLE = {
    "fabs": (FABS, 1), "floor": (ops.FLOOR, 1), "ceil": (ops.CEIL, 1), "trunc": (ops.FTRUNC, 1),
    "rint": (ops.RINT, 1), "nearbyint": (ops.RINT, 1), "round": (ops.ROUND, 1),
    "copysign": (ops.COPYSIGN, 2), "fmin": (ops.MINNUM, 2), "fmax": (ops.MAXNUM, 2),
}  # fmt: skip
# Each with its operation, its number of arguments, and their type, which is also that of the result
_OPERATIONS = {
    **{name: (op, count, DOUBLE) for name, (op, count) in _FOR_DOUBLE.items()},
    **{name + "f": (op, count, FLOAT) for name, (op, count) in _FOR_DOUBLE.items()},
    "sqrt": (SQRT, 1, DOUBLE), "sqrtf": (SQRT, 1, FLOAT),
    "abs": (ABS, 1, I32), "labs": (ABS, 1, I64), "llabs": (ABS, 1, I64),
}  # fmt: skip
_BLOCK_OPERATIONS = {"memcpy": MEMCPY, "memmove": MEMMOVE, "memset": MEMSET}
_LONGEST_COMPARISON = 32  # bytes


def is_never_negative(x: Value, depth: int = 4) -> bool:
    """Whether a float is not less than zero. It may be NaN."""
    op, args = x.op, x.args
    if op is CONST:
        return number_in(x) >= 0
    if op is FABS or op is SQRT or op is UITOFP:
        return True
    if op is SITOFP:
        return is_non_negative(args[0])
    if not depth or op not in (FADD, FMUL, FMULADD, ops.FMA, FPEXT, FPTRUNC):
        return False
    is_square = op is not FADD and len(args) > 1 and args[0] is args[1]
    return all(is_never_negative(arg, depth - 1) for arg in (args[2:] if is_square else args))


@rule(CALL, GLOBAL)
def call_is_an_operation(build: Builder, value: Value, callee: Value, _: Value) -> Value | None:
    found, args = _OPERATIONS.get(callee.name), value.args[1:]
    if found is None or not library_name(value):
        return None
    op, count, type = found
    if value.type is not type or [arg.type for arg in args] != [type] * count:
        return None
    if op is SQRT and not (value.call_flags() & NO_MEMORY or is_never_negative(args[0])):
        return None
    return build.emit(op, type, args, None, value.flags & FAST)


@rule(CALL, GLOBAL)
def call_is_a_block_operation(build: Builder, value: Value, callee: Value, _: Value) -> Value | None:
    op = _BLOCK_OPERATIONS.get(callee.name)
    if op is None or len(value.args) != 4 or not library_name(value):
        return None
    target, source, size = value.args[1:]
    if not (target.type.is_ptr and value.type.is_ptr and size.type is I64):
        return None
    if source.type is not (I32 if op is MEMSET else target.type):
        return None
    build.emit(op, VOID, [target, build.trunc(source, I8) if op is MEMSET else source, size])
    return target


@rule(CALL, GLOBAL)
def compare_short_blocks_by_words(build: Builder, value: Value, callee: Value, _: Value) -> Value | None:
    """`memcmp(p, q, 12) == 0` takes two words from each side, which may overlap."""
    if callee.name not in ("memcmp", "bcmp") or not library_name(value):
        return None
    if [arg.type for arg in value.args[1:]] != [PTR, PTR, I64] or value.type is not I32:
        return None
    *blocks, size = value.args[1:]
    if size.op is not CONST or not 0 < size.aux <= _LONGEST_COMPARISON:
        return None
    if not value.users or not all(map(_only_tests_for_zero, value.users)):
        return None
    word = integer_of_size(min(1 << size.aux.bit_length() - 1, 8))
    difference = constant(word, 0)
    for start in range(0, size.aux, word.size):
        offset = min(start, size.aux - word.size)
        left, right = (build.load(word, build.ptr_add(block, offset), UNALIGNED) for block in blocks)
        difference = build.or_(difference, build.xor(left, right))
    return build.zext(build.icmp("ne", difference, 0), I32)


def _only_tests_for_zero(user: Value) -> bool:
    return user.op is ops.ICMP and user.aux in ("eq", "ne") and constant(I32, 0) in user.args


@rule(CALL, GLOBAL, (GLOBAL, PTR_ADD))
def length_of_constant_string(build: Builder, value: Value, callee: Value, text: Value) -> Value | None:
    found = callee.name == "strlen" and value.type is I64 and library_name(value) and constant_data(text)
    if not found or found[0].references:
        return None
    variable, start = found
    end = (variable.data or b"").ljust(start + 1, b"\0").find(0, start)
    return constant(I64, end - start) if end >= 0 else None


@rule(CALL, GLOBAL)
def square_by_multiplying(build: Builder, value: Value, callee: Value, x: Value) -> Value | None:
    if callee.name in ("pow", "powf") and len(value.args) == 3 and number_in(value.args[2]) == 2:
        return build.fmul(x, x, value.flags & FAST) if x.type is value.type and library_name(value) else None
    return None


@rule(CALL, GLOBAL)
def trust_the_standard(build: Builder, value: Value, callee: Value, _: Value) -> Value | None:
    promised = PROMISES.get(callee.name, 0)
    if not promised & ~value.flags or not library_name(value):
        return None
    value.flags |= promised
    return value
