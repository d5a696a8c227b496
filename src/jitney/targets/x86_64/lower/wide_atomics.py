"""Atomic accesses of 128 bits, all through `cmpxchg16b`."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.types import I64, I128, VOID
from jitney.ir.values import undef, zero
from jitney.targets.x86_64.lower.special import Special, emit_several
from jitney.targets.x86_64.lower.units import RAX, RBX, RCX, RDX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

_COMPARE_EXCHANGE = Special("lock cmpxchg16b", inputs=(RAX, RDX, RBX, RCX), outputs=(RAX, RDX))


def lower(build: Legalizer, value: Value) -> Value | None:
    op, args = value.op, value.args
    if op is ops.COMPARE_EXCHANGE and value.type is I128:
        operands = [args[0], *build.parts(args[1]), *build.parts(args[2])]
        return build.join(I128, emit_several(build, _COMPARE_EXCHANGE, [I64, I64], operands))
    if op is ops.LOAD and value.aux.ordering:
        return build.emit(ops.COMPARE_EXCHANGE, I128, [args[0], zero(I128), zero(I128)], value.aux.ordering)
    if op is ops.STORE and value.aux.ordering:
        build.emit(ops.ATOMIC_UPDATE, I128, list(args), ("xchg", value.aux.ordering))
        return undef(VOID)
    return None
