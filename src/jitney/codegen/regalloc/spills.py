"""Give values their slots, and choose where to store them.

A value never changes, so it can be stored either once, right after its definition, or at each point where
it loses its register. The allocator writes a store at each such point, and `settle` keeps whichever choice
runs less often. A value made in a hot loop is thus stored only on the rare path that calls, and one made
before the loop only before the loop.
"""

from __future__ import annotations

from collections import deque

from jitney.codegen.code import GENERAL, Instruction, Move
from jitney.ir.dominators import dominators

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import MachineBlock, MachineFunction, Place, Slot, Virtual
    from jitney.ir.values import Block

_SIZE_COST = 0.02  # what one more store costs in code size, counted in runs
_MOST_STORES = 8


class Spills:
    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        # For each value: a store, its weight, and the block that it lies in, unless that is an edge
        self.stores: dict[Virtual, list[tuple[Move, float, MachineBlock | None]]] = {}
        # Slots by size, each with the position that it is free from
        self.reusable: dict[int, deque[tuple[int, Slot]]] = {}

    def home(self, value: Virtual) -> Place:
        """Where a value is while it is in no register."""
        if value.recipe:
            return value
        if value.slot is None:
            value.slot = self._new_slot(value)
        return value.slot

    def _new_slot(self, value: Virtual) -> Slot:
        size = 8 if value.bank == GENERAL else max(value.size, 8)
        if web := value.web:
            web.slot = web.slot or self.function.add_slot(size, min(size, 16))
            return web.slot
        block = value.block
        if block is None or value in block.live_out or self.function.calls_returns_twice:
            return self.function.add_slot(size, min(size, 16))
        used = self.reusable.setdefault(size, deque())
        is_free = used and used[0][0] < value.start
        slot = used.popleft()[1] if is_free else self.function.add_slot(size, min(size, 16))
        used.append((block.end, slot))
        return slot

    def store(self, value: Virtual, unit: int, weight: float, block: MachineBlock | None) -> list[Move]:
        """What must happen when a live value loses its register."""
        if value.recipe or not isinstance(value.born, int):
            return []
        move = Move(self.home(value), unit, value)
        self.stores.setdefault(value, []).append((move, weight, block))
        return [move]

    def settle(self) -> None:
        at_birth: dict[MachineBlock, dict[Virtual, Move]] = {}
        for value, stores in self.stores.items():
            assert value.block
            if self._drop_repeats(stores) > value.block.weight + _SIZE_COST:
                for move, _, _ in stores:
                    move.needed = False
                at_birth.setdefault(value.block, {})[value] = Move(self.home(value), value.born, value)
        for block, moves in at_birth.items():
            code, block.final = block.final, [moves[phi] for phi, _ in block.phis if phi in moves]
            for step in code:
                block.final.append(step)
                if isinstance(step, Instruction):
                    outputs = [value for value, _ in step.demands.outputs] if step.demands else ()
                    block.final += [moves[value] for value in (*step.defs, *outputs) if value in moves]

    def _drop_repeats(self, stores: list[tuple[Move, float, MachineBlock | None]]) -> float:
        """Mark the stores that an earlier one always precedes, and return the cost of the others."""
        if len(stores) == 1:
            return stores[0][1] + _SIZE_COST
        tree = dominators(self.function.source)
        kept: list[Block] = []
        cost = 0.0
        for move, weight, block in stores:
            source = block and block.source
            if source and any(tree.dominates(earlier, source) for earlier in kept):
                move.needed = False
                continue
            cost += weight + _SIZE_COST
            if source:
                kept.append(source)
                if len(kept) > _MOST_STORES:
                    return float("inf")
        return cost
