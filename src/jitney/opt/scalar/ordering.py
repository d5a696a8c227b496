"""Order the instructions of a block so that few values are alive at once.

Between two instructions that have effects, values with one use form expression trees. Each tree is evaluated
in one piece, the operand that needs more registers first (Sethi and Ullman, 1970). The step of a loop counter
waits until it is needed, so that the old and the new count can share a register.
"""

from __future__ import annotations

from jitney.ir.flags import VOLATILE
from jitney.ir.ops import ADD, CONST, LOAD, PHI, PTR_ADD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_SHORTEST = 4


def order_operands(function: Function, context: Context) -> bool:
    changed = False
    for block in function.blocks:
        if len(block.values) >= _SHORTEST and not block.cold:
            ordered = _order(block)
            changed |= ordered != block.values
            block.values = ordered
    return changed


def _is_step(value: Value) -> bool:
    counter, step = value.args
    return step.op is CONST and counter.op is PHI and any(user.op is PHI for user in value.users)


def _order(block: Block) -> list[Value]:
    ordered: list[Value] = []
    needs: dict[Value, int] = {}  # the values that wait for their user, with the registers that they take
    steps: dict[Value, None] = {}  # these may wait past an effect too
    for value in block.values:
        op = value.op
        if op.pure or (op is LOAD and not value.flags & VOLATILE):
            if (op is ADD or op is PTR_ADD) and _is_step(value):
                steps[value] = None
                continue
            if len(value.users) == 1:
                [user] = value.users
                if user.block is block and user.op is not PHI:
                    waiting = [needs[arg] for arg in value.args if arg in needs]
                    most = max(waiting) if waiting else 1
                    needs[value] = most + (waiting.count(most) > 1)
                    continue
        elif needs:
            roots = [
                each for each in needs if value not in each.users and needs.keys().isdisjoint(each.users)
            ]
            for root in roots:
                _emit(root, needs, steps, ordered)
        if op.ends_block:
            ordered += steps
            steps.clear()
        _emit(value, needs, steps, ordered)
    return ordered


def _emit(root: Value, needs: dict[Value, int], steps: dict[Value, None], ordered: list[Value]) -> None:
    """Append a value after the operands that were waiting for it."""
    needs.pop(root, None)
    stack = [(root, False)]
    while stack:
        value, is_ready = stack.pop()
        if is_ready:
            ordered.append(value)
            continue
        stack.append((value, True))
        operands = []
        for arg in value.args:
            if arg in needs:
                operands.append((needs.pop(arg), -arg.id, arg))
            elif arg in steps:
                del steps[arg]
                ordered.append(arg)
        if len(operands) > 1:
            operands.sort()
        stack += [(arg, False) for _, _, arg in operands]
