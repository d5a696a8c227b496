"""Rules for floating point. Each gives exactly the same number, unless fast-math flags allow another."""

from __future__ import annotations

import math

from jitney.ir import ops
from jitney.ir.flags import APPROXIMATE, NO_INFINITIES, NO_NANS, NO_SIGNED_ZEROS, REASSOCIATE, RECIPROCAL
from jitney.ir.floats import bits_to_float, float_constant
from jitney.ir.ops import CONST, FABS, FADD, FCMP, FDIV, FMUL, FMULADD, FNEG, FPEXT, FPTRUNC, FSUB, MATH, SQRT
from jitney.ir.types import DOUBLE, FLOAT
from jitney.ir.values import signed_constant
from jitney.opt.morph.rules import ANY, rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value


def number_in(c: Value) -> float:
    """The value of a float or double constant; for anything else NaN, which equals nothing."""
    return bits_to_float(c.aux, c.type) if c.op is CONST and c.type in (FLOAT, DOUBLE) else math.nan


def _has(value: Value, flags: int) -> bool:
    return value.flags & flags == flags


def _is_negative_zero(c: Value) -> bool:
    return bool(c.aux == 1 << c.type.bits - 1)


@rule((FADD, FSUB), ANY, CONST)
def add_zero(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    """Adding +0 would turn -0 into +0."""
    is_neutral = _is_negative_zero(c) == (value.op is FADD) or _has(value, NO_SIGNED_ZEROS)
    return x if number_in(c) == 0 and is_neutral else None


@rule(FSUB, CONST)
def subtract_from_zero(build: Builder, value: Value, c: Value, x: Value) -> Value | None:
    if number_in(c) == 0 and (_is_negative_zero(c) or _has(value, NO_SIGNED_ZEROS)):
        return build.unary(FNEG, x, value.flags)
    return None


@rule(FMUL, ANY, CONST)
def multiply_by_simple_number(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    number = number_in(c)
    if number == 1:
        return x
    if number == 2:
        return build.fadd(x, x, value.flags)
    return c if number == 0 and _has(value, NO_NANS | NO_SIGNED_ZEROS) else None


@rule(FDIV, ANY, CONST)
def divide_by_multiplying(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    """The reciprocal of a power of two is exact."""
    number = number_in(c)
    if not 2.0**-126 <= abs(number) <= 2.0**126:
        return None
    is_exact = abs(math.frexp(number)[0]) == 0.5
    if not is_exact and not _has(value, RECIPROCAL):
        return None
    return build.fmul(x, float_constant(c.type, 1 / number), value.flags)


@rule(FADD, FADD, CONST)
@rule(FMUL, FMUL, CONST)
def merge_float_constants(build: Builder, value: Value, inner: Value, c: Value) -> Value | None:
    x, first = inner.args
    if first.op is not CONST or not all(_has(each, REASSOCIATE | NO_SIGNED_ZEROS) for each in (value, inner)):
        return None
    merged = build.binary(value.op, first, c)
    if not 0 < abs(number_in(merged)) < math.inf:
        return None
    return build.binary(value.op, x, merged, value.flags & inner.flags)


@rule(FNEG, FNEG, vectors=True)
def negate_twice(build: Builder, value: Value, inner: Value, _: Value) -> Value | None:
    return inner.args[0]


@rule((FADD, FSUB), ANY, FNEG, vectors=True)
def add_negation(build: Builder, value: Value, x: Value, negation: Value) -> Value | None:
    return build.binary(FSUB if value.op is FADD else FADD, x, negation.args[0], value.flags)


@rule(FADD, FNEG, vectors=True)
def add_to_negation(build: Builder, value: Value, negation: Value, y: Value) -> Value | None:
    return build.fsub(y, negation.args[0], value.flags)


@rule((FMUL, FDIV), FNEG, (FNEG, CONST))
def negations_cancel(build: Builder, value: Value, negation: Value, y: Value) -> Value | None:
    return build.binary(value.op, negation.args[0], build.unary(FNEG, y), value.flags)


@rule(FABS, (FABS, FNEG), vectors=True)
def magnitude_ignores_sign(build: Builder, value: Value, inner: Value, _: Value) -> Value | None:
    return build.unary(FABS, inner.args[0], value.flags)


@rule(FMULADD, ANY, CONST)
def fusing_makes_no_difference(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    """If the product is exact it is rounded once either way, on every machine."""
    addend = value.args[2]
    if abs(number_in(c)) == 1:
        return build.binary(FADD if number_in(c) > 0 else FSUB, addend, x, value.flags)
    if x.op is not CONST or not math.isfinite(number_in(x) * number_in(c)):
        return None
    product = build.fmul(x, c)
    if not math.isfinite(number_in(product)):
        return None
    (a, b), (p, q), (m, n) = (number_in(each).as_integer_ratio() for each in (x, c, product))
    return build.fadd(addend, product, value.flags) if a * p * n == m * b * q else None


@rule(MATH, ANY, CONST)
def raise_to_simple_power(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    if value.aux not in ("pow", "powi"):
        return None
    exponent = number_in(c) if value.aux == "pow" else signed_constant(c)
    if exponent == 1:
        return x
    if exponent == 2 and (value.aux == "powi" or _has(value, APPROXIMATE)):  # `pow` may round the other way
        return build.fmul(x, x, value.flags)
    if exponent == 0.5 and _has(value, APPROXIMATE | NO_INFINITIES | NO_SIGNED_ZEROS):
        return build.unary(SQRT, x, value.flags)
    if exponent in range(3, 17) and _has(value, REASSOCIATE):
        power = x
        for digit in bin(int(exponent))[3:]:
            power = build.fmul(power, power, value.flags)
            if digit == "1":
                power = build.fmul(power, x, value.flags)
        return power
    return None


def _narrowed(wide: Value) -> Value | None:
    """The float that a double holds exactly."""
    if wide.op is FPEXT and wide.type is DOUBLE and wide.args[0].type is FLOAT:
        return wide.args[0]
    if wide.op is CONST and wide.type is DOUBLE:
        narrow = float_constant(FLOAT, number_in(wide))
        return narrow if number_in(narrow) == number_in(wide) else None
    return None


@rule(FPTRUNC, (FADD, FSUB, FMUL, FDIV, SQRT, FABS, FNEG))
def compute_in_float(build: Builder, value: Value, wide: Value, _: Value) -> Value | None:
    """A double has enough digits that rounding one of these twice is as good as rounding it once."""
    args = [narrow for arg in wide.args if (narrow := _narrowed(arg))]
    if value.type is not FLOAT or len(args) < len(wide.args) or len(wide.users) > 1:
        return None
    return build.emit(wide.op, FLOAT, args, None, wide.flags)


@rule(FCMP, FPEXT, (FPEXT, CONST))
def compare_in_float(build: Builder, value: Value, left: Value, right: Value) -> Value | None:
    x, y = _narrowed(left), _narrowed(right)
    return build.fcmp(value.aux, x, y, value.flags) if x and y else None


@rule(FCMP, CONST, vectors=True)
def compare_with_number_on_right(build: Builder, value: Value, c: Value, x: Value) -> Value | None:
    if x.op is CONST or value.aux not in ops.FCMP_SWAPPED:
        return None
    return build.fcmp(ops.FCMP_SWAPPED[value.aux], x, c, value.flags)
