"""Hand what one iteration stores to the next in a register, where the next would load it straight back.

    loop: a[i] = a[i - 1] + x        becomes        t = a[first - 1]; loop: t = t + x; a[i] = t

Running totals and dynamic programs wait for that load in every iteration. The stores stay. A walk through the
body follows what is known to lie at the load's next address; if that is known at the latch, it feeds a phi.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.dominators import dominators
from jitney.ir.flags import VOLATILE
from jitney.ir.loops import loops
from jitney.opt.loops.hoist import sure_to_run
from jitney.opt.loops.induction import Affine, Evolution, builder_before
from jitney.opt.loops.shape import hot_inner_loops
from jitney.opt.memory.alias import Aliases
from jitney.opt.operations import accessed_type
from jitney.opt.ssa.repair import Definitions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.dominators import Dominators
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

_MOST_CARRIED = 4  # each takes a register
_LARGEST_LOOP = 200


def carry_stores(function: Function, context: Context) -> bool:
    candidates = [loop for loop in hot_inner_loops(function) if _is_candidate(loop)]
    if not candidates or loops(function).irreducible:
        return False
    tree = dominators(function)
    changed = False
    for loop in candidates:
        aliases = Aliases()
        if _reads_what_it_writes(loop, aliases) and _Carrier(loop, aliases).run(tree):
            context.remark(loop.where, "carried", "what one iteration stores reaches the next in a register")
            changed = True
    return changed


def _is_candidate(loop: SimpleLoop) -> bool:
    """A latch with a probability belongs to the remainder of a vector loop, which carries nothing."""
    return loop.latch.values[-1].aux is None and loop.size() <= _LARGEST_LOOP


def _reads_what_it_writes(loop: SimpleLoop, aliases: Aliases) -> bool:
    """A quick look, at objects only, which spares most loops the analysis of their addresses."""
    accesses = list(filter(_is_plain_access, loop.instructions()))
    written = {aliases.root(access.args[0]) for access in accesses if access.op is ops.STORE}
    return any(access.op is ops.LOAD and aliases.root(access.args[0]) in written for access in accesses)


def _is_plain_access(value: Value) -> bool:
    if value.op not in (ops.LOAD, ops.STORE) or value.flags & VOLATILE:
        return False
    type = accessed_type(value)
    return not (type.is_vector or type.is_aggregate)


class _Carrier:
    __slots__ = ("loop", "aliases", "addresses")

    def __init__(self, loop: SimpleLoop, aliases: Aliases) -> None:
        self.loop = loop
        self.aliases = aliases
        evolution = Evolution(loop)
        self.addresses = {
            access: moves
            for access in loop.instructions()
            if _is_plain_access(access) and (moves := evolution.affine(access.args[0]))
        }

    def run(self, tree: Dominators) -> bool:
        loads = [
            access for access in self.addresses if access.op is ops.LOAD and self._follows_a_store(access)
        ]
        if not loads:
            return False
        reached = sure_to_run(self.loop, tree)
        carried = [self._carry(load) for load in loads[:_MOST_CARRIED] if load in reached]
        return any(carried)

    def _next_address(self, load: Value) -> Affine:
        moves = self.addresses[load]
        return Affine(moves.start.plus(moves.stride), moves.stride)

    def _distance(self, access: Value, address: Affine) -> int | None:
        """How far past an address an access is, if that is the same in every iteration."""
        if access not in self.addresses:
            return None
        gap = self.addresses[access].plus(address, -1)
        return gap.start.offset if gap.stride.is_zero() and not gap.start.terms else None

    def _is_at(self, access: Value, load: Value, address: Affine) -> bool:
        return self._distance(access, address) == 0 and accessed_type(access) is load.type

    def _follows_a_store(self, load: Value) -> bool:
        following = self._next_address(load)
        return not following.stride.is_zero() and any(
            access.op is ops.STORE and self._is_at(access, load, following) for access in self.addresses
        )

    def _may_overwrite(self, value: Value, load: Value, address: Affine) -> bool:
        if not (value.op.writes or value.flags & VOLATILE):
            return False
        distance = self._distance(value, address)
        if distance is not None and abs(distance) < 1 << 62:  # it is only known modulo 2**64
            return -accessed_type(value).store_size < distance < load.type.store_size
        return self.aliases.may_write(value, self.aliases.anywhere_near(load.args[0], load.aux.tag))

    def _last_accesses(self, load: Value) -> dict[Block, Value] | None:
        """Each block's last access to the load's next address, if on every path one holds to the latch."""
        loop, following = self.loop, self._next_address(load)
        last: dict[Block, Value] = {}
        known: set[Block] = set()  # at whose end the value is known
        for block in loop.blocks:
            is_known = block is not loop.header and known.issuperset(block.preds)
            for value in block.values:
                if value.op is not ops.DEAD and self._is_at(value, load, following):
                    last[block], is_known = value, True
                elif self._may_overwrite(value, load, following):
                    is_known = False
            if is_known:
                known.add(block)
        return last if loop.latch in known else None

    def _carry(self, load: Value) -> bool:
        loop, address = self.loop, self.addresses[load]
        body = loop.instructions()
        if any(self._may_overwrite(value, load, address) for value in body[: body.index(load)]):
            return False
        last = self._last_accesses(load)
        build = builder_before(loop)
        if last is None or not (start := address.start.emit(build)).type.is_ptr:
            return False
        phi = loop.add_phi(build.load(load.type, start, load.aux))
        load.replace(phi)
        held = {block: access.args[1] if access.op is ops.STORE else access for block, access in last.items()}
        cell = Definitions(phi.type, held)
        loop.set_following(phi, cell.at_end(loop.latch))
        cell.finish()
        return True
