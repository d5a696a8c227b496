"""Unswitching: take a branch whose condition does not change out of an inner loop.

    loop: if flag: a else: b        becomes        if flag: (loop: a) else: (loop: b)

Each loop is doubled at most once, and only while the function's budget for growth lasts.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.edit import link
from jitney.ir.flags import VOLATILE
from jitney.ir.types import I1
from jitney.ir.values import NOWHERE, constant
from jitney.opt.loops.induction import builder_before
from jitney.opt.loops.shape import Copy, can_copy, hot_inner_loops, rare_successor, redirect
from jitney.opt.ssa.repair import repair_after_cloning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

_LARGEST_LOOP = 60
_GROWTH = 240


def unswitch_loops(function: Function, context: Context) -> bool:
    budget = _GROWTH
    for loop in hot_inner_loops(function):
        branch = _invariant_branch(loop)
        if branch and loop.size() <= min(budget, _LARGEST_LOOP) and _is_worth_copying(loop):
            budget -= loop.size()
            context.remark(branch.where, "unswitched", "this condition is tested once, before the loop")
            _unswitch(loop, branch.args[0])
    return budget < _GROWTH


def _invariant_branch(loop: SimpleLoop) -> Value | None:
    for block in loop.blocks:
        branch = block.values[-1]
        if branch.op is ops.BRANCH and rare_successor(block) is None:
            condition = branch.args[0]
            sources = condition.args if condition.op is ops.ICMP else [condition]
            if condition.block is not NOWHERE and all(source.block not in loop.blocks for source in sources):
                return branch
    return None


def _is_worth_copying(loop: SimpleLoop) -> bool:
    """Beside a call, one predictable branch costs nothing."""
    slow = any(value.op in (ops.CALL, ops.INVOKE) or value.flags & VOLATILE for value in loop.instructions())
    return not slow and can_copy(loop.blocks)


def _unswitch(loop: SimpleLoop, condition: Value) -> None:
    header, preheader = loop.header, loop.preheader
    if condition.block in loop.blocks:
        inside, build = condition, Builder(preheader).before_terminator(preheader)
        condition = build.icmp(inside.aux, *inside.args)
        inside.replace(condition)
    frozen = builder_before(loop).unary(ops.FREEZE, condition)  # the loop may never have come to use it
    copy = Copy(loop.blocks, header)
    link(preheader, copy.header, map(loop.first, header.phis))
    preheader.values[-1].become(ops.BRANCH, [frozen])
    redirect(
        copy.blocks[loop.latch],
        copy.header,
        copy.header,
        [copy.of(loop.following(phi)) for phi in header.phis],
    )
    repair_after_cloning(loop.blocks, [copy.maps])
    twins = set(copy.blocks.values())
    for user in list(condition.users):
        if user.op is not ops.PHI and (user.block in loop.blocks or user.block in twins):
            truth = constant(I1, user.block in loop.blocks)
            user.set_args([truth if arg is condition else arg for arg in user.args])
