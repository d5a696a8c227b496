"""Move each computation down to the least frequent block that still comes before all its uses.

What is only needed on a path that is seldom taken, such as the arguments of an error report, then costs
nothing on the others. Nothing is moved into a loop. This is the "schedule late" half of Click's "Global Code
Motion / Global Value Numbering" (1995); hoisting is the other.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.dominators import dominators
from jitney.ir.flags import VOLATILE
from jitney.ir.loops import loops
from jitney.ir.ops import LOAD, PHI

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_WORTHWHILE = 0.8  # the most weight that the new place may have, as a share of the old one's
_MOST_USERS = 16
_FARTHEST = 32  # levels of the dominator tree


def sink_values(function: Function, context: Context) -> bool:
    if len(function.blocks) == 1:
        return False
    arrivals: dict[Block, list[Value]] = {}  # last first
    for block in reversed(dominators(function).order):
        if len(block.succs) < 2:
            continue
        memory_is_same = True  # from here to the end of the block
        moved = False
        for value in reversed(block.values):
            op = value.op
            if op.pure or (op is LOAD and memory_is_same and not value.flags & VOLATILE):
                target = _better_place(value, function)
                if target is not None and (op.pure or target.preds == [block]):
                    value.block = target
                    arrivals.setdefault(target, []).append(value)
                    moved = True
            elif op.writes or value.flags & VOLATILE:
                memory_is_same = False
        if moved:
            block.values = [value for value in block.values if value.block is block]
    for block, values in arrivals.items():
        start = block.values[0].op is ops.LANDING_PAD
        block.values[start:start] = reversed(values)
    return bool(arrivals)


def _better_place(value: Value, function: Function) -> Block | None:
    home, users = value.block, value.users
    for user in users:
        if user.block is home and user.op is not PHI:
            return None
    if not 0 < len(users) <= _MOST_USERS:
        return None
    tree, innermost = dominators(function), loops(function).innermost
    place = None
    for user in users:
        blocks = [user.block]
        if user.op is PHI:
            blocks = [pred for arg, pred in zip(user.args, user.block.preds) if arg is value]
        for block in blocks:
            if tree.depth[block] > tree.depth[home] + _FARTHEST:
                return None
            place = block if place is None else tree.common(place, block)
    best, least = None, _WORTHWHILE * home.weight
    while place is not None and place is not home:
        # Past the end of its loop, it would keep its operands alive through every iteration.
        loop = innermost.get(place)
        if place.weight <= least and (loop is innermost.get(home) or (place.cold and loop is None)):
            best, least = place, place.weight
        place = tree.parent[place]
    return best
