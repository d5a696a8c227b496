"""Sparse conditional constant propagation (Wegman and Zadeck, 1991).

Value numbering folds what is plainly constant. This pass is optimistic instead: it takes every block to be
unreachable and every value to be constant until shown otherwise, and so finds the constants that only depend
on themselves around a loop, such as a flag that is set in a branch that the flag itself guards.
"""

from __future__ import annotations

from jitney.ir.ops import BRANCH, CONST, PHI, SELECT, SWITCH
from jitney.ir.values import NOWHERE
from jitney.opt.flow.branches import fold_terminator, target_for
from jitney.opt.morph.rules.general import result_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context


def propagate_constants(function: Function, context: Context) -> bool:
    solver = _Solver(function)
    solver.solve()
    known = [(value, state) for value, state in solver.states.items() if state is not value]
    for value, state in known:
        value.replace(state)
    if known:
        for block in solver.reached:
            fold_terminator(block)
    return bool(known)


class _Solver:
    """A value's state is missing while nothing is known, then a constant, and at last the value itself."""

    def __init__(self, function: Function) -> None:
        self.states = {param: param for param in function.params}
        self.reached: dict[Block, None] = {}
        self.edges: set[tuple[Block, Block]] = set()
        self.new_blocks = [function.blocks[0]]
        self.stale: dict[Value, None] = {}

    def solve(self) -> None:
        while self.new_blocks or self.stale:
            if self.new_blocks:
                block = self.new_blocks.pop()
                if block not in self.reached:
                    for value in block.phis + block.values:
                        self._visit(value, block)
                    self.reached[block] = None
                    if block in block.succs:
                        self.stale.update(dict.fromkeys(block.phis))
            else:
                value, _ = self.stale.popitem()
                self._visit(value, value.block)

    def _visit(self, value: Value, block: Block) -> None:
        states = self.states
        op = value.op
        if op.ends_block:
            self._follow(value, block)
        state = self._merge(value) if op is PHI else self._compute(value) if op.pure else value
        old = states.get(value)
        if state is not None and state is not old and old is not value:
            states[value] = state if old is None else value
            for user in value.users:
                if user.block in self.reached and (states.get(user) is not user or user.op.ends_block):
                    self.stale[user] = None

    def _state(self, value: Value) -> Value | None:
        return value if value.block is NOWHERE else self.states.get(value)

    def _merge(self, phi: Value) -> Value | None:
        merged = None
        for arg, pred in zip(phi.args, phi.block.preds):
            if (pred, phi.block) in self.edges and (state := self._state(arg)) is not None:
                if state.block is not NOWHERE or merged not in (None, state):
                    return phi
                merged = state
        return merged

    def _compute(self, value: Value) -> Value | None:
        if (
            value.op is SELECT
            and (test := self._state(value.args[0]))
            and test.op is CONST
            and test.type.is_int
        ):
            chosen = self._state(value.args[1 if test.aux else 2])
            return chosen if chosen is None or chosen.block is NOWHERE else value
        operands = []
        for arg in value.args:
            state = arg if arg.block is NOWHERE else self.states.get(arg)
            if state is None:
                return None
            if state.op is not CONST:
                return value
            operands.append(state)
        return result_for(value, operands) or value

    def _follow(self, last: Value, block: Block) -> None:
        succs = block.succs
        if last.op is BRANCH or last.op is SWITCH:
            state = self._state(last.args[0])
            if state is not None and state.op is CONST:
                succs = [target_for(block, state)]
        for succ in succs:
            if (block, succ) not in self.edges:
                self.edges.add((block, succ))
                if succ in self.reached:
                    self.stale.update(dict.fromkeys(succ.phis))
                else:
                    self.new_blocks.append(succ)
