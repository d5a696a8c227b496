"""Which operations on `x86_fp80` the x87 unit has, and how the others are done."""

from __future__ import annotations

from jitney.codegen.legalize.floats import call_c_library, power_of_two
from jitney.codegen.legalize.legality import FLOATS, WORDS
from jitney.ir import ops
from jitney.ir.types import I64, I128, X86_FP80
from jitney.ir.values import zero
from jitney.targets.x86_64.lower.x87.rules import BINARY, NARROW, UNARY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

_NATIVE = frozenset((*UNARY, *BINARY, ops.FCMP, ops.SELECT, ops.FREEZE))
_LEFT_TO_LIBRARY = (ops.FLOOR, ops.CEIL, ops.FTRUNC, ops.ROUND)


def lower(build: Legalizer, value: Value) -> Value | None:
    op, args, type = value.op, value.args, value.type
    if op in _NATIVE or (op is ops.FPEXT and args[0].type in FLOATS):
        return build.place(value)
    if op is ops.FPTRUNC and type in FLOATS:
        return build.keep(NARROW, type, list(args))
    if op in _LEFT_TO_LIBRARY:
        return call_c_library(build, value)
    if op is ops.BITCAST:
        slot = build.alloca(X86_FP80)
        build.store(slot, args[0])
        return build.load(type, slot)
    if op in (ops.SITOFP, ops.UITOFP) and args[0].type.bits <= 64:
        return _from_integer(build, args[0], op is ops.SITOFP)
    if op in (ops.FPTOSI, ops.FPTOUI) and type.bits <= 64:
        return _to_integer(build, value)
    return None


def _from_integer(build: Legalizer, integer: Value, is_signed: bool) -> Value:
    number = build.keep(ops.SITOFP, X86_FP80, [build.resize(integer, I64, is_signed)])
    if is_signed or integer.type is not I64:
        return number
    is_large = build.icmp("slt", integer, 0)
    return build.fadd(number, build.select(is_large, power_of_two(X86_FP80, 64), zero(X86_FP80)))


def _to_integer(build: Legalizer, value: Value) -> Value | None:
    number, type = value.args[0], value.type
    has_fisttp = "sse3" in build.legality.features  # type: ignore[attr-defined]
    if has_fisttp and value.op is ops.FPTOSI and type in WORDS:
        return build.keep(NARROW, type, [number])
    if type is not I64:
        return build.trunc(build.fptosi(number, I64), type)
    return None if has_fisttp else build.trunc(build.fptosi(number, I128), I64)
