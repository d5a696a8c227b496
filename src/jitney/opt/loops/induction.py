"""Induction variables, trip counts, and the way that values change from one iteration to the next.

An induction variable is a header phi that gains the same amount in every iteration. A loop is counted if
its latch compares the next value of one, the counter, with a limit that the loop does not change. A value
is affine if in iteration `t` it is `start + t * stride`, modulo 2**64.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import INBOUNDS, NUW
from jitney.ir.types import I64
from jitney.ir.values import constant, signed_constant
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.operations import constant_factor
from jitney.opt.ranges import intervals
from jitney.opt.ranges.analysis import implied_conditions
from jitney.opt.ranges.linear import (
    SUMS,
    ZERO,
    Linear,
    atom,
    exact_form,
    is_sum,
    keeps_number,
    never_wraps,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value
    from jitney.opt.loops.shape import SimpleLoop

_GUARD_DISTANCE = 4
_FORM_DEPTH = 12
_MOST_TERMS = 8


def step_of(loop: SimpleLoop, phi: Value) -> Linear | None:
    """What a header phi gains in each iteration, if it is an induction variable."""
    if not (phi.type.is_ptr or (phi.type.is_int and 8 <= phi.type.bits <= 64)):
        return None
    following = loop.following(phi)
    if not is_sum(following):
        return None
    source, step = following.args[:2]
    if step is phi and following.op.commutes:
        source, step = step, source
    if source is not phi or step.block in loop.blocks:
        return None
    return atom(step).times(SUMS[following.op])


def builder_before(loop: SimpleLoop) -> Builder:
    build = FoldingBuilder(loop.preheader).before_terminator(loop.preheader)
    build.where = loop.where
    return build


def advanced(build: Builder, value: Value, step: Linear, count: Value) -> Value:
    """An induction variable that now holds `value`, after `count` (an `i64`) more steps."""
    distance = build.mul(count, step.emit(build))
    if value.type.is_ptr:
        return build.ptr_add(value, distance)
    return build.add(value, build.trunc(distance, value.type))


class Counter:
    """The loop goes on while `following <predicate> limit`. Its first iteration is not tested."""

    __slots__ = ("loop", "phi", "start", "following", "step", "predicate", "limit", "exit")

    def __init__(self, loop: SimpleLoop, phi: Value, step: Linear, predicate: str, limit: Value) -> None:
        self.loop = loop
        self.phi = phi
        self.start = loop.first(phi)
        self.following = loop.following(phi)
        self.step = step
        self.predicate = predicate
        self.limit = limit
        self.exit = loop.latch.succs[loop.latch.succs[0] is loop.header]

    @property
    def direction(self) -> int:
        if self.predicate == "ne":
            return 1 if self.step.offset > 0 else -1
        return 1 if self.predicate[1] == "l" else -1

    @property
    def is_inclusive(self) -> bool:
        return self.predicate[-2:] in ("le", "ge")

    def is_guarded(self) -> bool:
        """Whether a branch just before the loop shows that the first value passes the test too."""
        limit, wanted = self.limit, None
        if self.phi.type.is_int and self.predicate != "ne":
            lower = self.start if self.direction > 0 else limit
            if self.predicate[0] == "s" or intervals.estimate(lower)[0] >= 0:
                wanted = _margin("s" + self.predicate[1:], self.start, limit)
        if wanted and wanted.interval(intervals.estimate)[0] >= 0:
            return True
        block = self.loop.preheader
        for _ in range(_GUARD_DISTANCE):
            if len(block.preds) != 1:
                break
            [pred] = block.preds
            if pred.values[-1].op is ops.BRANCH:
                for test, truth in implied_conditions(pred.values[-1].args[0], pred.succs[0] is block):
                    if test.op is ops.ICMP and self._follows_from(test, truth, wanted):
                        return True
            block = pred
        return False

    def _follows_from(self, test: Value, truth: bool, wanted: Linear | None) -> bool:
        predicate = test.aux if truth else ops.ICMP_NEGATED[test.aux]
        left, right = test.args
        if left is self.limit:
            predicate, left, right = ops.ICMP_SWAPPED[predicate], right, left
        if left is self.start and right is self.limit:
            from_zero = left.op is ops.CONST and not left.aux and predicate == "ne"
            if self.predicate == ("ult" if from_zero else predicate):
                return True
        known = _margin(predicate, left, right) if left.type.is_int else None
        return bool(wanted and known and known.terms == wanted.terms and known.offset <= wanted.offset)

    def has_trip_count(self) -> bool:
        """Whether the counter is sure to reach its limit without wrapping around."""
        if self.step.terms or self.step.offset * self.direction <= 0:
            return False
        following, unit = self.following, abs(self.step.offset) == 1
        if following.flags & INBOUNDS or (self.predicate[0] != "u" and never_wraps(following)):
            return True
        if self.predicate[0] != "s" and following.flags & NUW and self.step.offset > 0:
            return True
        return unit and (self.predicate == "ne" or (not self.is_inclusive and self.is_guarded()))

    def constant_trip_count(self) -> int | None:
        start, limit, step = self.start, self.limit, self.step.offset
        if self.step.terms or step * self.direction <= 0:
            return None
        if start.op is not ops.CONST or limit.op is not ops.CONST:
            return self._constant_distance()
        bits, unsigned = start.type.bits, self.predicate[0] == "u"
        first, last = (start.aux, limit.aux) if unsigned else map(signed_constant, (start, limit))
        distance = (last - first) * self.direction + self.is_inclusive
        if self.predicate == "ne" and (distance <= 0 or distance % step):
            return None
        count: int = max(-(-distance // abs(step)), 1)
        final = first + count * step
        return (
            count if (0 <= final < 1 << bits if unsigned else intervals.fits((final, final), bits)) else None
        )

    def _constant_distance(self) -> int | None:
        """The trip count of a loop such as `range(k, k + 4)`."""
        if self.predicate[0] != "s" or not self.phi.type.is_int or not never_wraps(self.following):
            return None
        distance = exact_form(self.limit).minus(exact_form(self.start)).times(self.direction)
        if distance.terms:
            return None
        return max(-(-(distance.offset + self.is_inclusive) // abs(self.step.offset)), 1)

    def emit_trip_count(self, build: Builder) -> Value:
        """The number of iterations as an `i64`, unless another exit is taken. Needs `has_trip_count`."""
        known = self.constant_trip_count()
        if known is not None:
            return constant(I64, known)
        start, limit = (build.ptrtoint(end) if end.type.is_ptr else end for end in (self.start, self.limit))
        distance = build.sub(limit, start) if self.direction > 0 else build.sub(start, limit)
        size = abs(self.step.offset)
        if size == 1 and not self.is_inclusive and (self.predicate != "ne" or distance.type is I64):
            count = build.zext(distance, I64)
        else:
            steps = distance if self.is_inclusive else build.add(distance, -1)
            count = build.add(build.udiv(build.zext(steps, I64), size), 1)
        if self.predicate == "ne" or self.is_guarded():
            return count
        return build.select(build.icmp(self.predicate, self.start, self.limit), count, constant(I64, 1))


def _margin(predicate: str, left: Value, right: Value) -> Linear | None:
    """An expression that is not negative exactly when a signed comparison holds."""
    if predicate[0] != "s":
        return None
    difference = exact_form(right).minus(exact_form(left))
    return difference.times(1 if predicate[1] == "l" else -1).shifted(-(predicate[2] == "t"))


def find_counter(loop: SimpleLoop) -> Counter | None:
    latch = loop.latch
    branch = latch.values[-1]
    if branch.op is not ops.BRANCH or branch.args[0].op is not ops.ICMP:
        return None
    if all(succ in loop.blocks for succ in latch.succs):
        return None
    test = branch.args[0]
    predicate = test.aux if latch.succs[0] is loop.header else ops.ICMP_NEGATED[test.aux]
    tested, limit = test.args
    if limit.block in loop.blocks:
        predicate, tested, limit = ops.ICMP_SWAPPED[predicate], limit, tested
    if limit.block in loop.blocks or predicate == "eq":
        return None
    for phi in loop.header.phis:
        if phi.op is ops.PHI and tested in (phi, loop.following(phi)) and (step := step_of(loop, phi)):
            if step.is_zero() or (predicate == "ne" and step.terms):
                return None
            bound = (
                limit if tested is not phi else _limit_of_next(loop.following(phi), step, predicate, limit)
            )
            return Counter(loop, phi, step, predicate, bound) if bound else None
    return None


def _limit_of_next(following: Value, step: Linear, predicate: str, limit: Value) -> Value | None:
    """Restate a test of the counter, `i < 9`, as one of its next value, `i + 1 < 10`."""
    if limit.op is not ops.CONST or step.terms or not limit.type.is_int:
        return None
    moved = signed_constant(limit) + step.offset
    if predicate[0] == "u":
        exact = step.offset > 0 and predicate[1] == "l" and moved >= step.offset and following.flags & NUW
    else:
        exact = predicate == "ne" or never_wraps(following)
    return constant(limit.type, moved) if exact and intervals.fits((moved, moved), limit.type.bits) else None


class Affine:
    """`start + t * stride` in iteration `t`. The atoms of both are made before the loop."""

    __slots__ = ("start", "stride")

    def __init__(self, start: Linear, stride: Linear = ZERO) -> None:
        self.start = start
        self.stride = stride

    def plus(self, other: Affine, factor: int = 1) -> Affine:
        return Affine(self.start.plus(other.start, factor), self.stride.plus(other.stride, factor))

    def shifted(self, amount: int) -> Affine:
        return Affine(self.start.shifted(amount), self.stride)


class Evolution:
    """The 64-bit integers and the pointers of a loop, as expressions. May leave unused products before it."""

    __slots__ = ("loop", "forms", "_atoms")

    def __init__(self, loop: SimpleLoop) -> None:
        self.loop = loop
        self.forms: dict[Value, Linear] = {}  # a caller may add what it assumes
        self._atoms: dict[Value, Affine | None] = {}

    def linear(self, value: Value, depth: int = _FORM_DEPTH) -> Linear:
        """The value modulo 2**64, over values from before the loop and those in it that are not sums."""
        found = self.forms.get(value)
        if found is None:
            found = self._take_apart(value, depth - 1) if depth and value.args else None
            if found is None or len(found.terms) > _MOST_TERMS:
                found = atom(value)
            self.forms[value] = found
        return found

    def _take_apart(self, value: Value, depth: int) -> Linear | None:
        args = value.args
        if value.type.bits != 64:
            if not never_wraps(value):
                return self.linear(args[0], depth) if keeps_number(value) else None
        elif keeps_number(value):
            return self.linear(args[0], depth) if value.block in self.loop.blocks else None
        # From before the loop only constants are split off: the rest is better left computed once.
        if is_sum(value) and (value.block in self.loop.blocks or args[1].op is ops.CONST):
            return self.linear(args[0], depth).plus(self.linear(args[1], depth), SUMS[value.op])
        if value.block not in self.loop.blocks:
            return None
        if value.op in (ops.MUL, ops.CHECKED_MUL):
            left, right = self.linear(args[0], depth), self.linear(args[1], depth)
            return None if left.terms and right.terms else self.product(left, right)
        factor = constant_factor(value)
        return None if factor is None else self.linear(args[0], depth).times(factor)

    def affine(self, value: Value, depth: int = 3) -> Affine | None:
        form = self.linear(value)
        blocks = self.loop.blocks
        fixed = {term: count for term, count in form.terms.items() if term.block not in blocks}
        result = Affine(Linear(fixed, form.offset))
        for term, count in form.terms.items():
            if term.block in blocks:
                if term not in self._atoms:
                    self._atoms[term] = self._follow(term, depth - 1) if depth else None
                part = self._atoms[term]
                if part is None:
                    return None
                result = result.plus(part, count)
        return result

    def _follow(self, value: Value, depth: int) -> Affine | None:
        loop = self.loop
        wide = value.type.bits == 64
        if value.op is ops.PHI and value.block is loop.header:
            step = step_of(loop, value)
            if step and (wide or never_wraps(loop.following(value))):
                return Affine(self.linear(loop.first(value)), step)
        elif value.op in (ops.MUL, ops.CHECKED_MUL) and (wide or never_wraps(value)):
            moving, fixed = self.affine(value.args[0], depth), self.affine(value.args[1], depth)
            if moving and fixed:
                if moving.stride.is_zero():
                    moving, fixed = fixed, moving
                if fixed.stride.is_zero():
                    return Affine(
                        *(self.product(part, fixed.start) for part in (moving.start, moving.stride))
                    )
        return None

    def product(self, first: Linear, second: Linear) -> Linear:
        if not first.terms:
            return second.times(first.offset)
        if not second.terms:
            return first.times(second.offset)
        build = builder_before(self.loop)
        variable = build.mul(Linear(first.terms).emit(build), second.emit(build))
        return atom(variable).plus(second, first.offset)
