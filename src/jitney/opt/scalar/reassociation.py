"""Regroup sums and the like inside loops, so that the operands that are ready first are combined first.

    ((x + a) + t[i]) + b     becomes     ((a + b) + t[i]) + x     if a and b are invariant and x is carried

Invariant operands come together, where hoisting finds them, and the value that one iteration hands to the next
waits for one operation instead of three. Floats are regrouped only if their flags allow it.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.flags import FAST, NO_SIGNED_ZEROS, REASSOCIATE
from jitney.ir.loops import loops
from jitney.ir.ops import ADD, CONST, FADD, FMUL, LOAD, MUL, PHI, PTR_ADD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.loops import Loop
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.passes import Context

_ASSOCIATIVE = frozenset(
    [ADD, MUL, ops.AND, ops.OR, ops.XOR, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX, FADD, FMUL]
)
_LOOSE = REASSOCIATE | NO_SIGNED_ZEROS
_LATENCIES = {LOAD: 4, MUL: 3, FADD: 3, FMUL: 3, ops.FMULADD: 4, ops.ZEXT: 0, ops.TRUNC: 0, PTR_ADD: 0}
_MOST_OPERANDS = 16

# When things are ready, in cycles from the start of an iteration. A processor runs well ahead with counters.
_INVARIANT, _COUNTER, _PASSED_ALONG, _CARRIED = -1000, -30, -8, 0


def reassociate(function: Function, context: Context) -> bool:
    changed = False
    for loop in loops(function).all:
        if not loop.children and not loop.header.cold:
            changed |= _Regrouping(loop).run()
    return changed


def _can_regroup(value: Value) -> bool:
    return value.op in _ASSOCIATIVE and (not value.type.lane.is_float or value.flags & _LOOSE == _LOOSE)


def _is_inner_node(value: Value) -> bool:
    if len(value.users) != 1:
        return False
    [user] = value.users
    is_alike = user.op is value.op and user.block is value.block and user.args[0] is not user.args[1]
    return is_alike and _can_regroup(value) and _can_regroup(user)


class _Regrouping:
    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.ready: dict[Value, int] = {}
        self.build = Builder(loop.header)

    def run(self) -> bool:
        loop, ready = self.loop, self.ready
        if not any(
            value.op in _ASSOCIATIVE and _is_inner_node(value)
            for block in loop.blocks
            for value in block.values
        ):
            return False
        changed = False
        for block in loop.blocks:
            for phi in block.phis:
                ready[phi] = self._carried_time(phi) if block is loop.header else self._time(phi)
            for value in self.build.rewrite(block):
                ready[value] = self._time(value)
                if _can_regroup(value) and not _is_inner_node(value):
                    changed |= self._regroup(value)
        return changed

    def _time(self, value: Value) -> int:
        latest = max([self.ready.get(arg, _INVARIANT) for arg in value.args], default=_INVARIANT)
        return (latest if value.op.pure else max(latest, _COUNTER)) + _LATENCIES.get(value.op, 1)

    def _carried_time(self, phi: Value) -> int:
        following = phi.args[self.loop.header.preds.index(self.loop.latches[0])]
        if (
            following.op in (ADD, PTR_ADD)
            and following.args[0] is phi
            and following.args[1].block not in self.loop.blocks
        ):
            return _COUNTER
        return _PASSED_ALONG if following.op is PHI and following.block is phi.block else _CARRIED

    def _regroup(self, root: Value) -> bool:
        nodes, operands = [root], []
        for node in nodes:
            for arg in node.args:
                if arg.op is root.op and _is_inner_node(arg) and len(nodes) < _MOST_OPERANDS:
                    nodes.append(arg)
                else:
                    operands.append(arg)
        if len(nodes) == 1 or any(user.op is PTR_ADD for user in root.users):
            return False
        operands.sort(
            key=lambda operand: (self.ready.get(operand, _INVARIANT), operand.op is CONST, operand.id)
        )
        times = [self.ready.get(operand, _INVARIANT) for operand in operands]
        latency = _LATENCIES.get(root.op, 1)
        finish = times[0]
        for time in times[1:]:
            finish = max(finish, time) + latency
        are_together = any(set(node.args) == set(operands[:2]) for node in nodes)
        if finish >= self.ready[root] and (times[1] > _INVARIANT or are_together):
            return False
        flags = FAST
        for node in nodes:
            flags &= node.flags
        total = operands[0]
        for operand in operands[1:]:
            pair = (operand, total) if total.op is CONST else (total, operand)
            total = self.build.binary(root.op, *pair, flags)
            self.ready[total] = self._time(total)
        root.replace(total)
        for node in nodes[1:]:
            node.erase()
        return True
