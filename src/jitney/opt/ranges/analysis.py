"""Range analysis: what branches, checks and induction variables say about each integer.

One walk in reverse postorder gives every value an interval, and collects facts. A fact holds in the blocks
that its own block dominates, and is of one of three kinds: a narrower interval, the result of a
comparison, or a linear expression that is not negative, such as `n - i - 1`.

To prove `e >= 0` the analysis tries the intervals of the atoms, then subtracts a fact that cancels an atom
and tries again, a few steps deep: Fourier-Motzkin elimination on demand, in the manner of ABCD (Bodik,
Gupta and Sarkar, PLDI 2000). Only the latest few facts about a value are tried, which keeps it linear.

Loops are not iterated. A header phi gets its interval by induction: suppose it never falls below (or rises
above) its first value, and see whether the next value then does the same. The one change that the analysis
makes is to give `nsw` to steps and tested sums that it finds cannot wrap.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.dominators import dominators
from jitney.ir.flags import NSW
from jitney.ir.loops import loops
from jitney.ir.types import I1
from jitney.ir.values import NOWHERE, signed
from jitney.opt.morph.implications import implies
from jitney.opt.operations import SIGNED_OVERFLOWS, UNCHECKED
from jitney.opt.ranges import intervals
from jitney.opt.ranges.intervals import FALSE, TRUE, full, intersection, union
from jitney.opt.ranges.linear import SUMS, Linear, exact_form, is_sum, never_wraps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.ir.loops import Loop
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.ranges.intervals import Interval

_RECENT = -8  # the slice of a value's facts that is tried
_PROOF_STEPS = 12
_PROOF_DEPTH = 3
_INDUCTION_STEPS = 40
_CONDITION_PARTS = 8
_REVERSED = ("sgt", "sge", "ugt", "uge")
# Operations whose result is at most their first operand, when no operand is negative
_SHRINKING = (ops.LSHR, ops.ASHR, ops.UDIV, ops.SDIV, ops.FLOOR_DIV, ops.AND, ops.UMIN)
_REMAINDERS = (ops.UREM, ops.SREM, ops.FLOOR_MOD)


def split_condition(condition: Value, truth: bool) -> list[tuple[Value, bool]]:
    """Conditions that together say the same as this one having the given value, if there are such."""
    op, args = condition.op, condition.args
    if op is (ops.AND if truth else ops.OR):
        return [(args[0], truth), (args[1], truth)]
    if op is ops.XOR and args[1].op is ops.CONST:
        return [(args[0], truth != bool(args[1].aux))]
    if op is ops.SELECT:
        settled, other = (args[2], args[1]) if truth else (args[1], args[2])
        if settled.op is ops.CONST and bool(settled.aux) != truth:
            return [(args[0], truth), (other, truth)]
    return []


def implied_conditions(condition: Value, truth: bool) -> list[tuple[Value, bool]]:
    """A condition and those that it is built from, each with the value that it must have."""
    found = [(condition, truth)]
    for value, holds in found:
        if len(found) <= _CONDITION_PARTS:
            found += split_condition(value, holds)
    return found


class Ranges:
    """Questions are answered for the end of `block`, or during the walk for the instruction in hand."""

    __slots__ = (
        "block",
        "_tree",
        "_defined",
        "_narrowed",
        "_comparisons",
        "_inequalities",
        "_unwrapped",
        "_steps_left",
    )

    def __init__(self, function: Function, visit: Callable[[Ranges, Value], None] | None = None) -> None:
        """`visit` sees each instruction before the analysis learns from it, and may change or erase it."""
        self._tree = dominators(function)
        self._defined: dict[Value, Interval] = {}
        self._narrowed: dict[Value, list[tuple[Block, Interval]]] = {}
        self._comparisons: dict[tuple[Value, Value], list[tuple[Block, str]]] = {}
        self._inequalities: dict[tuple[Value, bool], list[tuple[Block, Linear]]] = {}  # by atom and its sign
        self._unwrapped: dict[tuple[ops.Op, Value, Value], Block] = {}  # arithmetic seen not to overflow
        self._steps_left = 0
        innermost = loops(function).innermost
        for block in self._tree.order:
            self.block = block
            if len(block.preds) == 1:
                self._learn_edge(block.preds[0], block)
            if block.phis:
                loop = innermost.get(block)
                if loop and loop.header is block and len(block.preds) == 2:
                    self._enter_loop(loop)
                else:
                    self._join(block)
            for value in block.values.copy():
                if visit:
                    visit(self, value)
                if value.type.is_int and value.op is not ops.DEAD:
                    self._define(value)
                elif value.op is ops.CHECK:
                    self._learn(value.args[0], True)

    # Questions

    def at(self, block: Block) -> Ranges:
        self.block = block
        return self

    def interval(self, value: Value) -> Interval:
        found = self._defined.get(value)
        if found is None:
            found = self._defined[value] = intervals.estimate(value)
        narrowed = self._narrowed.get(value)
        if narrowed:
            for block, interval in narrowed[_RECENT:]:
                if self._tree.dominates(block, self.block):
                    found = intersection(found, interval)
        return found

    def proves(self, goal: Linear) -> bool:
        """Whether the expression is known not to be negative."""
        self._steps_left = _PROOF_STEPS
        return self._prove(goal, _PROOF_DEPTH, None)

    def _prove(self, goal: Linear, depth: int, last: Linear | None) -> bool:
        low, high = goal.interval(self.interval)
        if low >= 0 or high < 0 or not depth:
            return low >= 0
        for atom, wanted in goal.terms.items():
            for block, fact in reversed(self._inequalities.get((atom, wanted > 0), [])[_RECENT:]):
                if self._steps_left and fact is not last and self._tree.dominates(block, self.block):
                    self._steps_left -= 1
                    scale = abs(fact.terms[atom])
                    rest = (goal if scale == 1 else goal.times(scale)).plus(fact, -abs(wanted))
                    if self._prove(rest, depth - 1, fact):
                        return True
        return False

    def at_most(self, left: Value, right: Value, gap: int = 0) -> bool:
        """Whether `left + gap <= right`, as signed numbers."""
        (low, high), (least, most) = self.interval(left), self.interval(right)
        if high + gap <= least or low + gap > most:
            return high + gap <= least
        return self.proves(exact_form(right).minus(exact_form(left)).shifted(-gap))

    def non_negative(self, value: Value) -> bool:
        low, high = self.interval(value)
        return low >= 0 or (high >= 0 and self.proves(exact_form(value)))

    def holds(self, predicate: str, left: Value, right: Value) -> bool:
        """Whether an `icmp` is known to be true."""
        for block, known in self._comparisons.get((left, right), [])[_RECENT:]:
            if implies(known, predicate) and self._tree.dominates(block, self.block):
                return True
        if not left.type.is_int:
            return False
        if predicate in _REVERSED:
            predicate, left, right = ops.ICMP_SWAPPED[predicate], right, left
        if predicate == "eq":
            return self.at_most(left, right) and self.at_most(right, left)
        if predicate == "ne":
            return self.at_most(left, right, 1) or self.at_most(right, left, 1)
        gap = int(predicate[2] == "t")
        if predicate[0] == "s":
            return self.at_most(left, right, gap)
        if self.interval(right)[1] < 0:
            return self.non_negative(left) or self.at_most(left, right, gap)
        return self.non_negative(left) and self.at_most(left, right, gap)

    def decide(self, condition: Value) -> bool | None:
        """The value of an `i1`, if it is known."""
        low, high = self.interval(condition)
        if low == high:
            return bool(low)
        if condition.op is ops.ICMP:
            if self.holds(condition.aux, *condition.args):
                return True
            if self.holds(ops.ICMP_NEGATED[condition.aux], *condition.args):
                return False
        return None

    def cannot_overflow(self, value: Value) -> bool:
        """Whether signed arithmetic, or what an overflow test asks about, stays within its width."""
        left, right = value.args[:2]
        least, most = full(left.type.bits)
        low, high = intervals.exact_result(value, self.interval)
        if least <= low and high <= most:
            return True
        plain = SIGNED_OVERFLOWS.get(value.op) or UNCHECKED.get(value.op, value.op)
        tested = self._unwrapped.get((plain, left, right))
        if tested and self._tree.dominates(tested, self.block):
            return True
        if plain is ops.MUL or (low < least and high > most and plain is ops.ADD):
            return False
        exact = exact_form(left).plus(exact_form(right), SUMS[plain])
        return (low >= least or self.proves(exact.shifted(-least))) and (
            high <= most or self.proves(exact.times(-1).shifted(most))
        )

    # Learning

    def _define(self, value: Value) -> None:
        op, args = value.op, value.args
        self._defined[value] = low, _ = intervals.evaluate(value, self.interval)
        if op is ops.CHECKED_INDEX:
            self._learn_order(value, args[1], 1)
            self._learn_order(args[0], args[1], 1)
        elif op is ops.SMIN:
            for source in filter(self._is_exact, args):
                self._learn_order(value, source)
        elif op is ops.SMAX:
            for source in filter(self._is_exact, args):
                self._learn_order(source, value)
        elif op in _REMAINDERS:
            if self.interval(args[1])[0] >= 0 and args[1].op is not ops.CONST:
                self._learn_order(value, args[1], 1)
        elif op in _SHRINKING and low >= 0:
            for source in args if op.commutes else args[:1]:
                if source.op is not ops.CONST and self.interval(source)[0] >= 0 and self._is_exact(source):
                    self._learn_order(value, source)

    def _is_exact(self, value: Value) -> bool:
        """An `nsw` sum that was computed ahead of its guard may have wrapped, and then proves nothing."""
        return value.op.fails or intervals.fits(exact_form(value).interval(self.interval), value.type.bits)

    def _learn_edge(self, pred: Block, block: Block) -> None:
        last = pred.values[-1]
        if last.op is ops.BRANCH:
            self._learn(last.args[0], block is pred.succs[0])
            if last.args[0].op in SIGNED_OVERFLOWS and block is pred.succs[1]:
                self._mark_tested(last.args[0])
        elif last.op is ops.SWITCH and block is not pred.succs[0] and len(last.aux) <= 64:
            bits = last.args[0].type.bits
            cases = [signed(case, bits) for case, index in last.aux.items() if pred.succs[index] is block]
            if cases:
                self._narrow(last.args[0], (min(cases), max(cases)))

    def _mark_tested(self, test: Value) -> None:
        """Give `nsw` to the arithmetic of an overflow test, if it is used only after the test passes."""
        for twin in test.args[0].users or test.args[1].users:
            if twin.op is SIGNED_OVERFLOWS[test.op] and twin.args == test.args and twin in self._defined:
                places = [
                    user.block.preds[index] if user.op is ops.PHI else user.block
                    for user in twin.users
                    for index, arg in enumerate(user.args)
                    if arg is twin
                ]
                if all(self._tree.dominates(self.block, place) for place in places):
                    twin.flags |= NSW
                    self._define(twin)

    def _learn(self, condition: Value, truth: bool) -> None:
        for value, holds in implied_conditions(condition, truth):
            self._narrow(value, TRUE if holds else FALSE)
            if value.op is ops.ICMP:
                self._learn_comparison(value.aux if holds else ops.ICMP_NEGATED[value.aux], *value.args)
            elif value.op in SIGNED_OVERFLOWS and not holds:
                self._unwrapped[SIGNED_OVERFLOWS[value.op], value.args[0], value.args[1]] = self.block

    def _learn_comparison(self, predicate: str, left: Value, right: Value) -> None:
        swapped = ops.ICMP_SWAPPED[predicate]
        self._comparisons.setdefault((left, right), []).append((self.block, predicate))
        self._comparisons.setdefault((right, left), []).append((self.block, swapped))
        if not left.type.is_int or left.type is I1:
            return
        if predicate in _REVERSED:
            predicate, left, right = swapped, right, left
        if predicate == "eq":
            self._learn_order(left, right)
            self._learn_order(right, left)
        elif predicate == "ne":
            if self.at_most(left, right):
                self._learn_order(left, right, 1)
            elif self.at_most(right, left):
                self._learn_order(right, left, 1)
        elif predicate[0] == "s":
            self._learn_order(left, right, int(predicate == "slt"))
        elif self.interval(right)[0] >= 0:
            self._narrow(left, (0, left.type.mask >> 1))
            self._learn_order(left, right, int(predicate == "ult"))

    def _learn_order(self, left: Value, right: Value, gap: int = 0) -> None:
        """From here on, `left + gap <= right`."""
        (low, high), (least, most) = self.interval(left), self.interval(right)
        if most - gap < high:
            self._narrow(left, (low, most - gap))
        if low + gap > least:
            self._narrow(right, (low + gap, most))
        fact = exact_form(right).minus(exact_form(left)).shifted(-gap)
        for atom, coefficient in fact.terms.items():
            if len(fact.terms) > 1:
                self._inequalities.setdefault((atom, coefficient > 0), []).append((self.block, fact))
            elif atom is not left and atom is not right:
                bound = fact.offset // abs(coefficient)
                floor, ceiling = full(atom.type.bits)
                self._narrow(atom, (-bound, ceiling) if coefficient > 0 else (floor, bound))

    def _narrow(self, value: Value, interval: Interval) -> None:
        if value.block is not NOWHERE:
            self._narrowed.setdefault(value, []).append((self.block, interval))

    # Phis

    def _join(self, block: Block) -> None:
        tree = self._tree
        # An edge from a block that is not yet seen brings values that are only estimated, which is sound.
        edges = [(index, pred) for index, pred in enumerate(block.preds) if pred in tree.depth]
        for phi in block.phis:
            if phi.type.is_int and phi.op is ops.PHI:
                parts = [self._along_edge(phi.args[index], pred, block) for index, pred in edges]
                self._defined[phi] = intervals.hull(parts)
        self.block = block

    def _along_edge(self, value: Value, pred: Block, succ: Block) -> Interval:
        """The interval of a value as it passes along an edge, which may be one arm of a clamp."""
        self.block = pred
        low, high = found = self.interval(value)
        last = pred.values[-1]
        if last.op is ops.BRANCH and (test := last.args[0]).op is ops.ICMP and test.args[0] is value:
            predicate = test.aux if succ is pred.succs[0] else ops.ICMP_NEGATED[test.aux]
            least, most = self.interval(test.args[1])
            if predicate in ("slt", "sle"):
                return intersection(found, (low, most - (predicate == "slt")))
            if predicate in ("sgt", "sge"):
                return intersection(found, (least + (predicate == "sgt"), high))
        return found

    def _enter_loop(self, loop: Loop) -> None:
        header = loop.header
        back = header.preds.index(loop.latches[0])
        steps = {}
        self._learn_edge(header.preds[1 - back], header)  # about values that the loop cannot change
        for phi in header.phis:
            if phi.type.is_int and phi.op is ops.PHI:
                first = self._along_edge(phi.args[1 - back], header.preds[1 - back], header)
                self.block = header
                self._defined[phi] = self._induct(phi, first, phi.args[back], loop)
                steps[phi] = phi.args[back]
        last = loop.latches[0].values[-1]
        if last.op is ops.BRANCH:
            for test, truth in implied_conditions(last.args[0], loop.latches[0].succs[0] is header):
                if test.op is ops.ICMP and test.args[0].type.is_int:
                    self._carry_test(test.aux if truth else ops.ICMP_NEGATED[test.aux], test, loop, steps)
        for phi, following in steps.items():
            self._learn_direction(phi, phi.args[1 - back], following, loop)

    def _learn_direction(self, phi: Value, first: Value, following: Value, loop: Loop) -> None:
        if not is_sum(following) or following.args[0] is not phi:
            return
        step = following.args[1]
        if step.block in loop.blocks or following.op is ops.OR:
            return
        if not never_wraps(following) and self.cannot_overflow(following):
            following.flags |= NSW
        if never_wraps(following):
            low, high = intervals.multiply(self.interval(step), (SUMS[following.op],) * 2)
            if low >= 0:
                self._learn_order(first, phi)
            elif high <= 0:
                self._learn_order(phi, first)

    def _carry_test(self, predicate: str, test: Value, loop: Loop, steps: dict[Value, Value]) -> None:
        """What the latch tests of the next values holds of the phis, if it held of the first values too."""
        entering = int(loop.header.preds[0] in loop.blocks)
        current, initial = [], []
        for operand in test.args:
            phi = next((phi for phi, following in steps.items() if following is operand), None)
            if phi is None and operand.block in loop.blocks:
                return
            current.append(phi or operand)
            initial.append(phi.args[entering] if phi else operand)
        candidates = [predicate]
        if predicate == "ne" and current[1] is test.args[1] and is_sum(test.args[0]):
            # A counter that moves by one toward its limit cannot pass it.
            source, step = test.args[0].args[:2]
            if source is current[0] and step.op is ops.CONST and step.aux in (1, step.type.mask):
                rises = (step.aux == 1) == (SUMS[test.args[0].op] == 1)
                candidates[:0] = ("slt", "ult") if rises else ("sgt", "ugt")
        for candidate in candidates:
            if self.holds(candidate, *initial):
                self._learn_comparison(candidate, *current)
                return

    def _induct(self, phi: Value, first: Interval, following: Value, loop: Loop) -> Interval:
        least, most = found = full(phi.type.bits)
        for guess in ((min(first[0], 0), most), (least, first[1]), (first[0], most)):
            if guess[0] > found[0] or guess[1] < found[1]:
                low, high = reached = self._suppose(phi, guess, following, loop)
                if guess[0] <= low and high <= guess[1]:
                    found = intersection(found, union(first, reached))
        return found

    def _suppose(self, phi: Value, guess: Interval, following: Value, loop: Loop) -> Interval:
        """The interval of `following` if the phi, and any on the way that feeds itself, is in `guess`."""
        known = {phi: guess}
        open_phis: dict[Value, bool] = {}  # those being evaluated, and whether the guess was used for them
        refuted = False

        def bounds(value: Value) -> Interval:
            nonlocal refuted
            if value in known:
                return known[value]
            if value.block not in loop.blocks or value in self._defined:
                return self.interval(value)
            if len(known) + len(open_phis) > _INDUCTION_STEPS:
                return full(value.type.bits)
            if value.op is not ops.PHI:
                known[value] = full(value.type.bits)
                known[value] = intervals.evaluate(value, bounds)
            elif value in open_phis:
                open_phis[value] = True
                return guess if value.type is phi.type else full(value.type.bits)
            else:
                open_phis[value] = False
                parts = [bounds(arg) for arg in value.args]
                known[value] = low, high = intervals.hull(parts)
                refuted |= open_phis.pop(value) and (low < guess[0] or high > guess[1])
            return known[value]

        reached = bounds(following)
        return full(phi.type.bits) if refuted else reached
