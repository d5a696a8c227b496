"""Remove the writes that nothing can read.

A write is dead if it goes to a local that is never read, or if on every path its bytes are written again, or
its stack slot ends, before anything may read them. A backward walk carries a short list of the places that
are about to be overwritten; it does not follow back edges. A check that may fail counts as a read, because
whoever catches the failure sees all earlier writes.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.dominators import reverse_postorder
from jitney.ir.flags import VOLATILE
from jitney.ir.ops import ALLOCA, MEMCPY, MEMMOVE, MEMSET, PTR_ADD, STORE
from jitney.opt.memory.alias import UNKNOWN_SIZE, Aliases, Place
from jitney.opt.operations import ANY_CALL, always_returns
from jitney.opt.ssa.construct import fixed_slots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_MOST_PLACES = 12
_WRITES = (STORE, MEMCPY, MEMMOVE, MEMSET)


def remove_dead_stores(function: Function, context: Context) -> bool:
    slots = fixed_slots(function)
    dead = [write for slot in slots for write in _writes_if_never_read(slot)]
    for write in dead:
        write.erase()
    changed = bool(dead)

    aliases = Aliases()
    ending = [aliases.place_at(slot, slot.args[0].aux) for slot in slots[:_MOST_PLACES]]
    doomed_at_start: dict[Block, list[Place]] = {}
    for block in reversed(reverse_postorder(function)):
        if block.succs:
            doomed, *others = (doomed_at_start.get(succ, []) for succ in block.succs)
            for other in others:
                doomed = [place for place in doomed if _is_doomed(place, other)]
        else:
            doomed = ending if block.values[-1].op is ops.RETURN else []
        for value in reversed(block.values):
            op = value.op
            if op.pure:
                continue
            if op in _WRITES and not value.flags & VOLATILE:
                place = aliases.place(value)
                if _is_doomed(place, doomed):
                    value.erase()
                    changed = True
                    continue
                if place.size != UNKNOWN_SIZE:
                    doomed = [*doomed[1 - _MOST_PLACES :], place]
            if doomed and (op is not STORE or value.flags & VOLATILE):
                doomed = _still_doomed(value, doomed, aliases)
        doomed_at_start[block] = doomed
    return changed


def _is_doomed(place: Place, doomed: list[Place]) -> bool:
    """A read that passes for harmless because of the later write's `tbaa` tag may match this one's."""
    return any(
        later.covers(place) and later.tag in (None, place.tag) for later in doomed if later.base is place.base
    )


def _still_doomed(value: Value, doomed: list[Place], aliases: Aliases) -> list[Place]:
    if (value.op in ANY_CALL and not always_returns(value)) or value.flags & VOLATILE:
        doomed = [place for place in doomed if place.root.op is ALLOCA]
    return [place for place in doomed if not aliases.may_read(value, place)]


def _writes_if_never_read(slot: Value) -> list[Value]:
    writes = []
    addresses = [slot]
    for address in addresses:
        for user in address.users:
            if user.op is PTR_ADD:
                addresses.append(user)
            elif user.op in _WRITES and user.args[1] is not address and not user.flags & VOLATILE:
                writes.append(user)
            else:
                return []
    return writes
