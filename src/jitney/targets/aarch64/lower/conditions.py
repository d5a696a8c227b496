"""Comparisons. They set the flags right where a branch, select or check needs them, and give no value.

`a and b` is a chain: the comparison for a, and then a conditional one for b, which compares if a held and
otherwise sets flags that make b false. `a or b` is the same with both turned round.
"""

from __future__ import annotations

from jitney.codegen.code import GENERAL
from jitney.codegen.rules import word_size
from jitney.ir import ops
from jitney.ir.types import I1
from jitney.targets.aarch64.isa.registers import Float, Name, Shift
from jitney.targets.aarch64.lower.immediates import is_arithmetic_immediate, is_logical_immediate
from jitney.targets.aarch64.lower.operands import (
    WIDTH_LETTERS,
    arithmetic_operand,
    extended,
    is_constant_shift,
    is_extension,
    is_inverted,
)
from jitney.targets.aarch64.lower.selector import rule
from jitney.targets.aarch64.lower.units import ZERO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.selector import AArch64Selector

_OPPOSITES = (
    ("eq", "ne"),
    ("hs", "lo"),
    ("mi", "pl"),
    ("vs", "vc"),
    ("hi", "ls"),
    ("ge", "lt"),
    ("gt", "le"),
)
NEGATED = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}

_INTEGER = {
    "eq": "eq", "ne": "ne", "slt": "lt", "sle": "le", "sgt": "gt", "sge": "ge", "ult": "lo", "ule": "ls",
    "ugt": "hi", "uge": "hs",
}  # fmt: skip
_FLOAT = {
    "oeq": "eq", "une": "ne", "olt": "mi", "ole": "ls", "ogt": "gt", "oge": "ge", "ult": "lt", "ule": "le",
    "ugt": "hi", "uge": "pl", "ord": "vc", "uno": "vs", "ueq": "eq", "one": "ne",
}  # fmt: skip
_TWO_STEP = ("ueq", "one")  # no condition means these
# Flags N, Z, C and V under which a condition holds. The others hold when all are clear.
_FLAGS_FOR = {
    "eq": 0b0100,
    "le": 0b0100,
    "hs": 0b0010,
    "hi": 0b0010,
    "mi": 0b1000,
    "lt": 0b1000,
    "vs": 0b0001,
}
_LONGEST_CHAIN = 6
# For each overflow test: the operation that it is about, and whether it is signed
OVERFLOW_TESTS = {
    ops.SADD_OVERFLOWS: (ops.ADD, True), ops.UADD_OVERFLOWS: (ops.ADD, False),
    ops.SSUB_OVERFLOWS: (ops.SUB, True), ops.USUB_OVERFLOWS: (ops.SUB, False),
    ops.SMUL_OVERFLOWS: (ops.MUL, True), ops.UMUL_OVERFLOWS: (ops.MUL, False),
}  # fmt: skip


def set_flags(s: AArch64Selector, condition: Value, depth: int = 0) -> str:
    """Set the flags from an i1, by redoing its comparison if that is no dearer than keeping the result."""
    op = condition.op
    if _is_comparison(s, condition):
        return _COMPARISONS[op](s, condition)
    if depth < _LONGEST_CHAIN:
        if _is_negation(s, condition):
            return NEGATED[set_flags(s, condition.args[0], depth + 1)]
        if chain := as_chain(s, condition):
            needs_both, first, last = chain
            return _extend_chain(s, set_flags(s, first, depth + 1), needs_both, last)
    s.effect(
        "tst", 4, s.reg(condition.args[0] if op is ops.TRUNC and s.is_local(condition) else condition), 1
    )
    return "ne"


def needs_flags(s: AArch64Selector, condition: Value) -> bool:
    """Whether `set_flags` can do better than to test the i1 in its register."""
    return _is_comparison(s, condition) or _is_negation(s, condition) or bool(as_chain(s, condition))


def _is_comparison(s: AArch64Selector, value: Value) -> bool:
    return value.op in _COMPARISONS and s.is_local(value) and value.args[0].type in s.plain_types


def _is_negation(s: AArch64Selector, value: Value) -> bool:
    return value.op is ops.XOR and bool(s.number(value.args[1])) and s.is_local(value)


