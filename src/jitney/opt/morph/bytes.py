"""Values seen as the bytes that they would be in memory: read part of one, or overwrite part of one."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.types import I64, integer, vector
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.types import Type
    from jitney.ir.values import Value


def integer_of_size(size: int) -> Type:
    return integer(8 * size)


def reinterpret(build: Builder, value: Value, type: Type) -> Value:
    """The same bytes as another type of the same store size. Neither may be an aggregate."""
    if value.type is type:
        return value
    if value.type.lane.is_ptr:
        value = build.ptrtoint(value)
    plain = type.with_lane(I64) if type.lane.is_ptr else type
    if value.type.bits != plain.bits:
        value = build.resize(build.bitcast(value, integer(value.type.bits)), integer(plain.bits))
    value = build.bitcast(value, plain)
    return value if plain is type else build.inttoptr(value)


def is_lane_of(whole: Type, offset: int, part: Type) -> bool:
    """Whether the part is one lane of the whole, taken as a vector of such parts."""
    return (
        whole.is_vector
        and not part.is_vector
        and part.bits in (8, 16, 32, 64)
        and whole.bits % part.bits == 0
        and offset % part.size == 0
    )


def read_bytes(build: Builder, whole: Value, offset: int, type: Type) -> Value:
    """What a load of `type` would give, `offset` bytes into a stored value."""
    size = whole.type.store_size
    if type.store_size == size:
        return reinterpret(build, whole, type)
    if is_lane_of(whole.type, offset, type):
        lanes = reinterpret(build, whole, vector(type, size // type.size))
        return build.extract_lane(lanes, offset // type.size)
    bits = reinterpret(build, whole, integer_of_size(size))
    if offset:
        bits = build.lshr(bits, 8 * offset)
    return reinterpret(build, build.trunc(bits, integer_of_size(type.store_size)), type)


def write_bytes(build: Builder, whole: Value, offset: int, part: Value) -> Value:
    """A stored value after a smaller one is stored `offset` bytes into it."""
    size, type = whole.type.store_size, part.type
    if is_lane_of(whole.type, offset, type):
        lanes = reinterpret(build, whole, vector(type, size // type.size))
        return reinterpret(build, build.insert_lane(lanes, part, offset // type.size), whole.type)
    wide, narrow = integer_of_size(size), integer_of_size(type.store_size)
    kept = build.and_(reinterpret(build, whole, wide), ~(narrow.mask << 8 * offset))
    placed = build.shl(build.zext(reinterpret(build, part, narrow), wide), 8 * offset)
    return reinterpret(build, build.or_(kept, placed), whole.type)


def repeat_byte(build: Builder, byte: Value, type: Type) -> Value:
    """What a load of `type` would give after a `memset`."""
    wide = integer_of_size(type.store_size)
    ones = wide.mask // 0xFF
    if byte.op is ops.CONST:
        return reinterpret(build, constant(wide, byte.aux * ones), type)
    return reinterpret(build, build.mul(build.zext(byte, wide), ones), type)
