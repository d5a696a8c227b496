"""Delete counted loops that have no effect, and turn those that fill or copy memory into one call.

What such a loop leaves in its induction variables is computed from the trip count instead.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.edit import keep_only
from jitney.ir.flags import VOLATILE
from jitney.ir.types import I8, VOID
from jitney.ir.values import constant
from jitney.opt.loops.induction import Evolution, advanced, builder_before, find_counter, step_of
from jitney.opt.loops.shape import hot_inner_loops
from jitney.opt.scalar.alias import Aliases

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.induction import Counter
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context
    from jitney.opt.ranges.linear import Linear

# A freestanding program's own memset must not become a call of itself.
_LIBRARY_ROUTINES = ("memset", "memcpy", "memmove", "bzero")


def delete_dead_loops(function: Function, context: Context) -> bool:
    changed = False
    for loop in hot_inner_loops(function):
        if not _effects(loop) and (counter := _replaceable(loop)):
            context.remark(loop.where, "deleted", "the loop has no effect but on its counters")
            _delete(loop, counter)
            changed = True
    return changed


def replace_idioms(function: Function, context: Context) -> bool:
    if function.name in _LIBRARY_ROUTINES or "no-builtins" in function.attributes:
        return False
    changed = False
    for loop in hot_inner_loops(function):
        effects = _effects(loop) if len(loop.blocks) == 1 else []
        if len(effects) == 1 and effects[0].op is ops.STORE and (counter := _replaceable(loop)):
            call = _emit_block_operation(loop, counter, effects[0])
            if call:
                context.remark(loop.where, "replaced", f"the loop is one {call.op.name.split('.')[-1]}")
                effects[0].erase()
                _delete(loop, counter)
                changed = True
    return changed


def _effects(loop: SimpleLoop) -> list[Value]:
    return [
        value
        for value in loop.instructions()
        if value.op not in (ops.JUMP, ops.BRANCH, ops.SWITCH) and value.has_effect()
    ]


def _inductions(loop: SimpleLoop) -> dict[Value, tuple[Value, Linear]]:
    """For each induction variable and each next value of one, its phi and its step."""
    return {
        value: (phi, step)
        for phi in loop.header.phis
        if phi.op is ops.PHI and (step := step_of(loop, phi))
        for value in (phi, loop.following(phi))
    }


def _replaceable(loop: SimpleLoop) -> Counter | None:
    """The counter, if the loop surely ends and leaves nothing but induction variables."""
    counter = find_counter(loop)
    if not counter or len(loop.natural.exits()) > 1 or not counter.has_trip_count():
        return None
    if len(loop.blocks) > 1 and _has_inner_cycle(loop):
        return None
    inductions = _inductions(loop)
    return counter if all(value in inductions for value in loop.escaping()) else None


def _has_inner_cycle(loop: SimpleLoop) -> bool:
    seen = set()
    for block in loop.blocks:
        seen.add(block)
        if any(succ in seen and succ is not loop.header for succ in block.succs):
            return True
    return False


def _delete(loop: SimpleLoop, counter: Counter) -> None:
    """Start the loop at its last iteration, and cut its way back. What is left is dead code."""
    build = builder_before(loop)
    skipped = build.add(counter.emit_trip_count(build), -1)
    for value, (phi, step) in _inductions(loop).items():
        if value is phi:
            loop.set_first(phi, advanced(build, loop.first(phi), step, skipped))
    # Its other phis are now out of step with the counters, so no test of them may be left to run.
    for block in loop.blocks:
        keep_only(block, counter.exit if block is loop.latch else block.succs[0])


def _emit_block_operation(loop: SimpleLoop, counter: Counter, store: Value) -> Value | None:
    address, stored = store.args
    size = stored.type.size
    evolution = Evolution(loop)

    def first_address(pointer: Value) -> Linear | None:
        moves = evolution.affine(pointer)
        return moves.start if moves and not moves.stride.terms and moves.stride.offset == size else None

    if store.flags & VOLATILE or stored.type.bits != 8 * size or stored.type.is_vector:
        return None
    target = first_address(address)
    if target is None:
        return None
    build = builder_before(loop)
    if stored.op is ops.LOAD and stored.block is store.block:
        source = first_address(stored.args[0])
        aliases = Aliases()
        if source is None or aliases.overlap(aliases.place_at(address), aliases.place_at(stored.args[0])):
            return None
        op, operand = ops.MEMCPY, source.emit(build)
    elif stored.type is I8 and stored.block is not store.block:
        op, operand = ops.MEMSET, stored
    elif stored.op is ops.CONST and len(set(stored.aux.to_bytes(size, "little"))) == 1:
        op, operand = ops.MEMSET, constant(I8, stored.aux)
    else:
        return None
    length = build.mul(counter.emit_trip_count(build), size)
    return build.emit(op, VOID, [target.emit(build), operand, length])
