"""Single lanes, and the chunks of 128 or 256 bits through which a wide register's lanes are reached."""

from __future__ import annotations

from jitney.codegen.legalize.vectors.known import is_zero
from jitney.codegen.legalize.vectors.registers import resized, uncast, with_lane_bits
from jitney.ir import ops
from jitney.ir.types import DOUBLE, FLOAT, I8, I16, I32, I64
from jitney.ir.values import constant, undef
from jitney.targets.x86_64.lower.vectors.instructions import AVX2, AVX512, SSE3, SSE41, mnemonic, suffix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.vectors.instructions import Emitter


def _chunk_name(x: Emitter, type: Type, bits: int) -> str:
    kind = "f" if type.lane.is_float else "i"
    return kind + ("128" if x.level < AVX512 else "32x4" if bits == 128 else "64x4")


def _last_insertion(register: Value, bits: int) -> tuple[Value, Value, int] | None:
    """If a chunk of this size was just inserted: into what, the chunk, and where."""
    if mnemonic(register).startswith("vinsert") and register.aux[1][-1] == bits // 8:
        return register.args[0], register.args[1], register.aux[2][0]
    return None


def chunk(x: Emitter, value: Value, index: int, bits: int) -> Value:
    type, register = resized(value.type, bits), uncast(value)
    if value.op is ops.CONST:
        return constant(type, value.aux[index * type.count : (index + 1) * type.count])
    while insertion := _last_insertion(register, bits):
        register, inserted, position = insertion
        if position == index:
            return x.cast(inserted, type)
    if index == 0:
        return x.cast(register, type)
    if register.op is ops.UNDEF or index * bits >= register.type.bits:
        return undef(type)
    return x("vextract" + _chunk_name(x, type, bits), type, x.cast(register, value.type), index)


def with_chunk(x: Emitter, value: Value, inserted: Value, index: int) -> Value:
    type, register, bits = value.type, uncast(value), inserted.type.bits
    insertion = _last_insertion(register, bits)
    if insertion and insertion[2] == index:
        register = insertion[0]
    if index == 0 and (register.op is ops.UNDEF or register.type.bits <= bits):
        return x.cast(inserted, type)
    return x("vinsert" + _chunk_name(x, type, bits), type, x.cast(register, type), inserted, index)


def in_lowest_lane(x: Emitter, scalar: Value, type: Type) -> Value:
    """A 128-bit register. If the scalar is an integer, the other lanes are zero."""
    if scalar.type.is_float:
        return x.cast(scalar, type)
    return x("movq", type, scalar) if scalar.type is I64 else x("movd", type, x.build.zext(scalar, I32))


def broadcast(x: Emitter, register: Value, type: Type) -> Value:
    """The lowest lane in every lane. Needs AVX2, or SSE3 for two doubles."""
    lane = type.lane
    name = {FLOAT: "vbroadcastss", DOUBLE: "vbroadcastsd"}.get(lane, "vpbroadcast" + suffix(type))
    return x("movddup" if lane is DOUBLE and type.count == 2 else name, type, register, last_size=lane.size)


def splat(x: Emitter, value: Value) -> Value:
    build, type, scalar = x.build, value.type, value.args[0]
    if x.level == AVX512 and type.lane.is_int:
        return x("vpbroadcast" + suffix(type), type, scalar)
    if x.level >= AVX2 or (x.level >= SSE3 and type.lane is DOUBLE):
        return broadcast(x, in_lowest_lane(x, scalar, resized(type, 128)), type)
    if type.lane.bits < 32:
        scalar = build.mul(build.zext(scalar, I32), I32.mask // type.lane.mask)
    order = 0b01_00_01_00 if type.lane.bits == 64 else 0
    return x("pshufd", type, in_lowest_lane(x, scalar, type), order)


def extract_lane(x: Emitter, value: Value) -> Value:
    build, lane = x.build, value.type
    position, index = divmod(value.aux, 128 // lane.bits)
    register = chunk(x, value.args[0], position, 128)
    if register.op is ops.UNDEF:
        return undef(lane)
    if index and lane.is_int and (lane is I16 or x.level >= SSE41):
        return x("pextr" + suffix(lane), lane, register, index)
    if index and lane is I8:
        word = build.extract_lane(x.lanes(register, 16), index // 2)
        return build.trunc(build.lshr(word, index % 2 * 8), I8)
    if index:
        register = build.shuffle(register, undef(register.type), [index] + [-1] * (register.type.count - 1))
    return x.cast(register, lane) if lane.is_float else x("movq" if lane is I64 else "movd", lane, register)


def insert_lane(x: Emitter, value: Value) -> Value:
    whole, scalar = value.args
    position, index = divmod(value.aux, 128 // scalar.type.bits)
    changed = _insert_in_chunk(x, chunk(x, whole, position, 128), scalar, index)
    return changed if whole.type.bits == 128 else with_chunk(x, whole, changed, position)


def _insert_in_chunk(x: Emitter, register: Value, scalar: Value, index: int) -> Value:
    build, type, lane = x.build, register.type, scalar.type
    if index == 0 and (register.op is ops.UNDEF or (lane.is_int and is_zero(register))):
        return in_lowest_lane(x, scalar, type)
    if lane.is_int and (lane is I16 or x.level >= SSE41):
        return x("pinsr" + suffix(lane), type, register, scalar, index)
    if lane is FLOAT and x.level >= SSE41:
        return x("insertps", type, register, scalar, index << 4)
    if lane is I8:
        words, shift = x.cast(register, with_lane_bits(type, 16)), index % 2 * 8
        kept = build.and_(build.extract_lane(words, index // 2), 0xFF00 >> shift)
        word = build.or_(kept, build.shl(build.zext(scalar, I16), shift))
        return x.cast(build.insert_lane(words, word, index // 2), type)
    picks = [type.count if position == index else position for position in range(type.count)]
    return build.shuffle(register, in_lowest_lane(x, scalar, type), picks)
