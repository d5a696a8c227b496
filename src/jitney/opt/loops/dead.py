"""Delete counted loops that have no effect.

What such a loop leaves in its induction variables is computed from the trip count instead.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.edit import keep_only
from jitney.opt.loops.induction import advanced, builder_before, find_counter, step_of
from jitney.opt.loops.shape import hot_inner_loops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.induction import Counter
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context
    from jitney.opt.ranges.linear import Linear


def delete_dead_loops(function: Function, context: Context) -> bool:
    changed = False
    for loop in hot_inner_loops(function):
        if not effects_of(loop) and (counter := replaceable_counter(loop)):
            context.remark(loop.where, "deleted", "the loop has no effect but on its counters")
            delete_loop(loop, counter)
            changed = True
    return changed


def effects_of(loop: SimpleLoop) -> list[Value]:
    return [
        value
        for value in loop.instructions()
        if value.op not in (ops.JUMP, ops.BRANCH, ops.SWITCH) and value.has_effect()
    ]


def _inductions(loop: SimpleLoop) -> dict[Value, tuple[Value, Linear]]:
    """For each induction variable and each next value of one, its phi and its step."""
    return {
        value: (phi, step)
        for phi in loop.header.phis
        if phi.op is ops.PHI and (step := step_of(loop, phi))
        for value in (phi, loop.following(phi))
    }


def replaceable_counter(loop: SimpleLoop) -> Counter | None:
    """The counter, if the loop surely ends and leaves nothing but induction variables."""
    counter = find_counter(loop)
    if not counter or len(loop.natural.exits()) > 1 or not counter.has_trip_count():
        return None
    if len(loop.blocks) > 1 and _has_inner_cycle(loop):
        return None
    inductions = _inductions(loop)
    return counter if all(value in inductions for value in loop.escaping()) else None


def _has_inner_cycle(loop: SimpleLoop) -> bool:
    seen = set()
    for block in loop.blocks:
        seen.add(block)
        if any(succ in seen and succ is not loop.header for succ in block.succs):
            return True
    return False


def delete_loop(loop: SimpleLoop, counter: Counter) -> None:
    """Start the loop at its last iteration, and cut its way back. What is left is dead code."""
    build = builder_before(loop)
    skipped = build.add(counter.emit_trip_count(build), -1)
    for value, (phi, step) in _inductions(loop).items():
        if value is phi:
            loop.set_first(phi, advanced(build, loop.first(phi), step, skipped))
    # Its other phis are now out of step with the counters, so no test of them may be left to run.
    for block in loop.blocks:
        keep_only(block, counter.exit if block is loop.latch else block.succs[0])
