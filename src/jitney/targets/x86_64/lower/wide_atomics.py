"""The compare-exchange of 128 bits, on which the legalizer builds every atomic access of that size."""

from __future__ import annotations

from jitney.ir.types import I64, I128
from jitney.targets.x86_64.lower.special import Special, emit_several
from jitney.targets.x86_64.lower.units import RAX, RBX, RCX, RDX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

_COMPARE_EXCHANGE = Special("lock cmpxchg16b", inputs=(RAX, RDX, RBX, RCX), outputs=(RAX, RDX))


def lower(build: Legalizer, value: Value) -> Value | None:
    if value.type is not I128:
        return None
    address, expected, new = value.args
    operands = [address, *build.parts(expected), *build.parts(new)]
    return build.join(I128, emit_several(build, _COMPARE_EXCHANGE, [I64, I64], operands))
