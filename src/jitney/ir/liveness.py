"""Which values are live where, by backward data flow over sets.

`solve` knows nothing of what a block or a value is, so the register allocator uses it too.
"""

from __future__ import annotations

from jitney.ir.dominators import reverse_postorder
from jitney.ir.values import NOWHERE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, TypeVar

    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value

    T = TypeVar("T")


def solve(
    order: Sequence[Any],
    defined: Mapping[Any, set[T]],
    live_in: dict[Any, set[T]],
    live_out: dict[Any, set[T]],
) -> None:
    """Grow the sets to their fixed point. `order` is a reverse postorder of blocks that have `preds`.

    `live_in` starts as what each block reads before defining it, and `live_out` as what it hands to phis.
    """
    changed = set(order)
    while changed:
        for block in reversed(order):
            if block in changed:
                changed.remove(block)
                needed = live_in[block]
                needed |= live_out[block] - defined[block]
                for pred in block.preds:
                    if not needed <= live_out[pred]:
                        live_out[pred] |= needed
                        changed.add(pred)


class Liveness:
    """A block's phis are not live into it; their operands are live out of its predecessors."""

    __slots__ = ("live_in", "live_out")

    def __init__(self, function: Function) -> None:
        order = reverse_postorder(function)
        defined = {block: {*block.phis, *block.values} for block in order}
        self.live_in: dict[Block, set[Value]] = {block: set() for block in order}
        self.live_out: dict[Block, set[Value]] = {block: set() for block in order}
        for block in order:
            read = {arg for value in block.values for arg in value.args if arg.block is not NOWHERE}
            self.live_in[block] = read - defined[block]
            for phi in block.phis:
                for pred, arg in zip(block.preds, phi.args):
                    if arg.block is not NOWHERE:
                        self.live_out[pred].add(arg)
        solve(order, defined, self.live_in, self.live_out)


def liveness(function: Function) -> Liveness:
    """Cached until the flow graph changes or an erased instruction is swept."""
    found: Liveness | None = function.analyses.get("liveness")
    if found is None:
        found = function.analyses["liveness"] = Liveness(function)
    return found
