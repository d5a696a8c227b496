"""Jump threading: send a path straight to where a later branch is bound to send it.

    a: jump c          c: t = phi [true, a], [x, b]          a: jump yes
    b: jump c             br t, yes, no             becomes  b: br x, yes, no

The outcome may follow from the constants that the path brings to phis, or from a test that it has just
passed. The block is copied for those paths, so it must be short. Loop headers are left alone: a way around
one would be a second entry to its loop.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.clone import clone_blocks
from jitney.ir.dominators import reverse_postorder
from jitney.ir.edit import incoming
from jitney.ir.ops import BRANCH, CONST, ICMP, PHI, SWITCH
from jitney.ir.types import I1
from jitney.ir.values import constant
from jitney.opt.flow.branches import target_for
from jitney.opt.morph.implications import implied_outcome
from jitney.opt.morph.rules.general import result_for
from jitney.opt.ssa.repair import repair_after_cloning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_LONGEST_COPY = 8
_MOST_PHIS = 16
_TESTS_REMEMBERED = 3
_NOT_COPIED = (ops.LANDING_PAD, ops.ALLOCA, ops.ASM, ops.STACK_SAVE)


def thread_jumps(function: Function, context: Context) -> bool:
    order = reverse_postorder(function)
    later = set(order)
    candidates = []
    for block in order:
        if len(block.preds) > 1 and len(block.succs) > 1 and later.isdisjoint(block.preds):
            candidates.append(block)
        later.remove(block)
    changed = False
    for block in candidates:
        if _can_copy(block):
            groups: dict[Block, list[Block]] = {}
            for index, pred in enumerate(block.preds):
                if pred.values[-1].op is not ops.INDIRECT_JUMP and (target := _Path(block, index).target()):
                    groups.setdefault(target, []).append(pred)
            if groups:
                _thread(block, groups)
                changed = True
    return changed


def _can_copy(block: Block) -> bool:
    return (
        block.values[-1].op in (BRANCH, SWITCH)
        and len(block.values) <= _LONGEST_COPY
        and len(block.phis) <= _MOST_PHIS
        and not block.label
        and not any(value.op in _NOT_COPIED for value in block.values)
    )


class _Path:
    """A block as it is entered from one predecessor."""

    def __init__(self, block: Block, index: int) -> None:
        self.block = block
        self.index = index
        self.tests: list[tuple[Value, bool]] = []  # that lie just behind, with their outcomes
        below, above = block, block.preds[index]
        for _ in range(_TESTS_REMEMBERED):
            if above.values[-1].op is BRANCH:
                self.tests.append((above.values[-1].args[0], above.succs[0] is below))
            if len(above.preds) != 1:
                break
            below, above = above, above.preds[0]

    def target(self) -> Block | None:
        last = self.block.values[-1]
        outcome = self._value_of(last.args[0], _LONGEST_COPY // 2)
        return target_for(self.block, outcome) if outcome.op is CONST else None

    def _value_of(self, value: Value, depth: int) -> Value:
        """A constant, or a value from before the block, if either is known to equal it."""
        args = value.args
        if value.block is self.block:
            if value.op is PHI:
                value = args[self.index]
                args = value.args
            elif value.op.pure and depth and value.type.is_int:
                args = [self._value_of(arg, depth - 1) for arg in args]
                if result := result_for(value, args):
                    return result
                if value.op is ops.AND or value.op is ops.OR:
                    decisive = constant(value.type, 0 if value.op is ops.AND else -1)
                    return decisive if decisive in args else value
        if value.type is I1:
            for test, held in self.tests:
                if test is value:
                    return constant(I1, held)
                if test.op is ICMP and value.op is ICMP:
                    outcome = implied_outcome(test, held, value.aux, args[0], args[1])
                    if outcome is not None:
                        return constant(I1, outcome)
        return value


def _thread(block: Block, groups: dict[Block, list[Block]]) -> None:
    """Give each group of predecessors a copy of the block that goes to their target."""
    block.phis = [phi for phi in block.phis if phi.op is PHI]
    clones = []
    for target, preds in groups.items():
        values: dict[Value, Value] = {}
        copies = clone_blocks([block], block.function, values)
        copy = copies[block]
        _keep_preds(copy, set(preds))
        for pred in preds:
            pred.succs[pred.succs.index(block)] = copy
        copy.values[-1].become(ops.JUMP, [])
        copy.succs = [target]
        for phi, arg in zip(target.phis, incoming(target, block)):
            if phi.op is PHI:
                phi.add_arg(values.get(arg, arg))
        target.preds.append(copy)
        clones.append((copies, values))
    _keep_preds(block, {pred for pred in block.preds if block in pred.succs})
    repair_after_cloning([block], clones)


def _keep_preds(block: Block, preds: set[Block]) -> None:
    kept = [index for index, pred in enumerate(block.preds) if pred in preds]
    block.preds = [block.preds[index] for index in kept]
    for phi in block.phis:
        phi.set_args([phi.args[index] for index in kept])
