"""Vectors of i1.

A mask stays in the form that made it: one part for each register that was compared. The part is a mask
register if the target has them, and otherwise a vector register whose lanes are 0 or -1. A user that wants
another form converts it (`registers.mask_parts`), so a comparison feeds a select of its own width for free.
"""

from __future__ import annotations

from jitney.codegen.legalize.legality import power_of_two_above
from jitney.codegen.legalize.scalars import promote
from jitney.codegen.legalize.vectors.operations import expand_or_scatter
from jitney.codegen.legalize.vectors.registers import (
    BITS_MASK,
    MASK_BITS,
    lane_picks,
    mask_for,
    mask_parts,
    pick_registers,
    require,
)
from jitney.codegen.legalize.vectors.shuffles import splatted_lane, take
from jitney.ir import ops
from jitney.ir.types import I1, I8, I32, I64, integer, vector
from jitney.ir.values import constant, undef, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer, PartialRule
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_MASKED_ACCESSES = (ops.MASKED_LOAD, ops.MASKED_STORE, ops.GATHER, ops.SCATTER)
_ALL_OF = (ops.AND, ops.MUL, ops.UMIN, ops.SMAX)
_ANY_OF = (ops.OR, ops.UMAX, ops.SMIN)


def lower(build: Legalizer, value: Value) -> Value:
    return _RULES.get(value.op, _compute_in_lanes)(build, value) or expand_or_scatter(build, value)


def _compute_in_lanes(build: Legalizer, value: Value) -> Value | None:
    """Arithmetic on i1, and conversions between it and floats."""
    is_on_masks = value.args[0].type.lane is I1 or value.op in (ops.FPTOSI, ops.FPTOUI)
    return promote(build, value, value.type.with_lane(I8)) if is_on_masks else None


def _form(build: Legalizer, *masks: Value) -> Type:
    """The form in which to combine masks: that of the one with the fewest registers."""
    computed = [mask for mask in masks if mask.op is not ops.CONST and mask.op is not ops.UNDEF]
    return min([build.parts(mask) for mask in computed or masks], key=len)[0].type


def _to_lanes(build: Legalizer, mask: Value, lane: Type) -> Value:
    return build.sext(mask, mask.type.with_lane(lane))


