"""Interval arithmetic: from the bounds of an operation's operands to the bounds of its result.

An interval is a pair (lowest, highest) of the value read as a signed number, so a true `i1` is -1. An
operation that may wrap gives the whole range of its type. One that cannot wrap, because it is checked or
has the `nsw` flag, gives the part of its exact result that fits.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import NON_NEGATIVE, NSW
from jitney.opt.operations import UNCHECKED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.ir.values import Value

    Interval = tuple[int, int]
    Bounds = Callable[[Value], Interval]
    Rule = Callable[[Value, Bounds], Interval | None]

TRUE, FALSE = (-1, -1), (0, 0)
_COMMON_WIDTHS = {bits: (-1 << bits - 1, (1 << bits - 1) - 1) for bits in (1, 8, 16, 32, 64)}


def full(bits: int) -> Interval:
    return _COMMON_WIDTHS.get(bits) or (-1 << bits - 1, (1 << bits - 1) - 1)


def fits(interval: Interval, bits: int) -> bool:
    return -1 << bits - 1 <= interval[0] and interval[1] < 1 << bits - 1


def union(first: Interval, second: Interval) -> Interval:
    return min(first[0], second[0]), max(first[1], second[1])


def hull(parts: list[Interval]) -> Interval:
    return min([low for low, _ in parts]), max([high for _, high in parts])


def intersection(first: Interval, second: Interval) -> Interval:
    """Where they do not meet the code cannot run, and any answer will do."""
    low, high = max(first[0], second[0]), min(first[1], second[1])
    return (low, high) if low <= high else first


def as_unsigned(interval: Interval, bits: int) -> Interval:
    low, high = interval
    if low >= 0:
        return interval
    return (low + (1 << bits), high + (1 << bits)) if high < 0 else (0, (1 << bits) - 1)


def add(first: Interval, second: Interval) -> Interval:
    return first[0] + second[0], first[1] + second[1]


def subtract(first: Interval, second: Interval) -> Interval:
    return first[0] - second[1], first[1] - second[0]


def multiply(first: Interval, second: Interval) -> Interval:
    corners = (first[0] * second[0], first[0] * second[1], first[1] * second[0], first[1] * second[1])
    return min(corners), max(corners)


# The exact result of each operation that can overflow, or that asks whether one does
EXACT_RESULT = {
    ops.ADD: add, ops.CHECKED_ADD: add, ops.SADD_OVERFLOWS: add, ops.UADD_OVERFLOWS: add,
    ops.SUB: subtract, ops.CHECKED_SUB: subtract, ops.SSUB_OVERFLOWS: subtract, ops.USUB_OVERFLOWS: subtract,
    ops.MUL: multiply, ops.CHECKED_MUL: multiply, ops.SMUL_OVERFLOWS: multiply, ops.UMUL_OVERFLOWS: multiply,
}  # fmt: skip


def exact_result(value: Value, bounds: Bounds) -> Interval:
    return EXACT_RESULT[value.op](bounds(value.args[0]), bounds(value.args[1]))


def _unless_wrapped(value: Value, exact: Interval) -> Interval | None:
    bits = value.type.bits
    if fits(exact, bits):
        return exact
    return intersection(full(bits), exact) if value.flags & NSW or value.op.fails else None


def _arithmetic(value: Value, bounds: Bounds) -> Interval | None:
    low, high = exact_result(value, bounds)
    if low < 0 and value.args[0] is value.args[1] and EXACT_RESULT[value.op] is multiply:
        low = 0
    return _unless_wrapped(value, (low, high))


def _shift_amount(value: Value, bounds: Bounds) -> Interval:
    return intersection((0, value.type.bits - 1), bounds(value.args[1]))


def _shift_left(value: Value, bounds: Bounds) -> Interval | None:
    least, most = _shift_amount(value, bounds)
    return _unless_wrapped(value, multiply(bounds(value.args[0]), (1 << least, 1 << most)))


def _shift_right(value: Value, bounds: Bounds) -> Interval | None:
    least, most = _shift_amount(value, bounds)
    low, high = shifted = bounds(value.args[0])
    if value.op is ops.LSHR and low < 0:
        if not least:
            return None
        low, high = as_unsigned(shifted, value.type.bits)
    return min(low >> least, low >> most), max(high >> least, high >> most)


def _and(value: Value, bounds: Bounds) -> Interval | None:
    highs = [high for low, high in map(bounds, value.args) if low >= 0]
    return (0, min(highs)) if highs else _bitwise(value, bounds)


def _bitwise(value: Value, bounds: Bounds) -> Interval:
    low, high = union(bounds(value.args[0]), bounds(value.args[1]))
    span = 1 << max(high, ~low).bit_length()
    return (0 if low >= 0 else -span), span - 1


def _signed_quotient(value: Value, bounds: Bounds) -> Interval | None:
    (low, high), (least, most) = bounds(value.args[0]), bounds(value.args[1])
    if least < 0 or most < 1:
        size = max(-low, high)
        return intersection(full(value.type.bits), (-size, size))
    least = max(least, 1)
    top = max(high // least, high // most)
    return min(low // least, low // most), top + (top < 0 and value.op is ops.SDIV)


def _unsigned_quotient(value: Value, bounds: Bounds) -> Interval | None:
    bits = value.type.bits
    low, high = as_unsigned(bounds(value.args[0]), bits)
    least, most = as_unsigned(bounds(value.args[1]), bits)
    quotient = low // max(most, 1), high // max(least, 1)
    return quotient if fits(quotient, bits) else None


def _remainder(value: Value, bounds: Bounds) -> Interval | None:
    (low, high), (least, most) = bounds(value.args[0]), bounds(value.args[1])
    if value.op is ops.SREM:
        size = max(-least, most, 1) - 1
        return max(min(low, 0), -size), min(max(high, 0), size)
    if least >= 0:
        return 0, max(min(most - 1, high) if low >= 0 else most - 1, 0)
    if value.op is ops.FLOOR_MOD:
        return least + 1, max(most - 1, 0)
    return (0, high) if low >= 0 else None


def _signed_extreme(value: Value, bounds: Bounds) -> Interval:
    first, second = bounds(value.args[0]), bounds(value.args[1])
    pick = min if value.op is ops.SMIN else max
    return pick(first[0], second[0]), pick(first[1], second[1])


def _unsigned_minimum(value: Value, bounds: Bounds) -> Interval:
    highs = [high for low, high in map(bounds, value.args) if low >= 0]
    return (0, min(highs)) if highs else _either(value, bounds)


def _either(value: Value, bounds: Bounds) -> Interval:
    return union(bounds(value.args[-2]), bounds(value.args[-1]))


def _absolute(value: Value, bounds: Bounds) -> Interval | None:
    low, high = bounds(value.args[0])
    size = max(low, -high, 0), max(-low, high)
    return size if fits(size, value.type.bits) else None


def _bit_count(value: Value, bounds: Bounds) -> Interval | None:
    return (0, value.type.bits) if value.type.bits > 2 else None


def _zero_extended(value: Value, bounds: Bounds) -> Interval:
    source = value.args[0]
    if value.flags & NON_NEGATIVE:
        return intersection((0, source.type.mask >> 1), bounds(source))
    return as_unsigned(bounds(source), source.type.bits)


def _same_number(value: Value, bounds: Bounds) -> Interval | None:
    source = bounds(value.args[0])
    return source if fits(source, value.type.bits) else None


def _checked_index(value: Value, bounds: Bounds) -> Interval:
    low, high = bounds(value.args[0])
    last = max(bounds(value.args[1])[1] - 1, 0)
    return intersection((0, last), (low, high)) if low >= 0 else (0, last)


def _wrapped_index(value: Value, bounds: Bounds) -> Interval | None:
    low, high = bounds(value.args[0])
    return (low, high) if low >= 0 else (low, max(high, bounds(value.args[1])[1] - 1))


def _declared(value: Value, bounds: Bounds) -> Interval | None:
    return (0, value.type.mask >> 1) if value.flags & NON_NEGATIVE else None


def _constant(value: Value, bounds: Bounds) -> Interval:
    number: int = value.aux
    if number > value.type.mask >> 1:
        number -= value.type.mask + 1
    return number, number


_RULES: dict[ops.Op, Rule] = {
    ops.CONST: _constant,
    **dict.fromkeys((ops.PARAM, ops.LOAD, ops.CALL), _declared),
    **dict.fromkeys((*UNCHECKED, *UNCHECKED.values()), _arithmetic),
    ops.SHL: _shift_left,
    **dict.fromkeys((ops.LSHR, ops.ASHR), _shift_right),
    ops.AND: _and,
    **dict.fromkeys((ops.OR, ops.XOR), _bitwise),
    **dict.fromkeys((ops.SDIV, ops.FLOOR_DIV), _signed_quotient),
    ops.UDIV: _unsigned_quotient,
    **dict.fromkeys((ops.SREM, ops.UREM, ops.FLOOR_MOD), _remainder),
    **dict.fromkeys((ops.SMIN, ops.SMAX), _signed_extreme),
    ops.UMIN: _unsigned_minimum,
    **dict.fromkeys((ops.SELECT, ops.UMAX), _either),
    ops.ABS: _absolute,
    **dict.fromkeys((ops.CTPOP, ops.CTLZ, ops.CTTZ), _bit_count),
    ops.ZEXT: _zero_extended,
    **dict.fromkeys((ops.SEXT, ops.TRUNC), _same_number),
    ops.CHECKED_INDEX: _checked_index,
    ops.WRAP_INDEX: _wrapped_index,
}


def evaluate(value: Value, bounds: Bounds) -> Interval:
    """The interval of an integer instruction, given a way to find those of its operands."""
    rule = _RULES.get(value.op)
    return (rule and rule(value, bounds)) or full(value.type.bits)


def estimate(value: Value, depth: int = 4) -> Interval:
    """An interval that holds wherever the value is used, from a short look at how it is made."""
    if not depth and value.args:
        return full(value.type.bits)
    return evaluate(value, lambda operand: estimate(operand, depth - 1))
