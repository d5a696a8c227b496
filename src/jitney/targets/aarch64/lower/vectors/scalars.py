"""Scalar operations that only the vector unit has."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.types import HALF, I8, I16, vector
from jitney.targets.aarch64.lower.vectors.comparisons import across_lanes
from jitney.targets.aarch64.lower.vectors.instructions import Emitter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value


def lower(build: Legalizer, value: Value) -> Value:
    neon, type, source = Emitter(build), value.type, value.args[0]
    if value.op is ops.FPTRUNC:
        return build.join(HALF, [build.extract_lane(neon("fcvt", vector(I16, 8), source, views="h d"), 0)])
    is_long = type.bits == 64
    data = neon("fmov", vector(I8, 16), source, views="d x" if is_long else "s w")
    total = across_lanes(neon, "add", neon("cnt", data.type, data, views="8b"), "8b")
    return neon("fmov", type, total, views="x d" if is_long else "w s")
