"""Put the blocks in the order that their code will have, so that the likely way falls through.

Each block is followed by its likeliest successor whose other predecessors are placed or unlikely. A loop is
finished before anything outside it begins, and is then rotated so that it ends in an exit test: one jump to
enter it saves a jump in every iteration. Cold blocks, handlers among them, come last.
"""

from __future__ import annotations

from jitney.ir.dominators import reverse_postorder
from jitney.ir.loops import loops
from jitney.opt.flow.weights import weigh

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.loops import Loop
    from jitney.ir.module import Function
    from jitney.ir.values import Block
    from jitney.opt.passes import Context

_DOMINANT_SHARE = 0.8  # an edge that brings this much of a block's weight need not wait for the others


def lay_out(function: Function, context: Context) -> bool:
    if len(function.blocks) == 1:
        return False
    before = function.blocks
    function.blocks = _Layout(function).run()
    return function.blocks != before


class _Layout:
    def __init__(self, function: Function) -> None:
        self.chances = function.analyses.get(weigh) or weigh(function)
        self.order = reverse_postorder(function)
        self.innermost = loops(function).innermost
        self.placed: list[Block] = []
        self.waiting: dict[Block, int] = {}  # the warm blocks left, with how many predecessors come first
        self.ready: dict[Loop | None, list[Block]] = {}
        earlier = set()
        for block in self.order:
            if not block.cold:
                self.waiting[block] = sum([pred in earlier for pred in block.preds])
                earlier.add(block)

    def run(self) -> list[Block]:
        starts: dict[Loop, int] = {}
        loop: Loop | None = None
        block: Block | None = self.order[0]
        while block is not None:
            loop = self.innermost.get(block)
            if loop and loop.header is block:
                starts[loop] = len(self.placed)
            self._place(block)
            while (block := self._choose(loop)) is None and loop is not None:
                self._rotate(loop, starts[loop])
                loop = loop.parent
        done = set(self.placed)
        return self.placed + [block for block in self.order if block not in done]

    def _level(self, block: Block) -> Loop | None:
        """The loop among whose parts the block is placed. An inner loop is one part, known by its header."""
        loop = self.innermost.get(block)
        return loop.parent if loop and loop.header is block else loop

    def _place(self, block: Block) -> None:
        self.placed.append(block)
        waiting = self.waiting
        del waiting[block]
        for succ in reversed(block.succs):
            if succ in waiting:
                waiting[succ] -= 1
                if not waiting[succ]:
                    self.ready.setdefault(self._level(succ), []).append(succ)

    def _choose(self, loop: Loop | None) -> Block | None:
        last = self.placed[-1]
        best, best_chance = None, -1.0
        for succ, chance in zip(last.succs, self.chances[last]):
            if chance > best_chance and succ in self.waiting and self._level(succ) is loop:
                is_dominant = (
                    chance >= _DOMINANT_SHARE and last.weight * chance >= _DOMINANT_SHARE * succ.weight
                )
                if self.waiting[succ] <= 0 or is_dominant:
                    best, best_chance = succ, chance
        ready = self.ready.get(loop, [])
        while best is None and ready:
            if (candidate := ready.pop()) in self.waiting:
                best = candidate
        return best

    def _exit_weight(self, block: Block, loop: Loop) -> float:
        if self.innermost[block] is not loop or len(block.succs) != 2:
            return 0.0
        edges = zip(block.succs, self.chances[block])
        return block.weight * sum(
            [chance for succ, chance in edges if succ not in loop.blocks and not succ.cold]
        )

    def _rotate(self, loop: Loop, start: int) -> None:
        body = self.placed[start:]
        if loop.header in body[-1].succs and not self._exit_weight(body[-1], loop):
            weights = [self._exit_weight(block, loop) for block in body]
            if max(weights):
                cut = weights.index(max(weights)) + 1
                self.placed[start:] = body[cut:] + body[:cut]
