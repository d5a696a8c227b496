"""Rules for whole classes of operations: constants, undefined operands and the order of operands."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.evaluate import evaluate
from jitney.ir.ops import (
    ADD,
    ALLOCA,
    AND,
    ASHR,
    BITCAST,
    CONST,
    EXTRACT_LANE,
    EXTRACT_VALUE,
    FMULADD,
    FNEG,
    FPTRUNC,
    FREEZE,
    GLOBAL,
    ICMP,
    INTTOPTR,
    LSHR,
    MUL,
    OR,
    PTR_ADD,
    PTRTOINT,
    SELECT,
    SEXT,
    SHL,
    SPLAT,
    SUB,
    TRUNC,
    UNDEF,
    XOR,
    ZEXT,
)
from jitney.ir.values import constant, undef, zero
from jitney.opt.morph.rules import ANY, rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.ops import Op
    from jitney.ir.values import Value
    from jitney.opt.morph.rules import Rule

_RIGHT_IDENTITY_IS_ZERO = (ADD, SUB, OR, XOR, SHL, LSHR, ASHR, PTR_ADD)
_KEEP_UNDEFINED = (TRUNC, BITCAST, INTTOPTR, PTRTOINT, FPTRUNC, FNEG, EXTRACT_VALUE, EXTRACT_LANE, SPLAT)
_NOT_EVALUATED = (FMULADD, ops.THREAD_ADDRESS, ops.TYPE_ID)  # these depend on the machine or the linker


def universal_rules(op: Op, first: Op, second: Op) -> list[Rule]:
    """The rules that are tried before those in the table."""
    if first is CONST and second is CONST and op.pure:
        return [evaluate_constants]
    if first is CONST and second is not CONST and op.commutes:
        return [constant_to_the_right]
    return []


def evaluate_constants(build: Builder, value: Value, first: Value, second: Value) -> Value | None:
    return result_for(value, value.args)


def result_for(value: Value, args: list[Value]) -> Value | None:
    """The constant that a pure operation would give for these operands, if there is one."""
    if value.op in _NOT_EVALUATED or any(arg.op is not CONST for arg in args):
        return None
    bits = evaluate(value.op, value.type, [arg.type for arg in args], [arg.aux for arg in args], value.aux)
    return None if bits is None else constant(value.type, bits)


def constant_to_the_right(build: Builder, value: Value, left: Value, right: Value) -> Value | None:
    value.args[:2] = right, left
    return value


@rule(_RIGHT_IDENTITY_IS_ZERO, ANY, CONST, vectors=True)
def zero_changes_nothing(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    is_zero = not any(c.aux) if c.type.is_vector else not c.aux
    return x if is_zero and x.type is value.type else None


@rule(_KEEP_UNDEFINED, UNDEF, vectors=True)
def undefined_stays_so(build: Builder, value: Value, x: Value, _: Value) -> Value | None:
    return undef(value.type)


@rule((ZEXT, SEXT, FREEZE, SHL, LSHR, ASHR, AND, OR, MUL), UNDEF, vectors=True)
def undefined_may_be_zero(build: Builder, value: Value, x: Value, y: Value) -> Value | None:
    """Only some bits of the result are free, so choose an operand. Partly written locals lead here."""
    return y if value.op is OR else zero(value.type)


@rule(FREEZE, (CONST, GLOBAL, FREEZE, ALLOCA), vectors=True)
def already_frozen(build: Builder, value: Value, x: Value, _: Value) -> Value | None:
    """Not so a parameter, which inlining may turn into anything."""
    return x


@rule((ADD, MUL, AND, OR, XOR, SHL, LSHR, ASHR, ICMP), SELECT, CONST)
@rule((ZEXT, SEXT, TRUNC), SELECT)
def apply_to_both_constants(build: Builder, value: Value, choice: Value, _: Value) -> Value | None:
    """f(c ? 1 : 2) is c ? f(1) : f(2)."""
    condition, if_true, if_false = choice.args
    if (
        if_true.op is not CONST
        or if_false.op is not CONST
        or (len(choice.users) > 1 and value.op is not ICMP)
    ):
        return None
    arms = [
        build.emit(value.op, value.type, [arm, *value.args[1:]], value.aux) for arm in (if_true, if_false)
    ]
    return build.select(condition, *arms)
