"""Branch folding: tidy the flow graph.

Branches on constants become jumps, and so do those whose other way is `unreachable`. A block is joined to its
only predecessor if that leads nowhere else. An empty block hands its predecessors to its successor. Code
after a call that cannot return is dropped.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.dominators import reverse_postorder
from jitney.ir.edit import incoming, keep_only, move_succs, remove_pred, remove_unreachable
from jitney.ir.flags import MUST_TAIL, NO_RETURN, NO_UNWIND
from jitney.ir.ops import BRANCH, CALL, CHECK, CONST, DEAD, INVOKE, JUMP, PHI, SWITCH, UNDEF, UNREACHABLE
from jitney.ir.types import VOID
from jitney.ir.values import Value, undef
from jitney.opt.ssa.phis import remove_trivial_phis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block
    from jitney.opt.passes import Context

_MOST_ROUNDS = 4
_MOST_EDGES = 300  # finding an edge means searching a list; the code generator skips empty blocks anyway


def fold_branches(function: Function, context: Context) -> bool:
    changed = False
    for block in function.blocks:
        changed |= _cut_dead_end(block)
    for _ in range(_MOST_ROUNDS):
        if not _fold_once(function):
            break
        changed = True
    return changed


def _fold_once(function: Function) -> bool:
    """Returns whether anything changed."""
    changed = False
    for block in function.blocks:
        if len(block.succs) > 1 or block.values[-1].op is SWITCH:
            changed |= fold_terminator(block) or _avoid_unreachable(block)
    if not function.analyses:
        changed |= remove_unreachable(function)
    gone: set[Block] = set()
    for block in reverse_postorder(function):
        if block in gone:
            continue
        if block.phis:
            changed |= remove_trivial_phis(block.phis)
        while block.values[-1].op is JUMP:
            succ = block.succs[0]
            if len(succ.preds) > 1 or succ.label or succ is block:
                break
            absorb_successor(block)
            gone.add(succ)
        if block.has_dead:
            block.values = [value for value in block.values if value.op is not DEAD]
        if len(block.values) == 1 and block.values[0].op is JUMP and block.preds and _bypass(block):
            changed = True
            if not block.preds:
                keep_only(block, None)
                for phi in block.phis:
                    phi.erase()
                gone.add(block)
    if gone:
        function.blocks = [block for block in function.blocks if block not in gone]
    function.sweep()
    return changed or bool(gone)


def fold_terminator(block: Block) -> bool:
    """Settle a terminator that has no real choice, and take the negation off a branch's condition."""
    last = block.values[-1]
    if last.op is BRANCH:
        condition = last.args[0]
        if condition.op is CONST or condition.op is UNDEF:
            keep_only(block, target_for(block, condition))
        elif condition.op is ops.XOR and condition.args[1].op is CONST and condition.args[1].aux:
            last.set_arg(0, condition.args[0])
            swap_targets(block)
        else:
            return False
    elif last.op is SWITCH and (
        last.args[0].op is CONST or last.args[0].op is UNDEF or len(block.succs) == 1
    ):
        keep_only(block, target_for(block, last.args[0]) if last.args[0].op is CONST else block.succs[0])
    elif last.op is INVOKE and last.call_flags() & NO_UNWIND:
        remove_pred(block.succs.pop(), block)
        last.op = CALL
        block.values.append(Value(JUMP, VOID, [], None, 0, block, last.where))
    else:
        return False
    return True


def target_for(block: Block, choice: Value) -> Block:
    """Where a block's branch or switch goes for a constant. An undefined value may go anywhere."""
    last = block.values[-1]
    index: int = last.aux.get(choice.aux, 0) if last.op is SWITCH else not choice.aux
    return block.succs[index]


def swap_targets(block: Block) -> None:
    branch = block.values[-1]
    block.succs.reverse()
    if branch.aux is not None:
        branch.aux = 1 - branch.aux
    block.function.analyses.clear()


def _avoid_unreachable(block: Block) -> bool:
    if block.values[-1].op is BRANCH:
        for index, succ in enumerate(block.succs):
            if succ.values[0].op is UNREACHABLE:
                keep_only(block, block.succs[1 - index])
                return True
    return False


def _cut_dead_end(block: Block) -> bool:
    """End the block at the first call that cannot return, or check that cannot pass."""
    values = block.values
    for value in values:
        if value.op is CALL:
            is_cut = values[-2] is value and values[-1].op is UNREACHABLE
            if value.call_flags() & (NO_RETURN | MUST_TAIL) == NO_RETURN and not is_cut:
                break
        elif value.op is CHECK and value.args[0].op is CONST and not value.args[0].aux:
            break
    else:
        return False
    values[-1].replace_uses(undef(values[-1].type))
    keep_only(block, None)
    end = values.index(value) + 1
    for lost in values[end:-1]:
        lost.replace(undef(lost.type))
    del values[end:-1]
    if value.op is CHECK:
        value.become(ops.THROW, value.args[1:])
        values.pop()
    return True


def absorb_successor(block: Block) -> None:
    """Join a block and the one that only it jumps to, which is left empty and unreachable."""
    succ = block.succs[0]
    for phi in succ.phis:
        if phi.op is PHI:
            phi.replace(phi.args[0])
    moved, succ.values, succ.preds = succ.values, [], []
    for value in moved:
        value.block = block
    block.values[-1:] = moved
    block.has_dead |= succ.has_dead
    move_succs(succ, block)


def _bypass(block: Block) -> bool:
    """Send the predecessors of an empty block straight to its successor, where the phis there allow it."""
    target = block.succs[0]
    if target is block or block.label or len(block.preds) + len(target.preds) > _MOST_EDGES:
        return False
    phis = [phi for phi in block.phis if phi.op is PHI]
    brought = incoming(target, block)
    for phi in phis:
        for user in phi.users:
            if user.op is not PHI or user.block is not target:
                return False
            if any(arg is phi and pred is not block for arg, pred in zip(user.args, target.preds)):
                return False
    changed = False
    for index in reversed(range(len(block.preds))):
        pred = block.preds[index]
        op = pred.values[-1].op
        args = [arg.args[index] if arg.op is PHI and arg.block is block else arg for arg in brought]
        if op is ops.INDIRECT_JUMP or (op is INVOKE and target.phis) or len(pred.succs) > _MOST_EDGES:
            continue
        if target not in pred.succs:
            pred.succs[pred.succs.index(block)] = target
            target.preds.append(pred)
            for phi, arg in zip(target.phis, args):
                if phi.op is PHI:
                    phi.add_arg(arg)
            remove_pred(block, pred)
        elif args == incoming(target, pred):
            merge_edges(pred, block, target)
        else:
            continue
        changed = True
    return changed


def merge_edges(block: Block, dropped: Block, kept: Block) -> None:
    """Let a branch or switch go to `kept`, one of its successors, wherever it went to `dropped`."""
    last = block.values[-1]
    if len(block.succs) == 2:
        keep_only(block, kept)
        return
    old = [kept if succ is dropped else succ for succ in block.succs]
    positions = {succ: index for index, succ in enumerate(dict.fromkeys(old))}
    block.succs = list(positions)
    last.aux = {case: positions[old[index]] for case, index in last.aux.items() if positions[old[index]]}
    remove_pred(dropped, block)
