"""Loop inversion: move the test from the top of a loop to its bottom.

    while c: body        becomes        if c: do body while c

An iteration then takes one branch instead of two, and code in the preheader runs only if the body will,
so loads and checks can be hoisted there. The header is copied to make the guard, and becomes the latch.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.opt.loops.induction import find_counter
from jitney.opt.loops.shape import Copy, can_copy, drop_poll, rare_successor, redirect, simple_loops
from jitney.opt.ssa.phis import remove_trivial_phis
from jitney.opt.ssa.repair import repair_uses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

_LARGEST_TEST = 16


def invert_loops(function: Function, context: Context) -> bool:
    chosen = [loop for loop in simple_loops(function) if _tests_at_top(loop)]
    tests = [block for loop in chosen for block in (loop.header, _invert(loop))]
    remove_trivial_phis([phi for block in tests for phi in block.phis])
    return bool(chosen)


def _tests_at_top(loop: SimpleLoop) -> bool:
    header = loop.header
    branch = header.values[-1]
    if header is loop.latch or branch.op is not ops.BRANCH or len(header.values) > _LARGEST_TEST:
        return False
    exits = [succ for succ in header.succs if succ not in loop.blocks]
    if not exits or not can_copy([header]):
        return False
    if all(succ in loop.blocks for succ in loop.latch.succs):
        return True
    # Both ends leave the loop. The test that counts iterations is the one to have last.
    test = branch.args[0]
    counts = test.op is ops.ICMP and any(arg in header.phis for arg in test.args)
    return counts and rare_successor(header) is None and find_counter(loop) is None


def _invert(loop: SimpleLoop) -> Block:
    """Returns the guard."""
    header = loop.header
    firsts = [loop.first(phi) for phi in header.phis]
    guard = Copy({header: None}, header)
    redirect(loop.preheader, header, guard.header, firsts)
    # Even a value that only another header phi uses needs repair: it gets there by way of the body.
    for value, twin in guard.values.items():
        repair_uses(value, {guard.header: twin})
    for value in guard.header.values:
        if value.op is ops.POLL:
            drop_poll(value)
    return guard.header
