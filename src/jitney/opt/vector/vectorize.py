"""The loop vectorizer: run the iterations of a counted inner loop side by side, in the lanes of vectors.

    if arrays overlap, or a stride is not one element:  go to the scalar loop
    main loop: several vectors a turn
    then:      single vectors, one vector under a mask if that pays, and the scalar loop

The scalar loop stays as it was. It also takes over if a check fails in any lane, so exceptions come from the
same iteration after the same writes. `plan.py` decides, and `emit.py` writes each vector iteration.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.types import integer, vector
from jitney.ir.values import constant
from jitney.opt.loops.induction import find_counter
from jitney.opt.loops.prefix import Prefix
from jitney.opt.loops.shape import hot_inner_loops
from jitney.opt.vector.body import NotVectorized
from jitney.opt.vector.emit import Turn
from jitney.opt.vector.plan import Plan
from jitney.opt.vector.reductions import LARGEST_START, MOST_TERMS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.prefix import State
    from jitney.opt.passes import Context

_LARGEST_LOOP = 300
_REMAINDER_REPEATS = 0.75
_FEWEST_MASKED = 4  # below this, scalar iterations cost less


def vectorize_loops(function: Function, context: Context) -> bool:
    candidates = list(hot_inner_loops(function))
    # Whoever put vectors in one loop has considered the others, among them its remainder.
    if any(value.type.is_vector for loop in candidates for value in loop.instructions()):
        return False
    is_managed = any(value.op is ops.POLL for block in function.blocks for value in block.values)
    changed = False
    for loop in candidates:
        counter = find_counter(loop)
        try:
            if counter is None or not counter.has_trip_count():
                raise NotVectorized("the number of iterations is not known when it starts")
            if loop.size() > _LARGEST_LOOP:
                raise NotVectorized("it is too large")
            plan = Plan(counter, context.machine, is_managed, "clone" in context.stress)
        except NotVectorized as refusal:
            context.remark(refusal.where or loop.where, "not vectorized", refusal.reason, refusal.remedy)
            continue
        text = f"{plan.lanes} lanes of {plan.lane_bits} bits"
        text += f", {plan.parts} vectors a turn" if plan.parts > 1 else ""
        text += ", after a test that its arrays do not overlap" if plan.memory.test_count() else ""
        context.remark(loop.where, "vectorized", text)
        _Writer(plan).write()
        changed = True
    return changed


class _Writer:
    __slots__ = ("plan", "prefix", "starts")

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.prefix = Prefix(plan.counter, [total.phi for total in plan.reductions])
        self.starts = self.prefix.state  # the scalar state before the loop

    def write(self) -> None:
        plan, prefix = self.plan, self.prefix
        build = prefix.build
        prefix.leave_if(self._obstacle(), lambda: self.starts)
        prefix.state = self.starts | {
            total.phi: total.neutral(build, self.starts[total.phi], plan.lanes) for total in plan.reductions
        }
        self._add_loop(plan.parts)
        if plan.parts > 1:
            if not plan.reductions:
                prefix.finish_if_done()
            self._add_loop(1)
        if plan.masks_rest:
            prefix.add_rest(_FEWEST_MASKED, self._masked_turn)
        prefix.state = self._scalar_state(prefix.state, [prefix.state])
        prefix.finish(_REMAINDER_REPEATS)

    def _obstacle(self) -> Value:
        plan, build, count = self.plan, self.prefix.build, self.prefix.left
        found = plan.memory.emit_conflict(build, plan.lanes * plan.parts, count)
        for total in plan.reductions:
            if total.checked:
                start = build.add(self.starts[total.phi], LARGEST_START)
                too_many = build.icmp("ugt", count, MOST_TERMS // len(total.checked))
                found = build.or_(found, build.or_(build.icmp("slt", start, 0), too_many))
        return found

    def _scalar_state(self, inductions: State, partials: list[State]) -> State:
        build = self.prefix.build
        state = {phi: inductions[phi] for phi in self.prefix.steps}
        merged = self._merged(partials)
        for total in self.plan.reductions:
            state[total.phi] = total.total(build, self.starts[total.phi], merged[total.phi])
        return state

    def _merged(self, partials: list[State]) -> State:
        merged = {}
        for total in self.plan.reductions:
            vectors = [partial[total.phi] for partial in partials]
            while len(vectors) > 1:
                vectors = [total.merge(self.prefix.build, *pair) for pair in zip(vectors[::2], vectors[1::2])]
            merged[total.phi] = vectors[0]
        return merged

    def _add_loop(self, parts: int) -> None:
        """The loop carries, for each of its vectors, a partial result of each reduction."""
        plan, prefix = self.plan, self.prefix
        phis = [total.phi for total in plan.reductions]

        def by_part(carried: list[Value]) -> list[State]:
            return [dict(zip(phis, carried[part * len(phis) :])) for part in range(parts)]

        def enter(state: State) -> list[Value]:
            idle = [
                total.neutral(prefix.build, self.starts[total.phi], plan.lanes) for total in plan.reductions
            ]
            return [state[phi] for phi in phis] + idle * (parts - 1)

        def body(inductions: State, carried: list[Value]) -> list[Value]:
            partials = self._turn(inductions, by_part(carried), None)
            return [partial[phi] for partial in partials for phi in phis]

        prefix.add_loop(parts * plan.lanes, enter, body, lambda carried: self._merged(by_part(carried)))

    def _masked_turn(self, state: State) -> State:
        build, lanes = self.prefix.build, self.plan.lanes
        lane = integer(self.plan.lane_bits)
        numbers = constant(vector(lane, lanes), tuple(range(lanes)))
        active = build.icmp("ult", numbers, build.splat(build.trunc(self.prefix.left, lane), lanes))
        return self._turn(state, [state], active)[0]

    def _turn(self, inductions: State, partials: list[State], active: Value | None) -> list[State]:
        turn = Turn(self.plan, self.prefix, lambda: self._scalar_state(inductions, partials))
        return turn.emit(inductions, partials, active)
