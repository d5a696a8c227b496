"""Rules for checks and checked arithmetic that need no range analysis."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import NSW
from jitney.ir.ops import (
    ADD,
    CHECK,
    CHECKED_ADD,
    CHECKED_INDEX,
    CHECKED_SUB,
    CONST,
    SUB,
    WRAP_INDEX,
)
from jitney.ir.types import I1, VOID
from jitney.ir.values import constant, signed_constant
from jitney.opt.morph.known_bits import fits_signed, is_non_negative, possible_bits, signed_range
from jitney.opt.morph.rules import ANY, GONE, rule
from jitney.opt.operations import SIGNED_OVERFLOWS, UNCHECKED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value


def _cannot_overflow(op: ops.Op, x: Value, y: Value) -> bool:
    lefts, rights = signed_range(x), signed_range(y)
    results = [a + b if op is ADD else a - b if op is SUB else a * b for a in lefts for b in rights]
    return fits_signed(min(results), x.type) and fits_signed(max(results), x.type)


@rule(CHECK, CONST)
def check_passes(build: Builder, value: Value, condition: Value, _: Value) -> Value | None:
    return GONE if condition.aux else None


@rule(tuple(UNCHECKED))
def result_always_fits(build: Builder, value: Value, x: Value, y: Value) -> Value | None:
    op = UNCHECKED[value.op]
    return build.binary(op, x, y, NSW) if _cannot_overflow(op, x, y) or (op is SUB and x is y) else None


@rule(CHECKED_SUB, ANY, CONST)
def checked_subtraction_by_adding(build: Builder, value: Value, x: Value, c: Value) -> Value | None:
    number = -signed_constant(c)
    if not fits_signed(number, c.type):
        return None
    value.become(CHECKED_ADD, [x, constant(c.type, number), *value.args[2:]], value.aux, value.flags)
    return value


@rule(CHECKED_ADD, CHECKED_ADD, CONST)
def step_back_within_checked_sum(build: Builder, value: Value, inner: Value, c: Value) -> Value | None:
    """(x + 5) - 2 lies between x and x + 5, which both fit."""
    x, first = inner.args[:2]
    if first.op is not CONST:
        return None
    forward = signed_constant(first)
    total = forward + signed_constant(c)
    return build.add(x, total, NSW) if min(forward, 0) <= total <= max(forward, 0) else None


@rule(CHECKED_SUB, CHECKED_ADD)
def undo_checked_sum(build: Builder, value: Value, total: Value, y: Value) -> Value | None:
    a, b = total.args[:2]
    return a if b is y else b if a is y else None


@rule(CHECKED_ADD, CHECKED_SUB)
def undo_checked_difference(build: Builder, value: Value, difference: Value, y: Value) -> Value | None:
    return difference.args[0] if difference.args[1] is y else None


@rule(CHECKED_INDEX, CONST)
def check_constant_index(build: Builder, value: Value, index: Value, length: Value) -> Value | None:
    """The sign is known, so what is left is a test of the length."""
    number = signed_constant(index)
    is_long_enough = build.icmp("sgt", length, number if number >= 0 else ~number)
    build.emit(CHECK, VOID, [is_long_enough, *value.args[2:], index, length], "bounds")
    return index if number >= 0 else build.add(length, index, NSW)


@rule(WRAP_INDEX)
def sign_of_index_is_known(build: Builder, value: Value, index: Value, length: Value) -> Value | None:
    if is_non_negative(index):
        return index
    return build.add(length, index) if index.op is CONST else None


@rule(tuple(SIGNED_OVERFLOWS))
def signed_result_fits(build: Builder, value: Value, x: Value, y: Value) -> Value | None:
    return constant(I1, 0) if _cannot_overflow(SIGNED_OVERFLOWS[value.op], x, y) else None


@rule((ops.UADD_OVERFLOWS, ops.UMUL_OVERFLOWS))
def unsigned_result_fits(build: Builder, value: Value, x: Value, y: Value) -> Value | None:
    a, b = possible_bits(x), possible_bits(y)
    return constant(I1, 0) if (a + b if value.op is ops.UADD_OVERFLOWS else a * b) <= x.type.mask else None
