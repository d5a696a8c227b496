"""memcpy, memmove and memset: a few loads and stores when the size is small and known, or else a call."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import UNALIGNED
from jitney.ir.flags import NO_UNWIND, VOLATILE, WILL_RETURN
from jitney.ir.types import I8, I32, I64, VOID, integer, vector
from jitney.ir.values import constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_MOST_MOVES = {ops.MEMCPY: 8, ops.MEMMOVE: 8, ops.MEMSET: 16}
_SMALL = 64  # up to this many bytes, wide registers save less than it costs to wake them


def lower(build: Legalizer, value: Value) -> Value:
    destination, source, size = value.args
    moves = _plan(build, size.aux, _MOST_MOVES[value.op]) if size.op is ops.CONST else None
    if moves is None:
        args = [destination, build.zext(source, I32) if value.op is ops.MEMSET else source, size]
        return build.call_library(value.op.name.removeprefix("llvm."), VOID, args, NO_UNWIND | WILL_RETURN)
    flags = value.flags & VOLATILE
    if value.op is ops.MEMSET:
        contents = [_filled(build, source, type) for _, type in moves]
    else:  # all loads come first, since the two ranges may overlap
        contents = [build.load(type, build.ptr_add(source, at), UNALIGNED, flags) for at, type in moves]
    for (offset, _), content in zip(moves, contents):
        build.store(build.ptr_add(destination, offset), content, UNALIGNED, flags)
    return undef(VOID)


def _plan(build: Legalizer, size: int, most: int) -> list[tuple[int, Type]] | None:
    """The offset and type of each move. The last may overlap the one before."""
    if not size:
        return []
    step = min(1 << size.bit_length() - 1, 16 if size <= _SMALL else build.legality.vector_bits // 8)
    if size > step * most:
        return None
    moves = [(offset, step) for offset in range(0, size - step + 1, step)]
    if rest := size % step:
        last = 1 << (rest - 1).bit_length()
        moves.append((size - last, last))
    return [(offset, integer(8 * width) if width <= 8 else vector(I8, width)) for offset, width in moves]


def _filled(build: Legalizer, byte: Value, type: Type) -> Value:
    if type.is_vector:
        return build.splat(byte, type.count)
    return build.trunc(build.mul(build.zext(byte, I64), constant(I64, I64.mask // 0xFF)), type)
