"""Rules for logic and shifts."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import EXACT, FAST, NSW, NUW
from jitney.ir.ops import ADD, AND, ASHR, CONST, FCMP, FSHL, FSHR, ICMP, LSHR, OR, SEXT, SHL, SUB, XOR, ZEXT
from jitney.ir.types import I1
from jitney.ir.values import constant
from jitney.opt.morph.known_bits import is_non_negative, possible_bits, with_only_bits
from jitney.opt.morph.rules import ANY, rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value


_SHIFTS = (SHL, LSHR, ASHR)
_LOGIC = (AND, OR, XOR)


def is_complement(value: Value) -> bool:
    return value.op is XOR and value.args[1].op is CONST and value.args[1].aux == value.type.mask


# Logic


@rule(_LOGIC, _LOGIC, CONST)
def merge_masks(build: Builder, value: Value, inner: Value, c: Value) -> Value | None:
    if inner.op is not value.op or inner.args[1].op is not CONST:
        return None
    return build.binary(value.op, inner.args[0], build.binary(value.op, inner.args[1], c))


@rule(AND, ANY, CONST)
def mask_known_bits(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    possible = possible_bits(x)
    if not possible & ~c.aux:
        return x
    if not possible & c.aux:
        return constant(c.type, 0)
    simpler = with_only_bits(x, c.aux)
    return None if simpler is x else build.and_(simpler, c)


@rule(OR, ANY, CONST)
def set_every_possible_bit(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    return None if possible_bits(x, 1) & ~c.aux else c


@rule(XOR, (ICMP, FCMP), CONST)
def negate_comparison(build: Builder, value: Value, test: Value, c: Value) -> Value | None:
    if test.op is FCMP and (len(test.users) > 1 or test.aux not in ops.FCMP_NEGATED):
        return None
    negated = (ops.ICMP_NEGATED if test.op is ICMP else ops.FCMP_NEGATED)[test.aux]
    return build.emit(test.op, I1, list(test.args), negated, test.flags & FAST)


@rule(_LOGIC, _LOGIC)
@rule(_LOGIC, ANY, _LOGIC)
def operand_appears_twice(build: Builder, value: Value, x: Value, y: Value) -> Value | None:
    """(a ^ b) ^ b is a; (a & b) & b is a & b; (a & b) | b is b; ~b & b is 0."""
    for inner, b in ((x, y), (y, x)):
        if inner.op in _LOGIC and b in inner.args:
            if inner.op is value.op:
                return inner.args[inner.args[0] is b] if value.op is XOR else inner
            if inner.op is not XOR and value.op is not XOR:
                return b
            if is_complement(inner) and inner.args[0] is b:
                return constant(value.type, 0 if value.op is AND else -1)
    return None


@rule((OR, XOR), AND, AND)
def factor_out_mask(build: Builder, value: Value, left: Value, right: Value) -> Value | None:
    """(a & b) ^ (a & c) is a & (b ^ c)."""
    if len(left.users) == 1 and len(right.users) == 1:
        for a, b in (left.args, left.args[::-1]):
            if a in right.args:
                return build.and_(a, build.binary(value.op, b, right.args[right.args[0] is a]))
    return None


@rule(_LOGIC, ZEXT, (ZEXT, CONST))
def keep_truth_values_narrow(build: Builder, value: Value, left: Value, right: Value) -> Value | None:
    """C widens every comparison to `int` before it combines them."""
    if left.args[0].type is not I1 or (right.aux > 1 if right.op is CONST else right.args[0].type is not I1):
        return None
    return build.zext(build.binary(value.op, left.args[0], build.trunc(right, I1)), value.type)


# Shifts


@rule(_SHIFTS, ANY, CONST)
def shift_too_far(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    return constant(c.type, 0) if c.aux >= c.type.bits else None


@rule(_SHIFTS, CONST)
def shift_zero(build: Builder, value: Value, c: Value, amount: Value) -> Value | None:
    return None if c.aux else c


@rule(_SHIFTS, _SHIFTS, CONST)
def merge_shifts(build: Builder, value: Value, inner: Value, c: Value) -> Value | None:
    x, first = inner.args
    if inner.op is not value.op or first.op is not CONST:
        return None
    total, width = first.aux + c.aux, c.type.bits
    if total >= width:
        return build.ashr(x, width - 1) if value.op is ASHR else constant(c.type, 0)
    return build.binary(value.op, x, total, value.flags & inner.flags)


@rule((LSHR, ASHR), SHL, CONST)
def shift_back_right(build: Builder, value: Value, inner: Value, c: Value) -> Value | None:
    x, first = inner.args
    if first is not c:
        return None
    if inner.flags & (NUW if value.op is LSHR else NSW):
        return x
    return build.and_(x, c.type.mask >> c.aux) if value.op is LSHR else None


@rule(SHL, (LSHR, ASHR), CONST)
def shift_back_left(build: Builder, value: Value, inner: Value, c: Value) -> Value | None:
    x, first = inner.args
    if first is not c:
        return None
    return x if inner.flags & EXACT else build.and_(x, -1 << c.aux) if len(inner.users) == 1 else None


@rule(ASHR)
def shift_without_sign(build: Builder, value: Value, x: Value, amount: Value) -> Value | None:
    if not is_non_negative(x):
        return None
    value.op = LSHR
    return value


@rule(LSHR, (AND, OR, XOR, ZEXT), CONST)
def shift_out_known_bits(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    if not possible_bits(x) >> c.aux:
        return constant(c.type, 0)
    simpler = with_only_bits(x, c.type.mask >> c.aux << c.aux)
    return None if simpler is x else build.lshr(simpler, c)


# Rotates


@rule((OR, XOR, ADD), SHL, LSHR)
@rule((OR, XOR, ADD), LSHR, SHL)
def recognize_rotate(build: Builder, value: Value, first: Value, second: Value) -> Value | None:
    (x, left), (y, right) = (first.args, second.args) if first.op is SHL else (second.args, first.args)
    width = value.type.bits
    if x is not y or width not in (8, 16, 32, 64):
        return None
    if left.op is CONST and right.op is CONST:
        return build.emit(FSHL, x.type, [x, x, left]) if left.aux + right.aux == width else None
    if value.op is not OR:
        return None
    if _completes(right, left, width):
        return build.emit(FSHL, x.type, [x, x, left])
    return build.emit(FSHR, x.type, [x, x, right]) if _completes(left, right, width) else None


def _completes(rest: Value, amount: Value, width: int) -> bool:
    """Whether `rest` is `width - amount`, modulo the width."""
    rest = _modulo(rest, width)
    if rest.op is not SUB or rest.args[0].op is not CONST or rest.args[0].aux % width or rest.type.bits < 8:
        return False
    return _modulo(rest.args[1], width) is _modulo(amount, width)


def _modulo(amount: Value, width: int) -> Value:
    while (amount.op is ZEXT or amount.op is SEXT) and amount.args[0].type.bits >= 8:
        amount = amount.args[0]
    return with_only_bits(amount, width - 1)


@rule((FSHL, FSHR))
def funnel_by_nothing(build: Builder, value: Value, high: Value, low: Value) -> Value | None:
    amount = value.args[2]
    if amount.op is not CONST or amount.aux % value.type.bits:
        return None
    return high if value.op is FSHL else low
