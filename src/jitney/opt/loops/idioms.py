"""Turn a counted loop that only fills or copies consecutive elements into one `memset` or `memcpy`.

for (i = 0; i < n; i++) p[i] = 0;        becomes        memset(p, 0, n * size)
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import VOLATILE
from jitney.ir.types import I8, VOID
from jitney.ir.values import constant
from jitney.opt.loops.dead import delete_loop, effects_of, replaceable_counter
from jitney.opt.loops.induction import Evolution, builder_before
from jitney.opt.loops.shape import hot_inner_loops
from jitney.opt.memory.alias import Aliases
from jitney.opt.memory.library import is_builtin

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


def replace_idioms(function: Function, context: Context) -> bool:
    if function.name in _LIBRARY_ROUTINES or not all(
        is_builtin(name, function) for name in _LIBRARY_ROUTINES
    ):
        return False
    changed = False
    for loop in hot_inner_loops(function):
        effects = effects_of(loop) if len(loop.blocks) == 1 else []
        if len(effects) == 1 and effects[0].op is ops.STORE and (counter := replaceable_counter(loop)):
            call = _emit_block_operation(loop, counter, effects[0])
            if call:
                context.remark(loop.where, "replaced", f"the loop is one {call.op.name.split('.')[-1]}")
                effects[0].erase()
                delete_loop(loop, counter)
                changed = True
    return changed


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
