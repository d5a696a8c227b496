"""Mend SSA form after a value has come to have several definitions, as when blocks are copied.

Each use searches backward for the definitions that reach it, and leaves a phi at every join on the way; the
phis that choose nothing are then removed (Braun and others, "Simple and Efficient Construction of Static
Single Assignment Form", 2013). No dominators are needed, and the cost is the size of the live range.
"""

from __future__ import annotations

from jitney.ir.ops import PHI
from jitney.ir.values import Value, undef
from jitney.opt.ssa.phis import remove_trivial_phis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.ir.types import Type
    from jitney.ir.values import Block


class Definitions:
    """One variable, given by what it holds at the end of some blocks. Call `finish` after the last read."""

    __slots__ = ("type", "_at_end", "_at_start", "phis")

    def __init__(self, type: Type, at_end: dict[Block, Value]) -> None:
        self.type = type
        self._at_end = at_end
        self._at_start: dict[Block, Value] = {}
        self.phis: list[Value] = []

    def at_end(self, block: Block) -> Value:
        return self._at_end.get(block) or self.at_start(block)

    def at_start(self, block: Block) -> Value:
        chain: dict[Block, None] = {}
        while (found := self._at_start.get(block)) is None:
            if not block.preds or block in chain:
                found = undef(self.type)
                break
            chain[block] = None
            if len(block.preds) > 1:
                found = Value(PHI, self.type, [], None, 0, block, block.values[0].where)
                block.phis.append(found)
                self.phis.append(found)
                break
            block = block.preds[0]
            if (found := self._at_end.get(block)) is not None:
                break
        for passed in chain:
            self._at_start[passed] = found
        return found

    def finish(self) -> None:
        """Complete the phis. This may replace values that were read, so put those to use first."""
        for phi in self.phis:
            phi.set_args([self.at_end(pred) for pred in phi.block.preds])
        remove_trivial_phis(self.phis, among=set(self.phis))  # others may be waiting for their own repair


def repair_uses(original: Value, others: dict[Block, Value]) -> None:
    """Let each use of `original` take whichever reaches it: itself, or what another block ends with.

    The edges must be final. A use in the original's own block is left alone, unless it is a phi's.
    """
    home = original.block
    users = [user for user in original.users if user.block is not home or user.op is PHI]
    if not users:
        return
    variable = Definitions(original.type, {**others, home: original})
    for user in users:
        block = user.block
        if user.op is PHI:
            pairs = zip(user.args, block.preds)
            user.set_args([variable.at_end(pred) if arg is original else arg for arg, pred in pairs])
        else:
            reaching = variable.at_start(block)
            user.set_args([reaching if arg is original else arg for arg in user.args])
    variable.finish()


def repair_after_cloning(
    blocks: Iterable[Block], clones: list[tuple[dict[Block, Block], dict[Value, Value]]]
) -> None:
    """Mend the uses, outside `blocks`, of the values defined in them.

    Each clone is the result of a `clone_blocks` and the value map that it filled. The edges must be final,
    with an operand in every phi for each; on an edge from a copy that may still be the original value.
    """
    inside = dict.fromkeys(blocks)
    escaping = [
        value
        for block in inside
        for value in (*block.phis, *block.values)
        if any(user.block not in inside for user in value.users)
    ]
    for value in escaping:
        if value.users:
            repair_uses(value, {copies[value.block]: values[value] for copies, values in clones})
