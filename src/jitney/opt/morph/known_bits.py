"""What a short look at an integer's definition tells about its bits and its range.

These are cheap and local: they follow operands a few levels and never through a phi. What depends on branches
and loops is the work of `ranges/`.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import NON_NEGATIVE, NSW
from jitney.ir.ops import ADD, AND, ASHR, CONST, LSHR, MUL, OR, SELECT, SEXT, SHL, TRUNC, XOR, ZEXT
from jitney.ir.values import signed_constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_DEPTH = 4
_COUNTS = (ops.CTPOP, ops.CTLZ, ops.CTTZ)
_OPAQUE = frozenset([ops.PHI, ops.LOAD, ops.PARAM, ops.CALL, ops.SUB])


def is_power_of_two(number: int) -> bool:
    return number > 0 and not number & (number - 1)


def fits_signed(number: int, type: Type) -> bool:
    return -(type.mask >> 1) - 1 <= number <= type.mask >> 1


def _up_to(number: int) -> int:
    return (1 << number.bit_length()) - 1


def possible_bits(value: Value, depth: int = _DEPTH) -> int:
    """The bits of a scalar integer that may be 1. It is also an upper bound, taken as unsigned."""
    op, mask = value.op, value.type.mask
    if op is CONST:
        bits: int = value.aux
        return bits
    args = value.args
    if op is ZEXT:
        narrow = args[0].type.mask >> 1 if value.flags & NON_NEGATIVE else args[0].type.mask
        return possible_bits(args[0], depth - 1) & narrow if depth else narrow
    if op in _OPAQUE or not depth:
        return mask >> 1 if value.flags & NON_NEGATIVE else mask
    depth -= 1
    if op is AND:
        return possible_bits(args[0], depth) & possible_bits(args[1], depth)
    if op is OR or op is XOR or op is ops.UMAX:
        bits = possible_bits(args[0], depth)
        return mask if bits == mask else bits | possible_bits(args[1], depth)
    if op is SHL:
        bits = possible_bits(args[0], depth)
        sign = mask >> 1 if value.flags & NSW and bits <= mask >> 1 else mask
        return bits << args[1].aux & sign if args[1].op is CONST and args[1].aux < value.type.bits else sign
    if op is LSHR:
        bits = possible_bits(args[0], depth)
        return bits >> args[1].aux if args[1].op is CONST else _up_to(bits)
    if op is ADD or op is MUL:
        return _possible_in_arithmetic(value, depth)
    if op is TRUNC:
        return possible_bits(args[0], depth) & mask
    if op is SELECT:
        return possible_bits(args[1], depth) | possible_bits(args[2], depth)
    if op is ops.UREM or op is ops.UMIN:
        bound = possible_bits(args[1], depth) - (op is ops.UREM)
        return _up_to(min(possible_bits(args[0], depth), max(bound, 0)))
    if op is ops.UDIV:
        return _up_to(possible_bits(args[0], depth) // (args[1].aux or 1 if args[1].op is CONST else 1))
    if op is ops.FLOOR_MOD and is_non_negative(args[1], depth):
        return _up_to(max(possible_bits(args[1], depth) - 1, 0))
    if op is ops.CHECKED_INDEX or (op is ops.SMAX and is_non_negative(args[1], depth)):
        return mask >> 1
    return _up_to(value.type.bits) & mask if op in _COUNTS else mask


def _possible_in_arithmetic(value: Value, depth: int) -> int:
    mask = value.type.mask
    left, right = possible_bits(value.args[0], depth), possible_bits(value.args[1], depth)
    if value.op is ADD:
        highest, step = left + right, (left | right) & -(left | right)
    else:
        highest, step = left * right, (left & -left) * (right & -right)
    if value.flags & NSW and left | right <= mask >> 1:
        mask >>= 1
    return _up_to(highest) & -step & mask


def is_non_negative(value: Value, depth: int = _DEPTH) -> bool:
    return possible_bits(value, depth) <= value.type.mask >> 1


def signed_range(value: Value) -> tuple[int, int]:
    """The least and greatest that a scalar integer can be."""
    op = value.op
    if op is CONST:
        return signed_constant(value), signed_constant(value)
    highest = value.type.mask >> 1
    if op is SEXT:
        highest = value.args[0].type.mask >> 1
    elif op is ASHR and value.args[1].op is CONST:
        highest >>= value.args[1].aux
    elif op is ops.SREM and value.args[1].op is CONST:
        highest = abs(signed_constant(value.args[1]))
        return -highest, highest
    elif (bits := possible_bits(value)) <= highest:
        return 0, bits
    return -highest - 1, highest


def with_only_bits(value: Value, wanted: int) -> Value:
    """An operand further back that agrees with `value` on the wanted bits, or else `value`."""
    for _ in range(_DEPTH * 2):
        op, args = value.op, value.args
        if op is AND and args[1].op is CONST and args[1].aux & wanted == wanted:
            value = args[0]
        elif op is not OR and op is not XOR:
            break
        elif not possible_bits(args[1], 3) & wanted:
            value = args[0]
        elif not possible_bits(args[0], 3) & wanted:
            value = args[1]
        else:
            break
    return value
