"""Generic intrinsics that have no opcode of their own. Those that only have an effect are the selector's."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value


def lower(build: Legalizer, value: Value) -> Value:
    legality = build.legality
    if value.type not in legality.results or not legality.types.issuperset([arg.type for arg in value.args]):
        raise build.refuse(value)
    return build.place(value)
