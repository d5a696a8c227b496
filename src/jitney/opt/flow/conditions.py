"""Turn compound conditions and costly selects into branches, at the end of the pipeline.

A branch on `a && b` becomes two branches, which costs less than making both truth values. A select becomes a
branch if that spares a division or the like, frees a loop from waiting for its own loads, or decides where an
interpreter goes next.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.edit import incoming, link, split_block
from jitney.ir.ops import AND, BRANCH, CHECK, ICMP, OR, PHI, SELECT
from jitney.ir.types import I1
from jitney.ir.values import constant
from jitney.opt.flow.branches import fold_terminator
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.morph.rules.bits import is_complement
from jitney.opt.operations import SIGNED_OVERFLOWS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_SELDOM = 1 / 16
_MOST_SOURCES = 24
_FEWEST_HANDLERS = 6
_SLOW = frozenset([ops.FDIV, ops.FREM, ops.SQRT, ops.MATH, ops.UDIV, ops.SDIV, ops.UREM, ops.SREM])
_STEPS = (ops.ADD, ops.OR, ops.CHECKED_ADD, ops.PTR_ADD, ops.TRUNC, ops.ZEXT, ops.SEXT)
_TESTS = (ICMP, ops.FCMP, AND, OR, SELECT)


def split_conditions(function: Function, context: Context) -> bool:
    changed = False
    steering = _steering_selects(function)
    for block in function.blocks:  # this meets the new blocks too
        sites = [
            (index, value)
            for index, value in enumerate(block.values)
            if value.op is SELECT or value.op is CHECK
        ]
        for position, value in reversed(sites):
            if value.op is CHECK:
                changed |= _test_overflow_first(value, position)
            elif value in steering or _spares_slow_work(value):
                _branch_instead(block, position, None)
                changed = True
            elif kept := _holds_up_its_loop(value):
                _branch_instead(block, position, 1 - _SELDOM if kept is value.args[1] else _SELDOM)
                changed = True
        while block.values[-1].op is BRANCH and (parts := _parts_of(block.values[-1].args[0], block)):
            _test_in_turn(block, *parts)
            changed = True
    return changed


def _parts_of(condition: Value, block: Block) -> tuple[Value, Value, bool] | None:
    """The two sides of a branch's `&&` or `||`, and whether it is `&&`."""
    op, args = condition.op, condition.args
    if len(condition.users) > 1 or not any(arg.op in _TESTS and len(arg.users) == 1 for arg in args):
        return None
    if condition.block is not block and block.preds != [condition.block]:
        return None  # it was hoisted, and is cheaper to keep than to work out again
    if op is AND or op is OR:
        return args[0], args[1], op is AND
    if op is SELECT and args[2] is constant(I1, 0):
        return args[0], args[1], True
    return (args[0], args[2], False) if op is SELECT and args[1] is constant(I1, 1) else None


def _test_in_turn(block: Block, left: Value, right: Value, is_and: bool) -> None:
    branch = block.values[-1]
    condition = branch.args[0]
    decided = block.succs[is_and]  # where the first test alone can lead
    phi_args = incoming(decided, block)
    rest = split_block(block, len(block.values) - 1)
    branch.set_arg(0, right)
    condition.erase()
    if branch.aux is not None:  # let the two tests be equally likely to decide
        branch.aux = branch.aux**0.5 if is_and else 1 - (1 - branch.aux) ** 0.5
    build = Builder(block)
    build.where = branch.where
    build.terminate(BRANCH, [left], (), branch.aux)
    for succ in (rest, decided) if is_and else (decided, rest):
        link(block, succ, phi_args)
    fold_terminator(block)
    fold_terminator(rest)


def _spares_slow_work(select: Value) -> bool:
    return not select.args[0].type.is_vector and any(
        arm.op in _SLOW and arm.block is select.block and len(arm.users) == 1 for arm in select.args[1:]
    )


def _steering_selects(function: Function) -> set[Value]:
    """Those that choose what a dispatch loop fetches next. Its jump is then predicted from the branch's outcome."""
    found = set()
    for block in function.blocks:
        if len(block.succs) >= _FEWEST_HANDLERS and block.values[-1].op in (ops.SWITCH, ops.INDIRECT_JUMP):
            fetches = [value for value in _sources(block.values[-1].args[0]) if value.op is ops.LOAD]
            cursors = [value for fetch in fetches for value in _sources(fetch.args[0]) if value.op is PHI]
            for cursor in cursors:
                if cursor not in found:
                    found.add(cursor)
                    if cursor.op is PHI:
                        cursors += cursor.args
    return {value for value in found if value.op is SELECT and not value.type.is_vector}


def _holds_up_its_loop(select: Value) -> Value | None:
    """The value that it mostly keeps, if loads wait for it: as in `if a[i] > a[best]: best = i`."""
    condition = select.args[0]
    if condition.type.is_vector or len(condition.users) > 1:
        return None
    for kept, other in (select.args[1:], select.args[:0:-1]):
        if (kept.op is PHI or kept.op is SELECT) and _comes_round(select, kept):
            loads = [value for value in _sources(condition) if value.op is ops.LOAD]
            if any(kept in _sources(load.args[0]) for load in loads) and _only_counts(other):
                return kept
    return None


def _comes_round(select: Value, kept: Value) -> bool:
    """Whether its result is what it may keep in the next iteration, through the copies of an unrolled loop."""
    choices = [kept]
    for choice in choices:
        if choice.op in (PHI, SELECT) and len(choices) < _MOST_SOURCES:
            choices += [arg for arg in choice.args[choice.op is SELECT :] if arg not in choices]
    return select in choices


def _only_counts(value: Value) -> bool:
    """Whether it is a counter, plus a constant. The ends of a binary search are not: they change every other time."""
    while value.op in _STEPS and all(arg.op is ops.CONST for arg in value.args[1:2]):
        value = value.args[0]
    return value.op is PHI and any(arg.op in _STEPS and arg.args[0] is value for arg in value.args)


def _sources(value: Value) -> list[Value]:
    """A value and the nearest of those that it is computed from, as far back as phis."""
    found = [value]
    for each in found:
        if each.op is not PHI and len(found) < _MOST_SOURCES:
            found += [arg for arg in each.args if arg not in found and arg.op is not ops.CONST]
    return found


def _branch_instead(block: Block, position: int, probability: float | None) -> None:
    """Sinking then moves the slow work into its arm."""
    select = block.values[position]
    join = split_block(block, position)
    arms = [block.function.add_block(), block.function.add_block()]
    build = Builder(block)
    build.where = select.where
    build.branch(select.args[0], arms[0], arms[1], probability)
    for arm in arms:
        build.at_end(arm).jump(join)
    select.replace(build.at_start(join).phi(select.type, select.args[1:]))


def _test_overflow_first(check: Value, position: int) -> bool:
    """The check that `checked-selects` leaves: look at its other condition only after an overflow."""
    passes = check.args[0]
    if not is_complement(passes):
        return False
    fails = passes.args[0]
    if fails.op is not AND or fails.args[1].op not in SIGNED_OVERFLOWS:
        return False
    block, (chosen, overflows) = check.block, fails.args
    after = split_block(block, position + 1)
    rare = split_block(block, position)
    rare.cold = True
    build = FoldingBuilder(block)
    build.where = check.where
    build.branch(overflows, rare, after)
    check.set_arg(0, build.at_start(rare).not_(chosen))
    build.at_end(rare).jump(after)
    return True
