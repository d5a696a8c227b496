"""Moving lanes within and between vectors, and the arithmetic on lane numbers that targets match with."""

from __future__ import annotations

from jitney.codegen.legalize.legality import power_of_two_above
from jitney.codegen.legalize.memory import can_reload, load_at
from jitney.codegen.legalize.vectors.registers import lane_picks, pick_registers, require
from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.types import I32, I64, array, integer
from jitney.ir.values import constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

    Picks = Sequence[int]  # for each lane, one of both operands' lanes, or -1 for any


def take(build: Legalizer, lanes: Value, start: int, count: int) -> Value:
    """Consecutive lanes. Those past the end hold anything."""
    if start == 0 and count == lanes.type.count:
        return lanes
    picks = [index if index < lanes.type.count else -1 for index in range(start, start + count)]
    return build.shuffle(lanes, undef(lanes.type), picks)


def known_lane(build: Legalizer, lanes: Value, index: int) -> Value | None:
    """The scalar that was last put in a lane, if that is plain to see."""
    made = build.origin(lanes)
    if made.op is ops.CONST:
        return constant(lanes.type.lane, made.aux[index])
    if made.op is ops.UNDEF:
        return undef(lanes.type.lane)
    if made.op is ops.SPLAT:
        return made.args[0]
    if made.op is ops.INSERT_LANE and made.aux is None:  # the IR's own, with the index as an operand
        position = made.args[2]
        return made.args[1] if position.op is ops.CONST and position.aux == index else None
    return None


def splatted_lane(build: Legalizer, shuffle: Value) -> Value | None:
    """The scalar that a shuffle puts in every lane, as in LLVM's idiom for a splat."""
    picks = set(shuffle.aux) - {-1}
    if len(picks) != 1:
        return None
    operand, index = divmod(picks.pop(), shuffle.args[0].type.count)
    return known_lane(build, shuffle.args[operand], index)


def shuffle(build: Legalizer, value: Value) -> Value:
    if scalar := splatted_lane(build, value):
        return build.splat(scalar, value.type.count)
    sources = [pick for arg in value.args for pick in lane_picks(build.parts(arg), arg.type.count)]
    picks = [None if index < 0 else sources[index] for index in value.aux]
    register = build.legality.register(value.type.lane, value.type.count)
    return build.join(value.type, pick_registers(build, register, picks))


def extract_lane(build: Legalizer, value: Value) -> Value:
    lanes, index = value.args
    count = lanes.type.count
    if index.op is not ops.CONST:
        capacity = power_of_two_above(count)  # so that no index can reach outside the slot
        slot = build.alloca(array(value.type, capacity), 16)
        build.store(slot, lanes, Access(16))
        return build.load(
            value.type, build.element(slot, value.type, build.and_(build.resize(index, I64), capacity - 1))
        )
    if index.aux >= count:
        return undef(value.type)
    if (index.aux or value.type.is_int) and can_reload(build, lanes):
        return load_at(build, lanes, value.type, index.aux * value.type.size)
    parts = build.parts(lanes)
    part, position = divmod(index.aux, parts[0].type.count)
    known = known_lane(build, lanes, index.aux)
    return known or require(build, ops.EXTRACT_LANE, value.type, [parts[part]], position)


def insert_lane(build: Legalizer, value: Value) -> Value:
    lanes, scalar, index = value.args
    type = value.type
    if index.op is not ops.CONST:
        numbers = type.with_lane(integer(type.lane.bits) if type.count <= 256 else I32)
        position = build.splat(build.resize(index, numbers.lane), type.count)
        is_chosen = build.icmp("eq", position, constant(numbers, tuple(range(type.count))))
        return build.select(is_chosen, build.splat(scalar, type.count), lanes)
    if index.aux >= type.count or scalar.op is ops.UNDEF:
        return lanes
    if lanes.op is ops.CONST and scalar.op is ops.CONST:
        return constant(type, (*lanes.aux[: index.aux], scalar.aux, *lanes.aux[index.aux + 1 :]))
    parts = list(build.parts(lanes))
    part, position = divmod(index.aux, parts[0].type.count)
    parts[part] = require(build, ops.INSERT_LANE, parts[0].type, [parts[part], scalar], position)
    return build.join(type, parts)


def matches(picks: Picks, pattern: Iterable[int]) -> bool:
    return all(pick < 0 or pick == wanted for pick, wanted in zip(picks, pattern))


def merged(picks: Picks, factor: int) -> list[int] | None:
    """The same shuffle on lanes that are `factor` times as wide, if there is one."""
    result = []
    for start in range(0, len(picks), factor):
        group = picks[start : start + factor]
        wide = max(group) // factor
        if not matches(group, range(wide * factor, (wide + 1) * factor)):
            return None
        result.append(wide)
    return result


def divided(picks: Picks, factor: int) -> list[int]:
    """The same shuffle on lanes that are narrower."""
    return [-1 if pick < 0 else pick * factor + part for pick in picks for part in range(factor)]
