"""Loop recognition: give every loop a preheader and a single latch, and copy loops that have them.

The preheader is the only block that enters the loop, and leads nowhere else, so code put there runs once
before it. The latch is the only block that goes back to the header.

A pass that edits several loops takes them in the order given here, later ones first. Its edits to one then
leave what it knows of the earlier ones true.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.clone import clone_blocks
from jitney.ir.edit import incoming, link, remove_pred
from jitney.ir.flags import RETURNS_TWICE
from jitney.ir.loops import loops
from jitney.ir.types import I1
from jitney.ir.values import constant
from jitney.opt.operations import ANY_CALL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from jitney.ir.loops import Loop
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

RARELY = 0.0005  # the probability given to a branch that is there for correctness only
_RARE_ENOUGH = 0.002
_UNIQUE = (ops.ASM, ops.INDIRECT_JUMP, ops.ALLOCA)


class SimpleLoop:
    """A loop whose header has two predecessors: the preheader and the latch."""

    __slots__ = ("natural", "blocks", "header", "preheader", "latch", "is_innermost")

    def __init__(self, natural: Loop, preheader: Block) -> None:
        self.natural = natural
        self.blocks = natural.blocks
        self.header = natural.header
        self.preheader = preheader
        self.latch = natural.latches[0]
        self.is_innermost = not natural.children

    @property
    def where(self) -> int:
        return self.latch.values[-1].where or self.header.values[0].where

    def first(self, phi: Value) -> Value:
        """What a header phi holds in the first iteration."""
        return phi.args[self.header.preds[0] is self.latch]

    def following(self, phi: Value) -> Value:
        """What a header phi will hold in the next iteration."""
        return phi.args[self.header.preds[0] is not self.latch]

    def set_first(self, phi: Value, value: Value) -> None:
        phi.set_arg(self.header.preds[0] is self.latch, value)

    def add_phi(self, first: Value) -> Value:
        """A header phi that keeps its value until `set_following` gives it a step."""
        phi = Builder(self.header).phi(first.type, [first, first])
        self.set_following(phi, phi)
        return phi

    def set_following(self, phi: Value, value: Value) -> None:
        phi.set_arg(self.header.preds[0] is not self.latch, value)

    def instructions(self) -> list[Value]:
        """All but the phis, each after those that it uses."""
        return [value for block in self.blocks for value in block.values if value.op is not ops.DEAD]

    def size(self) -> int:
        return sum([len(block.values) for block in self.blocks])

    def is_used_outside(self, value: Value) -> bool:
        return any(user.block not in self.blocks for user in value.users)

    def escaping(self) -> list[Value]:
        """The values that are made in the loop and used after it."""
        return [
            value
            for block in self.blocks
            for value in (*block.phis, *block.values)
            if self.is_used_outside(value)
        ]


def recognize_loops(function: Function, context: Context) -> bool:
    blocks = len(function.blocks)
    simple_loops(function)
    return len(function.blocks) != blocks


def simple_loops(function: Function) -> list[SimpleLoop]:
    """The loops that have, or can be given, the simple form: inner before outer, and later before earlier."""
    found: list[SimpleLoop] | None = function.analyses.get(SimpleLoop)
    if found is None:
        nest = loops(function)
        for loop in nest.all:
            if _can_redirect(loop.header):
                latch = loop.latches[0]
                needs_latch = len(loop.latches) > 1 or nest.innermost.get(latch) is not loop
                if not loop.preheader():
                    _funnel(loop.header, [pred for pred in loop.header.preds if pred not in loop.blocks])
                if needs_latch:
                    _funnel(loop.header, loop.latches)
        found = [
            SimpleLoop(loop, preheader)
            for loop in loops(function).all
            if _can_redirect(loop.header) and len(loop.latches) == 1 and (preheader := loop.preheader())
        ]
        function.analyses[SimpleLoop] = found
    return found


def hot_inner_loops(function: Function) -> Iterator[SimpleLoop]:
    return (loop for loop in simple_loops(function) if loop.is_innermost and not loop.header.cold)


def _can_redirect(header: Block) -> bool:
    return (
        header.label is None
        and header.values[0].op is not ops.LANDING_PAD
        and all(pred.values[-1].op is not ops.INDIRECT_JUMP for pred in header.preds)
    )


def _funnel(header: Block, preds: list[Block]) -> None:
    """Let the edges from `preds` meet in a new block on their way to the header."""
    block = header.function.add_block()
    block.cold = header.cold
    build = Builder(block)
    build.where = preds[0].values[-1].where
    chosen = set(preds)
    moved = [index for index, pred in enumerate(header.preds) if pred in chosen]
    kept = [index for index, pred in enumerate(header.preds) if pred not in chosen]
    for phi in header.phis:
        args = [phi.args[index] for index in moved]
        merged = args[0] if args.count(args[0]) == len(args) else build.phi(phi.type, args)
        phi.set_args([*(phi.args[index] for index in kept), merged])
    block.preds = [header.preds[index] for index in moved]
    header.preds = [*(header.preds[index] for index in kept), block]
    for pred in preds:
        pred.succs[pred.succs.index(header)] = block
    build.terminate(ops.JUMP, [])
    block.succs = [header]


def can_copy(blocks: Iterable[Block]) -> bool:
    for block in blocks:
        if block.label is not None:
            return False
        for value in block.values:
            if value.op in _UNIQUE or (value.op in ANY_CALL and value.call_flags() & RETURNS_TWICE):
                return False
    return True


def rare_successor(block: Block) -> Block | None:
    """Where a branch goes if it is a guard: one way is all but never taken, or ends in a failure."""
    branch = block.values[-1]
    if branch.op is not ops.BRANCH:
        return None
    if branch.aux is not None and min(branch.aux, 1 - branch.aux) < _RARE_ENOUGH:
        return block.succs[1 if branch.aux > 0.5 else 0]
    fatal = [succ for succ in block.succs if succ.values[-1].op in (ops.THROW, ops.UNREACHABLE)]
    return fatal[0] if len(fatal) == 1 else None


def drop_poll(poll: Value) -> None:
    poll.replace(constant(I1, 0))


class Copy:
    """A copy of some blocks that leaves them by the same edges, and that nothing enters yet.

    The header's copy has phis with no operands. Once the edges are final, the uses after the blocks need
    `repair_after_cloning`, which takes `maps`.
    """

    __slots__ = ("blocks", "values", "header")

    def __init__(self, blocks: dict[Block, None], header: Block) -> None:
        self.values: dict[Value, Value] = {}
        self.blocks = clone_blocks(blocks, header.function, self.values)
        self.header = self.blocks[header]
        for block, twin in self.blocks.items():
            for succ in block.succs:
                if succ not in blocks:
                    for phi, arg in zip(succ.phis, incoming(succ, block)):
                        if phi.op is ops.PHI:
                            phi.add_arg(self.of(arg))
                    succ.preds.append(twin)
        self.header.preds = []
        for phi in self.header.phis:
            phi.set_args([])

    @property
    def maps(self) -> tuple[dict[Block, Block], dict[Value, Value]]:
        return self.blocks, self.values

    def of(self, value: Value) -> Value:
        return self.values.get(value, value)


def redirect(pred: Block, old: Block, new: Block, phi_args: Iterable[Value]) -> None:
    """Let the edge to `old` end at `new`. If `old` is the header of a `Copy`, the two may be the same."""
    args = list(phi_args)
    if pred in old.preds:
        remove_pred(old, pred)
    link(pred, new, args)
    pred.succs.pop()
    pred.succs[pred.succs.index(old)] = new
