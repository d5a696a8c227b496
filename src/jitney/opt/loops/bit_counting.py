"""Skip to the last iteration of a loop that takes a number apart bit by bit, and only counts.

    do { x &= x - 1; n++; } while (x);        counts with ctpop
    do { n += x & 1; x >>= 1; } while (x);    likewise
    do { x >>= 1; n++; } while (x);           counts with ctlz

The last iteration still runs, with its checks. So a number that Python's loop would fail on, or never be done
with, needs no case of its own.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.edit import keep_only
from jitney.ir.types import I1
from jitney.ir.values import constant, signed_constant
from jitney.opt.loops.dead import effects_of
from jitney.opt.loops.induction import builder_before
from jitney.opt.loops.shape import drop_poll, hot_inner_loops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

_SUMS = (ops.ADD, ops.CHECKED_ADD)
_SHIFTS = (ops.LSHR, ops.ASHR)
_WIDTHS = (8, 16, 32, 64)


def count_bits(function: Function, context: Context) -> bool:
    changed = False
    for loop in hot_inner_loops(function):
        found = _Shrinking.of(loop) if len(loop.blocks) == 1 else None
        if found and found.only_counts():
            context.remark(loop.where, "replaced", "the loop counts bits, which one instruction does")
            found.skip_to_the_end()
            changed = True
    return changed


def _is(value: Value, number: int) -> bool:
    return value.op is ops.CONST and signed_constant(value) == number


def _other(value: Value, operand: Value) -> Value | None:
    """The other of the first two operands."""
    left, right = value.args[:2]
    return right if left is operand else left if right is operand else None


class _Shrinking:
    """A loop that goes on while the next value of `number` is not zero or, if `is_signed`, is positive."""

    def __init__(self, loop: SimpleLoop, number: Value, is_signed: bool) -> None:
        self.loop = loop
        self.number = number
        self.following = loop.following(number)
        self.is_signed = is_signed
        self.shifts = self.following.op in _SHIFTS
        self.totals = [phi for phi in loop.header.phis if phi.op is ops.PHI and phi is not number]

    @staticmethod
    def of(loop: SimpleLoop) -> _Shrinking | None:
        branch = loop.latch.values[-1]
        if branch.op is not ops.BRANCH or branch.args[0].op is not ops.ICMP:
            return None
        test = branch.args[0]
        predicate = test.aux if loop.latch.succs[0] is loop.header else ops.ICMP_NEGATED[test.aux]
        tested, limit = test.args
        if not tested.type.is_int or tested.type.bits not in _WIDTHS:
            return None
        if not (_is(limit, 0) and predicate in ("ne", "sgt")) and not (_is(limit, 1) and predicate == "sge"):
            return None
        for phi in loop.header.phis:
            if phi.op is ops.PHI and loop.following(phi) is tested and _loses_a_bit(phi, tested):
                return _Shrinking(loop, phi, predicate != "ne")
        return None

    def only_counts(self) -> bool:
        sums = [self.loop.following(total) for total in self.totals]
        if not all(map(self._term, self.totals)):
            return False
        # Of two totals that may overflow, we could not tell which does so first.
        checked = [each for each in sums if each.op is ops.CHECKED_ADD]
        if len(checked) > 1 or any(
            arg.block is self.loop.header for each in checked for arg in each.args[2:]
        ):
            return False
        harmless = (*checked, *self.following.args)
        return all(effect.op is ops.POLL or effect in harmless for effect in effects_of(self.loop))

    def _term(self, total: Value) -> Value | None:
        """What it gains in each iteration, if that is one, minus one, or the bit that is shifted out."""
        following = self.loop.following(total)
        term = _other(following, total) if following.op in _SUMS and total.type.is_int else None
        if term is None or total.type.bits not in _WIDTHS:
            return None
        if _is(term, 1) or _is(term, -1):
            return term
        bit = term.args[0] if term.op is ops.ZEXT or term.op is ops.TRUNC else term
        if not self.shifts or bit.op is not ops.AND or not _is(bit.args[1], 1) or bit.type is I1:
            return None
        source = bit.args[0]
        is_resized = source.op is ops.TRUNC or source.op is ops.ZEXT
        return term if (source.args[0] if is_resized else source) is self.number else None

    def skip_to_the_end(self) -> None:
        loop, build = self.loop, builder_before(self.loop)
        start, top = loop.first(self.number), self.number.type.bits - 1
        # Where the sign counts, nothing is skipped for a negative number.
        minds_sign = self.is_signed or self.following.op is ops.ASHR
        rest = build.binary(ops.SMAX, start, 0) if minds_sign else start
        highest = build.xor(build.unary(ops.CTLZ, build.or_(rest, 1)), top)
        lower_bits = build.and_(rest, build.add(build.shl(constant(start.type, 1), highest), -1))
        ones = build.unary(ops.CTPOP, lower_bits if self.shifts else build.and_(rest, build.add(rest, -1)))
        for total in self.totals:
            self._advance(build, total, highest if self.shifts else ones, ones)
        last = (
            build.binary(self.following.op, start, highest) if self.shifts else build.xor(start, lower_bits)
        )
        loop.set_first(self.number, last)
        if self._ends_after_skipping():
            for poll in [effect for effect in effects_of(loop) if effect.op is ops.POLL]:
                drop_poll(poll)
            keep_only(loop.latch, loop.latch.succs[loop.latch.succs[0] is loop.header])

    def _ends_after_skipping(self) -> bool:
        """Not if a negative number goes on: as -1 for ever, or as a positive one."""
        return not self.shifts or self.is_signed == (self.following.op is ops.ASHR)

    def _advance(self, build: Builder, total: Value, skipped: Value, ones: Value) -> None:
        following, term = self.loop.following(total), self._term(total)
        assert term is not None
        gain = (
            build.mul(build.resize(skipped, total.type), term)
            if term.op is ops.CONST
            else build.resize(ones, total.type)
        )
        args = [self.loop.first(total), gain, *following.args[2:]]
        self.loop.set_first(total, build.emit(following.op, total.type, args, following.aux))


def _loses_a_bit(number: Value, following: Value) -> bool:
    if following.op in _SHIFTS:
        return following.args[0] is number and _is(following.args[1], 1)
    less = _other(following, number) if following.op is ops.AND else None
    if less is None or less.args[:1] != [number]:
        return False
    return (less.op in _SUMS and _is(less.args[1], -1)) or (
        less.op is ops.CHECKED_SUB and _is(less.args[1], 1)
    )
