"""Comparisons. They set the flags right where a branch, select or check needs them, and give no value.

A condition is the suffix of a `jcc`. Two more, EQUAL and UNEQUAL, stand for the pairs of flags that tell
whether two floats are equal.
"""

from __future__ import annotations

from jitney.codegen.code import GENERAL, Demands, Virtual
from jitney.ir import ops
from jitney.ir.flags import NO_NANS
from jitney.ir.floats import float_constant
from jitney.ir.types import DOUBLE, I1, I64, X86_FP80
from jitney.targets.x86_64.lower.selector import rule
from jitney.targets.x86_64.lower.units import RAX, RDX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Address
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.selector import X86Selector

EQUAL, UNEQUAL = "e&np", "ne|p"
_OPPOSITES = (
    ("e", "ne"),
    ("l", "ge"),
    ("le", "g"),
    ("b", "ae"),
    ("be", "a"),
    ("o", "no"),
    ("p", "np"),
    (EQUAL, UNEQUAL),
)
NEGATED = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}

_INTEGER = {
    "eq": "e", "ne": "ne", "slt": "l", "sle": "le", "sgt": "g", "sge": "ge", "ult": "b", "ule": "be", "ugt": "a",
    "uge": "ae",
}  # fmt: skip
# After ucomisd, an unordered pair looks both "below" and "equal". The other predicates swap their operands.
_FLOAT = {
    "oeq": EQUAL, "une": UNEQUAL, "one": "ne", "ueq": "e", "ord": "np", "uno": "p", "ogt": "a", "oge": "ae",
    "ult": "b", "ule": "be",
}  # fmt: skip
# For each overflow test: the operation that it is about, its mnemonic, and the condition
OVERFLOW_TESTS = {
    ops.SADD_OVERFLOWS: (ops.ADD, "add.flags", "o"),
    ops.UADD_OVERFLOWS: (ops.ADD, "add.flags", "b"),
    ops.SSUB_OVERFLOWS: (ops.SUB, "sub", "o"),
    ops.USUB_OVERFLOWS: (ops.SUB, "sub", "b"),
    ops.SMUL_OVERFLOWS: (ops.MUL, "imul", "o"),
    ops.UMUL_OVERFLOWS: (ops.MUL, "mul", "o"),
}


def set_flags(s: X86Selector, condition: Value) -> str:
    """Set the flags from an i1, by redoing its comparison if that is no dearer than keeping the result."""
    op = condition.op
    if (
        op is ops.XOR
        and condition.args[1].op is ops.CONST
        and condition.args[1].aux
        and len(condition.users) == 1
    ):
        inner = condition.args[0]
        if inner.op is not ops.XOR and s.is_local(condition):
            return NEGATED[set_flags(s, inner)]
    if op in _COMPARISONS and s.is_local(condition) and not condition.args[0].type.is_vector:
        return _COMPARISONS[op](s, condition, len(condition.users) == 1)
    if op is ops.TRUNC and s.is_local(condition):
        s.effect("test", 1, s.reg(condition.args[0]), 1)
    else:
        flag = s.reg(condition)
        s.effect("test", 4, flag, flag)
    return "ne"


def _compare_integers(s: X86Selector, compare: Value, may_fold: bool) -> str:
    left, right = compare.args
    predicate = compare.aux
    if left.op is ops.CONST or (may_fold and s.immediate(right) is None and s.can_fold_load(left)):
        left, right, predicate = right, left, ops.ICMP_SWAPPED[predicate]
    size = left.type.size
    number = s.immediate(right)
    operand = s.operand if may_fold else s.reg
    if number is None:
        s.effect("cmp", size, s.reg(left), operand(right))
    elif (
        number == 0
        and predicate in ("eq", "ne")
        and left.op is ops.AND
        and len(left.users) == 1
        and s.is_local(left)
    ):
        return _test_bits(s, left, predicate, may_fold)
    else:
        subject = operand(left)
        if number == 0 and isinstance(subject, Virtual):
            s.effect("test", size, subject, subject)
        else:
            s.effect("cmp", size, subject, number)
    return _INTEGER[predicate]


def _test_bits(s: X86Selector, masked: Value, predicate: str, may_fold: bool) -> str:
    left, right = masked.args
    size, mask = left.type.size, s.immediate(right)
    if (
        mask == 1
        and size >= 4
        and left.op is ops.LSHR
        and left.args[1].op is not ops.CONST
        and len(left.users) == 1
    ):
        s.effect("bt", size, s.reg(left.args[0]), s.reg(left.args[1]))
        return "b" if predicate == "ne" else "ae"
    subject: Virtual | Address = s.operand(left) if may_fold else s.reg(left)
    if mask is not None and 0 <= mask < 128 and isinstance(subject, Virtual):
        size = 1
    s.effect("test", size, subject, s.reg(right) if mask is None else mask)
    return _INTEGER[predicate]


