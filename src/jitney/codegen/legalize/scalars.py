"""Operations that the target lacks on a legal scalar type: done in a wider type, or in terms of others."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import NON_NEGATIVE
from jitney.ir.types import I32, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

# What the extra bits of the operands must be for the low bits of the result to come out right
_ANY = (ops.ADD, ops.SUB, ops.MUL, ops.AND, ops.OR, ops.XOR, ops.SHL, ops.BSWAP, ops.BITREVERSE, ops.CTTZ)
_ZEROS = (ops.UDIV, ops.UREM, ops.LSHR, ops.UMIN, ops.UMAX, ops.CTPOP, ops.CTLZ, ops.USUB_SAT)
_SIGNS = (ops.SDIV, ops.SREM, ops.FLOOR_DIV, ops.FLOOR_MOD, ops.ASHR, ops.SMIN, ops.SMAX, ops.ABS)
_CONVERSIONS = (ops.SITOFP, ops.UITOFP, ops.FPTOSI, ops.FPTOUI)
_PROMOTABLE = frozenset((*_ANY, *_ZEROS, *_SIGNS, *_CONVERSIONS, ops.ICMP, ops.SWITCH))


def lower(build: Legalizer, value: Value) -> Value:
    type = integer_type(value)
    promoted = promote(build, value, I32) if type.is_int and type.bits < 32 else None
    return promoted or expand_or_refuse(build, value)


def integer_type(value: Value) -> Type:
    """The type that an integer operation works in."""
    return value.type if value.op in (ops.FPTOSI, ops.FPTOUI) or not value.args else value.args[0].type


def expand(build: Legalizer, value: Value) -> Value | None:
    """The same in terms of simpler operations, for scalars and vectors alike."""
    if value.args and (value.args[0].type.lane.is_float or value.type.lane.is_float):
        from jitney.codegen.legalize.floats import EXPANSIONS
    else:
        from jitney.codegen.legalize.integers import EXPANSIONS
    rule = EXPANSIONS.get(value.op)
    return rule(build, value) if rule else None


def expand_or_refuse(build: Legalizer, value: Value) -> Value:
    result = expand(build, value)
    if result is None:
        raise build.refuse(value)
    return result


def promote(build: Legalizer, value: Value, wider: Type) -> Value | None:
    """Do an integer operation in a wider type, if its result can be had from there."""
    op, args, type = value.op, value.args, value.type
    if op not in _PROMOTABLE:
        return None
    if op is ops.SWITCH:
        return build.emit(op, VOID, [build.zext(args[0], wider)], value.aux)
    if op is ops.ICMP:
        left, right = (build.resize(arg, wider, value.aux[0] == "s") for arg in args)
        return build.icmp(value.aux, left, right)
    if op is ops.SITOFP:
        return build.sitofp(build.sext(args[0], wider), type)
    if op is ops.UITOFP:
        return build.emit(op, type, [build.zext(args[0], wider)], None, NON_NEGATIVE)
    if op is ops.FPTOSI or op is ops.FPTOUI:
        return build.trunc(build.fptosi(args[0], wider), type)
    operands = [
        build.parts(arg)[0] if op in _ANY and build.parts(arg)[0].type is wider
        else build.resize(arg, wider, op in _SIGNS)
        for arg in args
    ]  # fmt: skip
    if op is ops.SHL or op is ops.ASHR:
        operands[1] = build.zext(args[1], wider)
    elif op is ops.CTTZ:
        operands[0] = build.or_(operands[0], 1 << type.lane.bits)
    result = build.emit(op, wider, operands)
    extra = wider.lane.bits - type.lane.bits
    if op is ops.CTLZ:
        result = build.sub(result, extra)
    elif op is ops.BSWAP or op is ops.BITREVERSE:
        result = build.lshr(result, extra)
    return build.trunc(result, type)
