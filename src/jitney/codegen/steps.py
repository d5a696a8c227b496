"""End the old value of a loop variable before its new value begins, so that one register serves both.

    next = i + 1; store a[i]; if i < 9 goto loop    becomes    store a[i]; next = i + 1; if next < 10 goto loop

The step moves down past the last use of the old value where it can. Uses that still come later, such as
those after the loop, get the old value back by subtraction, off the loop's own path.
"""

from __future__ import annotations

from jitney.codegen.placement import Placement
from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.dominators import dominators
from jitney.ir.edit import split_edge
from jitney.ir.loops import loops
from jitney.ir.values import constant, signed_constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.loops import Loop
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value

_LONGEST_BLOCK = 2000  # each move searches the block
_MOST_USERS = 64
_FOLDABLE = frozenset((ops.PTR_ADD, ops.ADD, ops.SHL, ops.OR, ops.LOAD, ops.ICMP, ops.TRUNC, ops.ZEXT))


def shorten_steps(function: Function) -> None:
    on_edges: list[tuple[Value, Block, Value]] = []
    for loop in loops(function).all:
        for phi in loop.header.phis:
            steps = {arg for arg, pred in zip(phi.args, loop.header.preds) if pred in loop.blocks}
            step = steps.pop()
            if steps or not step.op.pure or step.block not in loop.blocks or len(phi.users) > _MOST_USERS:
                continue
            is_counter = (
                step.op in (ops.ADD, ops.PTR_ADD) and step.args[0] is phi and step.args[1].op is ops.CONST
            )
            if is_counter and not phi.type.is_vector:
                _compare_new_value(phi, step)
                on_edges += _recover_after_loop(phi, step, loop)
            if len(step.block.values) <= _LONGEST_BLOCK:
                _move_down(phi, step)
    placement = Placement(function)
    edges: dict[tuple[Block, Block], Block] = {}
    neighbours = set(zip(function.blocks, function.blocks[1:])) if on_edges else set()
    for user, pred, step in on_edges:
        ends = (pred, user.block)
        if ends not in edges:
            edges[ends] = split_edge(*ends)
            if ends in neighbours:
                placement.after(pred, edges[ends])
        edge = edges[ends]
        user.set_arg(user.block.preds.index(edge), _old_value(Builder(edge).before_terminator(edge), step))
    placement.finish()


def _old_value(build: Builder, step: Value) -> Value:
    amount = step.args[1]
    return build.emit(step.op, step.type, [step, constant(amount.type, -amount.aux)])


def _compare_new_value(phi: Value, step: Value) -> None:
    """Let a test of the old value against a constant, in the branch after the step, test the new one."""
    ending = step.block.values[-1]
    test = ending.args[0] if ending.op is ops.BRANCH else ending
    if test.op is not ops.ICMP or test.args[0] is not phi or test.args[1].op is not ops.CONST:
        return
    is_exact = test.aux in ("eq", "ne") or _cannot_wrap(test, step, ending)
    if is_exact and len(test.users) == 1 and step.op is ops.ADD:
        limit = constant(phi.type, test.args[1].aux + step.args[1].aux)
        ending.set_arg(0, Builder(step.block).before(ending).icmp(test.aux, step, limit))
        test.erase()


def _cannot_wrap(test: Value, step: Value, ending: Value) -> bool:
    """Whether the counter goes from one small constant to another, and is tested on every turn."""
    phi = step.args[0]
    limits = [test.args[1], step.args[1], *(arg for arg in phi.args if arg is not step)]
    is_small = all(
        v.op is ops.CONST and abs(signed_constant(v)) < 1 << max(phi.type.bits - 4, 0) for v in limits
    )
    rises = signed_constant(step.args[1]) > 0
    if test.aux[0] == "u" and not (is_small and all(signed_constant(value) >= 0 for value in limits)):
        return False
    return (
        is_small
        and ending.block.succs[0] is phi.block
        and len(phi.args) == 2
        and (test.aux[1] == "l") == rises
    )


def _recover_after_loop(phi: Value, step: Value, loop: Loop) -> list[tuple[Value, Block, Value]]:
    """Rewrite the uses beyond the loop. Returns those in phis on its exit edges, which need a block first."""
    tree = dominators(phi.block.function)
    places = []
    for user in phi.users:
        if user.block not in loop.blocks:
            blocks = user.block.preds if user.op is ops.PHI else [user.block] * len(user.args)
            places += [(user, index, block) for index, block in enumerate(blocks) if user.args[index] is phi]
    can_split = all(block.values[-1].op is ops.BRANCH for _, _, block in places if block in loop.blocks)
    if not can_split or not all(tree.dominates(step.block, block) for _, _, block in places):
        return []
    for user, index, block in places:
        if block not in loop.blocks:
            build = Builder(block)
            user.set_arg(
                index,
                _old_value(
                    build.before_terminator(block) if user.op is ops.PHI else build.before(user), step
                ),
            )
    return [(user, block, step) for user, _, block in places if block in loop.blocks]


def _move_down(phi: Value, step: Value) -> None:
    values = step.block.values
    test = values[-1].args[0] if values[-1].op is ops.BRANCH else None
    if test and test.block is step.block and test.op.pure and len(test.users) == 1 and test is not step:
        values.remove(test)
        values.insert(-1, test)
    if any(arg.op is ops.LOAD for arg in step.args):
        return  # it may be about to absorb that load
    start = last = values.index(step)
    # Arithmetic on the old value may be folded into an address further down, so that counts as a use too.
    derived = {phi}
    for position, value in enumerate(values[:-1]):
        if position > start and step in value.args:
            break
        if not derived.isdisjoint(value.args) and value is not step:
            last = max(last, position)
            if value.op in _FOLDABLE:
                derived.add(value)
    values.insert(last, values.pop(start))