def _natural_lane(build: Legalizer, *masks: Value) -> Type:
    lane = _form(build, *masks).lane
    return integer(min(max(128 // power_of_two_above(masks[0].type.count), 8), 32)) if lane is I1 else lane


def _from_lanes(build: Legalizer, lanes: Value) -> Value:
    """The mask for lanes that are 0 or -1."""
    if build.legality.has_masks:
        return build.icmp("slt", lanes, 0)
    return build.join(lanes.type.with_lane(I1), build.parts(lanes))


def _compare(build: Legalizer, value: Value) -> Value | None:
    left, right = value.args
    if left.type.lane is I1:
        return _compute_in_lanes(build, value)
    pairs = list(zip(build.parts(left), build.parts(right)))
    form = build.legality.mask_form(pairs[0][0].type)
    return build.join(value.type, [require(build, value.op, form, list(pair), value.aux) for pair in pairs])


def _combine(build: Legalizer, value: Value) -> Value:
    form = _form(build, *value.args)
    pairs = zip(*[mask_parts(build, arg, form) for arg in value.args])
    return build.join(value.type, [require(build, value.op, form, list(pair)) for pair in pairs])


def _select(build: Legalizer, value: Value) -> Value:
    condition, if_true, if_false = value.args
    if value.type.lane is not I1:
        rows = zip(mask_for(build, condition, value.type), build.parts(if_true), build.parts(if_false))
        return build.join(value.type, [require(build, ops.SELECT, row[1].type, list(row)) for row in rows])
    if not condition.type.is_vector:
        condition = build.splat(condition, value.type.count)
    if if_true is constant(value.type, 1):
        return build.or_(condition, if_false)
    return build.or_(build.and_(condition, if_true), build.and_(build.not_(condition), if_false))


def _extend(build: Legalizer, value: Value) -> Value:
    parts = mask_for(build, value.args[0], value.type)
    if build.legality.has_masks:
        register = build.legality.register(value.type.lane, value.type.count)
        return build.join(value.type, [require(build, value.op, register, [part]) for part in parts])
    lanes = build.join(value.type, parts)
    return lanes if value.op is ops.SEXT else build.and_(lanes, 1)


def _truncate(build: Legalizer, value: Value) -> Value:
    return build.icmp("eq", build.and_(value.args[0], 1), 1)


def _freeze(build: Legalizer, value: Value) -> Value:
    return zero(value.type) if value.args[0].op is ops.UNDEF else value.args[0]


def _to_bits(build: Legalizer, mask: Value) -> Value:
    parts, whole = build.parts(mask), integer(mask.type.count)
    per = parts[0].type.count
    word = I64 if per > 32 else I32
    if len(parts) == 1:
        return build.trunc(require(build, MASK_BITS, word, [parts[0]]), whole)
    bits = zero(whole)
    for index, part in enumerate(parts):
        some = build.and_(require(build, MASK_BITS, word, [part]), (1 << per) - 1)
        bits = build.or_(bits, build.shl(build.resize(some, whole), index * per))
    return bits


def _from_bits(build: Legalizer, bits: Value) -> Value:
    count = bits.type.bits
    type = vector(I1, count)
    if build.legality.has_masks:
        form = build.part_types(type)[0]
        words = [
            build.resize(build.lshr(bits, at), I64 if form.count > 32 else I32) for at in range(0, count, 64)
        ]
        return build.join(type, [require(build, BITS_MASK, form, [word]) for word in words])
    # Give each lane the piece of the number that has its bit, and test that bit.
    lane = I32 if count <= 8 else I8
    pieces = vector(lane, max(-(-count // lane.bits), 2))
    source = build.bitcast(build.zext(bits, integer(pieces.bits)), pieces)
    spread = build.shuffle(source, undef(pieces), [index // lane.bits for index in range(count)])
    chosen = constant(spread.type, tuple([1 << index % lane.bits for index in range(count)]))
    return build.icmp("eq", build.and_(spread, chosen), chosen)


def _bitcast(build: Legalizer, value: Value) -> Value:
    source, type = value.args[0], value.type
    if source.type is type:
        return source
    if source.type.lane is I1:
        return build.bitcast(_to_bits(build, source), type)
    return _from_bits(build, build.bitcast(source, integer(type.count)))


def _load(build: Legalizer, value: Value) -> Value:
    return _from_bits(build, build.load(integer(value.type.count), value.args[0], value.aux, value.flags))


def _store(build: Legalizer, value: Value) -> Value:
    return build.store(value.args[0], _to_bits(build, value.args[1]), value.aux, value.flags)


def _splat(build: Legalizer, value: Value) -> Value:
    if build.legality.has_masks:
        return _from_bits(build, build.sext(value.args[0], integer(value.type.count)))
    lane = build.part_types(value.type)[0].lane
    return _from_lanes(build, build.splat(build.sext(value.args[0], lane), value.type.count))


def _shuffle(build: Legalizer, value: Value) -> Value:
    if scalar := splatted_lane(build, value):
        return build.splat(scalar, value.type.count)
    picks, first = value.aux, value.args[0]
    if build.legality.has_masks and _cuts_or_joins(picks, first.type.count):
        sources = [pick for arg in value.args for pick in lane_picks(build.parts(arg), arg.type.count)]
        form = build.part_types(value.type)[0]
        return build.join(value.type, pick_registers(build, form, sources[picks[0] : picks[-1] + 1]))
    lane = _natural_lane(build, *value.args)
    low, high = (_to_lanes(build, arg, lane) for arg in value.args)
    return _from_lanes(build, build.shuffle(low, high, picks))


def _cuts_or_joins(picks: tuple[int, ...], count: int) -> bool:
    """Whether a shuffle takes an aligned run of lanes, in sizes that are powers of two."""
    start, length = picks[0], len(picks)
    is_aligned = length.bit_count() == count.bit_count() == 1 and start % length == 0
    return is_aligned and picks == tuple(range(start, start + length))


def _extract_lane(build: Legalizer, value: Value) -> Value:
    mask, index = value.args
    bits = _to_bits(build, mask)
    wide = build.zext(bits, integer(max(power_of_two_above(mask.type.count), 32)))
    return build.trunc(build.lshr(wide, build.resize(index, wide.type)), I1)


def _insert_lane(build: Legalizer, value: Value) -> Value:
    mask, scalar, index = value.args
    lanes = _to_lanes(build, mask, _natural_lane(build, mask))
    changed = build.emit(ops.INSERT_LANE, lanes.type, [lanes, build.sext(scalar, lanes.type.lane), index])
    return _from_lanes(build, changed)


def _reduce(build: Legalizer, value: Value) -> Value:
    mask = value.args[0]
    op = ops.AND if value.aux in _ALL_OF else ops.OR if value.aux in _ANY_OF else ops.XOR
    if len(build.parts(mask)) > 1 and mask.type.count.bit_count() == 1:
        half = mask.type.count // 2
        halves = build.binary(op, take(build, mask, 0, half), take(build, mask, half, half))
        return build.emit(ops.REDUCE, I1, [halves], op)
    bits = _to_bits(build, mask)
    if op is ops.XOR:
        return build.trunc(build.unary(ops.CTPOP, bits), I1)
    return build.icmp("eq", bits, -1) if op is ops.AND else build.icmp("ne", bits, 0)


def _access(build: Legalizer, value: Value) -> Value:
    from jitney.codegen.legalize.vectors import memory

    return memory.lower(build, value)


_RULES: dict[ops.Op, PartialRule] = {
    **dict.fromkeys((ops.ICMP, ops.FCMP), _compare),
    **dict.fromkeys((ops.AND, ops.OR, ops.XOR), _combine),
    **dict.fromkeys((ops.SEXT, ops.ZEXT), _extend),
    **dict.fromkeys(_MASKED_ACCESSES, _access),
    ops.SELECT: _select,
    ops.TRUNC: _truncate,
    ops.FREEZE: _freeze,
    ops.BITCAST: _bitcast,
    ops.LOAD: _load,
    ops.STORE: _store,
    ops.SPLAT: _splat,
    ops.SHUFFLE: _shuffle,
    ops.EXTRACT_LANE: _extract_lane,
    ops.INSERT_LANE: _insert_lane,
    ops.REDUCE: _reduce,
}
