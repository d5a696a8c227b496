"""Vectors taken lane by lane: those whose lanes no register has, and operations that the target lacks."""

from __future__ import annotations

from jitney.codegen.legalize.legality import SCATTERED
from jitney.codegen.legalize.memory import access_at, load_at, store_at
from jitney.codegen.legalize.vectors.reductions import reduce_in_order
from jitney.ir import ops
from jitney.ir.types import I64, PTR, VOID, integer
from jitney.ir.values import constant, undef, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from jitney.codegen.legalize.legalizer import Legalizer, Rule
    from jitney.ir.types import Type
    from jitney.ir.values import Value


def lower(build: Legalizer, value: Value) -> Value:
    return _RULES.get(value.op, lane_by_lane)(build, value)


def _lanes(build: Legalizer, lanes: Value) -> Sequence[Value]:
    if build.legality.kind(lanes.type) == SCATTERED:
        return build.parts(lanes)
    return [build.extract_lane(lanes, index) for index in range(lanes.type.count)]


def _from_lanes(build: Legalizer, type: Type, lanes: Sequence[Value]) -> Value:
    if build.legality.kind(type) == SCATTERED:
        return build.join(type, lanes)
    result = undef(type)
    for index, lane in enumerate(lanes):
        result = build.insert_lane(result, lane, index)
    return result


def lane_by_lane(build: Legalizer, value: Value) -> Value:
    type = value.type
    if not type.is_vector:
        raise build.refuse(value)
    columns = [_lanes(build, arg) if arg.type.is_vector else [arg] * type.count for arg in value.args]
    lanes = [build.emit(value.op, type.lane, list(row), value.aux, value.flags) for row in zip(*columns)]
    return _from_lanes(build, type, lanes)


def access_lane_by_lane(build: Legalizer, access: Value) -> Value:
    """A masked load, store, gather or scatter with no branch: a lane that is off uses a spare stack slot."""
    is_load, place = access.type is not VOID, access.args[0]
    mask, data = access.args[1:] if is_load else access.args[:0:-1]
    lane = data.type.lane
    if place.type is PTR:
        if lane.bits % 8:
            raise build.refuse(access, "its lanes must be whole bytes")
        addresses = [build.ptr_add(place, index * lane.store_size) for index in range(data.type.count)]
    else:  # a vector of pointers may have become one of integers already
        addresses = [each if each.type is PTR else build.inttoptr(each) for each in _lanes(build, place)]
    spare, how, results = build.alloca(lane), access_at(access.aux, lane.store_size), []
    for address, is_on, element in zip(addresses, _lanes(build, mask), _lanes(build, data)):
        address = build.select(is_on, address, spare)
        if not is_load:
            build.store(address, element, how)
        else:
            loaded = build.load(lane, address, how)
            results.append(loaded if element.op is ops.UNDEF else build.select(is_on, loaded, element))
    return _from_lanes(build, data.type, results) if is_load else undef(VOID)


def _load(build: Legalizer, load: Value) -> Value:
    """Lanes lie end to end in memory, with no padding even to a whole byte."""
    type = load.type
    if type.lane.bits % 8:
        return build.bitcast(load_at(build, load, integer(type.bits), 0), type)
    offsets = range(0, type.store_size, type.lane.store_size)
    return build.join(type, [load_at(build, load, type.lane, offset) for offset in offsets])


def _store(build: Legalizer, store: Value) -> Value:
    data = store.args[1]
    if data.type.lane.bits % 8:
        return store_at(build, store, build.bitcast(data, integer(data.type.bits)), 0)
    step = data.type.lane.store_size
    return [store_at(build, store, lane, index * step) for index, lane in enumerate(build.parts(data))][-1]


def _bitcast(build: Legalizer, value: Value) -> Value:
    source, type = value.args[0], value.type
    kind, whole = build.legality.kind, integer(type.bits)
    if source.type is type:
        return source
    if kind(source.type) == SCATTERED and source.type.count == 1:
        return build.bitcast(build.parts(source)[0], type)
    if kind(source.type) == SCATTERED:
        bits, width = zero(whole), source.type.lane.bits
        for index, lane in enumerate(build.parts(source)):
            bits = build.or_(
                bits, build.shl(build.zext(build.bitcast(lane, integer(width)), whole), index * width)
            )
        return build.bitcast(bits, type)
    if type.count == 1:
        return build.join(type, [build.bitcast(source, type.lane)])
    bits, width = build.bitcast(source, whole), type.lane.bits
    pieces = [build.trunc(build.lshr(bits, at), integer(width)) for at in range(0, type.bits, width)]
    return build.join(type, [build.bitcast(piece, type.lane) for piece in pieces])


def _is_at(build: Legalizer, index: Value, position: int) -> Value:
    return build.icmp("eq", build.resize(index, I64), constant(I64, position))


def _extract_lane(build: Legalizer, value: Value) -> Value:
    result, *rest = build.parts(value.args[0])
    for position, lane in enumerate(rest, 1):
        result = build.select(_is_at(build, value.args[1], position), lane, result)
    return result


def _insert_lane(build: Legalizer, value: Value) -> Value:
    lanes, scalar, index = value.args
    old = enumerate(build.parts(lanes))
    return build.join(value.type, [build.select(_is_at(build, index, n), scalar, lane) for n, lane in old])


def _shuffle(build: Legalizer, value: Value) -> Value:
    lanes = [*_lanes(build, value.args[0]), *_lanes(build, value.args[1]), undef(value.type.lane)]
    return _from_lanes(build, value.type, [lanes[pick] for pick in value.aux])


def _splat(build: Legalizer, value: Value) -> Value:
    return build.join(value.type, value.args * value.type.count)


_RULES: dict[ops.Op, Rule] = {
    **dict.fromkeys((ops.MASKED_LOAD, ops.MASKED_STORE, ops.GATHER, ops.SCATTER), access_lane_by_lane),
    ops.LOAD: _load,
    ops.STORE: _store,
    ops.BITCAST: _bitcast,
    ops.EXTRACT_LANE: _extract_lane,
    ops.INSERT_LANE: _insert_lane,
    ops.SHUFFLE: _shuffle,
    ops.SPLAT: _splat,
    ops.REDUCE: reduce_in_order,
}
