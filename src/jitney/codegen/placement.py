"""Keep the layout sensible while blocks are added, without searching the list of blocks for each one."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block


class Placement:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.followers: dict[Block, list[Block]] = {}  # the nearest last
        self.placed: set[Block] = set()

    def after(self, anchor: Block, block: Block) -> Block:
        """Put a block right after another, ahead of any that were put there before."""
        self.followers.setdefault(anchor, []).append(block)
        self.placed.add(block)
        return block

    def new_block(self, anchor: Block, weight: float) -> Block:
        block = self.after(anchor, self.function.add_block())
        block.weight, block.cold = weight, anchor.cold
        return block

    def finish(self) -> None:
        if not self.placed:
            return
        pending = [block for block in reversed(self.function.blocks) if block not in self.placed]
        blocks = []
        while pending:
            blocks.append(pending.pop())
            pending += self.followers.get(blocks[-1], ())
        self.function.blocks = blocks
