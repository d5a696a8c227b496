"""Turn short branches into selects, which cannot be mispredicted.

    br c, a, b;  a: x = ...;  b: y = ...;  phi [x, a], [y, b]     becomes     x = ...; y = ...; select c, x, y

Both arms then always run, so they must be cheap and safe. First, what the arms have in common is moved out of
them: equal computations go above the branch, and a final load, store or copy goes below it. A branch that is known
to lean one way stays. `conditions.py` turns back the selects that prove expensive.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.dominators import reverse_postorder
from jitney.ir.edit import incoming, keep_only, link
from jitney.ir.flags import VOLATILE
from jitney.ir.loops import loops
from jitney.ir.ops import BRANCH, CONST, DEAD, JUMP, LOAD, PHI, STORE
from jitney.ir.types import I1, VOID
from jitney.ir.values import constant
from jitney.opt.flow.branches import absorb_successor
from jitney.opt.memory.alias import can_load_early, forget_promises, split_address
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.operations import OVERFLOW_TESTS, UNCHECKED, accessed_type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_BUDGET = 7  # for both arms and the selects together
_LONGEST_ARM = 14
_BIASED = 0.95
_TOO_DEAR = 100
_CHECKED_COST = 2
_COSTS = {
    **dict.fromkeys(
        [ops.TRUNC, ops.ZEXT, ops.PTR_ADD, ops.BITCAST, ops.FREEZE, ops.PTRTOINT, ops.INTTOPTR], 0
    ),
    **dict.fromkeys([ops.MUL, ops.FADD, ops.FSUB, ops.FMUL, ops.FMULADD, ops.SITOFP, ops.FPTOSI, LOAD], 2),
    **dict.fromkeys(
        [ops.FDIV, ops.FREM, ops.SQRT, ops.MATH, ops.FMA, ops.ROUND, ops.THREAD_ADDRESS], _TOO_DEAR
    ),
}


def make_selects(function: Function, context: Context) -> bool:
    return _flatten_forks(reverse_postorder(function), with_checks=False)


def make_checked_selects(function: Function, context: Context) -> bool:
    """Also where an arm has checked arithmetic, whose check then only counts if that arm was chosen."""
    in_loops = loops(function).innermost
    hot = [block for block in reverse_postorder(function) if block in in_loops and not block.cold]
    return _flatten_forks(hot, with_checks=True)


def _flatten_forks(blocks: list[Block], with_checks: bool) -> bool:
    changed = False
    for block in reversed(blocks):
        if len(block.succs) != 2:
            continue
        last = block.values[-1]
        if last.op is BRANCH and (last.aux is None or 1 - _BIASED < last.aux < _BIASED):
            fork = _Fork.at(block)
            if fork:
                changed |= fork.hoist_common_code()
                if fork.is_worth_flattening(with_checks):
                    fork.flatten()
                    changed = True
    return changed


def _is_arm(block: Block) -> bool:
    return (
        len(block.preds) == 1
        and block.values[-1].op is JUMP
        and len(block.values) <= _LONGEST_ARM
        and not (block.label or block.cold)
        and all(phi.op is DEAD for phi in block.phis)
    )


def _body(arm: Block) -> list[Value]:
    return [value for value in arm.values[:-1] if value.op is not DEAD]


class _Fork:
    """A branch whose two ways meet again at once. The way that has no block of its own is given as `head`."""

    def __init__(self, head: Block, ways: tuple[Block, Block], join: Block) -> None:
        self.head = head
        self.ways = ways
        self.arms = [way for way in ways if way is not head]
        self.join = join

    @staticmethod
    def at(head: Block) -> _Fork | None:
        yes, no = head.succs
        if _is_arm(yes):
            if yes.succs[0] is no:
                return _Fork(head, (yes, head), no)
            if _is_arm(no) and yes.succs == no.succs:
                return _Fork(head, (yes, no), yes.succs[0])
        return _Fork(head, (head, no), yes) if _is_arm(no) and no.succs[0] is yes else None

    def hoist_common_code(self) -> bool:
        if len(self.arms) < 2:
            return False
        yes, no = self.arms
        offered = self._early_values(yes)
        changed = False
        for value in self._early_values(no):
            twin = next((each for each in offered if _are_alike(each, value)), None)
            if twin is None:
                continue
            if value.op is LOAD:
                twin.aux = _common_access(twin, value)
            if twin.block is yes:
                yes.values.remove(twin)
                twin.block = self.head
                self.head.values.insert(-1, twin)
            twin.flags &= value.flags
            value.replace(twin)
            changed = True
        return changed

    @staticmethod
    def _early_values(arm: Block) -> list[Value]:
        """What an arm computes before it has any effect."""
        body = _body(arm)
        for index, value in enumerate(body):
            if not value.op.pure and (value.op is not LOAD or value.flags & VOLATILE):
                return body[:index]
        return body

    def _final_writes(self) -> list[Value]:
        """Each arm's one write, if they are alike and nothing after them minds their being put off."""
        writes = []
        for arm in self.arms:
            impure = [value for value in _body(arm) if not value.op.pure]
            if not impure or impure[-1].op not in (STORE, ops.MEMCPY) or impure[-1].flags & VOLATILE:
                return []
            writes.append(impure[-1])
        if len(writes) < 2 or writes[0].op is not writes[1].op or writes[0].args[0] is not writes[1].args[0]:
            return []
        alike = writes[0].args[1].type is writes[1].args[1].type and writes[0].args[2:] == writes[1].args[2:]
        return writes if alike else []

    def _final_loads(self) -> list[Value]:
        """Each arm's one load, if they only feed the same phis. One load from a chosen address will do."""
        loads = [value for arm in self.arms for value in _body(arm) if not value.op.pure]
        if [load.block for load in loads] != list(self.ways):
            return []
        if any(
            load.op is not LOAD or load.flags & VOLATILE or load.type is not loads[0].type for load in loads
        ):
            return []
        pairs = zip(*[incoming(self.join, way) for way in self.ways])
        if any((a is loads[0]) != (b is loads[1]) for a, b in pairs):
            return []
        return loads if all(user.op is PHI for load in loads for user in load.users) else []

    def is_worth_flattening(self, with_checks: bool) -> bool:
        writes, loads = self._final_writes(), self._final_loads()
        choices = [(a, b) for a, b in zip(*[incoming(self.join, way) for way in self.ways]) if a is not b]
        if writes:
            choices.append((writes[0].args[1], writes[1].args[1]))
        if any(a.type.is_aggregate or (a.type.bits > 64 and not a.type.is_vector) for a, _ in choices):
            return False
        cost = len(choices)
        for arm in self.arms:
            for value in _body(arm):
                if with_checks and value.op in UNCHECKED:
                    cost += _CHECKED_COST
                elif value not in writes and value not in loads:
                    cost += _COSTS.get(value.op, 1) if self._can_run_early(value) else _TOO_DEAR
        return cost <= _BUDGET

    def _can_run_early(self, value: Value) -> bool:
        if value.op is not LOAD:
            is_shift = value.op is ops.SDIV and value.args[1].op is CONST and value.args[1].aux in (2, 4, 8)
            return value.op.safe or (is_shift and value.type.bits >= 8)
        if can_load_early(value):
            return True
        address = split_address(value.args[0])
        for earlier in self.head.values[-2:-_LONGEST_ARM:-1]:
            if earlier.op is LOAD or earlier.op is STORE:
                if accessed_type(earlier) is value.type and split_address(earlier.args[0]) == address:
                    return not value.flags & VOLATILE
            elif earlier.op.writes:
                break  # it might have freed the memory
        return False

    def flatten(self) -> None:
        head, join = self.head, self.join
        join.phis = [phi for phi in join.phis if phi.op is PHI]
        writes, loads = self._final_writes(), self._final_loads()
        branch = head.values.pop()
        condition = branch.args[0]
        build = FoldingBuilder(head)
        for arm in self.arms:
            for value in _body(arm):
                if value.op in UNCHECKED:
                    build.where = value.where
                    _check_only_if(build, condition if arm is self.ways[0] else build.not_(condition), value)
                elif value not in writes and value not in loads:
                    if value.op is LOAD:
                        forget_promises(value)
                    value.block = head
                    head.values.append(value)
            del arm.values[:-1]
        build.where = branch.where
        if writes:
            first, second = writes
            args = [first.args[0], build.select(condition, first.args[1], second.args[1]), *first.args[2:]]
            build.emit(
                first.op, first.type, args, _common_access(first, second) if first.op is STORE else first.aux
            )
            first.erase()
            second.erase()
        if loads:
            address = build.select(condition, loads[0].args[0], loads[1].args[0])
            chosen = build.load(loads[0].type, address, _common_access(*loads))
            for load in loads:
                load.replace(chosen)
        pairs = zip(*[incoming(join, way) for way in self.ways])
        merged = [a if a is b else build.select(condition, a, b) for a, b in pairs]
        head.values.append(branch)
        for block in (head, *self.arms):
            keep_only(block, None)
        branch.op = JUMP
        link(head, join, merged)
        if len(join.preds) == 1 and not join.label and len(join.values) <= _LONGEST_ARM:
            absorb_successor(head)


def _check_only_if(build: FoldingBuilder, chosen: Value, checked: Value) -> None:
    plain = UNCHECKED[checked.op]
    left, right, *handler = checked.args
    checked.replace(build.binary(plain, left, right))
    fails = build.select(chosen, build.emit(OVERFLOW_TESTS[plain], I1, [left, right]), constant(I1, 0))
    build.emit(ops.CHECK, VOID, [build.not_(fails), *handler], "overflow")


def _are_alike(first: Value, second: Value) -> bool:
    same_inputs = first.op is second.op and first.args == second.args and first.type is second.type
    return same_inputs and (first.op is LOAD or first.aux == second.aux)


def _common_access(first: Value, second: Value) -> Access:
    return Access(
        min(first.aux.align, second.aux.align), first.aux.tag if first.aux.tag is second.aux.tag else None
    )
