"""Rules for `select`."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import DISJOINT, EXACT, NO_INFINITIES, NO_NANS, NON_NEGATIVE, NSW, NUW
from jitney.ir.ops import (
    ABS,
    ADD,
    ASHR,
    CONST,
    ICMP,
    LSHR,
    PTR_ADD,
    SELECT,
    SHL,
    SMAX,
    SMIN,
    SUB,
    UMAX,
    UMIN,
    UNDEF,
    XOR,
)
from jitney.ir.types import I1, I64
from jitney.ir.values import constant, signed_constant
from jitney.opt.memory.alias import split_address
from jitney.opt.morph.rules import ANY, rule
from jitney.opt.morph.rules.bits import is_complement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value


_PROMISES = NSW | NUW | EXACT | DISJOINT | NON_NEGATIVE | NO_NANS | NO_INFINITIES
_PARTIAL = (ops.FPTOSI, ops.FPTOUI, ops.EXTRACT_LANE)
_PICKED_IF_TRUE = {"sl": SMIN, "sg": SMAX, "ul": UMIN, "ug": UMAX}


@rule(SELECT, (CONST, UNDEF), vectors=True)
def choice_is_made(build: Builder, value: Value, condition: Value, if_true: Value) -> Value | None:
    if condition.op is CONST and condition.type.is_vector and len(set(condition.aux)) > 1:
        return None
    holds = condition.op is CONST and (condition.aux[0] if condition.type.is_vector else condition.aux)
    return if_true if holds else value.args[2]


@rule(SELECT, vectors=True)
def choice_makes_no_difference(
    build: Builder, value: Value, condition: Value, if_true: Value
) -> Value | None:
    if_false = value.args[2]
    if if_true is if_false or if_false.op is UNDEF:
        return if_true
    if if_true.op is UNDEF:
        return if_false
    for index, arm in ((1, if_true), (2, if_false)):
        if arm.op is SELECT and arm.args[0] is condition:
            value.set_arg(index, arm.args[index])
            return value
    return None


@rule(SELECT, XOR)
def choose_without_negation(build: Builder, value: Value, condition: Value, if_true: Value) -> Value | None:
    if not is_complement(condition):
        return None
    value.set_args([condition.args[0], value.args[2], if_true])
    return value


@rule(SELECT)
def choose_truth_value_with_logic(
    build: Builder, value: Value, condition: Value, if_true: Value
) -> Value | None:
    if value.type is not I1:
        return None
    if_false = value.args[2]
    if if_true is condition or if_false is condition:
        value.set_arg(1 if if_true is condition else 2, constant(I1, if_true is condition))
        return value
    if _may_be_poison(if_true, 4) or _may_be_poison(if_false, 4):
        return None  # the select shields it; `conditions.py` makes branches of it
    if if_true.op is CONST:
        return build.or_(condition, if_false) if if_true.aux else build.and_(build.not_(condition), if_false)
    if if_false.op is CONST:
        return build.or_(build.not_(condition), if_true) if if_false.aux else build.and_(condition, if_true)
    return None


def _may_be_poison(value: Value, depth: int) -> bool:
    """Whether it may be meaningless when it is computed early, before the condition that guarded it."""
    if not value.op.pure:
        return False
    if not depth or value.flags & _PROMISES or value.op in _PARTIAL:
        return True
    if value.op in (SHL, LSHR, ASHR) and value.args[1].op is not CONST:
        return True
    return any(_may_be_poison(arg, depth - 1) for arg in value.args)


@rule(SELECT, ANY, CONST)
def choose_one_or_zero_by_extending(
    build: Builder, value: Value, condition: Value, if_true: Value
) -> Value | None:
    if_false, type = value.args[2], value.type
    if if_false.op is not CONST or not type.is_int or (if_true.aux and if_false.aux):
        return None
    chosen = if_true.aux or if_false.aux
    if chosen != 1 and chosen != type.mask:
        return None
    return build.resize(condition if if_true.aux else build.not_(condition), type, signed=chosen != 1)


@rule(SELECT, ICMP)
def recognize_least_or_greatest(build: Builder, value: Value, test: Value, if_true: Value) -> Value | None:
    (x, y), predicate, if_false = test.args, test.aux, value.args[2]
    if not value.type.is_int or x.type is not value.type:
        return None
    if predicate in ("eq", "ne"):
        if (if_true is x and if_false is y) or (if_true is y and if_false is x):
            return if_false if predicate == "eq" else if_true
        return None
    if if_true is not x and if_false is not x:
        return None
    other = if_false if if_true is x else if_true
    if other is not y:
        # A strict test against a constant may be off by one: x > 4 ? x : 5
        step = {"lt": -1, "gt": 1}.get(predicate[1:])
        if not step or other.op is not CONST or y.op is not CONST:
            return None
        gap = signed_constant(other) - signed_constant(y) if predicate[0] == "s" else other.aux - y.aux
        if gap != step:
            return None
    if if_true is not x:
        predicate = ops.ICMP_NEGATED[predicate]
    return build.binary(_PICKED_IF_TRUE[predicate[:2]], x, other)


@rule(SELECT, ICMP)
def recognize_magnitude(build: Builder, value: Value, test: Value, if_true: Value) -> Value | None:
    x, c = test.args
    if c.op is not CONST or not c.type.is_int:
        return None
    if (test.aux, signed_constant(c)) in (("slt", 0), ("slt", 1)):
        negative, positive = if_true, value.args[2]
    elif (test.aux, signed_constant(c)) in (("sgt", 0), ("sgt", -1)):
        negative, positive = value.args[2], if_true
    else:
        return None
    if positive is x and negative.op is SUB and negative.args == [constant(x.type, 0), x]:
        return build.unary(ABS, x)
    return None


@rule(SELECT)
def choose_neighbour_by_index(build: Builder, value: Value, condition: Value, if_true: Value) -> Value | None:
    """c ? &p->right : &p->left is an array access."""
    if if_true.op is not PTR_ADD and value.args[2].op is not PTR_ADD:
        return None
    (base, high), (other_base, low) = split_address(if_true), split_address(value.args[2])
    if base is not other_base or abs(high - low) not in (1, 2, 4, 8) or base.op is ops.ALLOCA:
        return None
    index = build.zext(condition if high > low else build.not_(condition), I64)
    return build.ptr_add(build.ptr_add(base, build.mul(index, abs(high - low))), min(low, high))


@rule(SELECT)
def count_without_choosing(build: Builder, value: Value, condition: Value, if_true: Value) -> Value | None:
    """c ? x + 1 : x is x + c."""
    for changed, x, when in ((if_true, value.args[2], True), (value.args[2], if_true, False)):
        if changed.op is ADD and changed.args[0] is x and len(changed.users) == 1:
            step = changed.args[1]
            if step.op is CONST and step.aux in (1, x.type.mask):
                bit = build.zext(condition if when else build.not_(condition), x.type)
                return build.binary(ADD if step.aux == 1 else SUB, x, bit, changed.flags & NSW)
    return None
