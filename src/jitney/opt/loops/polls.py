"""Keep polls only where a loop can run long, and out of counted inner loops.

A front end puts a poll in every loop. One that is sure to end soon needs none. A counted inner loop runs a
bounded stretch of iterations at a time, with the poll between stretches; those that cloning has split poll
in their slow copy. A counted loop around such loops runs in stretches too, each so much shorter as the inner
loops are long. Any other loop polls in each iteration, which bounds the number of stretches without a poll.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.dominators import dominators
from jitney.ir.edit import link, remove_unreachable
from jitney.ir.types import I64
from jitney.ir.values import constant
from jitney.opt.loops.chunks import Chunks, can_simply_pause, chunk_length, is_quick, nearer, stretch_end
from jitney.opt.loops.induction import builder_before, find_counter
from jitney.opt.loops.shape import drop_poll, hot_inner_loops, simple_loops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.loops import Loop
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.induction import Counter
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

_BOUNDS_SEARCHED = 12


def place_polls(function: Function, context: Context) -> bool:
    candidates = list(hot_inner_loops(function))
    changed = [_drop_repeated_polls(loop) for loop in candidates]
    changed += [_place_in_inner_loop(loop, context) for loop in candidates]
    remove_unreachable(function)
    function.sweep()
    nest = {loop.natural: loop for loop in simple_loops(function)}
    around = [(loop, spans) for loop in nest.values() if (spans := _inner_spans(loop, nest))]
    changed += [_place_in_outer_loop(loop, spans, context) for loop, spans in around]
    return any(changed)


def _drop_repeated_polls(loop: SimpleLoop) -> bool:
    """Inlining can bring more than one."""
    polls = [value for value in loop.instructions() if value.op is ops.POLL]
    if len(polls) < 2 or not dominators(loop.header.function).dominates(polls[0].block, loop.latch):
        return False
    for poll in polls[1:]:
        drop_poll(poll)
    return True


def _place_in_inner_loop(loop: SimpleLoop, context: Context) -> bool:
    body = loop.instructions()
    polls = [value for value in body if value.op is ops.POLL]
    if not polls:
        return False
    counter = find_counter(loop) if all(map(is_quick, body)) else None
    length = chunk_length(loop, context)
    if counter and (counter.constant_trip_count() or length + 1) <= length:
        for poll in polls:
            drop_poll(poll)
    elif counter and can_simply_pause(counter) and not any(poll.users for poll in polls):
        _poll_between_stretches(counter, polls, constant(I64, length))
    else:
        context.remark(
            polls[0].where, "poll kept", "the loop may run long, so each iteration looks for Ctrl-C"
        )
        return False
    return True


def _poll_between_stretches(counter: Counter, polls: list[Value], length: Value) -> None:
    loop = counter.loop

    def end(build: Builder, start: Value) -> Value:
        return nearer(build, counter, counter.limit, stretch_end(build, counter, start, length))

    chunks = Chunks(counter, end(builder_before(loop), counter.start))
    between = loop.header.function.add_block("poll")
    between.cold = True
    build = Builder(between)
    build.where = polls[0].where
    build.emit(ops.POLL, polls[0].type, polls[0].args.copy(), polls[0].aux, polls[0].flags)
    next_end = end(build, counter.following)
    build.terminate(ops.JUMP, [])
    chunks.go_on_at(between)
    link(between, chunks.entry, [*map(loop.following, chunks.state), next_end])
    for poll in polls:
        drop_poll(poll)


def _inner_spans(loop: SimpleLoop, nest: dict[Loop, SimpleLoop]) -> list[tuple[Value, Value]] | None:
    """For each loop inside this one, two values from before this one between which its counter stays."""
    spans = []
    for child in loop.natural.children:
        stretches = nest.get(child) if child.latches[0].cold else None
        inner = nest.get(child.children[0] if stretches and len(child.children) == 1 else child)
        counter = find_counter(inner) if inner and inner.is_innermost else None
        if counter is None or counter.phi.type is not I64 or counter.direction < 0 or loop.header.cold:
            return None
        start, limit = counter.start, counter.limit
        if stretches and start.block is limit.block is stretches.header:
            start, limit = stretches.first(start), stretches.first(limit)
        low, high = _lowest_start(start, loop), _highest_limit(limit, loop)
        if low is None or high is None or counter.predicate != "slt":
            return None
        spans.append((low, high))
    return spans


def _lowest_start(start: Value, loop: SimpleLoop) -> Value | None:
    """As in a triangle, the inner loop may start at or just after the outer counter."""
    if start.block not in loop.blocks:
        return start
    outer = find_counter(loop)
    return outer.start if outer and outer.direction > 0 and start in (outer.phi, outer.following) else None


def _highest_limit(limit: Value, loop: SimpleLoop) -> Value | None:
    """The end of a first stretch is the least of several limits, or else nothing runs."""
    limits = [limit]
    for value in limits:
        if value.block in loop.blocks and len(limits) < _BOUNDS_SEARCHED:
            if value.op is ops.SMIN:
                limits += value.args
            elif value.op is ops.SELECT and value.args[2] is constant(I64, 1 << 63):
                limits.append(value.args[1])
    outside = [value for value in limits if value.block not in loop.blocks]
    return min(outside, key=lambda value: value.op is ops.CONST, default=None)


def _place_in_outer_loop(loop: SimpleLoop, spans: list[tuple[Value, Value]], context: Context) -> bool:
    body = loop.instructions()
    polls = [value for value in body if value.op is ops.POLL and not value.block.cold]
    counter = find_counter(loop) if polls and all(map(is_quick, body)) else None
    if counter is None or not can_simply_pause(counter) or any(poll.users for poll in polls):
        return False
    build, budget = builder_before(loop), chunk_length(loop, context)
    work = constant(I64, 1)
    for low, high in spans:
        count = build.sub(build.binary(ops.SMAX, high, low), low)
        work = build.add(work, build.binary(ops.UMIN, count, budget))
    # The budget over the work, to within a factor of two, and at least one.
    share = build.lshr(constant(I64, budget), build.xor(build.unary(ops.CTLZ, work), 63))
    _poll_between_stretches(counter, polls, build.or_(share, 1))
    return True
