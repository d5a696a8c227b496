"""Remove the instructions whose results nothing needs.

Marking starts from the instructions that have an effect and follows operands, so a cycle of phis that only
feed each other goes too.
"""

from __future__ import annotations

from jitney.ir.flags import VOLATILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.opt.passes import Context


def remove_dead_code(function: Function, context: Context) -> bool:
    frontier = [
        value
        for block in function.blocks
        for value in block.values
        if (not value.op.removable or value.flags & VOLATILE) and value.has_effect()
    ]
    live = set(frontier)
    for value in frontier:
        for arg in value.args:
            if arg not in live:
                live.add(arg)
                frontier.append(arg)
    changed = False
    for block in function.blocks:
        for values in (block.phis, block.values):
            if not live.issuperset(values):
                changed = True
                for value in values:
                    if value not in live:
                        value.erase()
    return changed
