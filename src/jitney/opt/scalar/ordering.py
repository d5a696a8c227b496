"""Order the instructions of a block so that few values are alive at once.

Between two instructions that have effects, values with one use form expression trees. Each tree is evaluated
in one piece, the operand that needs more registers first (Sethi and Ullman, 1970).
"""

from __future__ import annotations

from jitney.ir.flags import VOLATILE
from jitney.ir.ops import LOAD, PHI, STORE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_SHORTEST = 6


def order_operands(function: Function, context: Context) -> bool:
    changed = False
    for block in function.blocks:
        if len(block.values) >= _SHORTEST and not block.cold and not _stores_vectors(block):
            ordered = _order(block)
            changed |= ordered != block.values
            block.values = ordered
    return changed


def _stores_vectors(block: Block) -> bool:
    """Vectorizers choose an order of their own."""
    return any(value.args[1].type.is_vector for value in block.values if value.op is STORE)


def _order(block: Block) -> list[Value]:
    ordered: list[Value] = []
    needs: dict[Value, int] = {}  # the values that wait for their user, with the registers that they take
    for value in block.values:
        op = value.op
        if op.pure or (op is LOAD and not value.flags & VOLATILE):
            if len(value.users) == 1:
                [user] = value.users
                if user.block is block and user.op is not PHI:
                    most = 0
                    for arg in value.args:
                        if arg in needs:
                            most = most + 1 if needs[arg] == most else max(most, needs[arg])
                    needs[value] = most or 1
                    continue
        elif needs:
            roots = [
                each for each in needs if value not in each.users and needs.keys().isdisjoint(each.users)
            ]
            for root in roots:
                del needs[root]
                _emit(root, needs, ordered)
        if needs:
            _emit(value, needs, ordered)
        else:
            ordered.append(value)
    return ordered


def _emit(root: Value, needs: dict[Value, int], ordered: list[Value]) -> None:
    """Append a value after the operands that were waiting for it."""
    backward = []
    stack = [root]
    while stack:
        value = stack.pop()
        backward.append(value)
        waiting = [(-needs.pop(arg), arg.id, arg) for arg in value.args if arg in needs]
        waiting.sort()
        for _, _, arg in waiting:
            stack.append(arg)
    ordered += reversed(backward)
