"""Operations on whole vector registers: what `Legality.lower_vector` is asked for.

Their types are legal, and they differ from the IR's in these ways:

- ICMP and FCMP give `Legality.mask_form` of their operands' type, and SELECT takes that.
- A conversion between registers with different numbers of lanes works on the low lanes that both have.
  To FPEXT and FPTRUNC, a lane of i16 is a `half`.
- SHUFFLE's operands have one type, and its result may be a register of another size.
- EXTRACT_LANE and INSERT_LANE have the lane's number in `aux`, in place of an operand.
- GATHER and SCATTER take a pointer and a register of signed indices in place of the addresses, and have
  the scale in `aux`. They work on the low lanes that both registers have.
- Mask registers meet AND, OR, XOR and SHUFFLE, and SEXT and ZEXT to a vector register.

A target must have the bitwise operations, ADD, SUB, ICMP, FCMP, SELECT, SPLAT, the two lane operations, the
integer conversions, PACK and MASK_BITS; and for mask registers BITS_MASK and the shuffles that cut and join.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import NSW
from jitney.ir.types import I1, integer, vector
from jitney.ir.values import constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

    Pick = tuple[Value, int] | None  # a register and one of its lanes, or anything

PACK = ops.Op("pack", "safe")  # two registers, truncated to half their lane width and joined; flags as TRUNC
MASK_BITS = ops.Op("mask_bits", "safe")  # one bit for each lane of a mask, in an i32 or i64; the rest are any
BITS_MASK = ops.Op("bits_mask", "safe")  # the opposite, for mask registers


def require(
    build: Legalizer, op: ops.Op, type: Type, args: list[Value], aux: Any = None, flags: int = 0
) -> Value:
    """An operation that every target has."""
    result = build.on_registers(op, type, args, aux, flags)
    assert result is not None, f"the target lacks {op} on {type}"
    return result


def with_lane_bits(type: Type, bits: int) -> Type:
    return vector(integer(bits), type.bits // bits)


def resized(type: Type, bits: int) -> Type:
    """A register of another size with the same kind of lanes."""
    return vector(type.lane, bits // type.lane.bits)


def uncast(value: Value) -> Value:
    """The value whose register this one is."""
    while value.op is ops.BITCAST and (value.type.is_vector or value.args[0].type.is_vector):
        value = value.args[0]
    return value


def cast(build: Legalizer, value: Value, type: Type) -> Value:
    """The same register under another type, which may be of another size, or a float for its lowest lane.

    This is a BITCAST that the selector needs no instruction for. Bits that it adds hold anything.
    """
    if value.type is type:
        return value
    value = uncast(value)
    if value.op is ops.UNDEF:
        return undef(type)
    if value.op is ops.CONST:
        return constant_from_bits(type, constant_bits(value), value.type.bits)
    if value.type is type:
        return value
    if not value.type.is_vector and not type.is_vector:  # between scalars, BITCAST means something else
        value = cast(build, value, build.legality.register(value.type, 2))
    return build.keep(ops.BITCAST, type, [value])


def constant_bits(value: Value) -> int:
    """All the lanes of a constant as one number."""
    if not value.type.is_vector:
        return int(value.aux)
    width = value.type.lane.bits
    return sum([lane << width * index for index, lane in enumerate(value.aux)])


def constant_from_bits(type: Type, bits: int, length: int) -> Value:
    """The opposite. Bits that are too few for the type are repeated."""
    while length < type.bits:
        bits, length = bits << length | bits, 2 * length
    if not type.is_vector:
        return constant(type, bits)
    lane = type.lane
    return constant(type, tuple([bits >> at & lane.mask for at in range(0, type.bits, lane.bits)]))


def lane_picks(parts: Sequence[Value], count: int) -> list[Pick]:
    """Where the first lanes of some registers are."""
    per = parts[0].type.count
    return [(parts[index // per], index % per) for index in range(count)]


def pick_registers(build: Legalizer, register: Type, picks: Sequence[Pick]) -> list[Value]:
    """As many registers as it takes to hold the picked lanes."""
    per = register.count
    padded = [*picks, *[None] * (-len(picks) % per)]
    return [_pick_register(build, register, padded[at : at + per]) for at in range(0, len(padded), per)]


def _sources(picks: Sequence[Pick]) -> list[Value]:
    return list({pick[0]: None for pick in picks if pick and pick[0].op is not ops.UNDEF})


def _pick_register(build: Legalizer, type: Type, picks: Sequence[Pick]) -> Value:
    if picks[0] and picks[0][0].type is type and picks == lane_picks([picks[0][0]], type.count):
        return picks[0][0]  # the commonest case by far, and the quickest to see
    sources = _sources(picks)
    picks = [pick if pick and pick[0].op is not ops.UNDEF else None for pick in picks]
    if all(source.op is ops.CONST for source in sources):
        lanes = [pick[0].aux[pick[1]] for pick in picks if pick]
        bits = tuple([pick[0].aux[pick[1]] if pick else lanes[0] for pick in picks]) if lanes else None
        return undef(type) if bits is None else constant(type, bits)
    if len(sources) == 1 and all(pick is None or pick[1] == index for index, pick in enumerate(picks)):
        return cast(build, sources[0], type)
    if len(sources) > 2:
        return _pick_register(build, type, _with_fewer_sources(build, type, picks, sources))
    widest = max([source.type for source in sources], key=lambda type: type.count)
    operands = [*[cast(build, source, widest) for source in sources], undef(widest)][:2]
    mask = tuple([sources.index(pick[0]) * widest.count + pick[1] if pick else -1 for pick in picks])
    result = build.on_registers(ops.SHUFFLE, type, operands, mask)
    if result is None:
        result = undef(type)
        for index, pick in enumerate(picks):
            if pick:
                result = build.insert_lane(result, build.extract_lane(*pick), index)
    return result


def _with_fewer_sources(
    build: Legalizer, type: Type, picks: Sequence[Pick], sources: list[Value]
) -> list[Pick]:
    """The same lanes, from two registers that are each picked from fewer."""
    half = type.count // 2
    low, high = picks[:half], picks[half:]
    narrower = vector(type.lane, half)
    if (narrower in build.legality.types or type.lane is I1) and not {*_sources(low)} & {*_sources(high)}:
        return lane_picks([_pick_register(build, narrower, side) for side in (low, high)], type.count)
    firsts = sources[: (len(sources) + 1) // 2]
    sides = [
        [pick if pick and (pick[0] in firsts) == side else None for pick in picks] for side in (True, False)
    ]
    if len(sources) == 3 and build.legality.has_masks:  # such a machine permutes two registers at once
        first = _pick_register(build, type, sides[0])
        return [(first, index) if pick else other for index, (pick, other) in enumerate(zip(*sides))]
    result: list[Pick] = [None] * type.count
    for side in sides:
        # Four sources are most often interleaved, which is best done in two rounds, with no gaps in the first.
        places = [index for index, pick in enumerate(side) if pick]
        is_packed = len(sources) == 4 and type.lane.bits < 32
        packed = [*filter(None, side), *[None] * (type.count - len(places))] if is_packed else side
        register = _pick_register(build, type, packed)
        for position, index in enumerate(places):
            result[index] = (register, position if is_packed else index)
    return result


def mask_parts(build: Legalizer, mask: Value, form: Type) -> Sequence[Value]:
    """The registers of a mask, in a form that may not be its own."""
    count = mask.type.count
    if mask.op is ops.UNDEF:
        return [undef(form)] * -(-count // form.count)
    if mask.op is ops.CONST:
        lanes = constant(vector(form.lane, count), tuple([form.lane.mask * bit for bit in mask.aux]))
        return pick_registers(build, form, lane_picks([lanes], count))
    parts = build.parts(mask)
    if parts[0].type is form:
        return parts
    if form.lane is I1:
        return pick_registers(build, form, lane_picks(parts, count))
    lanes, wanted = build.join(vector(parts[0].type.lane, count), parts), vector(form.lane, count)
    if wanted.bits > lanes.type.bits:
        return build.parts(build.sext(lanes, wanted))
    return build.parts(build.emit(ops.TRUNC, wanted, [lanes], None, NSW))


def mask_for(build: Legalizer, mask: Value, data: Type) -> Sequence[Value]:
    """The registers of a mask, one for each register of a vector of the given type."""
    legality = build.legality
    return mask_parts(build, mask, legality.mask_form(legality.register(data.lane, data.count)))
