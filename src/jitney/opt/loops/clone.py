"""Loop cloning: one test before a counted loop picks a copy that has no checks.

    entry:  if the test passes:  fast copy, for as many iterations as the test covers; leave if that was all
            slow copy, one iteration, with every check and the poll; back to entry

The slow copy is the loop as it was written, so a check that fails does so in the same iteration and after
the same writes. Because the test is made again after it, an odd iteration such as `a[i - 1]` at zero does
not slow the rest. The fast copy stops after a bounded number of iterations, so it needs no poll.

`guards.py` decides which checks go, and `assumptions.py` builds the test. Only inner loops are cloned; the
parts of the test that an outer loop does not change are hoisted out of it like any other code.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import NSW
from jitney.ir.types import I64
from jitney.ir.values import constant
from jitney.opt.loops.assumptions import Assumptions, emit_inequality, loop_depths
from jitney.opt.loops.chunks import (
    Chunks,
    branch_rarely,
    can_simply_pause,
    chunk_length,
    is_quick,
    nearer,
    stretch_end,
)
from jitney.opt.loops.guards import Guards, remove_guards
from jitney.opt.loops.induction import Evolution, builder_before, find_counter
from jitney.opt.loops.report import note_reason
from jitney.opt.loops.shape import Copy, can_copy, drop_poll, hot_inner_loops, rare_successor, redirect
from jitney.opt.ranges.analysis import Ranges
from jitney.opt.ranges.linear import Linear
from jitney.opt.ssa.repair import repair_after_cloning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block
    from jitney.opt.loops.assumptions import Test
    from jitney.opt.loops.induction import Counter
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

_LARGEST_LOOP = 400
_CALL_COST = 40
_COST_PER_GUARD = 40  # a loop with calls gains too little if it does more work than this for each guard


def clone_loops(function: Function, context: Context) -> bool:
    counters = [counter for loop in hot_inner_loops(function) if (counter := _candidate(loop, context))]
    if not counters:
        return False
    ranges, depths = Ranges(function), loop_depths(function.blocks[0])
    for counter in counters:
        loop = counter.loop
        assumptions = Assumptions(counter, Evolution(loop), ranges, depths)
        if assumptions.assume_plain_counting():
            guards = Guards(assumptions, chunk_length(loop, context))
            if guards.settled or _has_awkward_poll(counter):
                _clone(counter, guards, context)
    return True  # at least by what was computed for the tests


def _candidate(loop: SimpleLoop, context: Context) -> Counter | None:
    body = loop.instructions()
    guards = sum([value.op.fails or value.op is ops.WRAP_INDEX for value in body])
    guards += sum([block is not loop.latch and rare_successor(block) is not None for block in loop.blocks])
    if not guards:
        return None
    counter = find_counter(loop)
    calls = [value for value in body if value.op in (ops.CALL, ops.INVOKE, ops.MATH) and not value.block.cold]
    cost = len(body) + _CALL_COST * len(calls)
    if counter is None or counter.phi.type is not I64:
        note_reason(context, loop, "the number of iterations is not known when the loop starts")
    elif len(body) > _LARGEST_LOOP or not can_copy(loop.blocks):
        note_reason(context, loop, "the loop is too large to copy")
    elif calls and cost > guards * _COST_PER_GUARD and "clone" not in context.stress:
        note_reason(context, loop, "it costs little beside the rest of the loop")
    else:
        return counter
    return None


def _has_awkward_poll(counter: Counter) -> bool:
    """Whether there is a poll that cannot simply be moved between stretches of the loop."""
    body = counter.loop.instructions()
    polls = [value for value in body if value.op is ops.POLL]
    simple = can_simply_pause(counter)
    return all(map(is_quick, body)) and any(poll.users or not simple for poll in polls)


def _branch_on_test(chunks: Chunks, test: Test, slow_header: Block) -> None:
    counter, state = chunks.counter, chunks.state
    build = chunks.builder(chunks.entry)
    passes = build.icmp("slt" if counter.direction > 0 else "sgt", state[counter.phi], chunks.end)
    for form in test.at_start:
        entering = Linear({state.get(term, term): count for term, count in form.terms.items()}, form.offset)
        passes = build.and_(passes, emit_inequality(build, entering))
    branch_rarely(chunks.entry, build.not_(passes), slow_header, list(state.values()))


def _clone(counter: Counter, guards: Guards, context: Context) -> None:
    loop = counter.loop
    body = loop.instructions()
    polls = [value for value in body if value.op is ops.POLL] if all(map(is_quick, body)) else []
    # With the slow iteration, a stretch is a round number, and the next one is aligned as the first was.
    length = constant(I64, guards.chunk - 1) if polls or guards.needs_chunks else None
    first_end = length and stretch_end(builder_before(loop), counter, counter.start, length)
    test = guards.assumptions.emit_test(first_end)
    if test.end is test.never:
        note_reason(context, loop, "no test before the loop could show that it passes")
        return

    slow = Copy(loop.blocks, loop.header)
    for block in slow.blocks.values():
        block.cold = True
    chunks = Chunks(counter, test.end)
    counter.following.flags |= NSW
    _branch_on_test(chunks, test, slow.header)
    chunks.go_on_at(slow.header)
    slow_latch = slow.blocks[loop.latch]
    following = [slow.of(loop.following(phi)) for phi in chunks.state]
    end = test.end
    if length:
        build = chunks.builder(slow_latch)
        end = stretch_end(build, counter, slow.of(counter.following), length)
        for stop in test.stops:
            end = nearer(build, counter, end, stop)
        end = build.select(build.icmp("eq", chunks.end, test.never), test.never, end)
    redirect(slow_latch, slow.header, chunks.entry, [*following, end])
    repair_after_cloning(loop.blocks, [slow.maps])

    count = len(guards.settled)
    if count:
        what = "1 check" if count == 1 else f"{count} checks"
        context.remark(loop.where, "cloned", f"a test before the loop picks a copy without {what}")
    remove_guards(guards)
    for poll in polls:
        drop_poll(poll)
