"""Value numbering: replace each computation with an earlier one that is known to give the same value.

One walk down the dominator tree does several things at once, because each feeds the others: it applies the
rewrite rules, looks pure operations and checks up in a table, forwards loads (`memory/state.py`), and folds
the branches whose condition is constant or was tested on the way.

There are two kinds of equality. The liberal kind takes two loads for equal if this thread wrote nothing
there in between. It is only ever used to replace the second load with the first. The conservative kind is
being the same SSA value, and only that removes a check. So a check is always made on the very value that is
then used, and a racing thread cannot cause an access out of bounds.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.dominators import dominators
from jitney.ir.edit import keep_only
from jitney.ir.flags import NO_MEMORY, NOALIAS, READ_ONLY, VOLATILE
from jitney.ir.ops import BRANCH, CALL, CHECK, DEAD, ICMP, LOAD, PHI, STORE, SWITCH
from jitney.ir.types import I1
from jitney.ir.values import constant
from jitney.opt.flow.branches import fold_terminator
from jitney.opt.memory.state import Memory, changes_memory
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.morph.implications import implied_outcome
from jitney.opt.operations import UNCHECKED, ignores_memory
from jitney.opt.ssa.phis import remove_trivial_phis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_TRUE, _FALSE = constant(I1, 1), constant(I1, 0)
_CHECKED = (*UNCHECKED, ops.CHECKED_INDEX)
_TESTS_CONSULTED = 4


def number_values(function: Function, context: Context) -> bool:
    return _Numbering(function, context).run()


class _Numbering:
    def __init__(self, function: Function, context: Context) -> None:
        self.context = context
        self.tree = dominators(function)
        self.build = FoldingBuilder(function.blocks[0])
        self.open_blocks: dict[Block, None] = {}  # the dominators of the current block, and itself
        self.memory = Memory(self.tree.parent, self.open_blocks)
        self.leaders: dict[object, Value] = {}
        self.outcomes: dict[Value, tuple[Value, Block]] = {}  # conditions, and from where they are known
        self.tests: dict[Value, list[tuple[Value, bool, Block]]] = {}  # those that compare each value
        self.changed = False

    def run(self) -> bool:
        tree, open_blocks = self.tree, self.open_blocks
        stack = [tree.order[0]]
        while stack:
            block = stack.pop()
            for _ in range(len(open_blocks) - tree.depth[block]):
                open_blocks.popitem()
            if open_blocks and self.memory.at_end.keys().isdisjoint(block.preds):
                self._abandon(block)
                continue
            open_blocks[block] = None
            self._visit(block)
            stack += reversed(tree.children[block])
        return self.changed

    def _abandon(self, block: Block) -> None:
        """Skip a block that folded branches have cut off, and free the phis after it of what it brought."""
        if all(self.tree.dominates(block, pred) for pred in block.preds):
            doomed = [block]
            for each in doomed:
                doomed += self.tree.children[each]
                keep_only(each, None)

    def _visit(self, block: Block) -> None:
        memory, build = self.memory, self.build
        if block.phis:
            self._number_phis(block)
        memory.enter(block)
        if len(block.preds) == 1 and (test := block.preds[0].values[-1]).op is BRANCH:
            self._learn(test.args[0], block.preds[0].succs[0] is block, block)

        old = block.values
        kept = block.values = []
        build.at_end(block)
        fold, number, outcomes = build.fold, self._number, self.outcomes
        for value in old:
            op = value.op
            if op is DEAD:
                continue
            if value.args:
                if op.pure and not value.users:
                    value.erase()
                    self.changed = True
                    continue
                if value.args[0] in outcomes:
                    self._use_outcome(value)
                build.where = value.where
                count = len(kept)
                folded = fold(value)
                if folded is not None:
                    self.changed = True
                    if folded is not value:
                        value.replace(folded)
                    if len(kept) > count:
                        self._number_new(kept, count)
                    if folded is not value:
                        continue
            if number(value):
                kept.append(value)
        memory.leave(block)
        if kept[-1].op is BRANCH or kept[-1].op is SWITCH:
            self.changed |= fold_terminator(block)
        if outcomes or kept[-1].op is BRANCH:
            for succ in block.succs:
                for phi in succ.phis:
                    if phi.type is I1 and phi.op is PHI:
                        self._settle_on_edge(phi, block)

    def _number_new(self, kept: list[Value], start: int) -> None:
        """Number what the rules have just made."""
        made = kept[start:]
        del kept[start:]
        self.memory.made += made
        for value in made:
            if self._number(value):
                kept.append(value)

    def _number(self, value: Value) -> bool:
        """Returns whether the instruction stays."""
        op, args = value.op, value.args
        key: object
        if op.pure:
            if op is ICMP and args[0] in self.tests and (outcome := self._known_comparison(value)):
                return self._replace(value, outcome)
            if op.commutes and args[0].id > args[1].id:
                key = (op, None, value.type, args[1], args[0], *args[2:])
            else:
                key = (op, value.aux, value.type, *args)
        elif op is LOAD and not value.flags & VOLATILE:
            found = self.memory.load(self.build, value)
            return found is None or self._replace(value, found)
        elif op is STORE and not value.flags & VOLATILE:
            return self.memory.store(value) or self._replace(value, _TRUE)
        elif op is CHECK:
            self._learn(args[0], True, value.block)
            return True
        elif op in _CHECKED:
            is_swapped = op.commutes and args[0].id > args[1].id
            key = (op, args[1], args[0]) if is_swapped else (op, args[0], args[1])
        elif op is CALL and (flags := value.call_flags()) & (NO_MEMORY | READ_ONLY) and not flags & NOALIAS:
            key = (op, None if ignores_memory(value) else self.memory.state, value.type, *args)
        else:
            if changes_memory(value):
                self.memory.record_write(value)
            return True

        leader = self.leaders.get(key)
        if leader is None or leader.block not in self.open_blocks or leader.op is DEAD:
            self.leaders[key] = value
            return True
        if op.pure:
            leader.flags &= value.flags
        elif op.fails:
            self.context.remark(value.where, "check removed", "the same check was made earlier")
        return self._replace(value, leader)

    def _replace(self, value: Value, known: Value) -> bool:
        value.replace(known)
        self.changed = True
        return False

    def _number_phis(self, block: Block) -> None:
        self.changed |= remove_trivial_phis(block.phis)
        if len(block.phis) > 1:
            seen: dict[tuple[Value | None, ...], Value] = {}
            for phi in block.phis:
                if phi.op is PHI:
                    twin = seen.setdefault(tuple([None if arg is phi else arg for arg in phi.args]), phi)
                    if twin is not phi:
                        self._replace(phi, twin)

    # Conditions that were tested on the way here

    def _learn(self, condition: Value, holds: bool, block: Block) -> None:
        pending = [] if condition.op is ops.CONST else [condition]
        for condition in pending:
            known = self.outcomes.get(condition)
            if known and known[1] in self.open_blocks:
                continue
            self.outcomes[condition] = (_TRUE if holds else _FALSE, block)
            if condition.op is ICMP:
                for operand in condition.args:
                    if operand.op is not ops.CONST:
                        self._tests_of(operand).append((condition, holds, block))
            elif condition.op is (ops.AND if holds else ops.OR):
                pending += condition.args

    def _tests_of(self, operand: Value) -> list[tuple[Value, bool, Block]]:
        tests = self.tests.setdefault(operand, [])
        while tests and tests[-1][2] not in self.open_blocks:
            tests.pop()
        return tests

    def _known_comparison(self, comparison: Value) -> Value | None:
        left, right = comparison.args
        for test, held, _ in self._tests_of(left)[-_TESTS_CONSULTED:]:
            outcome = implied_outcome(test, held, comparison.aux, left, right)
            if outcome is not None:
                return _TRUE if outcome else _FALSE
        return None

    def _settle_on_edge(self, phi: Value, pred: Block) -> None:
        """Let a phi take a constant in place of a condition that is known along the edge."""
        index, last = phi.block.preds.index(pred), pred.values[-1]
        known = self.outcomes.get(phi.args[index])
        if last.op is BRANCH and last.args[0] is phi.args[index]:
            phi.set_arg(index, _TRUE if pred.succs[0] is phi.block else _FALSE)
            self.changed = True
        elif known and known[1] in self.open_blocks:
            phi.set_arg(index, known[0])
            self.changed = True

    def _use_outcome(self, user: Value) -> None:
        outcome, since = self.outcomes[user.args[0]]
        if since in self.open_blocks:
            user.set_arg(0, outcome)
            self.changed = True
            if user.op is CHECK and outcome is _TRUE:
                self.context.remark(user.where, "check removed", "the same test was made earlier")
