"""Rules for integer sums, products and quotients. Division by other constants waits for `division.py`."""

from __future__ import annotations

from jitney.ir.flags import EXACT, NSW, NUW
from jitney.ir.ops import (
    ABS,
    ADD,
    AND,
    ASHR,
    CONST,
    FLOOR_DIV,
    FLOOR_MOD,
    LSHR,
    MUL,
    OR,
    PTR_ADD,
    PTRTOINT,
    SDIV,
    SHL,
    SMAX,
    SMIN,
    SREM,
    SUB,
    UDIV,
    UMAX,
    UMIN,
    UREM,
    XOR,
)
from jitney.ir.values import constant, signed_constant
from jitney.opt.morph.known_bits import (
    fits_signed,
    is_non_negative,
    is_power_of_two,
    possible_bits,
    signed_range,
)
from jitney.opt.morph.rules import ANY, rule
from jitney.opt.operations import constant_factor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value


def _is_negation(value: Value) -> bool:
    return value.op is SUB and value.args[0].op is CONST and not value.args[0].aux


def negate(build: Builder, value: Value) -> Value:
    return build.sub(constant(value.type, 0), value)


# Sums


@rule(SUB, ANY, CONST)
def subtract_constant_by_adding(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    number = -signed_constant(c)
    flags = value.flags & NSW if fits_signed(number, c.type) else 0
    value.become(ADD, [x, constant(c.type, number)], None, flags)
    return value


@rule(ADD, ADD, CONST)
def merge_added_constants(build: Builder, value: Value, inner: Value, c: Value) -> Value | None:
    x, first = inner.args
    if first.op is not CONST:
        return None
    total = signed_constant(first) + signed_constant(c)
    flags = value.flags & inner.flags & (NSW | NUW if fits_signed(total, c.type) else NUW)
    value.become(ADD, [x, constant(c.type, total)], None, flags)
    return value


@rule(ADD, SUB, CONST)
def add_to_constant_minuend(build: Builder, value: Value, inner: Value, c: Value) -> Value | None:
    """(a - x) + c is (a + c) - x."""
    first, x = inner.args
    if first.op is not CONST:
        return None
    total = signed_constant(first) + signed_constant(c)
    return build.sub(
        constant(c.type, total), x, value.flags & inner.flags & NSW if fits_signed(total, c.type) else 0
    )


@rule(SUB, CONST, ADD)
def subtract_sum_from_constant(build: Builder, value: Value, c: Value, inner: Value) -> Value | None:
    """c - (x + a) is (c - a) - x."""
    x, added = inner.args
    if added.op is not CONST:
        return None
    rest = signed_constant(c) - signed_constant(added)
    return build.sub(
        constant(c.type, rest), x, value.flags & inner.flags & NSW if fits_signed(rest, c.type) else 0
    )


@rule(ADD, XOR, CONST)
def add_to_complement(build: Builder, value: Value, inner: Value, c: Value) -> Value | None:
    """~x + c is (c - 1) - x."""
    x, mask = inner.args
    return build.sub(constant(c.type, c.aux - 1), x) if mask.op is CONST and mask.aux == c.type.mask else None


@rule((SUB, XOR))
def self_cancels(build: Builder, value: Value, x: Value, y: Value) -> Value | None:
    return constant(value.type, 0) if x is y else None


@rule(SUB, ADD)
def subtract_what_was_added(build: Builder, value: Value, total: Value, y: Value) -> Value | None:
    """(x + y) - y is x, and (x + a) - (x + b) is a - b."""
    a, b = total.args
    if b is y or a is y:
        return a if b is y else b
    return build.sub(b, y.args[1]) if y.op is ADD and y.args[0] is a else None


@rule(SUB, ANY, (ADD, SUB))
def subtract_own_sum(build: Builder, value: Value, x: Value, inner: Value) -> Value | None:
    """x - (x + y) is -y, x - (x - y) is y, and x - -y is x + y."""
    a, b = inner.args
    if inner.op is SUB:
        return b if a is x else build.add(x, b) if _is_negation(inner) else None
    return negate(build, b if a is x else a) if a is x or b is x else None


@rule(ADD, SUB)
@rule(ADD, ANY, SUB)
def add_difference(build: Builder, value: Value, x: Value, y: Value) -> Value | None:
    """(a - b) + b is a, and -a + b is b - a."""
    for difference, other in ((x, y), (y, x)):
        if difference.op is SUB and difference.args[1] is other:
            return difference.args[0]
        if _is_negation(difference):
            return build.sub(other, difference.args[1], value.flags & difference.flags & NSW)
    return None


@rule(SUB, PTRTOINT, PTRTOINT)
def distance_from_base(build: Builder, value: Value, end: Value, start: Value) -> Value | None:
    pointer = end.args[0]
    return pointer.args[1] if pointer.op is PTR_ADD and pointer.args[0] is start.args[0] else None


# Products


@rule(MUL, ANY, CONST)
def multiply_by_simple_constant(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    if c.aux <= 1:
        return x if c.aux else c
    if c.aux == c.type.mask:
        return build.sub(constant(c.type, 0), x, value.flags & NSW)
    if not is_power_of_two(c.aux):
        return None
    flags = value.flags & (NSW | NUW if signed_constant(c) > 0 else NUW)
    value.become(SHL, [x, constant(c.type, c.aux.bit_length() - 1)], None, flags)
    return value


@rule(MUL, (MUL, SHL), CONST)
@rule(SHL, MUL, CONST)
def merge_factors(build: Builder, value: Value, inner: Value, _: Value) -> Value | None:
    first, second = constant_factor(inner), constant_factor(value)
    if first is None or second is None:
        return None
    flags = value.flags & inner.flags & NSW if fits_signed(first * second, value.type) else 0
    return build.mul(inner.args[0], first * second, flags)


@rule((ADD, SUB), MUL)
def collect_like_terms(build: Builder, value: Value, product: Value, y: Value) -> Value | None:
    """x * c + x is x * (c + 1)."""
    factor = constant_factor(product)
    if factor is None or product.args[0] is not y or len(product.users) > 1:
        return None
    return build.mul(y, factor + 1 if value.op is ADD else factor - 1)


# Quotients


@rule((UDIV, SDIV, FLOOR_DIV, UREM, SREM, FLOOR_MOD), ANY, CONST)
def divide_by_one(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    if c.aux != 1:
        return None
    return x if value.op in (UDIV, SDIV, FLOOR_DIV) else constant(c.type, 0)


@rule((UDIV, UREM, FLOOR_DIV, FLOOR_MOD), ANY, CONST)
def divide_by_shifting(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    """Rounding down is what a shift does."""
    is_signed = value.op is FLOOR_DIV or value.op is FLOOR_MOD
    if not is_power_of_two(signed_constant(c) if is_signed else c.aux):
        return None
    if value.op is UREM or value.op is FLOOR_MOD:
        return build.and_(x, c.aux - 1)
    return build.binary(ASHR if is_signed else LSHR, x, c.aux.bit_length() - 1, value.flags & EXACT)


@rule(SDIV, ANY, CONST)
def divide_exactly_by_shifting(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    if value.flags & EXACT and is_power_of_two(signed_constant(c)):
        return build.ashr(x, c.aux.bit_length() - 1, EXACT)
    return None


@rule((SDIV, SREM, FLOOR_DIV, FLOOR_MOD))
def divide_without_signs(build: Builder, value: Value, x: Value, y: Value) -> Value | None:
    if not (is_non_negative(y) and is_non_negative(x)):
        return None
    value.op = UDIV if value.op is SDIV or value.op is FLOOR_DIV else UREM
    return value


@rule((UDIV, UREM), ANY, CONST)
def dividend_is_smaller(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    if possible_bits(x) >= c.aux:
        return None
    return x if value.op is UREM else constant(c.type, 0)


@rule((UDIV, UREM), ANY, SHL)
def divide_by_shifted_one(build: Builder, value: Value, x: Value, power: Value) -> Value | None:
    one, amount = power.args
    if one.op is not CONST or one.aux != 1:
        return None
    return build.lshr(x, amount) if value.op is UDIV else build.and_(x, build.add(power, -1))


@rule((SDIV, UDIV), (MUL, SHL), CONST)
def divide_product(build: Builder, value: Value, product: Value, c: Value) -> Value | None:
    """x * 12 / 4 is x * 3, if the product did not wrap."""
    factor, divisor = constant_factor(product), signed_constant(c)
    flag = NSW if value.op is SDIV else NUW
    if factor is None or factor <= 0 or divisor <= 0 or factor % divisor or not product.flags & flag:
        return None
    return build.mul(product.args[0], factor // divisor, flag)


# Least and greatest


@rule((SMIN, SMAX, UMIN, UMAX, AND, OR), vectors=True)
def same_twice(build: Builder, value: Value, x: Value, y: Value) -> Value | None:
    return x if x is y else None


@rule((SMIN, SMAX, UMIN, UMAX), ANY, CONST)
def bound_is_settled(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    is_signed = value.op is SMIN or value.op is SMAX
    low, high = signed_range(x) if is_signed else (0, possible_bits(x))
    bound = signed_constant(c) if is_signed else c.aux
    if low < bound < high:
        return None
    return x if (high <= bound) == (value.op is SMIN or value.op is UMIN) else c


@rule(ABS)
def magnitude_is_plain(build: Builder, value: Value, x: Value, _: Value) -> Value | None:
    return x if x.op is ABS or is_non_negative(x) else None
