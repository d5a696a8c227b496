"""Assertion propagation and range-check removal: use what range analysis knows at each instruction.

    if i < n: checked_index(i, n)      becomes      if i < n: i          (given i >= 0)

Checks that cannot fail go, decided comparisons become constants, and signed operations on numbers that are
never negative become the cheaper unsigned ones.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.flags import EXACT, NON_NEGATIVE, NSW
from jitney.ir.types import I1, I32
from jitney.ir.values import constant
from jitney.opt.operations import SIGNED_OVERFLOWS, UNCHECKED, UNSIGNED_OVERFLOWS
from jitney.opt.ranges import intervals
from jitney.opt.ranges.analysis import Ranges

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.passes import Context

_UNSIGNED = {ops.SDIV: ops.UDIV, ops.FLOOR_DIV: ops.UDIV, ops.SREM: ops.UREM, ops.FLOOR_MOD: ops.UREM}


def _replace_with_truth(value: Value, truth: bool | None) -> bool:
    if truth is not None:
        value.replace(constant(I1, truth))
    return truth is not None


def _comparison(ranges: Ranges, value: Value) -> bool:
    return _replace_with_truth(value, ranges.decide(value))


def _known_condition(ranges: Ranges, value: Value) -> bool:
    """A branch or select on a condition that was made earlier, and has been settled since."""
    condition = value.args[0]
    if condition.op is ops.CONST or condition.type is not I1:
        return False
    if condition.block is value.block:
        return False
    truth = ranges.decide(condition)
    if truth is not None:
        value.set_arg(0, constant(I1, truth))
    return truth is not None


def _check(ranges: Ranges, value: Value) -> bool:
    if ranges.decide(value.args[0]):
        value.erase()
    return value.op is ops.DEAD


def _checked_arithmetic(ranges: Ranges, value: Value) -> bool:
    if ranges.cannot_overflow(value):
        value.become(UNCHECKED[value.op], value.args[:2], None, NSW)
    return not value.op.fails


def _arithmetic(ranges: Ranges, value: Value) -> bool:
    if value.flags & NSW or value.type.bits < 32:
        return False
    if value.args[1].op is ops.CONST:
        proven = ranges.cannot_overflow(value)
    else:
        proven = intervals.fits(intervals.exact_result(value, ranges.interval), value.type.bits)
    if proven:
        value.flags |= NSW
    return proven


def _signed_overflow_test(ranges: Ranges, value: Value) -> bool:
    return ranges.cannot_overflow(value) and _replace_with_truth(value, False)


def _unsigned_overflow_test(ranges: Ranges, value: Value) -> bool:
    left, right = value.args
    if value.op is ops.USUB_OVERFLOWS:
        safe = ranges.holds("uge", left, right)
    else:
        bits = left.type.bits
        exact = intervals.exact_result(value, lambda arg: intervals.as_unsigned(ranges.interval(arg), bits))
        safe = exact[1] <= left.type.mask
    return safe and _replace_with_truth(value, False)


def _checked_index(ranges: Ranges, value: Value) -> bool:
    index, length = value.args[:2]
    if ranges.non_negative(index):
        if not ranges.at_most(index, length, 1):
            # No fix-up is needed, and what uses the index need not wait in a loop for the check.
            changed = bool(value.users) or not value.flags & NON_NEGATIVE
            value.flags |= NON_NEGATIVE
            value.replace_uses(index)
            return changed
        value.replace(index)
        return True
    if ranges.interval(index)[0] + ranges.interval(length)[0] >= 0 and ranges.at_most(index, length, 1):
        value.become(ops.WRAP_INDEX, [index, length])
        _wrapped_index(ranges, value)
    return not value.op.fails


def _wrapped_index(ranges: Ranges, value: Value) -> bool:
    index, length = value.args
    if ranges.non_negative(index):
        value.replace(index)
    elif ranges.interval(index)[1] < 0:
        value.become(ops.ADD, [length, index], None, NSW)
    return value.op is not ops.WRAP_INDEX


def _signed_division(ranges: Ranges, value: Value) -> bool:
    if not all(map(ranges.non_negative, value.args)):
        return False
    value.become(_UNSIGNED[value.op], value.args.copy(), None, value.flags & EXACT)
    _unsigned_division(ranges, value)
    return True


def _unsigned_division(ranges: Ranges, value: Value) -> bool:
    dividend, divisor = value.args
    if ranges.holds("ult", dividend, divisor):
        value.replace(dividend if value.op is ops.UREM else constant(value.type, 0))
        return True
    if value.type.bits <= 32 or divisor.op is ops.CONST:
        return False
    low, high = intervals.union(ranges.interval(dividend), ranges.interval(divisor))
    if low < 0 or high > I32.mask:
        return False
    build = Builder(value.block).before(value)
    narrow = build.binary(value.op, build.trunc(dividend, I32), build.trunc(divisor, I32))
    value.become(ops.ZEXT, [narrow])
    return True


def _extension(ranges: Ranges, value: Value) -> bool:
    source = value.args[0]
    if value.flags & NON_NEGATIVE or source.type is I1 or not ranges.non_negative(source):
        return False
    value.become(ops.ZEXT, [source], None, NON_NEGATIVE)
    return True


def _unsigned_to_float(ranges: Ranges, value: Value) -> bool:
    """Machines convert signed numbers more cheaply."""
    if value.args[0].type.is_int and ranges.interval(value.args[0])[0] >= 0:
        value.become(ops.SITOFP, value.args.copy())
    return value.op is ops.SITOFP


def _extreme(ranges: Ranges, value: Value) -> bool:
    for smaller, larger in (value.args, value.args[::-1]):
        if ranges.at_most(smaller, larger):
            value.replace(smaller if value.op is ops.SMIN else larger)
            return True
    return False


def _absolute(ranges: Ranges, value: Value) -> bool:
    if ranges.non_negative(value.args[0]):
        value.replace(value.args[0])
    return value.op is ops.DEAD


def _mask(ranges: Ranges, value: Value) -> bool:
    source, mask = value.args
    if mask.op is ops.CONST and not mask.aux & (mask.aux + 1):
        low, high = ranges.interval(source)
        if low >= 0 and high <= mask.aux:
            value.replace(source)
    return value.op is ops.DEAD


_RULES: dict[ops.Op, Callable[[Ranges, Value], bool]] = {
    ops.ICMP: _comparison,
    **dict.fromkeys((ops.BRANCH, ops.SELECT), _known_condition),
    ops.CHECK: _check,
    **dict.fromkeys(UNCHECKED, _checked_arithmetic),
    **dict.fromkeys(UNCHECKED.values(), _arithmetic),
    **dict.fromkeys(SIGNED_OVERFLOWS, _signed_overflow_test),
    **dict.fromkeys(UNSIGNED_OVERFLOWS, _unsigned_overflow_test),
    ops.CHECKED_INDEX: _checked_index,
    ops.WRAP_INDEX: _wrapped_index,
    **dict.fromkeys(_UNSIGNED, _signed_division),
    **dict.fromkeys((ops.UDIV, ops.UREM), _unsigned_division),
    **dict.fromkeys((ops.SEXT, ops.ZEXT), _extension),
    ops.UITOFP: _unsigned_to_float,
    **dict.fromkeys((ops.SMIN, ops.SMAX), _extreme),
    ops.ABS: _absolute,
    ops.AND: _mask,
}


def describe_check(check: Value) -> str:
    if check.op is ops.CHECK:
        return f"the {check.aux} check" if check.aux else "a check"
    return "the bounds check" if check.op is ops.CHECKED_INDEX else "the overflow check"


def propagate_ranges(function: Function, context: Context) -> bool:
    changed = False

    def visit(ranges: Ranges, value: Value) -> None:
        nonlocal changed
        rule = _RULES.get(value.op)
        if rule is None or value.type.is_vector:
            return
        check = describe_check(value) if value.op.fails else ""
        if rule(ranges, value):
            changed = True
            if check and not value.op.fails:
                context.remark(value.where, "check removed", f"{check} can never fail")

    Ranges(function, visit)
    return changed
