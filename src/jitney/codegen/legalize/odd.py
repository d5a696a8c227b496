"""Integers of odd widths, held in the next size up. The extra bits are put right only where they matter."""

from __future__ import annotations

from jitney.codegen.legalize.legality import ODD
from jitney.codegen.legalize.memory import load_bytes, store_bytes
from jitney.codegen.legalize.scalars import expand_or_refuse, integer_type, promote
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value


def lower(build: Legalizer, value: Value) -> Value:
    op, args, type = value.op, value.args, value.type
    if op in (ops.TRUNC, ops.ZEXT, ops.SEXT):
        return _resize(build, value)
    if op is ops.BITCAST and type is args[0].type:
        return args[0]
    if op is ops.SELECT:
        return build.join(type, [build.select(args[0], _holder(build, args[1]), _holder(build, args[2]))])
    if op is ops.FREEZE:
        return build.join(type, [build.unary(op, _holder(build, args[0]))])
    if op is ops.LOAD:
        return build.join(type, [load_bytes(build, value, build.part_types(type)[0])])
    if op is ops.STORE:
        return store_bytes(build, value, build.zext(args[1], build.part_types(args[1].type)[0]))
    narrow = integer_type(value)
    promoted = promote(build, value, build.part_types(narrow)[0]) if narrow.is_int else None
    return promoted or expand_or_refuse(build, value)


def _holder(build: Legalizer, value: Value) -> Value:
    return build.parts(value)[0] if build.legality.kind(value.type) == ODD else value


def _resize(build: Legalizer, value: Value) -> Value:
    source = value.args[0]
    bits = _holder(build, source)
    extra = bits.type.bits - source.type.bits
    if value.op is ops.ZEXT:
        bits = build.and_(bits, source.type.mask)
    elif value.op is ops.SEXT:
        bits = build.ashr(build.shl(bits, extra), extra)
    if build.legality.kind(value.type) != ODD:
        return build.resize(bits, value.type, value.op is ops.SEXT)
    return build.join(value.type, [build.resize(bits, build.part_types(value.type)[0], value.op is ops.SEXT)])
