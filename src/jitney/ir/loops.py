"""Natural loops and their nesting, cached until the flow graph changes.

An edge to a block that dominates its source closes a loop. Headers are visited innermost first, and the
walk back from a latch steps over each inner loop in one go. A cycle with several entries is no loop.
"""

from __future__ import annotations

from jitney.ir.dominators import dominators

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block


class Loop:
    __slots__ = ("header", "latches", "blocks", "parent", "children", "depth")

    def __init__(self, header: Block, latches: list[Block]) -> None:
        self.header = header
        self.latches = latches
        self.blocks: dict[Block, None] = {}  # an ordered set, in reverse postorder, with those of inner loops
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        self.depth = 1

    def exits(self) -> list[tuple[Block, Block]]:
        """The edges that leave the loop."""
        return [(block, succ) for block in self.blocks for succ in block.succs if succ not in self.blocks]

    def preheader(self) -> Block | None:
        """The one block that enters the loop, if it leads nowhere else."""
        entries = [pred for pred in self.header.preds if pred not in self.blocks]
        return entries[0] if len(entries) == 1 and len(entries[0].succs) == 1 else None


class Loops:
    __slots__ = ("all", "innermost", "irreducible")

    def __init__(self, function: Function) -> None:
        tree = dominators(function)
        self.all: list[Loop] = []  # inner loops before the loops around them
        self.innermost: dict[Block, Loop] = {}  # has only the blocks that are in a loop
        self.irreducible = False  # whether some cycle has several entries
        later: set[Block] = set()
        for header in reversed(tree.order):
            later.add(header)
            retreating = [pred for pred in header.preds if pred in later]
            if retreating:
                latches = [pred for pred in retreating if tree.dominates(header, pred)]
                self.irreducible |= len(latches) < len(retreating)
                if latches:
                    self._gather(Loop(header, latches), later)
        for loop in reversed(self.all):
            if loop.parent:
                loop.depth = loop.parent.depth + 1
                loop.parent.children.append(loop)
        if self.all:
            for block in tree.order:
                around = self.innermost.get(block)
                while around:
                    around.blocks[block] = None
                    around = around.parent

    def _gather(self, loop: Loop, candidates: set[Block]) -> None:
        self.all.append(loop)
        self.innermost[loop.header] = loop
        pending = list(loop.latches)
        while pending:
            block = pending.pop()
            inner = self.innermost.get(block)
            if inner:
                while inner.parent:
                    inner = inner.parent
                if inner is not loop:
                    inner.parent = loop
                    pending += inner.header.preds
            elif block in candidates:
                self.innermost[block] = loop
                pending += block.preds

    def depth(self, block: Block) -> int:
        loop = self.innermost.get(block)
        return loop.depth if loop else 0


def loops(function: Function) -> Loops:
    found: Loops | None = function.analyses.get(Loops)
    if found is None:
        found = function.analyses[Loops] = Loops(function)
    return found
