"""The few identities that splitting a value exposes, such as the zero upper word of a `zext`.

They let the stages write one general rule and still get tight code in the common case.
"""

from __future__ import annotations

from operator import add, and_, eq, ge, gt, le, lt, mul, ne, or_, sub, xor

from jitney.ir import ops
from jitney.ir.values import constant, signed, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.ir.types import Type
    from jitney.ir.values import Value

_ARITHMETIC: dict[ops.Op, Callable[[int, int], int]] = {
    ops.ADD: add, ops.SUB: sub, ops.MUL: mul, ops.AND: and_, ops.OR: or_, ops.XOR: xor,
    ops.UREM: lambda left, right: right and left % right,
}  # fmt: skip
_SHIFTS = (ops.SHL, ops.LSHR, ops.ASHR)
_ZERO_KEEPS = frozenset((ops.ADD, ops.SUB, ops.OR, ops.XOR, *_SHIFTS))
_ZERO_CLEARS = frozenset((ops.MUL, ops.AND, ops.UMUL_HIGH, ops.UADD_OVERFLOWS, ops.USUB_OVERFLOWS))
_BINARY = _ZERO_KEEPS | _ZERO_CLEARS | {ops.UREM, ops.ICMP}
_ORDERS = {"eq": eq, "ne": ne, "lt": lt, "le": le, "gt": gt, "ge": ge}


def uniform(value: Value) -> int | None:
    """The bits of a scalar constant, or of each lane of a vector that repeats one."""
    if value.op is not ops.CONST:
        return None
    bits = value.aux
    if isinstance(bits, int):
        return bits
    return bits[0] if bits.count(bits[0]) == len(bits) else None


def fold(op: ops.Op, type: Type, args: list[Value], aux: Any) -> Value | None:
    """A value that is already at hand and equals the operation, if there is one. May swap `args`."""
    if op in _BINARY:
        if op.commutes and args[0].op is ops.CONST:
            args.reverse()
        if args[0].op is ops.CONST and args[1].op is ops.CONST:
            return _fold_constants(op, type, args, aux)
        return _fold_identity(op, type, args[0], args[1])
    if op is ops.SELECT:
        choice = 1 if args[1] is args[2] else uniform(args[0])
        return None if choice is None else args[2 - choice]
    if op in (ops.ZEXT, ops.SEXT, ops.TRUNC) and args[0].op is ops.CONST:
        width = args[0].type.lane.bits
        return _each_lane(type, args, lambda bits: signed(bits, width) if op is ops.SEXT else bits)
    return None


def _fold_identity(op: ops.Op, type: Type, left: Value, right: Value) -> Value | None:
    bits = uniform(right)
    if bits == 0:
        return left if op in _ZERO_KEEPS else zero(type) if op in _ZERO_CLEARS else None
    if (op is ops.AND and bits == type.lane.mask) or (op is ops.MUL and bits == 1):
        return left
    return left if op in _SHIFTS and uniform(left) == 0 else None


def _fold_constants(op: ops.Op, type: Type, args: list[Value], aux: Any) -> Value:
    width = args[0].type.lane.bits
    if op in _ARITHMETIC:
        return _each_lane(type, args, _ARITHMETIC[op])
    if op is ops.SHL:
        return _each_lane(type, args, lambda bits, amount: bits << min(amount, width))
    if op is ops.LSHR:
        return _each_lane(type, args, lambda bits, amount: bits >> min(amount, width))
    if op is ops.ASHR:
        return _each_lane(type, args, lambda bits, amount: signed(bits, width) >> min(amount, width))
    if op is ops.ICMP:
        order, flip = _ORDERS[aux[-2:]], (aux[0] == "s") << (width - 1)
        return _each_lane(type, args, lambda left, right: int(order(left ^ flip, right ^ flip)))
    if op is ops.UMUL_HIGH:
        return _each_lane(type, args, lambda left, right: left * right >> width)
    if op is ops.UADD_OVERFLOWS:
        return _each_lane(type, args, lambda left, right: left + right >> width)
    return _each_lane(type, args, lambda left, right: int(left < right))  # USUB_OVERFLOWS


def _each_lane(type: Type, args: list[Value], compute: Callable[..., int]) -> Value:
    operands = [arg.aux for arg in args]
    if not type.is_vector:
        return constant(type, compute(*operands))
    mask = type.lane.mask
    return constant(type, tuple([compute(*lanes) & mask for lanes in zip(*operands)]))
