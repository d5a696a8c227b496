"""Integer division of vectors, which no vector unit has.

Lanes of up to 32 bits are divided as floats: with digits to spare, the rounded quotient never reaches the
next integer. Division by constants is a multiplication, after Granlund and Montgomery, "Division by
Invariant Integers using Multiplication" (PLDI 1994). Their general forms (figures 4.1 and 5.2) work for
every divisor, so lanes may differ. Where every multiplier fits its lane, the corrections are left out.
"""

from __future__ import annotations

from jitney.codegen.legalize.integers import sign_fill
from jitney.ir import ops
from jitney.ir.types import DOUBLE, FLOAT
from jitney.ir.values import constant, signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value


def divide(build: Legalizer, value: Value) -> Value | None:
    (dividend, divisor), type = value.args, value.type
    is_signed, width = value.op in (ops.SDIV, ops.SREM), type.lane.bits
    if divisor.op is ops.CONST:
        divisors = [bits or 1 for bits in divisor.aux]  # a zero makes the result undefined
        if is_signed:
            quotient = _signed(build, dividend, [signed(bits, width) for bits in divisors])
        else:
            quotient = _unsigned(build, dividend, divisors)
    elif width <= 32:
        floats = type.with_lane(DOUBLE if width == 32 else FLOAT)
        ratio = build.fdiv(
            *[(build.sitofp if is_signed else build.uitofp)(arg, floats) for arg in value.args]
        )
        quotient = build.fptosi(ratio, type) if is_signed else build.fptoui(ratio, type)
    else:
        return None
    return quotient if value.op in (ops.UDIV, ops.SDIV) else build.sub(dividend, build.mul(quotient, divisor))


def _lanes(type: Type, numbers: Iterable[int]) -> Value:
    return constant(type, tuple([number & type.lane.mask for number in numbers]))


def _short_multipliers(divisors: list[int], width: int, precision: int) -> tuple[list[int], list[int]] | None:
    """Multipliers below 2**precision, with their shifts, that are exact for dividends up to 2**precision."""
    multipliers, shifts = [], []
    for divisor in divisors:
        shift = max(divisor.bit_length() - 1 - (width - precision), 0)
        multiplier = (1 << width + shift) // divisor + 1
        error = multiplier * divisor - (1 << width + shift)
        if multiplier >> precision or error >= 1 << width + shift - precision:
            return None
        multipliers.append(multiplier)
        shifts.append(shift)
    return multipliers, shifts


def _unsigned(build: Legalizer, dividend: Value, divisors: list[int]) -> Value:
    type, width = dividend.type, dividend.type.lane.bits
    logs = [(divisor - 1).bit_length() for divisor in divisors]
    if all(divisor.bit_count() == 1 for divisor in divisors):
        return build.lshr(dividend, _lanes(type, logs))
    if short := _short_multipliers(divisors, width, width):
        return build.lshr(
            build.binary(ops.UMUL_HIGH, dividend, _lanes(type, short[0])), _lanes(type, short[1])
        )
    multipliers = [((1 << log) - divisor << width) // divisor + 1 for divisor, log in zip(divisors, logs)]
    high = build.binary(ops.UMUL_HIGH, dividend, _lanes(type, multipliers))
    rest = build.lshr(build.sub(dividend, high), _lanes(type, [min(log, 1) for log in logs]))
    return build.lshr(build.add(high, rest), _lanes(type, [max(log - 1, 0) for log in logs]))


def _signed(build: Legalizer, dividend: Value, divisors: list[int]) -> Value:
    type, width = dividend.type, dividend.type.lane.bits
    sizes = [abs(divisor) for divisor in divisors]
    sign = sign_fill(build, dividend)
    if all(size.bit_count() == 1 for size in sizes):
        biased = build.add(dividend, build.and_(sign, _lanes(type, [size - 1 for size in sizes])))
        quotient = build.ashr(biased, _lanes(type, [size.bit_length() - 1 for size in sizes]))
    elif short := _short_multipliers(sizes, width, width - 1):
        high = build.binary(ops.SMUL_HIGH, dividend, _lanes(type, short[0]))
        quotient = build.sub(build.ashr(high, _lanes(type, short[1])), sign)
    else:
        shifts = [max((size - 1).bit_length() - 1, 0) for size in sizes]
        multipliers = [(1 << width + shift) // size + 1 for size, shift in zip(sizes, shifts)]
        high = build.add(dividend, build.binary(ops.SMUL_HIGH, dividend, _lanes(type, multipliers)))
        quotient = build.sub(build.ashr(high, _lanes(type, shifts)), sign)
    negate = _lanes(type, [-(divisor < 0) for divisor in divisors])
    return build.sub(build.xor(quotient, negate), negate)
