"""Comparisons. They set the flags right where a branch, select or check needs them, and give no value."""

from __future__ import annotations

from jitney.codegen.code import GENERAL
from jitney.codegen.rules import word_size
from jitney.ir import ops
from jitney.ir.types import I1
from jitney.targets.aarch64.isa.registers import Float, Name, Shift
from jitney.targets.aarch64.lower.immediates import is_arithmetic_immediate, is_logical_immediate
from jitney.targets.aarch64.lower.operands import arithmetic_operand, extended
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
_ZERO_FLAG = 0b0100
# For each overflow test: the operation that it is about, and whether it is signed
OVERFLOW_TESTS = {
    ops.SADD_OVERFLOWS: (ops.ADD, True), ops.UADD_OVERFLOWS: (ops.ADD, False),
    ops.SSUB_OVERFLOWS: (ops.SUB, True), ops.USUB_OVERFLOWS: (ops.SUB, False),
    ops.SMUL_OVERFLOWS: (ops.MUL, True), ops.UMUL_OVERFLOWS: (ops.MUL, False),
}  # fmt: skip


def set_flags(s: AArch64Selector, condition: Value) -> str:
    """Set the flags from an i1, by redoing its comparison if that is no dearer than keeping the result."""
    op = condition.op
    if (
        op is ops.XOR
        and s.number(condition.args[1])
        and condition.args[0].op is not ops.XOR
        and s.is_local(condition)
    ):
        return NEGATED[set_flags(s, condition.args[0])]
    if op in _COMPARISONS and s.is_local(condition) and condition.args[0].type in s.plain_types:
        return _COMPARISONS[op](s, condition)
    s.effect(
        "tst", 4, s.reg(condition.args[0] if op is ops.TRUNC and s.is_local(condition) else condition), 1
    )
    return "ne"


def compare(s: AArch64Selector, predicate: str, left: Value, right: Value) -> str:
    if left.op is ops.CONST:
        left, right, predicate = right, left, ops.ICMP_SWAPPED[predicate]
    size, signed = word_size(left), predicate[0] == "s"
    number = s.number(right)
    if number is not None and left.type.size < 4 and not signed:
        number = right.aux
    if number == 0 and predicate in ("eq", "ne") and left.type.size >= 4 and s.is_ours(left, ops.AND):
        subject, mask = left.args
        fits = mask.op is ops.CONST and is_logical_immediate(mask.aux, size)
        s.effect("tst", size, s.reg(subject), mask.aux if fits else s.reg(mask))
    elif number is not None and is_arithmetic_immediate(abs(number)):
        s.effect("cmn" if number < 0 else "cmp", size, extended(s, left, signed), abs(number))
    elif left.type.size < 4:
        s.effect("cmp", 4, extended(s, left, signed), extended(s, right, signed))
    else:
        sizes, operands = arithmetic_operand(s, right)
        s.effect("cmp", (size, *sizes), s.reg(left), *operands)
    return _INTEGER[predicate]


def _compare_floats(s: AArch64Selector, test: Value) -> str:
    left, right = test.args
    size, first = left.type.size, s.reg(left)
    if test.aux in ("ueq", "one"):  # no condition means these, so make an unordered pair look equal
        s.effect("fcmp", size, first, s.reg(right))
        s.effect("fccmp", size, first, s.reg(right), _ZERO_FLAG, Name("vc"))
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
    if value.type.is_float:
        s.define(
            "fcsel", value.type.size, s.reg(value), s.reg(if_true), s.reg(if_false), Name(set_flags(s, test))
        )
        return
    size, condition = word_size(value), set_flags(s, test)
    if if_true.op is ops.CONST and if_true.aux == 1:
        condition, if_true, if_false = NEGATED[condition], if_false, if_true
    name, other = (
        ("csinc", ZERO[size])
        if if_false.op is ops.CONST and if_false.aux == 1
        else ("csel", s.reg_or_zero(if_false))
    )
    s.define(name, size, s.reg(value), s.reg_or_zero(if_true), other, Name(condition))


_KEEPS_FIRST_IF = {ops.SMIN: "slt", ops.SMAX: "sgt", ops.UMIN: "ult", ops.UMAX: "ugt"}


@rule(*_KEEPS_FIRST_IF)
def minimum_or_maximum(s: AArch64Selector, value: Value) -> None:
    condition = Name(compare(s, _KEEPS_FIRST_IF[value.op], *value.args))
    s.define("csel", word_size(value), s.reg(value), *map(s.reg_or_zero, value.args), condition)


@rule(ops.ABS)
def absolute(s: AArch64Selector, value: Value) -> None:
    source, size = s.reg(value.args[0]), word_size(value)
    s.effect("cmp", size, source, 0)
    s.define("cneg", size, s.reg(value), source, Name("mi"))
