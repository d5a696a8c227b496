"""Vectors whose lanes suit the registers. An operation is done on each register in turn.

If the target lacks it, it is expanded into others, and only as a last resort done lane by lane.
"""

from __future__ import annotations

from jitney.codegen.legalize.vectors.conversions import CONVERSIONS, bitcast, convert
from jitney.codegen.legalize.vectors.registers import require
from jitney.codegen.legalize.vectors.shuffles import extract_lane, insert_lane, shuffle
from jitney.ir import ops
from jitney.ir.types import I1, integer
from jitney.ir.values import zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer, PartialRule
    from jitney.ir.values import Value


def lower(build: Legalizer, value: Value) -> Value:
    return _RULES.get(value.op, _register_by_register)(build, value) or expand_or_scatter(build, value)


def expand_or_scatter(build: Legalizer, value: Value) -> Value:
    from jitney.codegen.legalize.scalars import expand

    result = expand(build, value)
    if result is None:
        from jitney.codegen.legalize.vectors.scattered import lane_by_lane

        result = lane_by_lane(build, value)
    return result


def _register_by_register(build: Legalizer, value: Value) -> Value | None:
    if value.op is ops.MATH:
        return None
    results = []
    for row in zip(*[build.parts(arg) for arg in value.args]):
        result = build.on_registers(value.op, row[0].type, list(row), value.aux, value.flags)
        if result is None:
            return None
        results.append(result)
    return build.join(value.type, results)


def _add(build: Legalizer, value: Value) -> Value | None:
    """Without mask registers a true lane is -1 already, so subtract that rather than add 1."""
    for total, step in (value.args, value.args[::-1]):
        made = build.origin(step)
        if (
            made.op is ops.ZEXT
            and made.args[0].type is value.type.with_lane(I1)
            and not build.legality.has_masks
        ):
            return build.sub(total, build.sext(made.args[0], value.type))
    return _register_by_register(build, value)


def _freeze(build: Legalizer, value: Value) -> Value:
    parts = build.parts(value.args[0])
    return build.join(value.type, [zero(part.type) if part.op is ops.UNDEF else part for part in parts])


def _splat(build: Legalizer, value: Value) -> Value:
    if value.args[0].op is ops.CONST:
        return build.splat(value.args[0], value.type.count)
    types = build.part_types(value.type)
    return build.join(value.type, [require(build, ops.SPLAT, types[0], [value.args[0]])] * len(types))


def _select_whole(build: Legalizer, value: Value) -> Value:
    """One condition for all lanes."""
    condition, if_true, if_false = value.args
    if build.legality.has_masks:
        return build.select(build.splat(condition, value.type.count), if_true, if_false)
    lanes = build.splat(build.sext(condition, integer(value.type.lane.bits)), value.type.count)
    return build.select(
        build.join(value.type.with_lane(condition.type), build.parts(lanes)), if_true, if_false
    )


def _access(build: Legalizer, value: Value) -> Value:
    from jitney.codegen.legalize.vectors import memory

    return memory.lower(build, value)


def _reduce(build: Legalizer, value: Value) -> Value:
    from jitney.codegen.legalize.vectors.reductions import reduce

    return reduce(build, value)


_RULES: dict[ops.Op, PartialRule] = {
    **dict.fromkeys(CONVERSIONS, convert),
    ops.ADD: _add,
    ops.BITCAST: bitcast,
    ops.SHUFFLE: shuffle,
    ops.EXTRACT_LANE: extract_lane,
    ops.INSERT_LANE: insert_lane,
    ops.SPLAT: _splat,
    ops.FREEZE: _freeze,
    ops.SELECT: _select_whole,
    ops.LOAD: _access,
    ops.STORE: _access,
    ops.REDUCE: _reduce,
}
