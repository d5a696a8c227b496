"""Conversions and bitcasts of vectors. The side with the wider lanes decides how many lanes go at a time."""

from __future__ import annotations

from jitney.codegen.legalize.memory import can_reload, load_at
from jitney.codegen.legalize.vectors.registers import PACK, cast, lane_picks, pick_registers, require
from jitney.ir import ops
from jitney.ir.flags import NSW, NUW
from jitney.ir.types import I32, I64, integer, vector
from jitney.ir.values import undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

CONVERSIONS = (
    ops.ZEXT, ops.SEXT, ops.TRUNC, ops.FPEXT, ops.FPTRUNC, ops.SITOFP, ops.UITOFP, ops.FPTOSI, ops.FPTOUI,
    ops.FPTOSI_SAT, ops.FPTOUI_SAT,
)  # fmt: skip


def convert(build: Legalizer, value: Value) -> Value | None:
    op, source, type = value.op, value.args[0], value.type
    if op is ops.TRUNC and len(build.parts(source)) > 1:
        return _pack(build, value)
    if op in (ops.SITOFP, ops.UITOFP) and source.type.lane.bits < 32:
        return build.sitofp(build.resize(source, type.with_lane(I32), op is ops.SITOFP), type)
    if op in (ops.FPTOSI, ops.FPTOUI) and type.lane.bits < 32:
        fits = NSW if op is ops.FPTOSI else NUW
        return build.emit(ops.TRUNC, type, [build.fptosi(source, type.with_lane(I32))], None, fits)
    return convert_lanes(build, op, source, type, value.flags)


def convert_lanes(build: Legalizer, op: ops.Op, source: Value, type: Type, flags: int = 0) -> Value | None:
    register, count = build.legality.register, type.count
    per = min(register(source.type.lane, count).count, register(type.lane, count).count)
    inputs = lane_picks(build.parts(source), count)
    lane, outputs = source.type.lane, []
    is_cut = per < min(register(lane, count).count, count) and count % per == 0
    is_reloaded = is_cut and build.legality.converts_from_memory and can_reload(build, source)
    for start in range(0, count, per):
        if is_reloaded:
            operand = [*build.parts(load_at(build, source, vector(lane, per), start * lane.size))]
        else:
            operand = pick_registers(build, register(lane, per), inputs[start : start + per])
        result = build.on_registers(op, register(type.lane, per), operand, None, flags)
        if result is None:
            return None
        outputs += lane_picks([result], per)
    return build.join(type, pick_registers(build, register(type.lane, count), outputs[:count]))


def _pack(build: Legalizer, value: Value) -> Value:
    """Halve the lanes, which makes one register of two, and go on from there."""
    source, type = value.args[0], value.type
    parts = [*build.parts(source), undef(build.parts(source)[0].type)]
    halved = type.with_lane(integer(source.type.lane.bits // 2))
    flags = value.flags | (NSW if value.flags & NUW and halved is not type else 0)
    register = build.legality.register(halved.lane, type.count)
    packed = [
        require(build, PACK, register, list(pair), None, flags) for pair in zip(parts[::2], parts[1::2])
    ]
    result = build.join(halved, packed)
    return result if halved is type else build.emit(ops.TRUNC, type, [result], None, value.flags)


def bitcast(build: Legalizer, value: Value) -> Value:
    source, type = value.args[0], value.type
    register = build.legality.register
    if source.type.is_vector and type.is_vector:
        return build.join(
            type, [cast(build, part, register(type.lane, type.count)) for part in build.parts(source)]
        )
    # The scalar side is a lane, or several lanes of i64.
    scalar = source.type if type.is_vector else type
    lane = scalar if scalar in build.legality.types else I64
    count = -(-scalar.bits // lane.bits)
    words, whole = vector(lane, max(count, 2)), integer(count * lane.bits) if scalar.is_int else scalar
    if type.is_vector:
        lanes = undef(words)
        for index, word in enumerate(build.parts(build.zext(source, whole))):
            lanes = build.insert_lane(lanes, word, index)
        return build.join(
            type, [cast(build, part, register(type.lane, type.count)) for part in build.parts(lanes)]
        )
    lanes = build.join(
        words, [cast(build, part, register(lane, words.count)) for part in build.parts(source)]
    )
    return build.trunc(build.join(whole, [build.extract_lane(lanes, index) for index in range(count)]), type)
