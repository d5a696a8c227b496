"""Operations that are better done on a whole vector than on each of its registers alone."""

from __future__ import annotations

from jitney.codegen.legalize.legality import INTEGERS, VECTOR
from jitney.codegen.legalize.vectors.known import averaged, clamped, narrowed
from jitney.codegen.legalize.vectors.registers import with_lane_bits
from jitney.ir import ops
from jitney.ir.types import I1, I32, integer
from jitney.targets.aarch64.lower.vectors.comparisons import across_lanes
from jitney.targets.aarch64.lower.vectors.conversions import narrow
from jitney.targets.aarch64.lower.vectors.instructions import Emitter, half_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

_ACROSS = {ops.ADD: "add", ops.SMIN: "smin", ops.SMAX: "smax", ops.UMIN: "umin", ops.UMAX: "umax"}
_ACROSS_MASKS = {ops.OR: "umax", ops.AND: "umin"}


def lower(build: Legalizer, value: Value) -> Value | None:
    neon, source = Emitter(build), value.args[-1]
    if value.op is ops.REDUCE:
        return _reduce(neon, value, source) if source.type.count > 1 else None
    if build.kind_of(value) != VECTOR:
        return None
    if value.op is ops.TRUNC:
        return _average(neon, value) or _saturation(neon, value)
    if value.op is ops.ABS:
        return _distance(neon, value)
    if value.type.lane.bits > 2 * source.type.lane.bits:  # in steps, so that registers share the early ones
        halfway = build.emit(value.op, value.type.with_lane(integer(value.type.lane.bits // 2)), [source])
        return build.emit(value.op, value.type, [halfway])
    return None


def _reduce(neon: Emitter, value: Value, lanes: Value) -> Value | None:
    build, is_mask = neon.build, lanes.type.lane is I1
    stem = (_ACROSS_MASKS if is_mask else _ACROSS).get(value.aux)
    if stem is None or not (is_mask or lanes.type.lane in INTEGERS):
        return None
    result, *rest = build.parts(lanes)
    is_half = 2 * lanes.type.count == result.type.count and lanes.type.count > 2
    if lanes.type.count % result.type.count and not is_half:
        return None
    if result.type.lane.bits == 64 and not is_mask and value.aux is not ops.ADD:
        return None
    for part in rest:
        result = build.binary(value.aux, result, part)
    if is_mask and result.type.lane.bits == 64:
        result = neon.lanes(result, 32)
    total = across_lanes(neon, stem, result, half_view(result.type) if is_half else "")
    return build.trunc(neon("fmov", I32, total, views="w s"), I1) if is_mask else build.extract_lane(total, 0)


def _on_pairs(neon: Emitter, name: str, left: Value, right: Value) -> Value:
    pairs = zip(neon.build.parts(left), neon.build.parts(right))
    return neon.build.join(left.type, [neon(name, pair[0].type, *pair) for pair in pairs])


def _average(neon: Emitter, value: Value) -> Value | None:
    shift = neon.build.origin(value.args[0])
    terms = averaged(neon.build, shift, value.type) if shift.op is ops.LSHR else None
    return _on_pairs(neon, "urhadd", *terms) if terms else None


def _saturation(neon: Emitter, value: Value) -> Value | None:
    build, type = neon.build, value.type
    source, is_signed = clamped(build, build.origin(value.args[0]), type.lane)
    if source is None:
        return None
    parts = list(build.parts(source))
    while parts[0].type.lane is not type.lane:
        register = with_lane_bits(parts[0].type, parts[0].type.lane.bits // 2)
        name = "sqxtn" if is_signed or register.lane is not type.lane else "sqxtun"
        lows, highs = [narrow(neon, name, register, part) for part in parts[::2]], parts[1::2]
        parts = [neon.update(name + "2", *pair) for pair in zip(lows, highs)] + lows[len(highs) :]
    return build.join(type, parts)


def _distance(neon: Emitter, value: Value) -> Value | None:
    """The absolute difference of two extended numbers fits their own width."""
    build = neon.build
    difference = build.origin(value.args[0])
    made = build.origin(difference.args[0]) if difference.op is ops.SUB else value
    if made.op not in (ops.ZEXT, ops.SEXT) or made.args[0].type.lane not in INTEGERS:
        return None
    type = value.type.with_lane(made.args[0].type.lane)
    left, right = (narrowed(build, arg, made.op, type) for arg in difference.args)
    if not left or not right:
        return None
    return build.zext(_on_pairs(neon, "uabd" if made.op is ops.ZEXT else "sabd", left, right), value.type)
