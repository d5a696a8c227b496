"""The test that lets a counted loop run without its checks, and the range of iterations that it covers.

What the fast copy relies on is a set of linear inequalities, `e >= 0`, over the counter and values from
before the loop. They fall into three groups:

- those without the counter are tested once, and hoisting carries them as far out as they can go;
- those that get easier as the loop goes on, such as `i - 1 >= 0`, are tested where the fast copy starts;
- those that get harder, such as `n - i - 2 >= 0`, bring forward the point at which it stops.

So `a[i - 1]` at `i == 0` costs one slow iteration, not the whole loop. The inequalities are about exact
numbers: where the test itself could overflow, it also requires its operands to be small.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.loops import loops
from jitney.ir.types import I1, I64
from jitney.ir.values import constant
from jitney.opt.loops.chunks import LARGEST_STEP, nearer
from jitney.opt.loops.induction import builder_before
from jitney.opt.ranges import intervals
from jitney.opt.ranges.linear import Linear, atom, exact_form, never_wraps, number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.ir.builder import Builder
    from jitney.ir.values import Block, Value
    from jitney.opt.loops.induction import Affine, Counter, Evolution
    from jitney.opt.ranges.analysis import Ranges
    from jitney.opt.ranges.intervals import Interval
    from jitney.opt.ranges.linear import Key

LOWEST, HIGHEST = intervals.full(64)
_LARGEST_COEFFICIENT = 1 << 32
_ROOMY = 1 << 61
_LARGEST_FACTOR = (1 << 31) - 1


def within(form: Linear, low: int, high: int) -> list[Linear]:
    return [form.shifted(-low), number(high).minus(form)]


class Test:
    __slots__ = ("end", "never", "stops", "at_start")

    def __init__(self, end: Value, never: Value, stops: list[Value], at_start: list[Linear]) -> None:
        self.end = end  # of the first stretch
        self.never = never  # what `end` is if the fast copy may not run at all
        self.stops = stops  # the values of the counter that no stretch may reach
        self.at_start = at_start  # inequalities over header phis, to test before each stretch


class Assumptions:
    __slots__ = ("counter", "evolution", "ranges", "conditions", "_inequalities", "_last", "_depths")

    def __init__(
        self, counter: Counter, evolution: Evolution, ranges: Ranges, depths: dict[Block, int]
    ) -> None:
        self.counter = counter
        self.evolution = evolution
        self.ranges = ranges
        self.conditions: list[Value] = []  # `i1` values from before the loop, which must be true
        self._inequalities: dict[Key, Linear] = {}
        self._depths = depths
        # No iteration has its counter past this.
        self._last = atom(counter.limit).shifted(0 if counter.is_inclusive else -counter.direction)

    def assume_plain_counting(self) -> bool:
        """Require that the counter moves toward its limit, and that comparing them as signed is right."""
        counter = self.counter
        needed = within(counter.step.times(counter.direction), 1, LARGEST_STEP)
        if counter.predicate == "ne" and abs(counter.step.offset) != 1:
            return False
        if counter.predicate[0] == "u":
            needed += [atom(counter.start), atom(counter.limit)]
        elif counter.predicate[0] == "s" and never_wraps(counter.following):
            return self.assume(needed)
        needed.append(self._last.minus(atom(counter.start)).times(counter.direction))
        floor, ceiling = within(
            self._last.plus(counter.step), 0 if counter.predicate[0] == "u" else LOWEST, HIGHEST
        )
        return self.assume([*needed, ceiling if counter.direction > 0 else floor])

    # What is known

    def bounds(self, value: Value) -> Interval:
        counter = self.counter
        if value is counter.phi:
            first, last = self.bounds(counter.start), self._last.interval(self.bounds)
            if counter.direction > 0:
                return first[0], max(last[1], first[0])
            return min(last[0], first[1]), first[1]
        if value.block in counter.loop.blocks:
            return intervals.full(value.type.bits)
        return self.ranges.at(counter.loop.preheader).interval(value)

    def is_known(self, form: Linear) -> bool:
        """Whether an inequality holds in every iteration without a test."""
        if form.interval(self.bounds)[0] >= 0:
            return True
        counter = self.counter
        slope = form.terms.get(counter.phi, 0)
        if slope:
            worst = atom(counter.start) if slope * counter.direction > 0 else self._last
            form = form.plus(worst.minus(atom(counter.phi)), slope)
        exact = number(form.offset)
        for term, coefficient in form.terms.items():
            if term.block in counter.loop.blocks:
                return False
            exact = exact.plus(exact_form(term), coefficient)
        return self.ranges.at(counter.loop.preheader).proves(exact)

    # Adding to the test

    def in_counter(self, moves: Affine) -> Linear | None:
        """An affine value as a multiple of the counter, plus what does not change."""
        counter, stride = self.counter, moves.stride
        if stride.is_zero():
            return moves.start
        if counter.step.terms:
            slope = 1 if stride.minus(counter.step).is_zero() else 0
        elif stride.terms or stride.offset % counter.step.offset:
            return None
        else:
            slope = stride.offset // counter.step.offset
        if not slope:
            return None
        # The start cancels best in the form that the loop's values have it in, if that form is exact.
        start = self.evolution.linear(counter.start)
        if not intervals.fits(start.interval(self.bounds), 64):
            start = atom(counter.start)
        return moves.start.plus(atom(counter.phi).minus(start), slope)

    def never_negative(self, moves: Affine) -> list[Linear] | None:
        """Inequalities that keep an affine value from being negative in any iteration."""
        form = self.in_counter(moves)
        if form is not None:
            return [form]
        counter = self.counter
        if counter.step.terms or abs(counter.step.offset) != 1:
            return None
        steps = self._last.minus(atom(counter.start)).times(counter.direction)
        small = [*within(steps, 0, _LARGEST_FACTOR), *within(moves.stride, -_LARGEST_FACTOR, _LARGEST_FACTOR)]
        build = builder_before(counter.loop)
        travel = build.mul(steps.emit(build), moves.stride.emit(build))
        return [*small, moves.start, moves.start.plus(atom(travel))]

    def assume(self, forms: Iterable[Linear]) -> bool:
        """Add all of the inequalities, or none if one of them could never hold."""
        needed = [form for form in forms if not self.is_known(form)]
        for form in needed:
            if any(
                term.type.is_ptr or abs(count) > _LARGEST_COEFFICIENT for term, count in form.terms.items()
            ):
                return False
            if form.interval(self.bounds)[1] < 0:
                return False
        for form in needed:
            if form.offset > _ROOMY and not _is_simple(form):
                form = Linear(form.terms, _ROOMY)  # asks for more, but can be computed
            key = form.key()
            if key not in self._inequalities or form.offset < self._inequalities[key].offset:
                self._inequalities[key] = form
        return True

    # Making the test

    def emit_test(self, first_end: Value | None) -> Test:
        """Compute, before the loop, how far the fast copy may go. It is not to go past `first_end` at first."""
        counter = self.counter
        loop, direction = counter.loop, counter.direction
        build = builder_before(loop)
        stops = [self._exactly(self._last.shifted(direction), build)]
        at_start: list[Linear] = []
        fixed: list[Linear] = []
        done: dict[Key, Linear] = {}
        # Computing one inequality may call for more, of a single atom each.
        while pending := [form for key, form in self._inequalities.items() if done.get(key) is not form]:
            for form in pending:
                done[form.key()] = form
                slope = form.terms.get(counter.phi, 0) * direction
                if slope < 0:
                    stops.append(self._stop_for(form, build))
                    continue
                if not _is_simple(form):
                    for side in _sides(form):
                        self._keep_in_word(side)
        for form in done.values():
            if form.terms.get(counter.phi, 0) * direction >= 0:
                varies = any(term.block in loop.blocks for term in form.terms)
                (at_start if varies else fixed).append(form)
        tests = [*self.conditions, *(emit_inequality(build, form) for form in fixed)]
        never = constant(I64, LOWEST if direction > 0 else HIGHEST)
        parts = [(self._depth([part]), part) for part in (*stops, first_end, *tests) if part]
        # Outermost first, so that each step can be hoisted as far as its own operands allow.
        end, passed = None, constant(I1, 1)
        for level in sorted({depth for depth, _ in parts}):
            for part in (part for depth, part in parts if depth == level):
                if part.type is I1:
                    passed = build.and_(passed, part)
                else:
                    end = nearer(build, counter, end, part) if end else part
            if end:
                end, passed = build.select(passed, end, never), constant(I1, 1)
        assert end is not None
        return Test(end, never, stops, at_start)

    def _depth(self, values: Iterable[Value], steps: int = 5) -> int:
        """How deep in loops the values will be once they are hoisted."""
        depths = [0]
        for value in values:
            movable = steps and value.op.safe and value.block is self.counter.loop.preheader
            depths.append(self._depth(value.args, steps - 1) if movable else self._depths.get(value.block, 0))
        return max(depths)

    def _stop_for(self, form: Linear, build: Builder) -> Value:
        """The first value of the counter for which an inequality fails."""
        phi, direction = self.counter.phi, self.counter.direction
        size = abs(form.terms[phi])
        room = form.plus(atom(phi), -form.terms[phi]).shifted(size)
        if size == 1:
            return self._exactly(room.times(direction), build)
        return build.mul(build.binary(ops.FLOOR_DIV, self._exactly(room, build), size), direction)

    def _exactly(self, form: Linear, build: Builder) -> Value:
        if not form.terms:
            return constant(I64, min(max(form.offset, LOWEST), HIGHEST))
        self._keep_in_word(form)
        return form.emit(build)

    def _keep_in_word(self, form: Linear) -> None:
        """Require the atoms to be small enough for the expression not to overflow."""
        low, high = form.interval(self.bounds)
        if low >= LOWEST and high <= HIGHEST:
            return
        share = (HIGHEST - abs(form.offset)) // max(sum(map(abs, form.terms.values())), 1)
        largest = (1 << min(share.bit_length() - 1, 60)) - 1 if share > 0 else -1
        needed = []
        for term, coefficient in form.terms.items():
            floor, ceiling = within(atom(term), -largest, largest)
            needed += [floor] if (low < LOWEST if coefficient > 0 else high > HIGHEST) else []
            needed += [ceiling] if (high > HIGHEST if coefficient > 0 else low < LOWEST) else []
        if largest < 0 or not self.assume(needed):
            self.conditions.append(constant(I1, 0))


def _is_simple(form: Linear) -> bool:
    """Whether it only compares one value with a constant."""
    return list(form.terms.values()) in ([1], [-1])


def _sides(form: Linear) -> tuple[Linear, Linear]:
    """Two expressions such that `form >= 0` says that the first is less than the second."""
    smaller = Linear({term: -count for term, count in form.terms.items() if count < 0})
    larger = Linear({term: count for term, count in form.terms.items() if count > 0})
    if larger.terms:
        return smaller.shifted(-form.offset - 1), larger
    return smaller, number(form.offset + 1)


def emit_inequality(build: Builder, form: Linear) -> Value:
    smaller, larger = _sides(form)
    return build.icmp("slt", smaller.emit(build), larger.emit(build))


def loop_depths(block: Block) -> dict[Block, int]:
    return {inside: loop.depth for inside, loop in loops(block.function).innermost.items()}
