"""Branch on each side of an `and` or `or` in turn, since flags are cheaper to branch on than to combine."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.edit import incoming, link, move_succs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.placement import Placement
    from jitney.ir.values import Block, Value

_TESTS = frozenset((ops.ICMP, ops.FCMP, ops.AND, ops.OR, ops.SELECT, ops.SADD_OVERFLOWS, ops.SMUL_OVERFLOWS))


def _sides(condition: Value) -> tuple[Value, Value, bool] | None:
    """The two operands of a conjunction or disjunction, and whether it is a conjunction."""
    args = condition.args
    if condition.op is ops.AND or condition.op is ops.OR:
        return args[0], args[1], condition.op is ops.AND
    if condition.op is ops.SELECT:
        if args[2].op is ops.CONST and not args[2].aux:
            return args[0], args[1], True
        if args[1].op is ops.CONST and args[1].aux:
            return args[0], args[2], False
    return None


def split_condition(block: Block, placement: Placement) -> None:
    pending = [block]
    while pending:
        block = pending.pop()
        branch = block.values[-1]
        condition = branch.args[0]
        sides = _sides(condition) if len(condition.users) == 1 else None
        if not sides or (sides[0].op not in _TESTS and sides[1].op not in _TESTS):
            continue
        first, second, is_conjunction = sides
        decided = block.succs[is_conjunction]  # where the first side alone can lead
        later = placement.new_block(block, max(block.weight - decided.weight / 2, block.weight / 2))
        phi_args = incoming(decided, block)
        move_succs(block, later)
        build = Builder(later)
        build.where = branch.where
        if second.op.pure and len(second.users) == 1 and second.block is block and second is not first:
            second.replace(build.emit(second.op, second.type, list(second.args), second.aux, second.flags))
            second = later.values[0]
        build.terminate(ops.BRANCH, [second], (), branch.aux)
        for succ in (later, decided) if is_conjunction else (decided, later):
            link(block, succ, phi_args if succ is decided else ())
        branch.set_arg(0, first)
        condition.erase()
        pending += (block, later)