def as_chain(s: AArch64Selector, value: Value) -> tuple[bool, Value, Value] | None:
    """For `and` or `or` with a comparison: whether it is `and`, the other operand, and the comparison."""
    if value.type is not I1 or not s.is_local(value):
        return None
    if value.op is ops.AND or value.op is ops.OR:
        needs_both, (left, right) = value.op is ops.AND, value.args
    elif value.op is ops.SELECT and s.number(value.args[2]) == 0:
        needs_both, left, right = True, value.args[0], value.args[1]
    elif value.op is ops.SELECT and s.number(value.args[1]):
        needs_both, left, right = False, value.args[0], value.args[2]
    else:
        return None
    for first, last in ((left, right), (right, left)):
        is_simple = last.op is ops.ICMP or (last.op is ops.FCMP and last.aux not in _TWO_STEP)
        if is_simple and _is_comparison(s, last):
            return needs_both, first, last
    return None


def _extend_chain(s: AArch64Selector, so_far: str, needs_both: bool, test: Value) -> str:
    left, right = test.args
    condition = (_INTEGER if test.op is ops.ICMP else _FLOAT)[test.aux]
    otherwise = _FLAGS_FOR.get(NEGATED[condition] if needs_both else condition, 0)
    tail = otherwise, Name(so_far if needs_both else NEGATED[so_far])
    if test.op is ops.FCMP:
        s.effect("fccmp", left.type.size, s.reg(left), s.reg(right), *tail)
        return condition
    size, signed = word_size(left), test.aux[0] == "s"
    first, number = _compared(s, left, signed), _compared_number(s, right, signed)
    if number is not None and abs(number) < 32:
        s.effect("ccmn" if number < 0 else "ccmp", size, first, abs(number), *tail)
    else:
        s.effect("ccmp", size, first, _compared(s, right, signed), *tail)
    return condition


def _compared(s: AArch64Selector, value: Value, signed: bool) -> Virtual:
    """An operand of a comparison, in at least 32 bits."""
    size = value.type.size
    if signed and size < 4 and value.type is not I1 and s.can_fold_load(value):
        return s.define("ldrs" + WIDTH_LETTERS[size], 4, s.temp(GENERAL, 4), s.address(value.args[0], size))
    return extended(s, value, signed)


def _compared_number(s: AArch64Selector, value: Value, signed: bool) -> int | None:
    """The same for a constant."""
    return value.aux if value.op is ops.CONST and value.type.size < 4 and not signed else s.number(value)


def _can_be_folded(s: AArch64Selector, value: Value) -> bool:
    return is_constant_shift(s, value) or is_extension(s, value)


def compare(s: AArch64Selector, predicate: str, left: Value, right: Value) -> str:
    if left.op is ops.CONST or (
        right.op is not ops.CONST and _can_be_folded(s, left) and not _can_be_folded(s, right)
    ):
        left, right, predicate = right, left, ops.ICMP_SWAPPED[predicate]
    size, signed, is_narrow = word_size(left), predicate[0] == "s", left.type.size < 4
    number, is_equality = _compared_number(s, right, signed), predicate in ("eq", "ne")
    if number == 0 and is_equality and not is_narrow and s.is_ours(left, ops.AND):
        subject, mask = left.args
        fits = mask.op is ops.CONST and is_logical_immediate(mask.aux, size)
        s.effect("tst", size, s.reg(subject), mask.aux if fits else s.reg(mask))
    elif number == 0 and is_equality and is_narrow:
        s.effect("tst", 4, s.reg(left), (1 << left.type.bits) - 1)
    elif number is not None and is_arithmetic_immediate(abs(number)):
        s.effect("cmn" if number < 0 else "cmp", size, _compared(s, left, signed), abs(number))
    elif left.type is I1:
        s.effect("cmp", 4, extended(s, left, signed), extended(s, right, signed))
    elif is_narrow:
        extension = Shift(("sxt" if signed else "uxt") + WIDTH_LETTERS[left.type.size])
        s.effect("cmp", 4, _compared(s, left, signed), s.reg(right), extension)
    else:
        sizes, operands = arithmetic_operand(s, right)
        s.effect("cmp", (size, *sizes), s.reg(left), *operands)
    return _INTEGER[predicate]


def _compare_floats(s: AArch64Selector, test: Value) -> str:
    left, right = test.args
    size, first = left.type.size, s.reg(left)
    if test.aux in _TWO_STEP:  # make an unordered pair look equal
        s.effect("fcmp", size, first, s.reg(right))
        s.effect("fccmp", size, first, s.reg(right), _FLAGS_FOR["eq"], Name("vc"))
    elif right.op is ops.CONST and not right.aux:
        s.effect("fcmp", size, first, Float(0.0))
    else:
        s.effect("fcmp", size, first, s.reg(right))
    return _FLOAT[test.aux]


