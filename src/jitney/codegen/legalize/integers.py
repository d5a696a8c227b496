"""Integer operations in terms of simpler ones. The rules hold for any width, and for vectors.

Most are from Warren, "Hacker's Delight", chapters 2, 5, 7 and 8.
"""

from __future__ import annotations

from jitney.codegen.legalize.folding import uniform
from jitney.ir import ops
from jitney.ir.types import I8, integer, vector
from jitney.ir.values import constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer, PartialRule
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_ORDER = {ops.SMIN: "slt", ops.SMAX: "sgt", ops.UMIN: "ult", ops.UMAX: "ugt"}


def sign_fill(build: Legalizer, value: Value) -> Value:
    """-1 where the value is negative, and 0 elsewhere."""
    return build.ashr(value, value.type.lane.bits - 1)


def _repeated(byte: int, type: Type) -> int:
    return type.lane.mask // 0xFF * byte


def _extreme(build: Legalizer, value: Value) -> Value:
    left, right = value.args
    return build.select(build.icmp(_ORDER[value.op], left, right), left, right)


def _absolute(build: Legalizer, value: Value) -> Value:
    sign = sign_fill(build, value.args[0])
    return build.sub(build.xor(value.args[0], sign), sign)


def _funnel_shift(build: Legalizer, value: Value) -> Value:
    high, low, amount = value.args
    width, is_left = value.type.lane.bits, value.op is ops.FSHL
    amount = build.urem(amount, width) if width & (width - 1) else build.and_(amount, width - 1)
    known = uniform(amount)
    if known == 0:
        return high if is_left else low
    if known is not None:
        up = known if is_left else width - known
        return build.or_(build.shl(high, up), build.lshr(low, width - up))
    # The other side moves in two steps, since a shift by the whole width is undefined.
    rest = build.sub(constant(value.type, width - 1), amount)
    if is_left:
        return build.or_(build.shl(high, amount), build.lshr(build.lshr(low, 1), rest))
    return build.or_(build.shl(build.shl(high, 1), rest), build.lshr(low, amount))


def _count_ones(build: Legalizer, value: Value) -> Value:
    bits, type = value.args[0], value.type
    bits = build.sub(bits, build.and_(build.lshr(bits, 1), _repeated(0x55, type)))
    pairs = _repeated(0x33, type)
    bits = build.add(build.and_(bits, pairs), build.and_(build.lshr(bits, 2), pairs))
    bits = build.and_(build.add(bits, build.lshr(bits, 4)), _repeated(0x0F, type))
    width = type.lane.bits
    if not type.is_vector:
        return build.lshr(build.mul(bits, _repeated(1, type)), width - 8)
    for step in (8, 16, 32):
        if step < width:
            bits = build.add(bits, build.shl(bits, step))
    return build.lshr(bits, width - 8)


def _count_leading_zeros(build: Legalizer, value: Value) -> Value:
    bits = value.args[0]
    for power in range(value.type.lane.bits.bit_length() - 1):
        bits = build.or_(bits, build.lshr(bits, 1 << power))
    return build.unary(ops.CTPOP, build.not_(bits))


def _count_trailing_zeros(build: Legalizer, value: Value) -> Value:
    bits = value.args[0]
    return build.unary(ops.CTPOP, build.and_(build.not_(bits), build.add(bits, -1)))


def _swap_lane_bytes(build: Legalizer, value: Value) -> Value:
    size = value.type.lane.size
    data = build.bitcast(value.args[0], vector(I8, size * value.type.count))
    picks = [index ^ (size - 1) for index in range(data.type.count)]
    return build.bitcast(build.shuffle(data, undef(data.type), picks), value.type)


def _reverse_bits(build: Legalizer, value: Value) -> Value:
    bits = value.args[0] if value.type.lane is I8 else build.unary(ops.BSWAP, value.args[0])
    for distance, byte in ((4, 0x0F), (2, 0x33), (1, 0x55)):
        mask = _repeated(byte, value.type)
        down = build.and_(build.lshr(bits, distance), mask)
        bits = build.or_(down, build.shl(build.and_(bits, mask), distance))
    return bits


def _overflows(build: Legalizer, op: ops.Op, left: Value, right: Value) -> Value:
    if op is ops.UADD_OVERFLOWS:
        return build.icmp("ult", build.add(left, right), left)
    if op is ops.USUB_OVERFLOWS:
        return build.icmp("ult", left, right)
    if op is ops.UMUL_OVERFLOWS:
        return build.icmp("ne", build.binary(ops.UMUL_HIGH, left, right), 0)
    if op is ops.SMUL_OVERFLOWS:
        high = build.binary(ops.SMUL_HIGH, left, right)
        return build.icmp("ne", high, sign_fill(build, build.mul(left, right)))
    if op is ops.SADD_OVERFLOWS:
        result = build.add(left, right)
        other = build.xor(result, right)
    else:
        result = build.sub(left, right)
        other = build.xor(left, right)
    return build.icmp("slt", build.and_(build.xor(result, left), other), 0)


