"""Floating-point operations in terms of simpler ones, or as calls to the C library.

The rules hold for every format and for vectors. One that gives None leaves a vector to go lane by lane.
"""

from __future__ import annotations

from jitney.codegen.legalize.folding import uniform
from jitney.ir import ops
from jitney.ir.flags import NO_NANS, NON_NEGATIVE
from jitney.ir.types import DOUBLE, FLOAT, FP128, HALF, I32, I64, X86_FP80, integer
from jitney.ir.values import constant, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer, PartialRule
    from jitney.ir.types import Type
    from jitney.ir.values import Value

C_SUFFIXES = {FLOAT: "f", DOUBLE: "", X86_FP80: "l", FP128: "f128"}
GCC_MODES = {HALF: "hf", FLOAT: "sf", DOUBLE: "df", X86_FP80: "xf", FP128: "tf"}  # as in libgcc's names
FRACTION_BITS = {HALF: 10, FLOAT: 23, DOUBLE: 52, X86_FP80: 64, FP128: 112}  # x86_fp80 stores its leading 1
C_NAMES = {
    ops.FREM: "fmod", ops.FMA: "fma", ops.SQRT: "sqrt", ops.FLOOR: "floor", ops.CEIL: "ceil",
    ops.FTRUNC: "trunc", ops.RINT: "rint", ops.ROUND: "round",
}  # fmt: skip


def power_of_two(type: Type, exponent: int, negative: bool = False) -> Value:
    """Infinite if the format does not reach that far."""
    lane = type.lane
    fraction = FRACTION_BITS[lane]
    highest = lane.mask >> fraction + 1
    bits = min(exponent + (highest >> 1), highest) << fraction | (lane is X86_FP80) << 63
    return constant(type, bits | negative << lane.bits - 1)


def as_integer(build: Legalizer, value: Value) -> Value:
    return build.bitcast(value, value.type.with_lane(integer(value.type.lane.bits)))


def call_c_library(build: Legalizer, value: Value) -> Value | None:
    if value.type.is_vector:
        return None
    name = value.aux if value.op is ops.MATH else C_NAMES[value.op]
    format = value.args[0].type
    name = f"__powi{GCC_MODES[format]}2" if name == "powi" else name + C_SUFFIXES[format]
    args = [_clamp_to_int(build, arg) if arg.type.is_int else arg for arg in value.args]
    return build.call_library(name, value.type, args)


def _clamp_to_int(build: Legalizer, exponent: Value) -> Value:
    if exponent.type.bits > 32:
        exponent = build.binary(ops.SMAX, build.binary(ops.SMIN, exponent, (1 << 31) - 1), -1 << 31)
    return build.resize(exponent, I32, signed=True)


def _change_sign(build: Legalizer, value: Value) -> Value:
    bits, sign = as_integer(build, value.args[0]), 1 << value.type.lane.bits - 1
    if value.op is ops.FNEG:
        return build.bitcast(build.xor(bits, sign), value.type)
    bits = build.and_(bits, sign - 1)
    if value.op is ops.COPYSIGN:
        bits = build.or_(bits, build.and_(as_integer(build, value.args[1]), sign))
    return build.bitcast(bits, value.type)


def _multiply_then_add(build: Legalizer, value: Value) -> Value:
    left, right, addend = value.args
    return build.fadd(build.fmul(left, right), addend)


def _round_to_integer(build: Legalizer, value: Value) -> Value:
    """Adding a large enough power of two pushes the fraction out, rounding to even. Then step if need be."""
    op, number, type = value.op, value.args[0], value.type
    size = build.unary(ops.FABS, number)
    limit = power_of_two(type, FRACTION_BITS[type.lane])
    if op is ops.RINT:  # it follows the rounding mode, to which the sign matters
        push = build.binary(ops.COPYSIGN, limit, number)
        result = build.fsub(build.fadd(number, push), push)
    else:
        result = build.fsub(build.fadd(size, limit), limit)
    one = power_of_two(type, 0)
    if op is ops.FTRUNC:
        result = build.fsub(result, build.select(build.fcmp("ogt", result, size), one, zero(type)))
    elif op is not ops.RINT:
        result = build.binary(ops.COPYSIGN, result, number)
        missed = build.fcmp("ogt" if op is ops.FLOOR else "olt", result, number)
        result = build.binary(
            ops.FSUB if op is ops.FLOOR else ops.FADD, result, build.select(missed, one, zero(type))
        )
    return build.select(build.fcmp("olt", size, limit), build.binary(ops.COPYSIGN, result, number), number)


