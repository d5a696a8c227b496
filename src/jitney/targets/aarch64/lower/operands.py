"""The second operand of integer instructions, which can shift or extend a register on the way."""

from __future__ import annotations

from jitney.codegen.code import GENERAL
from jitney.codegen.rules import word_size
from jitney.ir import ops
from jitney.ir.types import I1
from jitney.ir.values import signed_constant
from jitney.targets.aarch64.isa.registers import Shift
from jitney.targets.aarch64.lower.selector import EXTENSIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.codegen.code import Virtual
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.selector import AArch64Selector

    Tail = tuple[tuple[int, ...], tuple[Any, ...]]  # the last operands of an instruction, and their sizes

SHIFTS = {ops.SHL: "lsl", ops.LSHR: "lsr", ops.ASHR: "asr"}
WIDTH_LETTERS = {1: "b", 2: "h", 4: "w"}


def extended(s: AArch64Selector, value: Value, signed: bool) -> Virtual:
    """The value in at least 32 bits."""
    if value.type.size >= 4 or (not signed and s.is_zero_extended(value)):
        return s.reg(value)
    if value.op is ops.CONST:
        return s.integer(signed_constant(value) if signed else value.aux, 4)
    if value.type is I1:
        return s.define("neg", 4, s.temp(GENERAL, 4), s.reg(value))
    name = ("sxt" if signed else "uxt") + WIDTH_LETTERS[value.type.size]
    return s.define(name, 4, s.temp(GENERAL, 4), s.reg(value))


def is_constant_shift(s: AArch64Selector, value: Value) -> bool:
    if value.op not in SHIFTS or value.args[1].op is not ops.CONST or value.args[1].aux >= value.type.bits:
        return False
    return s.is_local(value) and (value.op is ops.SHL or value.type.size >= 4)


def is_extension(s: AArch64Selector, value: Value) -> bool:
    return (
        value.op in EXTENSIONS
        and value.args[0].type is not I1
        and value.args[0].op is not ops.LOAD
        and s.is_local(value)
    )


def is_inverted(s: AArch64Selector, value: Value) -> bool:
    return (
        value.op is ops.XOR and value.type is not I1 and s.number(value.args[1]) == -1 and s.is_local(value)
    )


def is_constant_rotation(s: AArch64Selector, value: Value) -> bool:
    if value.op is not ops.FSHL and value.op is not ops.FSHR:
        return False
    high, low, count = value.args
    return high is low and count.op is ops.CONST and s.is_local(value)


def shifted_operand(s: AArch64Selector, value: Value) -> Tail:
    size = word_size(value)
    if is_constant_shift(s, value):
        return (size, 0), (s.reg(value.args[0]), Shift(SHIFTS[value.op], value.args[1].aux))
    return (size,), (s.reg(value),)


def logical_operand(s: AArch64Selector, value: Value) -> Tail:
    if is_constant_rotation(s, value):
        count = value.args[2].aux
        amount = (-count if value.op is ops.FSHL else count) % value.type.bits
        return (word_size(value), 0), (s.reg(value.args[0]), Shift("ror", amount))
    return shifted_operand(s, value)


def arithmetic_operand(s: AArch64Selector, value: Value) -> Tail:
    inner, amount = value, 0
    if value.op is ops.SHL and is_constant_shift(s, value) and value.args[1].aux <= 4:
        inner, amount = value.args[0], value.args[1].aux
    if is_extension(s, inner):
        source = inner.args[0]
        return (4, 0), (s.reg(source), Shift(EXTENSIONS[inner.op] + WIDTH_LETTERS[source.type.size], amount))
    if kept := s.low_bytes(inner):
        return (4, 0), (s.reg(inner.args[0]), Shift("uxt" + WIDTH_LETTERS[kept], amount))
    return shifted_operand(s, value)
