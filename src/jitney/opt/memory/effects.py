"""Infer what a function can do, so that calls to it get in the way less.

A function that only reads memory does not make its callers load again; one that also always returns can be
dropped if its result is unused; one that never unwinds needs no landing pad; one that keeps no pointer lets
the caller's locals stay private. Only callees that the driver has looked at are known.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import (
    ARGUMENT_MEMORY,
    NO_MEMORY,
    NO_RETURN,
    NO_UNWIND,
    NOCAPTURE,
    READ_ONLY,
    RETURNS_TWICE,
    VOLATILE,
    WILL_RETURN,
)
from jitney.ir.loops import loops
from jitney.ir.module import REPLACEABLE_LINKAGES, Function
from jitney.ir.ops import ALLOCA, CALL, INVOKE, LOAD, PARAM, STORE
from jitney.opt.memory.alias import Aliases, is_read_only
from jitney.opt.operations import ANY_CALL, COMES_BACK, ignores_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.opt.passes import Context

_ABOUT_MEMORY = NO_MEMORY | READ_ONLY | ARGUMENT_MEMORY
_HARMLESS = _ABOUT_MEMORY | COMES_BACK


def mark_calls(function: Function, context: Context) -> bool:
    """Put what is known of each callee on the calls to it."""
    known, opaque = context.optimizer.inferred_flags, context.optimizer.opaque
    changed = False
    for block in function.blocks:
        for value in block.values:
            if value.op is CALL or value.op is INVOKE:
                callee = value.args[0]
                if (
                    isinstance(callee, Function)
                    and callee not in opaque
                    and known.get(callee.name, 0) & ~value.call_flags()
                ):
                    value.flags |= known[callee.name]
                    changed = True
    return changed


def infer_effects(function: Function, context: Context) -> bool:
    if function.linkage in REPLACEABLE_LINKAGES:
        return False
    aliases = Aliases()
    flags = _HARMLESS
    for block in function.blocks:
        for value in block.values:
            op = value.op
            if op.reads or op.writes or op.fails:
                flags &= _allowed_by(value, aliases)
        if not flags:
            break
    if flags & WILL_RETURN and _has_cycle(function):
        flags &= ~WILL_RETURN
    if all(block.values[-1].op is not ops.RETURN for block in function.blocks):
        flags = flags & NO_UNWIND | NO_RETURN
    pointers = [param for param in function.params if param.type.lane.is_ptr]
    if pointers and function.signature.fixed is None and not any(map(aliases.escapes, pointers)):
        flags |= NOCAPTURE
    context.optimizer.inferred_flags[function.name] = flags
    return False


def _has_cycle(function: Function) -> bool:
    return len(function.blocks) > 1 and (bool(loops(function).all) or loops(function).irreducible)


def _allowed_by(value: Value, aliases: Aliases) -> int:
    """The flags that a function with this instruction can still have."""
    op, args = value.op, value.args
    if op in ANY_CALL:
        flags = value.call_flags()
        if flags & (RETURNS_TWICE | VOLATILE):
            return 0
        if ignores_memory(value):
            return flags | _ABOUT_MEMORY
        if not flags & ARGUMENT_MEMORY:
            return flags & ~NO_MEMORY
        allowed = flags | _ABOUT_MEMORY
        for arg in args[op is not ops.INTRINSIC :]:
            if arg.type.lane.is_ptr:
                allowed &= _allowed_by_access(aliases.root(arg), not flags & READ_ONLY)
        return allowed
    if value.flags & VOLATILE:
        return NO_UNWIND
    if op is LOAD or op is STORE or op is ops.MEMSET:
        return _allowed_by_access(aliases.root(args[0]), op.writes)
    if op is ops.MEMCPY or op is ops.MEMMOVE:
        target, source = aliases.root(args[0]), aliases.root(args[1])
        return _allowed_by_access(target, writes=True) & _allowed_by_access(source, writes=False)
    return 0


def _allowed_by_access(root: Value, writes: bool) -> int:
    if root.op is ALLOCA or (is_read_only(root) and not writes):
        return _HARMLESS
    return COMES_BACK | (0 if writes else READ_ONLY) | (ARGUMENT_MEMORY if root.op is PARAM else 0)
