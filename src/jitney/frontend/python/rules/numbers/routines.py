# mypy: allow-untyped-defs, allow-untyped-calls
"""The scalar operations that need loops or many cases, written in the subset of Python that is compiled."""

from __future__ import annotations

import math

from jitney.frontend.python.registry import compiled, intrinsic
from jitney.frontend.python.rules.numbers import floats
from jitney.frontend.python.rules.numbers.exact import multiply_modulo
from jitney.frontend.python.types import FLOAT
from jitney.frontend.python.values import Typed, integer
from jitney.ir import ops


@intrinsic
def _remainder(cx, x, y):
    return Typed(x.type, [cx.b.binary(ops.FREM, x.parts[0], y.parts[0])])


@intrinsic
def _floor(cx, x):
    return Typed(x.type, [cx.b.unary(ops.FLOOR, x.parts[0])])


@intrinsic
def _nearest(cx, x):
    return Typed(x.type, [cx.b.unary(ops.RINT, x.parts[0])])


@intrinsic
def _zero_like(cx, x):
    """A zero with the type and sign of x."""
    part = x.parts[0]
    return Typed(x.type, [cx.b.binary(ops.COPYSIGN, cx.b.constant(part.type, 0.0), part)])


@intrinsic
def fma(cx, x, y, z):
    return Typed(FLOAT, [floats.fused(cx, x.parts[0], y.parts[0], z.parts[0])])


@intrinsic
def _halve(cx, bits):
    return integer(cx.b.lshr(bits.parts[0], 1))


@intrinsic
def _multiply_modulo(cx, x, y, modulus):
    return integer(multiply_modulo(cx, x.parts[0], y.parts[0], modulus.parts[0]))


@intrinsic
def _round_in_python(cx, x, digits):
    return cx.call_python(round, [x, digits], FLOAT)


def power(base, exponent):
    result = 1
    while True:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent == 0:
            return result
        base *= base


@compiled(wrap=True)
def wrapping_power(base, exponent):
    result = 1
    while exponent != 0:
        if exponent & 1:
            result *= base
        exponent = _halve(exponent)
        base *= base
    return result


def modular_power(base, exponent, modulus):
    if modulus == 0:
        raise ValueError("pow() 3rd argument cannot be 0")
    if exponent < 0:
        base = _modular_inverse(base, modulus)
        exponent = -exponent
    result = 1 % modulus
    while exponent != 0:
        if exponent & 1:
            result = _multiply_modulo(result, base, modulus)
        exponent >>= 1
        base = _multiply_modulo(base, base, modulus)
    return result


def _modular_inverse(value, modulus):
    """Euclid's algorithm, keeping track of how much of `value` is in each remainder."""
    rest, previous = value % abs(modulus), abs(modulus)
    share, previous_share = 1, 0
    while rest != 0:
        times = previous // rest
        rest, previous = previous - times * rest, rest
        share, previous_share = previous_share - times * share, share
    if previous != 1:
        raise ValueError("base is not invertible for the given modulus")
    return previous_share


def floor_quotient(x, y):
    """x // y for NumPy floats. The remainder is exact, so what is left is within rounding of a multiple."""
    if y == 0:
        return x / y
    rest = _remainder(x, y)
    quotient = (x - rest) / y
    if rest != 0 and (y < 0) != (rest < 0):
        quotient -= 1
    if quotient == 0:
        return _zero_like(x / y)
    whole = _floor(quotient)
    return whole + 1 if quotient - whole > 0.5 else whole


def power_of_ten(exponent):
    """Exact up to 10**22."""
    result = 1.0
    for _ in range(exponent):
        result *= 10.0
    return result


def round_float(x, digits):
    """Round the exact value of x. A fused multiply-add tells on which side of a seeming tie it lies."""
    if not math.isfinite(x):
        return x
    if digits > 22 or digits < -22 or (digits < 0 and abs(x) >= 2.0**52):
        return _round_in_python(x, digits)
    scale = power_of_ten(abs(digits))
    scaled = x * scale if digits >= 0 else x / scale
    if abs(scaled) >= 2.0**53:
        return x
    lost = fma(x, scale, -scaled) if digits >= 0 else fma(-scaled, scale, x)
    whole = _nearest(scaled)
    if abs(whole - scaled) == 0.5 and lost != 0.0:
        whole = scaled + math.copysign(0.5, lost)
    return math.copysign(whole / scale if digits >= 0 else whole * scale, x)


def round_int(x, digits):
    if digits >= 0:
        return x
    if digits < -19:
        return 0
    unit = power(10, -digits)
    count, rest = x // unit, x % unit
    if rest > unit - rest or (rest == unit - rest and count & 1):
        count += 1
    return count * unit


def greatest_common_divisor(x, y):
    while y != 0:
        x, y = y, x % y
    return abs(x)


def least_common_multiple(x, y):
    return x * 0 if x == 0 or y == 0 else abs(x // greatest_common_divisor(x, y) * y)


def round_scaled(x, digits):
    """NumPy's rounding, which rounds the scaled value."""
    scale = power_of_ten(min(abs(digits), 309))
    return _nearest(x * scale) / scale if digits >= 0 else _nearest(x / scale) * scale
