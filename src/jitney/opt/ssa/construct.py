"""Turn stack slots into SSA values.

A slot qualifies if it is only loaded and stored, always as one type. It needs a phi on the iterated
dominance frontier of its stores (Cytron and others, 1991), but only where it is live, so the form is pruned.
Sets of slots are the bits of Python integers, so all slots are handled at once. One walk down the dominator
tree then replaces each load with the value last stored.
"""

from __future__ import annotations

from jitney.ir.dominators import dominators
from jitney.ir.flags import VOLATILE
from jitney.ir.ops import ALLOCA, CONST, LOAD, PHI, STORE
from jitney.ir.values import Value, undef
from jitney.opt.ssa.phis import remove_trivial_phis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.dominators import Dominators
    from jitney.ir.module import Function
    from jitney.ir.types import Type
    from jitney.ir.values import Block
    from jitney.opt.passes import Context


def fixed_slots(function: Function) -> list[Value]:
    return [value for value in function.blocks[0].values if value.op is ALLOCA and value.args[0].op is CONST]


def held_type(slot: Value) -> Type | None:
    """The one type that a slot is loaded and stored as, if nothing else is done with it."""
    held = None
    for user in slot.users:
        if user.op is LOAD:
            type = user.type
        elif user.op is STORE and user.args[1] is not slot:
            type = user.args[1].type
        else:
            return None
        if user.flags & VOLATILE or (held is not None and type is not held):
            return None
        held = type
    return held


def build_ssa(function: Function, context: Context) -> bool:
    types = {slot: type for slot in fixed_slots(function) if (type := held_type(slot))}
    if not types:
        return False
    construction = _Construction(function, types)
    construction.find_accesses()
    construction.place_phis(construction.find_live_slots())
    construction.rename()
    for slot in types:
        slot.erase()
    return True


class _Construction:
    def __init__(self, function: Function, types: dict[Value, Type]) -> None:
        self.tree: Dominators = dominators(function)
        self.types = types
        self.accesses: dict[Block, list[Value]] = {}
        self.stored: dict[Block, int] = {}
        self.exposed: dict[Block, int] = {}  # the slots that a block loads before it stores them
        self.numbered: list[Value] = []  # by bit; slots that are only used within blocks have none
        self.phis: dict[Block, list[tuple[Value, Value]]] = {}  # each with its slot

    def find_accesses(self) -> None:
        types = self.types
        bits: dict[Value, int] = {}
        stores: dict[Block, set[Value]] = {}
        for block in self.tree.order:
            accesses = self.accesses[block] = [
                value
                for value in block.values
                if (value.op is LOAD or value.op is STORE) and value.args[0] in types
            ]
            stored = stores[block] = set()
            exposed = 0
            for access in accesses:
                slot = access.args[0]
                if access.op is STORE:
                    stored.add(slot)
                elif slot not in stored:
                    exposed |= 1 << bits.setdefault(slot, len(bits))
            self.exposed[block] = exposed
        for block, stored in stores.items():
            self.stored[block] = sum([1 << bits[slot] for slot in stored if slot in bits]) if stored else 0
        self.numbered = list(bits)

    def find_live_slots(self) -> dict[Block, int]:
        """The slots that are live at the start of each block."""
        live = dict(self.exposed)
        stored = self.stored
        pending = dict.fromkeys(self.tree.order)
        while pending:
            block, _ = pending.popitem()
            needed = live[block]
            if needed:
                for pred in block.preds:
                    grown = live[pred] | (needed & ~stored[pred])
                    if grown != live[pred]:
                        live[pred] = grown
                        pending[pred] = None
        return live

    def place_phis(self, live: dict[Block, int]) -> None:
        frontiers = self.tree.frontiers()
        merged: dict[Block, int] = {}
        defined = dict(self.stored)
        pending = {block: None for block in reversed(self.tree.order) if defined[block]}
        while pending:
            block, _ = pending.popitem()
            for join in frontiers[block]:
                if wanted := defined[block] & live[join]:
                    merged[join] = merged.get(join, 0) | wanted
                    if wanted & ~defined[join]:
                        defined[join] |= wanted
                        pending[join] = None
        for join, slots in merged.items():
            made = self.phis[join] = []
            while slots:
                lowest = slots & -slots
                slots ^= lowest
                slot = self.numbered[lowest.bit_length() - 1]
                phi = Value(PHI, self.types[slot], [], None, 0, join, join.values[0].where)
                phi.name = slot.name
                join.phis.append(phi)
                made.append((phi, slot))

    def rename(self) -> None:
        current = {slot: undef(type) for slot, type in self.types.items()}
        phis, children = self.phis, self.tree.children
        brought: dict[tuple[Block, Block], list[Value]] = {}  # what each edge gives to the new phis
        stack: list[Block | dict[Value, Value]] = [self.tree.order[0]]
        while stack:
            block = stack.pop()
            if isinstance(block, dict):  # leaving a subtree: what its root overwrote
                current.update(block)
                continue
            overwritten = {}
            for phi, slot in phis.get(block, ()):
                overwritten[slot] = current[slot]
                current[slot] = phi
            for access in self.accesses[block]:
                slot = access.args[0]
                if access.op is LOAD:
                    access.replace_uses(current[slot])
                else:
                    if slot not in overwritten:
                        overwritten[slot] = current[slot]
                    current[slot] = access.args[1]
                access.erase()
            for succ in block.succs:
                if succ in phis:
                    brought[block, succ] = [current[slot] for _, slot in phis[succ]]
            if overwritten:
                stack.append(overwritten)
            stack += children[block]
        for join, made in phis.items():
            for (phi, _), args in zip(made, zip(*[brought[pred, join] for pred in join.preds])):
                phi.set_args(list(args))
        remove_trivial_phis([phi for made in phis.values() for phi, _ in made])