def conversions_guarded_by(test: Value) -> list[Value]:
    """For `|x| < 2**63`, the conversions of x to i64: those give the lowest integer just when it is false."""
    if test.op is not ops.FCMP or test.aux != "olt" or test.args[0].op is not ops.FABS:
        return []
    if test.args[1] is not float_constant(DOUBLE, 2.0**63):
        return []
    return [user for user in test.args[0].args[0].users if user.op is ops.FPTOSI and user.type is I64]


def _compare_floats(s: X86Selector, compare: Value, may_fold: bool) -> str:
    if conversion := s.fused.get(compare):
        whole = s.define(s.v + "cvttsd2si", 8, s.reg(conversion), s.reg(conversion.args[0]))
        s.effect("cmp", 8, whole, 1)
        return "no"
    left, right = compare.args
    predicate = compare.aux
    if predicate not in _FLOAT:
        left, right, predicate = right, left, ops.FCMP_SWAPPED[predicate]
    if left.type is X86_FP80:
        s.effect("x87.compare", 0, s.reg(left), s.reg(right))
    else:
        if predicate in ("ord", "uno") and right.op is ops.CONST and not _is_nan(right):
            right = left
        name, first = "ucomisd" if left.type.size == 8 else "ucomiss", s.reg(left)
        second = s.operand(right) if may_fold and right is not left else s.reg(right)
        s.effect(s.v + name, left.type.size, first, second)
    if compare.flags & NO_NANS and predicate in ("oeq", "une"):
        return "e" if predicate == "oeq" else "ne"
    return _FLOAT[predicate]


def _is_nan(number: Value) -> bool:
    magnitude: int = number.aux & number.type.mask >> 1
    return magnitude > (0x7FF << 52 if number.type.size == 8 else 0xFF << 23)


def _test_overflow(s: X86Selector, test: Value, may_fold: bool) -> str:
    _, name, condition = OVERFLOW_TESTS[test.op]
    left, right = test.args
    sibling = s.fused.get(test)
    if name == "sub" and not sibling:
        number = s.immediate(right)
        s.effect("cmp", left.type.size, s.reg(left), s.reg(right) if number is None else number)
    else:
        arithmetic_for_flags(
            s, name, s.reg(sibling) if sibling else s.temp_for(left.type), left, right, False
        )
    return condition


def arithmetic_for_flags(
    s: X86Selector, name: str, result: Virtual, left: Value, right: Value, may_fold: bool
) -> None:
    size = left.type.size
    operand = s.operand if may_fold else s.reg
    number = s.immediate(right)
    if name == "mul":
        s.effect("mul", size, s.reg(right))
        s.demand(Demands([(s.reg(left), RAX)], [(result, RAX)], 1 << RDX))
    elif number is None:
        s.update(name, size, result, s.reg(left), operand(right), commutes=name != "sub")
    elif name == "imul":
        s.define(name, size, result, operand(left), number)
    else:
        s.update(name, size, result, s.reg(left), number)


_COMPARISONS = {ops.ICMP: _compare_integers, ops.FCMP: _compare_floats} | dict.fromkeys(
    OVERFLOW_TESTS, _test_overflow
)


@rule(*_COMPARISONS)
def condition_as_value(s: X86Selector, value: Value) -> None:
    if value.type is not I1:
        s.select_other(value)
        return
    cleared = s.define("clear", 4, s.temp(GENERAL, 4))
    # Some other user may redo this comparison, and then a load must not be done twice.
    condition = _COMPARISONS[value.op](s, value, len(value.users) == 1)
    if condition in (EQUAL, UNEQUAL):
        first, second, combine = ("sete", "setnp", "and") if condition == EQUAL else ("setne", "setp", "or")
        one = s.update(first, 1, s.temp(GENERAL, 4), cleared)
        s.update(combine, 1, s.reg(value), one, s.define(second, 1, s.temp(GENERAL, 4)))
    else:
        s.update("set" + condition, 1, s.reg(value), cleared)


def conditional_move(
    s: X86Selector, condition: str, size: int, result: Virtual, if_true: Virtual, if_false: Virtual
) -> None:
    if condition == EQUAL:
        condition, if_true, if_false = UNEQUAL, if_false, if_true
    if condition == UNEQUAL:
        condition, if_false = "p", s.update("cmovne", size, s.temp(GENERAL, size), if_false, if_true)
    s.update("cmov" + condition, size, result, if_false, if_true, commutes=True)
