"""The compare-exchange of 128 bits, on which the legalizer builds every atomic access of that size."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import InlineAsm
from jitney.ir.types import I64, I128, struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

# A pair is read atomically only if the store that follows succeeds, so a mismatch stores the old pair back.
_LOOP = InlineAsm(
    """1: ldaxp $0, $1, [$4]
    cmp $0, $5
    ccmp $1, $6, #0, eq
    csel $2, $7, $0, eq
    csel $3, $8, $1, eq
    stlxp w17, $2, $3, [$4]
    cbnz w17, 1b""",
    "=&r,=&r,=&r,=&r,r,r,r,r,r,~{x17},~{cc},~{memory}",
    (None,) * 5,
)


def lower(build: Legalizer, value: Value) -> Value | None:
    if value.type is not I128:
        return None
    address, expected, new = value.args
    results = build.emit(
        ops.ASM, struct([I64] * 4), [address, *build.parts(expected), *build.parts(new)], _LOOP
    )
    return build.join(I128, build.parts(results)[:2])
