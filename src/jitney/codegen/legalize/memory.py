"""One load or store as several smaller ones, which together touch the same bytes and no others."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.flags import VOLATILE
from jitney.ir.types import integer
from jitney.ir.values import zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_RELOAD_REACH = 96  # instructions


def access_at(access: Access, offset: int) -> Access:
    return Access(min(access.align, offset & -offset or access.align))


def load_at(build: Legalizer, load: Value, type: Type, offset: int) -> Value:
    """A piece of what a load reads."""
    return build.load(type, build.ptr_add(load.args[0], offset), access_at(load.aux, offset), load.flags)


def can_reload(build: Legalizer, value: Value) -> bool:
    """Whether this is a load that would read the same here. A piece of it is then cheaper to load than to cut."""
    if value.op is not ops.LOAD or value.flags & VOLATILE or build.position is not None:
        return False
    first = build.parts(value)[0]
    for between in build.block.values[:-_RELOAD_REACH:-1]:
        if between is first:
            return True
        if between.op.writes or between.flags & VOLATILE:
            break
    return False


def store_at(build: Legalizer, store: Value, piece: Value, offset: int) -> Value:
    """A piece of what a store writes."""
    return build.store(build.ptr_add(store.args[0], offset), piece, access_at(store.aux, offset), store.flags)


def chunks(size: int, largest: int) -> Iterator[tuple[int, int]]:
    """Offsets and sizes that cover a range. The sizes are powers of two, and never rise."""
    offset = 0
    while offset < size:
        while offset + largest > size:
            largest >>= 1
        yield offset, largest
        offset += largest


def load_bytes(build: Legalizer, load: Value, holder: Type) -> Value:
    """What a load reads, as an integer of a type that may be wider."""
    result = zero(holder)
    for offset, size in chunks(load.type.store_size, 8):
        piece = build.zext(load_at(build, load, integer(8 * size), offset), holder)
        result = build.or_(result, build.shl(piece, 8 * offset))
    return result


def store_bytes(build: Legalizer, store: Value, bits: Value) -> Value:
    """Do a store, with the low bytes of an integer that may be wider."""
    for offset, size in chunks(store.args[1].type.store_size, 8):
        last = store_at(build, store, build.trunc(build.lshr(bits, 8 * offset), integer(8 * size)), offset)
    return last
