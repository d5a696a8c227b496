"""The allocator's view of the machine at one point: who holds each register, and whom to evict."""

from __future__ import annotations

from bisect import bisect_left

from jitney.codegen.code import NO_UNIT
from jitney.codegen.regalloc.moves import lowest_unit
from jitney.errors import CompileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.backend import Backend
    from jitney.codegen.code import Instruction, MachineBlock, MachineFunction, Move, Place, Virtual
    from jitney.codegen.regalloc.spills import Spills

_NEVER = 1 << 40
_LOOP_EXIT = 1 << 20  # the distance that leaving a loop counts for
_WORTH_SAVING = 0.2  # the calls, for each entry to the function, that repay one more callee-saved register


class Registers:
    def __init__(
        self, function: MachineFunction, backend: Backend, spills: Spills, weights: list[float]
    ) -> None:
        self.function = function
        self.backend = backend
        self.spills = spills
        self.weights = weights
        self.unit_of: dict[Virtual, int] = {}
        self.free = function.units
        self.used = 0  # every unit that has ever held a value
        self.reserved = 0  # what the next turn of the loop will want
        self.block = function.order[0]
        self.now = 0
        self.code: list[Instruction | Move] = []
        self.may_save = False  # whether values may start out in callee-saved registers

    def enter(self, block: MachineBlock, holding: dict[Virtual, int]) -> None:
        self.block, self.now, self.code = block, block.start, block.final
        self.unit_of = holding
        free = self.function.units
        for unit in holding.values():
            free ^= 1 << unit
        self.free = free

    def place(self, value: Virtual) -> Place:
        unit = self.unit_of.get(value)
        return self.spills.home(value) if unit is None else unit

    def occupy(self, value: Virtual, unit: int) -> None:
        self.unit_of[value] = unit
        self.free &= ~(1 << unit)
        self.used |= 1 << unit

    def release(self, value: Virtual) -> None:
        unit = self.unit_of.pop(value, None)
        if unit is not None:
            self.free |= 1 << unit

    def evict(self, value: Virtual) -> None:
        self.code += self.spills.store(value, self.unit_of[value], self.block.weight, self.block)
        self.release(value)

    def spare(self) -> int:
        """The free units that can be used without one more register to save."""
        return self.free & (self.used | ~self.backend.callee_saved)

    def choose(self, value: Virtual, excluded: int = 0) -> int:
        """The best register for a value, made free if need be."""
        free = self.free & value.allowed & ~excluded
        return self.best(value, free) if free else self._make_room(value.allowed & ~excluded)

    def best(self, value: Virtual, free: int) -> int:
        web = value.web or (value.heir and value.heir.web)
        if web and web.unit != NO_UNIT and free >> web.unit & 1:
            return web.unit
        if value.avoid:
            free = free & ~value.avoid or free
        if value.call_weight and self.may_save and not value.recipe:
            safe = free & self.backend.preserved(value)
            free = safe & self.used or (safe if value.call_weight >= _WORTH_SAVING else 0) or free
        if value.hint != NO_UNIT and free >> value.hint & 1:
            return value.hint
        return lowest_unit(free & ~self.reserved or free)

    def _make_room(self, candidates: int) -> int:
        holders = [value for value, unit in self.unit_of.items() if candidates >> unit & 1]
        if not holders:
            source = self.function.source
            raise source.module.error(
                CompileError,
                source.where,
                f"an instruction in @{source.name} needs more registers than the machine has",
                "give its inline assembly fewer register operands",
            )
        victim = max(holders, key=self.distance)
        unit = self.unit_of[victim]
        self.evict(victim)
        return unit

    def distance(self, value: Virtual) -> float:
        """How far off the next use is. Rare uses, and those beyond the loop, count as farther."""
        positions, now, block = value.positions, self.now, self.block
        index = bisect_left(positions, now)
        upcoming = positions[index] if index < len(positions) else _NEVER
        # A constant needs no store, and most need no load either.
        cheap = 1 if not value.recipe else 3 if value.memory else 64
        if upcoming <= block.end:
            return (upcoming - now) * cheap
        distance = 0
        loop = block.loop
        while loop and upcoming > loop.end:
            if value.start < loop.start:
                first = bisect_left(positions, loop.start)
                if first < index:
                    upcoming = positions[first]
                    distance += loop.end - loop.start
                    break
            distance += _LOOP_EXIT
            loop = loop.parent
        if upcoming == _NEVER:
            return _NEVER
        rarity = block.weight / (self.weights[upcoming] + 1e-9)
        return (distance + upcoming - now) * cheap * min(max(rarity, 1.0), 64.0)
