"""Find the checks of a counted loop that one test before it can stand for.

A guard is a managed check, or a branch that is all but never taken, as a `try` or an `assert` leaves. There
are four ways to settle one:

- It does not change in the loop: it is evaluated in the preheader.
- It compares affine values, as a bounds check of `a[i + k]` does: linear inequalities say when it passes.
- It is an overflow check on the counter and values from before the loop: interval arithmetic shows that it
  passes if those are small. The loosest bound that will do is the one required.
- It is an overflow check on a running total whose terms are bounded: the fast copy runs for a limited
  number of iterations at a time, so it is enough that the total starts far from the ends of its range.

The boundaries of stencils, `(i + 1) % n` and `max(i - 1, 0)`, are settled like bounds checks.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import NON_NEGATIVE, NSW
from jitney.ir.types import I1, I64
from jitney.ir.values import constant
from jitney.opt.loops.assumptions import HIGHEST, LOWEST, within
from jitney.opt.loops.induction import Affine, builder_before
from jitney.opt.loops.shape import rare_successor
from jitney.opt.operations import OVERFLOW_TESTS, SIGNED_OVERFLOWS, UNCHECKED, can_speculate
from jitney.opt.ranges import intervals
from jitney.opt.ranges.analysis import split_condition
from jitney.opt.ranges.linear import SUMS, ZERO, atom, number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.opt.loops.assumptions import Assumptions
    from jitney.opt.ranges.intervals import Interval
    from jitney.opt.ranges.linear import Linear

_EDGE_CASES = (ops.FLOOR_MOD, ops.UREM, ops.SREM, ops.SMIN, ops.SMAX)
_EDGE_WIDTH = 4
_UNBOUNDED = 1 << 63
_MAGNITUDES = (_UNBOUNDED, 1 << 60, 1 << 44, 1 << 30, 1 << 20)
_TOTAL_HEADROOM = 1 << 62


class Guards:
    """The outcome is in `settled` and `same`, and what it takes is added to the assumptions."""

    __slots__ = (
        "loop", "assumptions", "evolution", "chunk", "settled", "same", "needs_chunks",
        "_outside", "_intervals", "_values",
    )  # fmt: skip

    def __init__(self, assumptions: Assumptions, chunk: int) -> None:
        self.loop = assumptions.counter.loop
        self.assumptions = assumptions
        self.evolution = assumptions.evolution
        self.chunk = chunk  # the most iterations that the fast copy would run at a time
        self.settled: list[Value] = []  # guards that cannot fail in the fast copy
        self.same: dict[Value, Value] = {}  # what index computations and invariants come to there
        self.needs_chunks = False
        self._outside: dict[Value, Value] = {}  # copies in the preheader of what does not change
        self._intervals: dict[int, dict[Value, Interval]] = {}  # for each magnitude
        self._values = [value for block in self.loop.blocks for value in (*block.phis, *block.values)]
        for value in self._values:
            if value.op in UNCHECKED or value.op is ops.CHECKED_INDEX or can_speculate(value):
                self._evaluate_early(value)
        self.settled += [value for value in self._values if self._settle(value)]

    def _settle(self, value: Value) -> bool:
        op = value.op
        if op is ops.CHECK:
            return self._require(value.args[0], True)
        if op is ops.BRANCH:
            rare = rare_successor(value.block) if value.block is not self.loop.latch else None
            return rare is not None and self._require(value.args[0], rare is value.block.succs[1])
        if value in self._outside:
            return op.fails
        if op is ops.CHECKED_INDEX or op is ops.WRAP_INDEX:
            return self._settle_index(value)
        if op in _EDGE_CASES:
            return value.type is I64 and self._settle_edge_case(value)
        return op in UNCHECKED and self._settle_overflow(value)

    # What does not change

    def _invariant(self, value: Value) -> Value | None:
        return self._outside.get(value) if value.block in self.loop.blocks else value

    def _evaluate_early(self, value: Value) -> None:
        op = value.op
        args = value.args[:2] if op.fails else value.args
        operands = [fixed for arg in args if (fixed := self._invariant(arg))]
        if len(operands) < len(args):
            return
        build = builder_before(self.loop)
        if op is ops.CHECKED_INDEX:
            twin = operands[0] if value.flags & NON_NEGATIVE else build.emit(ops.WRAP_INDEX, I64, operands)
            self.assumptions.conditions.append(build.icmp("ult", twin, operands[1]))
        elif op in UNCHECKED:
            twin = build.emit(UNCHECKED[op], value.type, operands.copy())
            overflows = build.emit(OVERFLOW_TESTS[UNCHECKED[op]], I1, operands)
            self.assumptions.conditions.append(build.not_(overflows))
        else:
            twin = build.emit(op, value.type, operands, value.aux, 0 if value.type.is_int else value.flags)
        self._outside[value] = self.same[value] = twin
        if value.type.is_int:
            self.evolution.forms[value] = self.evolution.linear(twin) if value.type is I64 else atom(twin)

    # Comparisons

    def _require(self, condition: Value, truth: bool, depth: int = 4) -> bool:
        """Try to make sure that a condition has the given value."""
        fixed = self._invariant(condition)
        if fixed:
            self.assumptions.conditions.append(fixed if truth else builder_before(self.loop).not_(fixed))
            return True
        if condition.op is ops.ICMP:
            predicate = condition.aux if truth else ops.ICMP_NEGATED[condition.aux]
            return self._require_comparison(predicate, *condition.args)
        if condition.op in SIGNED_OVERFLOWS:
            return not truth and self._settle_overflow(condition)
        parts = split_condition(condition, truth) if depth else []
        return bool(parts) and all(self._require(part, holds, depth - 1) for part, holds in parts)

    def _require_comparison(self, predicate: str, left: Value, right: Value) -> bool:
        if left.type is not I64 or predicate == "eq":
            return False
        if predicate == "ne":
            # A divisor that is not zero, or a number that is not the lowest: most are above it.
            rare = right.op is ops.CONST and right.aux in (0, 1 << 63)
            return rare and self._require_order(right, left, 1, LOWEST)
        if predicate[1] == "g":
            predicate, left, right = ops.ICMP_SWAPPED[predicate], right, left
        return self._require_order(
            left, right, int(predicate[2] == "t"), 0 if predicate[0] == "u" else LOWEST
        )

    def _require_order(self, left: Value, right: Value, gap: int, floor: int) -> bool:
        """Make sure that `floor <= left` and `left + gap <= right`."""
        smaller, larger = self.evolution.affine(left), self.evolution.affine(right)
        if smaller and larger:
            return self._assume_order(smaller, larger, gap, floor)
        for magnitude in _MAGNITUDES:
            (low, high), (least, _) = self._interval(left, magnitude), self._interval(right, magnitude)
            if floor <= low and high + gap <= least:
                return self.assumptions.assume(self._smallness([left, right], magnitude))
        return False

    def _assume_order(self, smaller: Affine, larger: Affine, gap: int, floor: int) -> bool:
        # The first and last make sure that the values are these exact numbers, and have not wrapped.
        top = Affine(number(HIGHEST))
        return self._assume_all(
            [smaller.shifted(-floor), larger.plus(smaller, -1).shifted(-gap), top.plus(larger, -1)]
        )

    def _assume_all(self, never_negative: list[Affine]) -> bool:
        needed: list[Linear] = []
        for moves in never_negative:
            forms = self.assumptions.never_negative(moves)
            if forms is None:
                return False
            needed += forms
        return self.assumptions.assume(needed)

    def _settle_index(self, value: Value) -> bool:
        evolution = self.evolution
        index, length = value.args[:2]
        moves, size = evolution.affine(index), self._invariant(length)
        if size is None:
            return False
        if moves is None:
            # Such as a byte that indexes a table. It need not span its whole type, so only a mask is trusted.
            low, high = self._interval(index, _UNBOUNDED)
            if (
                index.op is not ops.AND
                or low < 0
                or not self.assumptions.assume([atom(size).shifted(-high - 1)])
            ):
                return False
        elif self._interval(index, _UNBOUNDED)[1] < 0:
            return self._settle_index_from_end(value, moves, size)
        elif value.op is ops.WRAP_INDEX:
            if not self._assume_all([moves, Affine(number(HIGHEST)).plus(moves, -1)]):
                return False
        elif not self._assume_order(moves, Affine(atom(size), ZERO), 1, 0):
            return False
        self.same[value] = index
        evolution.forms[value] = evolution.linear(index)
        return True

    def _settle_index_from_end(self, value: Value, moves: Affine, size: Value) -> bool:
        if not self._assume_order(moves.plus(Affine(atom(size))), Affine(atom(size)), 1, 0):
            return False
        self.evolution.forms[value] = self.evolution.linear(value.args[0]).plus(atom(size))
        return True

    def _settle_edge_case(self, value: Value) -> bool:
        """Leave to the slow copy the few iterations in which a remainder or a clamp changes its operand."""
        moving, bound = value.args
        if value.op.commutes and self._invariant(moving):
            moving, bound = bound, moving
        moves, fixed = self.evolution.affine(moving), self._invariant(bound)
        form = self.assumptions.in_counter(moves) if moves else None
        if form is None or fixed is None:
            return False
        if value.op is ops.SMAX:
            margins = [form.minus(atom(fixed))]
        elif value.op is ops.SMIN:
            margins = [atom(fixed).minus(form)]
        else:
            margins = [form, atom(fixed).minus(form).shifted(-1)]
        if not all(self.assumptions.is_known(margin.shifted(_EDGE_WIDTH)) for margin in margins):
            return False
        if not self.assumptions.assume([*margins, *within(form, LOWEST, HIGHEST)]):
            return False
        self.same[value] = moving
        self.evolution.forms[value] = self.evolution.linear(moving)
        return True

    # Overflow

    def _settle_overflow(self, value: Value) -> bool:
        bits = value.args[0].type.bits
        for magnitude in _MAGNITUDES:
            left, right = (self._interval(arg, magnitude) for arg in value.args[:2])
            if intervals.fits(intervals.EXACT_RESULT[value.op](left, right), bits):
                return self.assumptions.assume(self._smallness(value.args[:2], magnitude))
        return bits == 64 and self._settle_total(value)

    def _leaf_form(self, value: Value) -> Linear | None:
        """The exact number that a value stands for, if it is one that the test can bound."""
        fixed = self._invariant(value)
        if fixed:
            return atom(fixed)
        if value is self.assumptions.counter.phi:
            return atom(value)
        moves = self.evolution.affine(value) if value.op is ops.PHI and value.type is I64 else None
        return self.assumptions.in_counter(moves) if moves else None

    def _interval(self, value: Value, magnitude: int) -> Interval:
        """The interval of a value if the counter and all that comes from before the loop are small."""
        known = self._intervals.get(magnitude)
        if known is None:
            known = self._intervals[magnitude] = {}
            for inside in self._values:
                if inside.type.is_int:
                    known[inside] = self._evaluate(inside, magnitude)
        if value not in known:
            inside_loop = value.block in self.loop.blocks
            return intervals.full(value.type.bits) if inside_loop else self._evaluate(value, magnitude)
        return known[value]

    def _evaluate(self, value: Value, magnitude: int) -> Interval:
        form = self._leaf_form(value)
        if form is not None:
            found = form.interval(self.assumptions.bounds)
            if magnitude != _UNBOUNDED and form.terms:
                found = intervals.intersection(found, (-magnitude, magnitude))
            return found if intervals.fits(found, value.type.bits) else intervals.full(value.type.bits)
        if value.op is ops.PHI and value.block is not self.loop.header:
            parts = [self._interval(arg, magnitude) for arg in value.args]
            return intervals.hull(parts)
        return intervals.evaluate(value, lambda arg: self._interval(arg, magnitude))

    def _smallness(self, operands: list[Value], magnitude: int) -> list[Linear]:
        """The inequalities on which the intervals of some values rest."""
        needed = []
        seen = dict.fromkeys(operands)
        pending = list(seen)
        for value in pending:
            if value.type.is_int and self._interval(value, magnitude) != self._interval(value, _UNBOUNDED):
                form = self._leaf_form(value)
                if form is not None:
                    needed += within(form, -magnitude, magnitude)
                else:
                    fresh = [arg for arg in dict.fromkeys(value.args) if arg not in seen]
                    seen.update(dict.fromkeys(fresh))
                    pending += fresh
        return needed

    def _settle_total(self, value: Value) -> bool:
        for magnitude in _MAGNITUDES:
            for phi in self.loop.header.phis:
                drifts, terms = self._drift(phi, magnitude) if phi.type is I64 else ({}, [])
                moved = self._moved(value, drifts, magnitude)
                each = drifts.get(self.loop.following(phi))
                if moved and each and max(map(abs, (*moved[0], *each))) * (self.chunk + 1) < _TOTAL_HEADROOM:
                    needed = self._smallness([*terms, moved[1]], magnitude)
                    needed += within(atom(phi), -_TOTAL_HEADROOM, _TOTAL_HEADROOM - 1)
                    if self.assumptions.assume(needed):
                        self.needs_chunks = True
                        return True
        return False

    def _moved(
        self, value: Value, drifts: dict[Value, Interval], magnitude: int
    ) -> tuple[Interval, Value] | None:
        """How far from the phi a sum is, and the term that it adds."""
        plain = SIGNED_OVERFLOWS.get(value.op) or UNCHECKED.get(value.op, value.op)
        if plain is not ops.ADD and plain is not ops.SUB:
            return None
        total, term = value.args[:2]
        if term in drifts and plain is ops.ADD:
            total, term = term, total
        if total not in drifts or term in drifts:
            return None
        change = intervals.multiply(self._interval(term, magnitude), (SUMS[plain],) * 2)
        return intervals.add(drifts[total], change), term

    def _drift(self, phi: Value, magnitude: int) -> tuple[dict[Value, Interval], list[Value]]:
        """For each value that is the phi plus bounded terms, their sum. Also the terms."""
        drifts, terms = {phi: (0, 0)}, []
        for value in self._values:
            if value.op is ops.SELECT or (value.op is ops.PHI and value.block is not self.loop.header):
                parts = [drifts.get(arg) for arg in value.args[value.op is ops.SELECT :]]
                known = [part for part in parts if part]
                if len(known) == len(parts):
                    drifts[value] = intervals.hull(known)
            elif value.type is I64 and (moved := self._moved(value, drifts, magnitude)):
                drifts[value] = moved[0]
                terms.append(moved[1])
        return drifts, terms


def remove_guards(guards: Guards) -> None:
    """Make the loop itself the fast copy."""
    for value in guards.settled:
        if value.op is ops.CHECK:
            value.erase()
        elif value.op is ops.BRANCH:
            passes = rare_successor(value.block) is value.block.succs[1]
            value.set_arg(0, constant(I1, passes))
        elif value not in guards.same:
            # What is not checked arithmetic is an index that counts from the end.
            value.become(UNCHECKED.get(value.op, ops.ADD), value.args[:2], None, NSW)
    for value, same in reversed(guards.same.items()):
        value.replace(same)
