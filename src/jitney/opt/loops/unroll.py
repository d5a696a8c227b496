"""Unrolling: full, of short loops with a constant trip count, and partial, of tight counted loops.

Full unrolling makes indexes constant, so checks fold and small arrays become separate values. An outer loop
whose inner loops have all gone is unrolled in its turn. Partial unrolling shares the cost of counting and
branching among four iterations, which matters only where the body is a few instructions. A small body
with branches of its own is written twice, which halves the jumps back.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.edit import keep_only, remove_unreachable
from jitney.opt.loops.chunks import is_quick
from jitney.opt.loops.induction import find_counter
from jitney.opt.loops.prefix import Prefix
from jitney.opt.loops.shape import Copy, can_copy, drop_poll, hot_inner_loops, redirect
from jitney.opt.ssa.phis import remove_trivial_phis
from jitney.opt.ssa.repair import repair_after_cloning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.induction import Counter
    from jitney.opt.loops.prefix import State
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

_MOST_ITERATIONS = 16
_LARGEST_RESULT = 112
_GROWTH = 800
_DEEPEST_NEST = 3
_FOLDED_AWAY = 3  # of each iteration: the step, the comparison and the branch
_TIGHT_BODY = 6
_DENSE_BODY = 24
_FACTOR = 4
_FREE = (ops.PTR_ADD, ops.SHL)  # as parts of addresses


def unroll_fully(function: Function, context: Context) -> bool:
    budget = _GROWTH * (context.level - 1)
    changed = False
    for _ in range(_DEEPEST_NEST):
        nested = False
        for loop in hot_inner_loops(function):
            counter = find_counter(loop)
            count = counter and counter.constant_trip_count()
            if counter and count and count <= _MOST_ITERATIONS:
                size = _work(loop) * (count - 1)
                if size <= min(_LARGEST_RESULT, budget) and _can_unroll(loop):
                    context.remark(loop.where, "unrolled", f"all {count} iterations are written out")
                    _unroll(counter, count)
                    budget -= size
                    changed = True
                    nested |= loop.natural.parent is not None
        if not nested:
            break
        remove_unreachable(function)
        function.sweep()
    return changed


def _work(loop: SimpleLoop) -> int:
    """About how many machine instructions an iteration takes, apart from counting."""
    return sum([value.op not in _FREE for value in loop.instructions()]) - _FOLDED_AWAY


def _can_unroll(loop: SimpleLoop) -> bool:
    """A loop that calls something gains little, and may need its poll."""
    return all(map(is_quick, loop.instructions())) and can_copy(loop.blocks)


def _unroll(counter: Counter, count: int) -> None:
    loop = counter.loop
    header = loop.header
    for value in loop.instructions():
        if value.op is ops.POLL:
            drop_poll(value)
    following = [loop.following(phi) for phi in header.phis]
    copies = [Copy(loop.blocks, header) for _ in range(count - 1)]
    latch, target, state = loop.latch, header, following
    for copy in copies:
        redirect(latch, target, copy.header, state)
        keep_only(latch, copy.header)
        latch, target, state = copy.blocks[loop.latch], copy.header, [copy.of(value) for value in following]
    if copies:
        latch.succs.remove(target)
    keep_only(latch, counter.exit)
    # The first copy takes the original's values, which need no repair.
    repair_after_cloning(loop.blocks, [copy.maps for copy in copies])
    remove_trivial_phis([phi for block in (header, *(copy.header for copy in copies)) for phi in block.phis])


def unroll_partially(function: Function, context: Context) -> bool:
    changed = False
    for loop in hot_inner_loops(function):
        counter = find_counter(loop) if _is_tight(loop) else None
        if counter and counter.has_trip_count() and counter.predicate != "ne":
            context.remark(loop.where, "unrolled", f"the loop takes {_FACTOR} iterations at a time")
            _add_unrolled_loop(counter)
            changed = True
        elif _is_dense_with_branches(loop):
            context.remark(loop.where, "unrolled", "the loop takes 2 iterations at a time")
            _double(loop)
            changed = True
    return changed


def _is_tight(loop: SimpleLoop) -> bool:
    """A branch with a probability belongs to a remainder, or to a loop that was tuned before it came here."""
    if len(loop.blocks) > 1 or loop.latch.values[-1].aux is not None:
        return False
    if _work(loop) > _TIGHT_BODY:
        return False
    work = loop.header.values
    if not all(value.op in (ops.LOAD, ops.STORE) or value.op.safe for value in work[:-1]):
        return False
    # What waits on a floating-point result from the last iteration has time to spare for counting.
    return not any(phi.type.lane.is_float for phi in loop.header.phis) and not any(
        value.type.is_vector or value.op is ops.MATH for value in work
    )


def _is_dense_with_branches(loop: SimpleLoop) -> bool:
    """A processor takes about one branch a cycle, and predicts from the last so many that it took."""
    if len(loop.blocks) == 1 or loop.latch.values[-1].aux is not None or _work(loop) > _DENSE_BODY:
        return False
    is_scalar = not any(value.type.is_vector for value in loop.instructions())
    return is_scalar and find_counter(loop) is not None and _can_unroll(loop)


def _double(loop: SimpleLoop) -> None:
    """Both copies keep their test, so there is no remainder."""
    header = loop.header
    following = [loop.following(phi) for phi in header.phis]
    copy = Copy(loop.blocks, header)
    redirect(copy.blocks[loop.latch], copy.header, header, map(copy.of, following))
    redirect(loop.latch, header, copy.header, following)
    repair_after_cloning(loop.blocks, [copy.maps])
    remove_trivial_phis(copy.header.phis)


def _add_unrolled_loop(counter: Counter) -> None:
    loop = counter.loop
    body = loop.header.values[:-1]
    prefix = Prefix(counter, loop.header.phis)
    others = [phi for phi in loop.header.phis if phi not in prefix.steps]
    following = {phi: loop.following(phi) for phi in loop.header.phis}

    def repeat(inductions: State, carried: list[Value]) -> list[Value]:
        state = inductions | dict(zip(others, carried))
        for _ in range(_FACTOR):
            for value in body:
                prefix.build.where = value.where
                args = [state.get(arg, arg) for arg in value.args]
                state[value] = prefix.build.emit(value.op, value.type, args, value.aux, value.flags)
            state = {phi: state.get(value, value) for phi, value in following.items()}
        return [state[phi] for phi in others]

    prefix.add_loop(
        _FACTOR, lambda state: [state[phi] for phi in others], repeat, lambda last: dict(zip(others, last))
    )
    prefix.finish(0.5)