def _test_overflow(s: AArch64Selector, test: Value) -> str:
    sibling = s.fused.get(test)
    result = s.reg(sibling) if sibling else s.temp_for(test.args[0].type)
    return arithmetic_for_flags(s, *OVERFLOW_TESTS[test.op], result, *test.args)


def arithmetic_for_flags(
    s: AArch64Selector, op: ops.Op, signed: bool, result: Virtual, left: Value, right: Value
) -> str:
    """Compute the result, and return the condition that means that it overflowed."""
    size, first = left.type.size, s.reg(left)
    if op is not ops.MUL:
        number, name = s.number(right), "adds" if op is ops.ADD else "subs"
        if number is not None and signed and is_arithmetic_immediate(-number) and number:
            name, number = "subs" if op is ops.ADD else "adds", -number
        s.define(
            name, size, result, first, number if number and is_arithmetic_immediate(number) else s.reg(right)
        )
        return "vs" if signed else "hs" if op is ops.ADD else "lo"
    second, wide, sign = s.reg(right), s.temp(GENERAL, 8), "s" if signed else "u"
    if size == 8:
        s.define(sign + "mulh", 8, wide, first, second)
        s.define("mul", 8, result, first, second)
        s.effect("cmp", 8, wide, *((result, Shift("asr", 63)) if signed else (ZERO[8],)))
    else:
        s.define(sign + "mull", (8, 4, 4), wide, first, second)
        s.effect("cmp", (8, 4, 0), wide, wide, Shift(sign + "xtw", 0))
        s.define("mov", 4, result, wide)
    return "ne"


_COMPARISONS = {
    ops.ICMP: lambda s, test: compare(s, test.aux, *test.args),
    ops.FCMP: _compare_floats,
    **dict.fromkeys(OVERFLOW_TESTS, _test_overflow),
}


@rule(*_COMPARISONS)
def condition_as_value(s: AArch64Selector, value: Value) -> None:
    if value.args[0].type in s.plain_types and value.type is I1:
        s.define("cset", 4, s.reg(value), Name(_COMPARISONS[value.op](s, value)))
    else:
        s.select_other(value)


@rule(ops.SELECT)
def select(s: AArch64Selector, value: Value) -> None:
    test, if_true, if_false = value.args
    if as_chain(s, value):
        s.define("cset", 4, s.reg(value), Name(set_flags(s, value)))
        return
    size, condition = word_size(value), set_flags(s, test)
    if value.type.is_float:
        s.define("fcsel", size, s.reg(value), s.reg(if_true), s.reg(if_false), Name(condition))
        return
    name, source = _on_the_way(s, if_false)
    if name == "csel" and _on_the_way(s, if_true)[0] != "csel":
        (name, source), condition, if_true = _on_the_way(s, if_true), NEGATED[condition], if_false
    other = s.reg_or_zero(source) if source else ZERO[size]
    s.define(name, size, s.reg(value), s.reg_or_zero(if_true), other, Name(condition))


def _on_the_way(s: AArch64Selector, value: Value) -> tuple[str, Value | None]:
    """The kind of select that gives this value from its second operand, and that operand: None for zero."""
    if value.op is ops.CONST and value.aux == 1:
        return "csinc", None
    if value.type.size >= 4 and s.number(value) == -1:
        return "csinv", None
    if value.type is not I1 and s.is_ours(value, value.op):
        if value.op is ops.ADD and s.number(value.args[1]) == 1:
            return "csinc", value.args[0]
        if value.op is ops.SUB and s.number(value.args[0]) == 0:
            return "csneg", value.args[1]
        if is_inverted(s, value):
            return "csinv", value.args[0]
    return "csel", value


_KEEPS_FIRST_IF = {ops.SMIN: "slt", ops.SMAX: "sgt", ops.UMIN: "ult", ops.UMAX: "ugt"}


@rule(*_KEEPS_FIRST_IF)
def minimum_or_maximum(s: AArch64Selector, value: Value) -> None:
    choices = [s.reg_or_zero(arg) for arg in value.args]  # first, so that the comparison folds no load
    condition = Name(compare(s, _KEEPS_FIRST_IF[value.op], *value.args))
    s.define("csel", word_size(value), s.reg(value), *choices, condition)


@rule(ops.ABS)
def absolute(s: AArch64Selector, value: Value) -> None:
    source, size = s.reg(value.args[0]), word_size(value)
    s.effect("cmp", size, source, 0)
    s.define("cneg", size, s.reg(value), source, Name("mi"))
