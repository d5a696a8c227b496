"""Reductions: fold the upper half of a vector onto the lower until one lane is left."""

from __future__ import annotations

from jitney.codegen.legalize.legality import power_of_two_above
from jitney.codegen.legalize.vectors.shuffles import take
from jitney.ir import ops
from jitney.ir.flags import REASSOCIATE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

# Where a lane may not simply count twice, the number that changes nothing
_IDENTITIES = {ops.ADD: 0, ops.XOR: 0, ops.MUL: 1, ops.FADD: -0.0, ops.FMUL: 1.0}


def reduce(build: Legalizer, value: Value) -> Value:
    op, lanes, flags = value.aux, value.args[-1], value.flags
    has_start = len(value.args) == 2
    if has_start and not flags & REASSOCIATE:
        return reduce_in_order(build, value)
    count = lanes.type.count
    width = power_of_two_above(count)
    if width > count:
        filler = build.constant(lanes.type, _IDENTITIES[op]) if op in _IDENTITIES else lanes
        lanes = build.shuffle(lanes, filler, range(width))
    while width > 1:
        width //= 2
        size = max(width, 2)  # a vector of one lane would leave its register too early
        lanes = build.binary(op, take(build, lanes, 0, size), take(build, lanes, width, size), flags)
    result = build.extract_lane(lanes, 0)
    if not has_start or value.args[0] is build.constant(value.type, _IDENTITIES[op]):
        return result
    return build.binary(op, value.args[0], result, flags)


def reduce_in_order(build: Legalizer, value: Value) -> Value:
    lanes = value.args[-1]
    result, *rest = [
        *value.args[:-1],
        *[build.extract_lane(lanes, index) for index in range(lanes.type.count)],
    ]
    for lane in rest:
        result = build.binary(value.aux, result, lane, value.flags)
    return result
