"""A loop body as the vectorizer sees it: one straight line, with a mask for each part that is conditional.

Both arms of a branch are computed, and a phi becomes a select. A guard, which is a check or a branch that is
all but never taken, is computed for all lanes too; if it fails in any, the scalar loop takes over before
anything has been written, and so fails in the right iteration or carries on.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import VOLATILE
from jitney.ir.types import DOUBLE, FLOAT, I1, I8, I16, I32, I64, PTR, VOID
from jitney.opt.loops.shape import rare_successor
from jitney.opt.operations import can_speculate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Block, Value
    from jitney.opt.loops.shape import SimpleLoop

_LANE_TYPES = (I1, I8, I16, I32, I64, FLOAT, DOUBLE, PTR, VOID)
_SCALAR_ONLY = (ops.FREM, ops.THREAD_ADDRESS, ops.TYPE_ID, ops.EXTRACT_VALUE, ops.EXTRACT_LANE, ops.REDUCE)
_OTHER_KNOWN = (ops.PHI, ops.LOAD, ops.STORE, ops.JUMP, ops.BRANCH)


class NotVectorized(Exception):
    """Why a loop stays scalar, in words for its author."""

    def __init__(self, reason: str, culprit: Value | None = None, remedy: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.remedy = remedy
        self.where = culprit.where if culprit else 0


class Body:
    __slots__ = ("loop", "blocks", "conditional", "values", "guards", "forks")

    def __init__(self, loop: SimpleLoop, is_managed: bool) -> None:
        """Managed code checks its own accesses, so it is safe to read ahead of a rare exit."""
        self.loop = loop
        # Those on the usual paths, each with its usual predecessors
        self.blocks: dict[Block, list[Block]] = {}
        self.conditional: set[Block] = set()
        self.values: list[Value] = []  # all but the header's phis
        self.guards: dict[Value, None] = {}
        self.forks: list[Value] = []  # the branches that become masks
        arriving: dict[Block, list[Block]] = {loop.header: []}
        for block in loop.blocks:
            if block in arriving:
                self.blocks[block] = arriving.pop(block)
                if arriving:
                    self.conditional.add(block)
                self.values += block.values if block is loop.header else block.phis + block.values
                for succ in self._usual_successors(block, is_managed):
                    arriving.setdefault(succ, []).append(block)
        if arriving or loop.latch not in self.blocks:
            raise NotVectorized("its branches form a cycle of their own")
        for value in (*loop.header.phis, *self.values):
            _require_vector_form(value)
            if value.op.fails:
                self.guards[value] = None

    def usual_operands(self, phi: Value) -> list[Value]:
        usual = self.blocks[phi.block]
        return [arg for arg, pred in zip(phi.args, phi.block.preds) if pred in usual]

    def _usual_successors(self, block: Block, is_managed: bool) -> list[Block]:
        if block is self.loop.latch:
            return []
        last = block.values[-1]
        rare = rare_successor(block) if is_managed else None
        usual = [succ for succ in block.succs if succ is not rare]
        if any(succ not in self.loop.blocks for succ in usual):
            raise NotVectorized("it can end early, by a break or a return", last)
        if rare:
            self.guards[last] = None
        elif last.op is ops.BRANCH:
            self.forks.append(last)
        return usual


def _require_vector_form(value: Value) -> None:
    op = value.op
    if op is ops.POLL:
        raise NotVectorized("it looks for Ctrl-C in every iteration", value)
    if op is ops.MATH:
        raise NotVectorized(f"{value.aux} has no vector form", value)
    if op is ops.CALL or op is ops.INVOKE:
        raise NotVectorized(f"it calls {value.args[0].name or 'a function'}", value)
    if value.flags & VOLATILE:
        raise NotVectorized("it has a volatile or atomic access", value)
    if op in _SCALAR_ONLY or not (op.fails or op in _OTHER_KNOWN or can_speculate(value)):
        name = "division by a variable" if op.pure and not op.safe else op.name.split(".")[-1]
        raise NotVectorized(f"{name} has no vector form", value)
    for type in (value.type, *(arg.type for arg in value.args)):
        if type not in _LANE_TYPES:
            raise NotVectorized(f"vectors cannot hold {type}", value)
