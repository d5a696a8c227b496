"""Division by a constant as multiplication by its reciprocal.

    x / 10     becomes     umul_high(x, 0xCCCCCCCCCCCCCCCD) >> 3

The multiplier is 2^k / d rounded up, for the least k that leaves an error too small to show in any dividend
(Granlund and Montgomery, "Division by Invariant Integers using Multiplication", 1994). The fewer bits the
dividend can have, the smaller it is. This runs late, because range analysis understands a quotient better.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import EXACT
from jitney.ir.ops import CONST, FLOOR_DIV, FLOOR_MOD, SDIV, SREM, UDIV, UREM
from jitney.ir.types import I32, I64, integer
from jitney.ir.values import signed
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.morph.known_bits import is_power_of_two, possible_bits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.passes import Context

_QUOTIENT_OF = {UDIV: UDIV, UREM: UDIV, SDIV: SDIV, SREM: SDIV, FLOOR_DIV: FLOOR_DIV, FLOOR_MOD: FLOOR_DIV}


def multiply_to_divide(function: Function, context: Context) -> bool:
    build = FoldingBuilder(function.blocks[0])
    changed = False
    for block in function.blocks:
        if any(value.op in _QUOTIENT_OF for value in block.values):
            for value in build.rewrite(block):
                if value.op in _QUOTIENT_OF and (result := _divide(build, value)):
                    value.replace(result)
                    changed = True
    return changed


def _divide(build: Builder, division: Value) -> Value | None:
    x, c = division.args
    lane, kind = x.type.lane, _QUOTIENT_OF[division.op]
    if c.op is not CONST or not 8 <= lane.bits <= 64 or (x.type.is_vector and len(set(c.aux)) > 1):
        return None
    divisor = c.aux[0] if x.type.is_vector else c.aux
    if kind is not UDIV:
        divisor = signed(divisor, lane.bits)
    if abs(divisor) < 2 or not is_power_of_two(lane.bits):
        return None
    if division.flags & EXACT and division.op is not FLOOR_DIV and divisor > 0:
        return _exact_quotient(build, x, divisor, kind is SDIV)
    if kind is UDIV:
        quotient = _unsigned_quotient(
            build, x, divisor, lane.bits if x.type.is_vector else possible_bits(x).bit_length()
        )
    elif kind is SDIV:
        quotient = _signed_quotient(build, x, abs(divisor))
        if divisor < 0:
            quotient = build.sub(build.constant(x.type, 0), quotient)
    elif divisor > 0:
        # For negative x, floor(x / d) is ~(~x / d).
        sign = build.ashr(x, lane.bits - 1)
        quotient = build.xor(_unsigned_quotient(build, build.xor(x, sign), divisor, lane.bits - 1), sign)
    else:
        return None
    return quotient if division.op is kind else build.sub(x, build.mul(quotient, c))


def _exact_quotient(build: Builder, x: Value, divisor: int, is_signed: bool) -> Value:
    """With no remainder, the inverse of the odd part modulo 2^n does it."""
    twos = (divisor & -divisor).bit_length() - 1
    shifted = build.binary(ops.ASHR if is_signed else ops.LSHR, x, twos, EXACT)
    return build.mul(shifted, pow(divisor >> twos, -1, 1 << x.type.lane.bits))


def _reciprocal(divisor: int, precision: int, least_shift: int) -> tuple[int, int]:
    """(m, k) such that x * m >> k is x // divisor for every x below 2^precision."""
    shift = least_shift
    while True:
        multiplier = -(-(1 << shift) // divisor)
        if (multiplier * divisor - (1 << shift)) << precision <= 1 << shift:
            return multiplier, shift
        shift += 1


def _unsigned_quotient(build: Builder, x: Value, divisor: int, precision: int) -> Value:
    type, width = x.type, x.type.lane.bits
    if is_power_of_two(divisor):
        return build.lshr(x, divisor.bit_length() - 1)
    if not type.is_vector:
        multiplier, shift = _reciprocal(divisor, precision, 0)
        for wide in (I32, I64):
            if max(precision + multiplier.bit_length(), shift + 1, width) <= wide.bits:
                return build.trunc(build.lshr(build.mul(build.zext(x, wide), multiplier), shift), type)
    multiplier, shift = _reciprocal(divisor, precision, width)
    if multiplier >> width == 0:
        return build.lshr(_high_half(build, x, multiplier, False), shift - width)
    if divisor % 2 == 0:
        twos = (divisor & -divisor).bit_length() - 1
        return _unsigned_quotient(build, build.lshr(x, twos), divisor >> twos, precision - twos)
    # The multiplier has one bit too many, so x is added in: halved, lest the sum overflow.
    high = _high_half(build, x, multiplier - (1 << width), False)
    return build.lshr(build.add(build.lshr(build.sub(x, high), 1), high), shift - width - 1)


def _signed_quotient(build: Builder, x: Value, divisor: int) -> Value:
    width = x.type.lane.bits
    if is_power_of_two(divisor):
        twos = divisor.bit_length() - 1
        bias = build.lshr(x if twos == 1 else build.ashr(x, width - 1), width - twos)
        return build.ashr(build.add(x, bias), twos)
    multiplier, shift = _reciprocal(divisor, width - 1, width)
    if width < 64 and not x.type.is_vector:
        floor = build.trunc(build.ashr(build.mul(build.sext(x, I64), multiplier), shift), x.type)
    else:
        high = _high_half(build, x, multiplier, True)
        floor = build.ashr(build.add(high, x) if multiplier >> width - 1 else high, shift - width)
    return build.add(floor, build.lshr(x, width - 1))


def _high_half(build: Builder, x: Value, multiplier: int, is_signed: bool) -> Value:
    width = x.type.lane.bits
    if width == 64 or x.type.is_vector:
        return build.binary(ops.SMUL_HIGH if is_signed else ops.UMUL_HIGH, x, multiplier)
    product = build.mul(build.zext(x, integer(max(2 * width, 32))), multiplier)
    return build.trunc(build.lshr(product, width), x.type)
