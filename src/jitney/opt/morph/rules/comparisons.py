"""Rules for integer comparisons. One with a constant is made strict: `x >= 1` is `x > 0`."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.evaluate import compare
from jitney.ir.flags import INBOUNDS, NONNULL, NSW
from jitney.ir.module import Function, Variable
from jitney.ir.ops import (
    ADD,
    ALLOCA,
    AND,
    CALL,
    CONST,
    GLOBAL,
    ICMP,
    LOAD,
    OR,
    PARAM,
    PTR_ADD,
    SEXT,
    SREM,
    SUB,
    XOR,
    ZEXT,
)
from jitney.ir.types import I1
from jitney.ir.values import constant, signed_constant
from jitney.opt.memory.alias import object_size, split_address
from jitney.opt.morph.implications import check_range, common_range, implies
from jitney.opt.morph.known_bits import fits_signed, is_power_of_two, possible_bits, signed_range
from jitney.opt.morph.rules import ANY, rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value


_EQUALITIES = ("eq", "ne")
_STRICT = {"sle": ("slt", 1), "sge": ("sgt", -1), "ule": ("ult", 1), "uge": ("ugt", -1)}


def _compare(value: Value, predicate: str, left: Value, right: Value | int) -> Value:
    value.become(ICMP, [left, constant(left.type, right) if isinstance(right, int) else right], predicate)
    return value


def _unsigned(predicate: str) -> str:
    return predicate.replace("s", "u")


@rule(ICMP, CONST, vectors=True)
def compare_with_constant_on_right(build: Builder, value: Value, c: Value, x: Value) -> Value | None:
    return None if x.op is CONST else _compare(value, ops.ICMP_SWAPPED[value.aux], x, c)


@rule(ICMP)
def compare_with_itself(build: Builder, value: Value, x: Value, y: Value) -> Value | None:
    return constant(I1, implies("eq", value.aux)) if x is y else None


@rule(ICMP, ANY, CONST)
def compare_with_constant(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    """Settle it from the range of x, or else bring it to its canonical form."""
    predicate = value.aux
    if not x.type.is_int:
        return None
    if predicate in _EQUALITIES:
        if c.aux and c.aux & ~possible_bits(x):
            return constant(I1, predicate == "ne")
        if x.type is I1:
            return x if c.aux == (predicate == "eq") else build.not_(x)
        return None
    is_signed = predicate[0] == "s"
    low, high = signed_range(x) if is_signed else (0, possible_bits(x))
    predicate, step = _STRICT.get(predicate) or (predicate, 0)
    bound = (signed_constant(c) if is_signed else c.aux) + step
    is_less = predicate[1] == "l"
    if high < bound if is_less else low > bound:
        return constant(I1, 1)
    if low >= bound if is_less else high <= bound:
        return constant(I1, 0)
    if low == 0 and bound == is_less:
        return _compare(value, "eq" if is_less else "ne", x, 0)
    return _compare(value, predicate, x, bound) if step else None


@rule(ICMP, (ZEXT, SEXT), CONST)
def compare_before_extending(build: Builder, value: Value, wide: Value, c: Value) -> Value | None:
    x = wide.args[0]
    if wide.op is ZEXT:
        return _compare(value, _unsigned(value.aux), x, c.aux) if c.aux <= x.type.mask else None
    return _compare(value, value.aux, x, c.aux) if fits_signed(signed_constant(c), x.type) else None


@rule(ICMP, ZEXT, ZEXT)
@rule(ICMP, SEXT, SEXT)
def compare_both_before_extending(build: Builder, value: Value, left: Value, right: Value) -> Value | None:
    x, y = left.args[0], right.args[0]
    if x.type is not y.type:
        return None
    return _compare(value, _unsigned(value.aux) if left.op is ZEXT else value.aux, x, y)


@rule(ICMP, (ADD, XOR), CONST)
def move_constant_across(build: Builder, value: Value, inner: Value, c: Value) -> Value | None:
    """x + 1 == 5 is x == 4. Not if the sum is needed anyway, as in a loop's last test."""
    x, added = inner.args
    if added.op is not CONST or len(inner.users) > 1:
        return None
    if value.aux in _EQUALITIES:
        return _compare(value, value.aux, x, c.aux - added.aux if inner.op is ADD else c.aux ^ added.aux)
    bound = signed_constant(c) - signed_constant(added)
    if inner.op is ADD and value.aux[0] == "s" and inner.flags & NSW and fits_signed(bound, c.type):
        return _compare(value, value.aux, x, bound)
    return None


@rule(ICMP, (SUB, XOR), CONST)
def compare_difference_with_zero(build: Builder, value: Value, difference: Value, c: Value) -> Value | None:
    predicate = value.aux
    if len(difference.users) > 1:
        return None
    if predicate not in _EQUALITIES:
        if difference.op is not SUB or not difference.flags & NSW or predicate[0] != "s":
            return None
        if (predicate, signed_constant(c)) in (("sgt", -1), ("slt", 1)):
            return _compare(value, predicate[:2] + "e", *difference.args)
    return None if c.aux else _compare(value, predicate, *difference.args)


@rule(ICMP, SREM, CONST)
def test_divisibility_with_mask(build: Builder, value: Value, remainder: Value, c: Value) -> Value | None:
    x, divisor = remainder.args
    if c.aux or value.aux not in _EQUALITIES or divisor.op is not CONST or not is_power_of_two(divisor.aux):
        return None
    return _compare(value, value.aux, build.and_(x, divisor.aux - 1), 0)


@rule(ICMP, AND, CONST)
def test_one_bit_against_zero(build: Builder, value: Value, masked: Value, c: Value) -> Value | None:
    if masked.args[1] is c and value.aux in _EQUALITIES and is_power_of_two(c.aux):
        return _compare(value, ops.ICMP_NEGATED[value.aux], masked, 0)
    return None


@rule(ICMP, (ALLOCA, GLOBAL, PARAM, CALL, LOAD, PTR_ADD), CONST)
def object_is_not_at_null(build: Builder, value: Value, pointer: Value, c: Value) -> Value | None:
    if c.aux or not c.type.is_ptr or value.aux not in _EQUALITIES:
        return None
    if pointer.op is PTR_ADD and pointer.flags & INBOUNDS:
        pointer = pointer.args[0]
    if pointer.op is GLOBAL:
        is_there = isinstance(pointer, Function | Variable) and pointer.linkage != "extern_weak"
    else:
        is_there = pointer.op is ALLOCA or bool(pointer.flags & NONNULL)
    return constant(I1, value.aux == "ne") if is_there else None


@rule(ICMP, PTR_ADD)
@rule(ICMP, ANY, PTR_ADD)
def compare_offsets_from_one_base(build: Builder, value: Value, left: Value, right: Value) -> Value | None:
    (base, offset), (other_base, other_offset) = split_address(left), split_address(right)
    if base is not other_base:
        return None
    is_inside = min(offset, other_offset) >= 0 and max(offset, other_offset) <= object_size(base)
    if value.aux in _EQUALITIES or (value.aux[0] == "u" and is_inside):
        return constant(I1, compare(value.aux[-2:], offset, other_offset))
    return None


@rule((AND, OR), ICMP, ICMP)
def merge_range_tests(build: Builder, value: Value, left: Value, right: Value) -> Value | None:
    """48 <= c && c <= 57 is one unsigned test of c - 48."""
    is_and = value.op is AND
    both = common_range(left, right, is_and, is_and)
    if both is None:
        return None
    inside = check_range(build, *both)
    return inside if is_and else build.not_(inside)
