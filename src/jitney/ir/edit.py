"""Changes to the flow graph. Each keeps `preds`, `succs` and phis in step, and drops the cached analyses."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.types import VOID
from jitney.ir.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.ir.module import Function
    from jitney.ir.values import Block


def link(pred: Block, succ: Block, phi_args: Iterable[Value] = ()) -> None:
    """Add an edge, with what it brings to each phi."""
    pred.succs.append(succ)
    succ.preds.append(pred)
    if phi_args:
        for phi, arg in zip(succ.phis, phi_args):
            phi.add_arg(arg)
    succ.function.analyses.clear()


def remove_pred(block: Block, pred: Block) -> None:
    """Drop the receiving end of an edge. `pred.succs` is the caller's to mend."""
    index = block.preds.index(pred)
    del block.preds[index]
    for phi in block.phis:
        if phi.op is ops.PHI:
            phi.remove_arg(index)
    block.function.analyses.clear()


def incoming(block: Block, pred: Block) -> list[Value]:
    """What each phi of `block` takes from `pred`. An erased phi that is not yet swept stands for itself."""
    index = block.preds.index(pred)
    return [phi.args[index] if phi.args else phi for phi in block.phis]


def keep_only(block: Block, target: Block | None) -> None:
    """Turn the terminator into a jump to one of its successors, or with None into `unreachable`."""
    for succ in block.succs:
        if succ is not target:
            remove_pred(succ, block)
    block.succs = [] if target is None else [target]
    block.values[-1].become(ops.UNREACHABLE if target is None else ops.JUMP, [])
    block.values[-1].type = VOID


def split_edge(pred: Block, succ: Block) -> Block:
    """Put an empty block on an edge."""
    middle = pred.function.add_block()
    middle.values.append(Value(ops.JUMP, VOID, [], None, 0, middle, pred.values[-1].where))
    middle.preds, middle.succs = [pred], [succ]
    middle.weight, middle.cold = min(pred.weight, succ.weight), pred.cold or succ.cold
    pred.succs[pred.succs.index(succ)] = middle
    succ.preds[succ.preds.index(pred)] = middle
    return middle


def split_block(block: Block, position: int) -> Block:
    """Move `values[position:]` and the outgoing edges to a new block. `block` is left with no terminator."""
    tail = block.function.add_block(block.name)
    tail.weight, tail.cold, tail.has_dead = block.weight, block.cold, block.has_dead
    tail.values = block.values[position:]
    del block.values[position:]
    for value in tail.values:
        value.block = tail
    move_succs(block, tail)
    return tail


def move_succs(old: Block, new: Block) -> None:
    """Let the edges that leave `old` leave `new`."""
    new.succs, old.succs = old.succs, []
    for succ in new.succs:
        succ.preds[succ.preds.index(old)] = new
    old.function.analyses.clear()


def remove_unreachable(function: Function) -> bool:
    """Delete the blocks that no path from the entry reaches. Returns whether there were any."""
    reached = {function.blocks[0]}
    pending = [function.blocks[0]]
    while pending:
        for succ in pending.pop().succs:
            if succ not in reached:
                reached.add(succ)
                pending.append(succ)
    if len(reached) == len(function.blocks):
        return False
    bereft: dict[Block, None] = {}
    for block in function.blocks:
        if block not in reached:
            bereft.update((succ, None) for succ in block.succs if succ in reached)
            for value in (*block.phis, *block.values):
                value.erase()
    for block in bereft:
        kept = [index for index, pred in enumerate(block.preds) if pred in reached]
        block.preds = [block.preds[index] for index in kept]
        for phi in block.phis:
            if phi.op is ops.PHI:
                phi.set_args([phi.args[index] for index in kept])
    function.blocks = [block for block in function.blocks if block in reached]
    function.analyses.clear()
    return True
