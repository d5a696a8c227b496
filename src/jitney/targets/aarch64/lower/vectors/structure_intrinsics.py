"""The intrinsics that load or store several registers at once. They become plain accesses and shuffles."""

from __future__ import annotations

from jitney.ir.attributes import UNALIGNED
from jitney.ir.types import vector
from jitney.ir.values import undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.vectors.instructions import Emitter


def _places(members: int, lanes: int, number: int, name: str) -> range:
    """Where in memory, counted in lanes, one register of a structured access has its own."""
    if name == "interleaved":
        return range(number, members * lanes, members)
    return range(number * lanes, (number + 1) * lanes)


def load_whole(neon: Emitter, value: Value, name: str) -> Value:
    build, count, member = neon.build, value.type.count, value.type.fields[0]
    whole = build.load(vector(member.lane, count * member.count), value.args[0], UNALIGNED)
    picks = [_places(count, member.count, number, name) for number in range(count)]
    return build.join(value.type, [build.shuffle(whole, undef(whole.type), each) for each in picks])


def store_whole(neon: Emitter, value: Value, name: str) -> Value:
    build, (*members, address) = neon.build, value.args
    lanes, total = members[0].type.count, len(members) * members[0].type.count
    members += [undef(members[0].type)] * (4 - len(members))
    low, high = (build.shuffle(members[n], members[n + 1], range(2 * lanes)) for n in (0, 2))
    order = [
        place for number in range(total // lanes) for place in _places(total // lanes, lanes, number, name)
    ]
    return build.store(
        address, build.shuffle(low, high, [order.index(place) for place in range(total)]), UNALIGNED
    )


def _load_members(neon: Emitter, value: Value, address: Value) -> list[Value]:
    """One lane for each register of the result."""
    build, lane = neon.build, value.type.fields[0].lane
    return [
        build.load(lane, build.ptr_add(address, n * lane.size), UNALIGNED) for n in range(value.type.count)
    ]


def load_repeated(neon: Emitter, value: Value, name: str) -> Value:
    build, member = neon.build, value.type.fields[0]
    lanes = _load_members(neon, value, value.args[0])
    return build.join(value.type, [build.splat(lane, member.count) for lane in lanes])


def _lane_number(neon: Emitter, value: Value) -> int:
    number: int = value.args[-2].aux
    if number >= value.args[0].type.count:
        raise neon.build.refuse(value, f"its vectors have no lane {number}")
    return number


def load_lane(neon: Emitter, value: Value, name: str) -> Value:
    *members, _, address = value.args
    if value.type.fields != tuple(member.type for member in members):
        raise neon.build.refuse(value, "its result must have the types of its vectors")
    pairs, number = zip(members, _load_members(neon, value, address)), _lane_number(neon, value)
    return neon.build.join(
        value.type, [neon.build.insert_lane(member, lane, number) for member, lane in pairs]
    )


def store_lane(neon: Emitter, value: Value, name: str) -> Value:
    build, (*members, _, address) = neon.build, value.args
    for position, member in enumerate(members):
        lane = build.extract_lane(member, _lane_number(neon, value))
        last = build.store(build.ptr_add(address, position * lane.type.size), lane, UNALIGNED)
    return last