def _test_overflow(build: Legalizer, value: Value) -> Value:
    return _overflows(build, value.op, *value.args)


def _saturate_signed(build: Legalizer, value: Value) -> Value:
    left, right = value.args
    adds = value.op is ops.SADD_SAT
    limit = build.xor(sign_fill(build, left), value.type.lane.mask >> 1)
    overflows = _overflows(build, ops.SADD_OVERFLOWS if adds else ops.SSUB_OVERFLOWS, left, right)
    return build.select(overflows, limit, build.binary(ops.ADD if adds else ops.SUB, left, right))


def _saturate_unsigned(build: Legalizer, value: Value) -> Value:
    left, right = value.args
    if value.op is ops.UADD_SAT:
        return build.add(build.binary(ops.UMIN, left, build.not_(right)), right)
    return build.sub(build.binary(ops.UMAX, left, right), right)


def _multiply_high(build: Legalizer, value: Value) -> Value:
    left, right = value.args
    width, is_signed = value.type.lane.bits, value.op is ops.SMUL_HIGH
    if width == 64:
        high = _multiply_high_by_halves(build, left, right)
        if is_signed:
            high = build.sub(high, build.and_(sign_fill(build, left), right))
            high = build.sub(high, build.and_(sign_fill(build, right), left))
        return high
    double = value.type.with_lane(integer(2 * width))
    product = build.mul(build.resize(left, double, is_signed), build.resize(right, double, is_signed))
    return build.trunc(build.lshr(product, width), value.type)


def _multiply_high_by_halves(build: Legalizer, left: Value, right: Value) -> Value:
    half = (1 << 32) - 1
    left_low, left_high = build.and_(left, half), build.lshr(left, 32)
    right_low, right_high = build.and_(right, half), build.lshr(right, 32)
    first = build.add(build.mul(left_high, right_low), build.lshr(build.mul(left_low, right_low), 32))
    second = build.add(build.mul(left_low, right_high), build.and_(first, half))
    carries = build.add(build.lshr(first, 32), build.lshr(second, 32))
    return build.add(build.mul(left_high, right_high), carries)


def _divide_rounding_down(build: Legalizer, value: Value) -> Value:
    """Division rounds towards zero, which is one too high if the remainder's sign is not the divisor's."""
    left, right = value.args
    quotient = build.sdiv(left, right) if value.op is ops.FLOOR_DIV else None
    remainder = build.sub(left, build.mul(quotient, right)) if quotient else build.srem(left, right)
    result, step = (quotient, constant(value.type, -1)) if quotient else (remainder, right)
    divisor = uniform(right)
    if divisor is not None and divisor <= value.type.lane.mask >> 1:
        return build.add(result, build.and_(sign_fill(build, remainder), step))
    # The signs are known long before the division ends, so little has to wait for it.
    stepped = build.add(result, build.and_(sign_fill(build, build.xor(left, right)), step))
    return build.select(build.icmp("eq", remainder, 0), result, stepped)


def _divide_lanes(build: Legalizer, value: Value) -> Value | None:
    from jitney.codegen.legalize.vectors.division import divide

    return divide(build, value)


EXPANSIONS: dict[ops.Op, PartialRule] = {
    **dict.fromkeys(_ORDER, _extreme),
    ops.ABS: _absolute,
    ops.FSHL: _funnel_shift,
    ops.FSHR: _funnel_shift,
    ops.CTPOP: _count_ones,
    ops.CTLZ: _count_leading_zeros,
    ops.CTTZ: _count_trailing_zeros,
    ops.BSWAP: _swap_lane_bytes,
    ops.BITREVERSE: _reverse_bits,
    **dict.fromkeys((ops.SADD_OVERFLOWS, ops.SSUB_OVERFLOWS, ops.SMUL_OVERFLOWS), _test_overflow),
    **dict.fromkeys((ops.UADD_OVERFLOWS, ops.USUB_OVERFLOWS, ops.UMUL_OVERFLOWS), _test_overflow),
    **dict.fromkeys((ops.SADD_SAT, ops.SSUB_SAT), _saturate_signed),
    **dict.fromkeys((ops.UADD_SAT, ops.USUB_SAT), _saturate_unsigned),
    **dict.fromkeys((ops.UMUL_HIGH, ops.SMUL_HIGH), _multiply_high),
    **dict.fromkeys((ops.FLOOR_DIV, ops.FLOOR_MOD), _divide_rounding_down),
    **dict.fromkeys((ops.UDIV, ops.SDIV, ops.UREM, ops.SREM), _divide_lanes),
}
