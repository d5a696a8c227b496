"""Keep polls only where a loop can run long, and out of counted inner loops.

A front end puts a poll in every loop. One that is sure to end soon needs none. A counted inner loop runs a
bounded stretch of iterations at a time, with the poll between stretches; the loop around it, which keeps
its own poll, bounds the number of such loops that can run without one. Loops that cloning has split already
poll in their slow copy.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.dominators import dominators
from jitney.ir.edit import link
from jitney.ir.types import I64
from jitney.opt.loops.chunks import Chunks, chunk_length, is_quick
from jitney.opt.loops.induction import find_counter
from jitney.opt.loops.shape import drop_poll, hot_inner_loops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.induction import Counter
    from jitney.opt.passes import Context

_LARGEST_STEP = 1 << 40


def place_polls(function: Function, context: Context) -> bool:
    changed = False
    candidates = list(hot_inner_loops(function))
    tree = dominators(function)
    for loop in candidates:
        body = loop.instructions()
        polls = [value for value in body if value.op is ops.POLL]
        if not polls:
            continue
        counter = find_counter(loop) if all(map(is_quick, body)) else None
        length = chunk_length(loop, context)
        if counter and (counter.constant_trip_count() or length + 1) <= length:
            spare = polls
        elif counter and _runs_in_stretches(counter) and not any(poll.users for poll in polls):
            _poll_between_stretches(counter, polls[0], length)
            spare = polls
        else:
            context.remark(
                polls[0].where, "poll kept", "the loop may run long, so each iteration looks for Ctrl-C"
            )
            kept = next((poll for poll in polls if tree.dominates(poll.block, loop.latch)), None)
            spare = [poll for poll in polls if kept and poll is not kept]
        for poll in spare:
            drop_poll(poll)
            changed = True
    return changed


def _runs_in_stretches(counter: Counter) -> bool:
    return (
        counter.phi.type is I64
        and counter.predicate in ("slt", "sgt")
        and abs(counter.step.offset) < _LARGEST_STEP
        and counter.has_trip_count()
        and counter.is_guarded()
    )


def _poll_between_stretches(counter: Counter, poll: Value, length: int) -> None:
    loop = counter.loop
    chunks = Chunks(counter)
    chunks.end_at(counter.limit, length)
    between = loop.header.function.add_block("poll")
    between.cold = True
    build = Builder(between)
    build.where = poll.where
    build.emit(ops.POLL, poll.type, poll.args.copy(), poll.aux, poll.flags)
    build.terminate(ops.JUMP, [])
    chunks.go_on_at(between)
    link(between, chunks.entry, map(loop.following, chunks.state))
