"""Keep a memory cell in a register for the length of a loop.

    loop: *p = *p + x        becomes        t = *p; loop: t = t + x; *p = t

The address must not change, and no other write in the loop may touch the cell. Its loads then always go. Its
stores move to the exits only if nothing else in the loop could see the cell, by reading it or by failing,
and only if one of them was sure to run: another thread may own memory that the program never writes.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.dominators import dominators
from jitney.ir.edit import split_edge
from jitney.ir.flags import VOLATILE
from jitney.opt.loops.hoist import MOST_WRITERS, sure_to_run, writers_in
from jitney.opt.loops.induction import builder_before
from jitney.opt.loops.shape import hot_inner_loops
from jitney.opt.loops.sweeps import moves_away
from jitney.opt.memory.alias import Aliases, can_load_early
from jitney.opt.operations import accessed_type, always_returns
from jitney.opt.ssa.repair import Definitions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.dominators import Dominators
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

_MOST_CELLS = 8
_SPARE_VECTOR_REGISTERS = 6


def promote_cells(function: Function, context: Context) -> bool:
    changed = False
    candidates = list(hot_inner_loops(function))
    tree = dominators(function)
    for loop in candidates:
        writers = writers_in(loop)
        cells = {
            store.args[0]: store
            for store in writers
            if store.op is ops.STORE and store.args[0].block not in loop.blocks
        }
        if len(writers) <= MOST_WRITERS:
            all_vectors = all(store.args[1].type.is_vector for store in cells.values())
            most = context.machine.vector_registers - _SPARE_VECTOR_REGISTERS if all_vectors else _MOST_CELLS
            for store in list(cells.values())[:most]:
                where = store.where
                if _promote(loop, store, tree):
                    context.remark(where, "hoisted", "a memory cell is kept in a register during the loop")
                    changed = True
    return changed


def _promote(loop: SimpleLoop, store: Value, tree: Dominators) -> bool:
    aliases = Aliases()
    address, type, place = store.args[0], store.args[1].type, aliases.place(store)
    accesses: list[Value] = []
    observed = False
    for value in loop.instructions():
        if value.op in (ops.LOAD, ops.STORE) and value.args[0] is address:
            if value.flags & VOLATILE or accessed_type(value) is not type or type.is_aggregate:
                return False
            accesses.append(value)
        elif not value.op.pure:
            if aliases.may_write(value, place) and not moves_away(loop, value, store, aliases):
                return False
            if not observed:
                reads = aliases.may_read(value, place) and not moves_away(loop, value, store, aliases)
                observed = reads or not always_returns(value)
    loads = [access for access in accesses if access.op is ops.LOAD]
    certain = [access for access in sure_to_run(loop, tree) if access in accesses]
    sinks = not observed and any(access.op is ops.STORE for access in certain)
    sinks = sinks and all(block.values[-1].op in (ops.JUMP, ops.BRANCH, ops.SWITCH) for block in loop.blocks)
    if not sinks and not (loads and (certain or can_load_early(loads[0]))):
        return False

    at_end = {loop.preheader: builder_before(loop).load(type, address, store.aux)}
    at_end.update((access.block, access.args[1]) for access in accesses if access.op is ops.STORE)
    cell = Definitions(type, at_end)
    if sinks:
        for block, succ in loop.natural.exits():
            middle = split_edge(block, succ)
            Builder(middle).before_terminator(middle).store(address, cell.at_end(block), store.aux)
    latest: dict[Block, Value] = {}
    for access in accesses:
        if access.op is ops.STORE:
            latest[access.block] = access.args[1]
        else:
            # A stored value may be one of these loads, so each stays as a copy until all is settled.
            access.become(ops.FREEZE, [latest.get(access.block) or cell.at_start(access.block)])
    cell.finish()
    for access in accesses:
        if access.op is ops.FREEZE:
            access.replace(access.args[0])
        elif sinks:
            access.erase()
    return True
