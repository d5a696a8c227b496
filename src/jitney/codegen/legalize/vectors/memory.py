"""Loads and stores of vectors. None touches a byte past the last lane, or a lane that its mask leaves out."""

from __future__ import annotations

from jitney.codegen.legalize.folding import uniform
from jitney.codegen.legalize.legality import NARROWEST_VECTOR
from jitney.codegen.legalize.memory import access_at, chunks, load_at, store_at
from jitney.codegen.legalize.vectors.registers import cast, lane_picks, mask_for, pick_registers, require
from jitney.codegen.legalize.vectors.shuffles import take
from jitney.ir import ops
from jitney.ir.flags import NON_NEGATIVE
from jitney.ir.types import DOUBLE, FLOAT, I1, I32, I64, VOID, integer, vector
from jitney.ir.values import constant, undef, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_SCALES = {ops.SHL: {0: 1, 1: 2, 2: 4, 3: 8}, ops.MUL: {1: 1, 2: 2, 4: 4, 8: 8}}  # by the right operand


def lower(build: Legalizer, value: Value) -> Value:
    if value.op is ops.LOAD:
        return _load(build, value)
    if value.op is ops.STORE:
        return _store(build, value)
    rule = _access_masked if value.op in (ops.MASKED_LOAD, ops.MASKED_STORE) else _access_indexed
    result = rule(build, value) if _data(value).type.lane is not I1 else None
    if result is None:
        from jitney.codegen.legalize.vectors.scattered import access_lane_by_lane

        result = access_lane_by_lane(build, value)
    return result


def _piece_type(lane: Type, size: int) -> Type:
    """What moves this many bytes of lanes at once: a register, or a scalar."""
    if 8 * size >= NARROWEST_VECTOR:
        return vector(lane, size // lane.size)
    return DOUBLE if size == 8 else FLOAT if size == 4 else integer(8 * size)  # floats share the registers


def _load(build: Legalizer, load: Value) -> Value:
    lane, register = load.type.lane, build.part_types(load.type)[0]
    picks = []
    rest = undef(vector(lane, NARROWEST_VECTOR // lane.bits))  # the scalars at the end share a register
    for offset, size in chunks(load.type.store_size, register.size):
        piece = load_at(build, load, _piece_type(lane, size), offset)
        if piece.type.is_vector:
            picks += lane_picks([piece], piece.type.count)
        else:
            rest = cast(build, rest, vector(piece.type, rest.type.size // size))
            rest = build.insert_lane(rest, piece, offset % rest.type.size // size)
    rest = cast(build, rest, vector(lane, NARROWEST_VECTOR // lane.bits))
    picks += lane_picks([rest], load.type.count - len(picks))
    return build.join(load.type, pick_registers(build, register, picks))


def _store(build: Legalizer, store: Value) -> Value:
    data = store.args[1]
    lane, parts = data.type.lane, build.parts(data)
    register = parts[0].type
    for offset, size in chunks(data.type.store_size, register.size):
        type, part, within = _piece_type(lane, size), parts[offset // register.size], offset % register.size
        if type.is_vector:
            piece = take(build, part, within // lane.size, type.count)
        else:
            piece = build.extract_lane(cast(build, part, vector(type, register.size // size)), within // size)
        last = store_at(build, store, piece, offset)
    return last


def _is_load(access: Value) -> bool:
    return access.op is ops.MASKED_LOAD or access.op is ops.GATHER


def _data(access: Value) -> Value:
    """What a masked store writes, or what a masked load gives in the other lanes."""
    return access.args[2 if _is_load(access) else 1]


def _mask(access: Value) -> Value:
    return access.args[1 if _is_load(access) else 2]


def _first_lanes(build: Legalizer, mask: Value, count: int) -> Value:
    """A register of a mask, with the lanes after the first `count` turned off."""
    form = mask.type
    if count >= form.count:
        return mask
    live = constant(form, (form.lane.mask,) * count + (0,) * (form.count - count))
    return require(build, ops.AND, form, [mask, live])


def _access_masked(build: Legalizer, access: Value) -> Value | None:
    address, data, is_load = access.args[0], _data(access), _is_load(access)
    if uniform(_mask(access)) == 1:
        return (
            build.load(data.type, address, access.aux) if is_load else build.store(address, data, access.aux)
        )
    parts = build.parts(data)
    register = parts[0].type
    results = []
    for index, (part, mask) in enumerate(zip(parts, mask_for(build, _mask(access), data.type))):
        offset = index * register.size
        mask = _first_lanes(build, mask, data.type.count - index * register.count)
        args = [build.ptr_add(address, offset), *([mask, part] if is_load else [part, mask])]
        result = build.on_registers(
            access.op, register if is_load else VOID, args, access_at(access.aux, offset)
        )
        if result is None:
            return None
        results.append(result)
    return build.join(data.type, results) if is_load else results[-1]


def _access_indexed(build: Legalizer, access: Value) -> Value | None:
    base, indices, scale = _base_and_indices(build, access.args[0])
    data, is_load = _data(access), _is_load(access)
    count, register = data.type.count, build.parts(data)[0].type
    per = min(build.parts(indices)[0].type.count, register.count)
    picks = []
    for start in range(0, count, per):
        lanes, live = take(build, data, start, per), min(per, count - start)
        (part,), (index,) = build.parts(lanes), build.parts(take(build, indices, start, per))
        (mask,) = mask_for(build, take(build, _mask(access), start, per), lanes.type)
        mask = _first_lanes(build, mask, live) if live < per else mask
        args = [base, index, *([mask, part] if is_load else [part, mask])]
        result = build.on_registers(access.op, part.type if is_load else VOID, args, scale)
        if result is None:
            return None
        if is_load:
            picks += lane_picks([result], live)
    return build.join(data.type, pick_registers(build, register, picks)) if is_load else result


def _base_and_indices(build: Legalizer, addresses: Value) -> tuple[Value, Value, int]:
    """Write a vector of addresses as `base + indices * scale`, with indices of 32 bits if they fit."""
    offset, indices, scale = zero(I64), addresses, 1
    while (made := build.origin(indices)).op is ops.ADD:
        scalars = [_scalar(build, arg) for arg in made.args]
        scalar = scalars[0] or scalars[1]
        if scalar is None:
            break
        offset, indices = build.add(offset, scalar), made.args[scalars[0] is not None]
    if made.op in _SCALES and (factor := uniform(made.args[1])) in _SCALES[made.op]:
        indices, scale = made.args[0], _SCALES[made.op][factor]
    made = build.origin(indices)
    if made.op is ops.SEXT or made.op is ops.ZEXT:
        narrow = made.args[0]
        is_signed = made.op is ops.SEXT or bool(made.flags & NON_NEGATIVE)
        if narrow.type.count == indices.type.count and narrow.type.lane.bits < 32 + is_signed:
            indices = build.resize(narrow, indices.type.with_lane(I32), is_signed)
    return build.inttoptr(offset), indices, scale


def _scalar(build: Legalizer, lanes: Value) -> Value | None:
    """What every lane holds."""
    made, bits = build.origin(lanes), uniform(lanes)
    return made.args[0] if made.op is ops.SPLAT else None if bits is None else constant(I64, bits)
