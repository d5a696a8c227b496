"""Choose the narrowest lanes in which each integer can be computed.

Python reads a byte as a 64-bit integer, and C as 32 bits, but a sum of nine bytes fits in 16, and four times
as many of those go in a register. Two things allow narrow lanes. Going forward, intervals show how many bits
a value can have. Going backward, a sum or product whose users want only its low bits needs only those of its
operands. A value in narrow lanes is thus either the whole number, or all of it that anything looks at.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.types import I1
from jitney.opt.ranges import intervals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.opt.ranges.intervals import Interval
    from jitney.opt.vector.body import Body

CONVERSIONS = (ops.TRUNC, ops.ZEXT, ops.SEXT)
_MODULAR = (ops.ADD, ops.SUB, ops.MUL, ops.AND, ops.OR, ops.XOR, ops.SELECT, ops.PHI, ops.SHL, *CONVERSIONS)
_SHIFTS = (ops.SHL, ops.LSHR, ops.ASHR)
_SIGNED = (ops.SMIN, ops.SMAX, ops.ASHR, ops.ABS, ops.SITOFP)
_UNSIGNED = (ops.UMIN, ops.UMAX, ops.LSHR, ops.UDIV, ops.UREM, ops.UITOFP)
_TO_FLOAT = (ops.SITOFP, ops.UITOFP)


def _bits_for(interval: Interval, signed: bool) -> int:
    low, high = interval
    needed = max(high, ~low).bit_length() + (signed or low < 0)
    return max(1 << (needed - 1).bit_length(), 8)


class Widths:
    """`bits` has, for each value that may be narrowed, the width of its operands and of an integer result."""

    __slots__ = ("bits", "unsigned", "_intervals", "_natural")

    def __init__(self, body: Body, wanted: dict[Value, None], inductions: list[Value]) -> None:
        self.bits: dict[Value, int] = {}
        self.unsigned: set[Value] = set()  # those that must use the unsigned form of their operation
        self._intervals = {phi: intervals.full(phi.type.bits) for phi in body.loop.header.phis}
        self._natural = {phi: phi.type.bits for phi in body.loop.header.phis}
        for value in body.values:
            if value.type.is_int:
                self._intervals[value] = self._evaluate(value)
            if value in wanted:
                self._natural[value] = self._natural_width(value)
        demand = {
            body.loop.following(phi): phi.type.bits for phi in body.loop.header.phis if phi not in inductions
        }
        for value in (*reversed(body.values), *inductions):
            if value in wanted:
                if self._is_modular(value):
                    natural = self._natural[value]
                    self.bits[value] = max(min(natural, demand.get(value, natural)), self._shift_room(value))
                for arg in value.args if value not in inductions else ():
                    demand[arg] = max(demand.get(arg, 0), self.operand_bits(value, arg))

    def interval(self, value: Value) -> Interval:
        return self._intervals.get(value) or intervals.estimate(value)

    def operand_bits(self, user: Value, operand: Value) -> int:
        return min(self.bits.get(user, 64), operand.type.bits)

    def result_bits(self, value: Value) -> int:
        type = value.type
        return self.bits.get(value, type.bits) if type.is_int and type is not I1 else type.bits

    def _evaluate(self, value: Value) -> Interval:
        if value.op is ops.PHI:
            parts = [self.interval(arg) for arg in value.args]
            return intervals.hull(parts)
        return intervals.evaluate(value, self.interval)

    def _is_modular(self, value: Value) -> bool:
        if value.op not in _MODULAR or not value.type.is_int or value.type is I1:
            return False
        return value.op is not ops.SHL or value.args[1].op is ops.CONST

    def _shift_room(self, value: Value) -> int:
        """A shift must be by less than the width."""
        if value.op not in _SHIFTS:
            return 8
        return min(max(1 << value.args[1].aux.bit_length(), 8), value.type.bits)

    def _natural_width(self, value: Value) -> int:
        """A width that holds the whole number, and does not narrow operands only to widen again."""
        operands = [arg for arg in value.args if arg.type.is_int and arg.type is not I1]
        inherited = max([self._natural.get(arg, 8) for arg in operands], default=8)
        if self._is_modular(value):
            own = _bits_for(self.interval(value), False)
            return min(max(own, inherited, self._shift_room(value)), value.type.bits)
        op = value.op
        ordered = op in _SIGNED or op in _UNSIGNED or op is ops.ICMP
        if not ordered or not operands or (op in _SHIFTS and value.args[1].op is not ops.CONST):
            return value.type.bits
        reach = self.interval(operands[0])
        for other in (*operands[1:], value) if value.type is operands[0].type else operands[1:]:
            reach = intervals.union(reach, self.interval(other))
        is_unsigned = op in _UNSIGNED or (op is ops.ICMP and value.aux[0] == "u")
        if reach[0] < 0 and is_unsigned:
            return value.type.bits
        needed = _bits_for(reach, op is ops.ABS or op in _TO_FLOAT)
        bits = max(needed, inherited, self._shift_room(value), 32 if op in _TO_FLOAT else 8)
        if bits >= operands[0].type.bits:
            return value.type.bits
        self.bits[value] = bits
        if not intervals.fits(reach, bits):
            self.unsigned.add(value)
        return bits if value.type.is_int and value.type is not I1 else value.type.bits
