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
    if op is ops.ASHR and args[1].op is ops.CONST:
        return build.join(type, [_shift_in_signs(build, args[0], args[1].aux)])
    narrow = integer_type(value)
    promoted = promote(build, value, build.part_types(narrow)[0]) if narrow.is_int else None
    return promoted or expand_or_refuse(build, value)


def _holder(build: Legalizer, value: Value) -> Value:
    return build.parts(value)[0] if build.legality.kind(value.type) == ODD else value


def _shift_in_signs(build: Legalizer, value: Value, amount: int) -> Value:
    """The holder of `ashr value, amount`, with copies of the sign in its extra bits."""
    bits = _holder(build, value)
    extra, made = bits.type.bits - value.type.bits, build.origin(bits)
    earlier = made.args[1].aux if made.op in (ops.SHL, ops.ASHR) and made.args[1].op is ops.CONST else 0
    if made.op is ops.ASHR and earlier >= extra:
        return build.ashr(bits, amount)
    if made.op is ops.SHL and 0 < earlier < value.type.bits:
        return build.ashr(build.shl(made.args[0], earlier + extra), extra + amount)
    return build.ashr(build.shl(bits, extra), extra + amount)


def _resize(build: Legalizer, value: Value) -> Value:
    source = value.args[0]
    bits = _shift_in_signs(build, source, 0) if value.op is ops.SEXT else _holder(build, source)
    if value.op is ops.ZEXT:
        bits = build.and_(bits, source.type.mask)
    if build.legality.kind(value.type) != ODD:
        return build.resize(bits, value.type, value.op is ops.SEXT)
    return build.join(value.type, [build.resize(bits, build.part_types(value.type)[0], value.op is ops.SEXT)])
