"""Remove a counter that only trails another by one step, as inverting `for (j = 0; j + 1 < n; j++)` leaves.

    t = phi [1, t + 1]; j = phi [0, t]        becomes        t = phi [1, t + 1]; j = t - 1

The indexes are then sums of the counter that the loop tests, which is what the other loop passes understand.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import NSW
from jitney.ir.values import signed_constant
from jitney.opt.loops.induction import step_of
from jitney.opt.loops.shape import simple_loops
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.ranges.linear import exact_form, never_wraps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context


def merge_counters(function: Function, context: Context) -> bool:
    merged = [
        _merge(loop, phi) for loop in simple_loops(function) for phi in loop.header.phis if phi.type.is_int
    ]
    return any(merged)


def _merge(loop: SimpleLoop, trailer: Value) -> bool:
    leader = loop.following(trailer)
    step = step_of(loop, leader) if leader.op is ops.PHI and leader.block is loop.header else None
    if step is None or step.terms:
        return False
    behind, ahead = loop.first(trailer), loop.first(leader)
    is_exact = exact_form(ahead).minus(exact_form(behind)).minus(step).is_zero()
    if not is_exact and not _is_sum_of(ahead, behind, step.offset):
        return False
    flags = NSW if is_exact and never_wraps(loop.following(leader)) else 0
    build = FoldingBuilder(loop.header).at_start(loop.header)
    build.where = trailer.where
    trailer.replace(build.sub(leader, step.offset, flags))
    return True


def _is_sum_of(value: Value, start: Value, amount: int) -> bool:
    if value.op is not ops.ADD or value.args[0] is not start or value.args[1].op is not ops.CONST:
        return False
    return signed_constant(value.args[1]) == amount