def _round_half_away(build: Legalizer, value: Value) -> Value:
    number = value.args[0]
    half = power_of_two(value.type.lane, -1).aux
    nudge = build.binary(ops.COPYSIGN, constant(value.type, half - 1), number)  # the float just below 0.5
    return build.unary(ops.FTRUNC, build.fadd(number, nudge))


def _extreme_number(build: Legalizer, value: Value) -> Value:
    """A NaN loses."""
    left, right = value.args
    result = build.select(build.fcmp("olt" if value.op is ops.MINNUM else "ogt", right, left), right, left)
    return result if value.flags & NO_NANS else build.select(build.fcmp("uno", left, left), right, result)


def _extreme(build: Legalizer, value: Value) -> Value:
    """A NaN wins, and -0 is below +0."""
    left, right = value.args
    is_least = value.op is ops.MINIMUM
    result = build.select(build.fcmp("olt" if is_least else "ogt", left, right), left, right)
    merged = build.binary(ops.OR if is_least else ops.AND, as_integer(build, left), as_integer(build, right))
    result = build.select(build.fcmp("oeq", left, right), build.bitcast(merged, value.type), result)
    return build.select(build.fcmp("uno", left, right), build.fadd(left, right), result)


def _from_unsigned(build: Legalizer, value: Value) -> Value:
    number, type = value.args[0], value.type
    width = number.type.lane.bits
    if value.flags & NON_NEGATIVE or (number.op is ops.LSHR and uniform(number.args[1])):
        return build.sitofp(number, type)
    if width < 64 and not type.is_vector:
        return build.sitofp(build.zext(number, I64), type)
    if width == 32:  # both halves convert exactly, so only the sum is rounded
        high = build.fmul(build.sitofp(build.lshr(number, 16), type), power_of_two(type, 16))
        return build.fadd(high, build.sitofp(build.and_(number, 0xFFFF), type))
    # Halve what is too large, keeping the lost bit so that it still rounds the right way.
    is_large = build.icmp("slt", number, 0)
    halved = build.or_(build.lshr(number, 1), build.and_(number, 1))
    result = build.sitofp(build.select(is_large, halved, number), type)
    return build.select(is_large, build.fadd(result, result), result)


def _to_unsigned(build: Legalizer, value: Value) -> Value:
    number, type = value.args[0], value.type
    width = type.lane.bits
    if width < 64 and not type.is_vector:
        return build.trunc(build.fptosi(number, I64), type)
    limit = power_of_two(number.type, width - 1)
    # Only what is too large is reduced, and exactly, so no exception flag is raised without cause.
    is_large = build.fcmp("oge", number, limit)
    reduced = build.fsub(number, build.select(is_large, limit, zero(number.type)))
    return build.xor(build.fptosi(reduced, type), build.shl(build.zext(is_large, type), width - 1))


def _to_integer_saturating(build: Legalizer, value: Value) -> Value:
    number, type = value.args[0], value.type
    is_signed = value.op is ops.FPTOSI_SAT
    digits = type.lane.bits - is_signed
    result = build.fptosi(number, type) if is_signed else build.fptoui(number, type)
    too_high = build.fcmp("oge", number, power_of_two(number.type, digits))
    result = build.select(too_high, constant(type, (1 << digits) - 1), result)
    if not is_signed:
        return build.select(build.fcmp("ogt", number, zero(number.type)), result, zero(type))
    too_low = build.fcmp("ole", number, power_of_two(number.type, digits, negative=True))
    result = build.select(too_low, constant(type, 1 << digits), result)
    return build.select(build.fcmp("uno", number, number), zero(type), result)


EXPANSIONS: dict[ops.Op, PartialRule] = {
    **dict.fromkeys((ops.MATH, ops.FREM, ops.FMA), call_c_library),
    **dict.fromkeys((ops.FNEG, ops.FABS, ops.COPYSIGN), _change_sign),
    **dict.fromkeys((ops.FLOOR, ops.CEIL, ops.FTRUNC, ops.RINT), _round_to_integer),
    **dict.fromkeys((ops.MINNUM, ops.MAXNUM), _extreme_number),
    **dict.fromkeys((ops.MINIMUM, ops.MAXIMUM), _extreme),
    **dict.fromkeys((ops.FPTOSI_SAT, ops.FPTOUI_SAT), _to_integer_saturating),
    ops.FMULADD: _multiply_then_add,
    ops.ROUND: _round_half_away,
    ops.UITOFP: _from_unsigned,
    ops.FPTOUI: _to_unsigned,
}
