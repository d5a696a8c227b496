"""Conversions between floats and unsigned 64-bit integers, for which AVX-512 has instructions."""

from __future__ import annotations

from jitney.codegen.legalize.legality import FLOATS
from jitney.ir.types import I64, vector
from jitney.ir.values import zero
from jitney.targets.x86_64.lower.vectors.instructions import Emitter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value


def lower(build: Legalizer, value: Value) -> Value | None:
    source, type = value.args[0], value.type
    if source.type is I64 and type in FLOATS:
        # The upper lanes come from a zero, so that the result waits for no earlier one.
        return Emitter(build)("vcvtusi2s" + "sd"[type.size == 8], type, zero(vector(I64, 2)), source)
    if type is I64 and source.type in FLOATS:
        return Emitter(build)(f"vcvtts{'sd'[source.type.size == 8]}2usi", type, source)
    return None
