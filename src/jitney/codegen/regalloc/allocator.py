"""Allocate registers in one forward walk over SSA form.

A value gets a register where it is defined and keeps it until it dies or is evicted; the victim is always
the value whose next use is farthest off. Nothing is ever undone, so time is linear. What makes the result
good is knowing enough beforehand (`lifetimes`): which register a value will be wanted in, whether it lives
across a call, and how crowded each loop is (`entries`). Afterwards `edges` reconciles the blocks and
`spills` places the stores. The scheme is that of Go's compiler. `checker` can judge the outcome.
"""

from __future__ import annotations

from jitney.codegen.code import NO_UNIT, Address, Move
from jitney.codegen.regalloc.edges import repair_edges
from jitney.codegen.regalloc.entries import enter_block
from jitney.codegen.regalloc.lifetimes import Lifetimes
from jitney.codegen.regalloc.moves import sequence_moves
from jitney.codegen.regalloc.registers import Registers
from jitney.codegen.regalloc.spills import Spills

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.backend import Backend
    from jitney.codegen.code import Demands, Instruction, MachineBlock, MachineFunction, Place, Virtual

_SOON = 12  # a value that is wanted again within this many instructions is worth loading, not folding


def allocate_registers(function: MachineFunction, backend: Backend) -> None:
    lifetimes = Lifetimes(function)
    function.units &= sum(backend.banks)
    if function.needs_frame_pointer:
        function.units &= ~(1 << backend.frame_pointer)
    backend.relieve_pressure(function, lifetimes.pressure)
    spills = Spills(function)
    registers = Registers(function, backend, spills, lifetimes.weights)
    walk = _Walk(registers)
    for block in function.order:
        walk.allocate_block(block)
    repair_edges(function, spills, function.units & (registers.used | ~backend.callee_saved))
    spills.settle()
    function.used_units = registers.used


class _Walk:
    def __init__(self, registers: Registers) -> None:
        self.registers = registers
        self.backend = registers.backend

    def allocate_block(self, block: MachineBlock) -> None:
        registers = self.registers
        registers.reserved = 0
        if block.loop and block.loop.header is not block:
            self._reserve(block.loop.header)
        enter_block(registers, block)
        if block.loop and block.loop.header is block:
            self._reserve(block)
        # An entry block that leaves callee-saved registers alone lets an early exit skip the prologue.
        registers.may_save = bool(block.preds)
        code = block.final
        for instruction in block.code:
            registers.now += 1
            if instruction.demands:
                self._meet_demands(instruction, instruction.demands)
            else:
                self._allocate(instruction, 0)
            code.append(instruction)
        block.at_exit = registers.unit_of

    def _reserve(self, header: MachineBlock) -> None:
        self.registers.reserved = sum([1 << unit for unit in header.at_entry.values()])

    def _allocate(self, instruction: Instruction, excluded: int, early: bool = False) -> None:
        """Place the operands and the results, outside the `excluded` units."""
        registers = self.registers
        unit_of, dying = registers.unit_of, instruction.dying
        tied = instruction.tied
        if tied and (instruction.commutes or tied not in dying):
            tied = self._avoid_copy(instruction, tied)
        try:
            instruction.places = [unit_of[value] for value in instruction.uses]
        except KeyError:
            self._load_operands(instruction, excluded)
        defs = instruction.defs
        if tied or early:
            busy = excluded
            for place in instruction.places:
                if place.__class__ is int:
                    busy |= 1 << place
            if tied:
                self._tie(instruction, tied, busy)
                defs = defs[1:]
            if early:
                excluded = busy
        for value in dying:
            unit = unit_of.pop(value, None)
            if unit is not None:
                registers.free |= 1 << unit
        if tied and (defs or instruction.defs[0] in dying):
            excluded |= 1 << instruction.defs[0].born  # type: ignore[operator]
        for value in defs:
            unit = registers.choose(value, excluded)
            excluded |= 1 << unit
            self._define(value, unit)
            if value in dying:
                registers.release(value)

    def _define(self, value: Virtual, unit: int) -> None:
        registers = self.registers
        registers.unit_of[value] = value.born = unit
        registers.free &= ~(1 << unit)
        registers.used |= 1 << unit
        if value.web and value.web.unit == NO_UNIT:
            value.web.unit = unit

    def _avoid_copy(self, instruction: Instruction, tied: Virtual) -> Virtual | None:
        """Tie an operand that dies here, or none at all, if the instruction allows. Returns the tied one."""
        unit_of, dying = self.registers.unit_of, instruction.dying
        is_spent = tied in dying and tied in unit_of
        if instruction.commutes:
            result = instruction.defs[0]
            web = result.web or (result.heir and result.heir.web)
            wanted = web.unit if web else result.hint
            for other in instruction.uses:
                is_better = other in dying and other in unit_of and (not is_spent or unit_of[other] == wanted)
                if is_better and self.backend.commute(instruction, other):
                    return other
        twin = self.backend.untied.get(instruction.name)
        if twin and not is_spent and tied in unit_of and all(value in unit_of for value in instruction.uses):
            result, *sources = instruction.operands
            if Address not in map(type, sources):
                instruction.name, instruction.operands, instruction.tied = (
                    twin,
                    (result, tied, *sources),
                    None,
                )
                instruction.uses.append(tied)
                return None
        return tied

    def _load_operands(self, instruction: Instruction, excluded: int) -> None:
        registers = self.registers
        unit_of = registers.unit_of
        for value in (*instruction.uses, instruction.tied):
            if value in unit_of:
                excluded |= 1 << unit_of[value]
        places: list[Place] = []
        may_fold = True
        for value in instruction.uses:
            if value not in unit_of:
                home = registers.spills.home(value)
                if may_fold and self._should_fold(instruction, value):
                    may_fold = False
                    places.append(home)
                    continue
                unit = registers.choose(value, excluded)
                excluded |= 1 << unit
                registers.occupy(value, unit)
                registers.code.append(Move(unit, home, value))
            places.append(unit_of[value])
        instruction.places = places

    def _should_fold(self, instruction: Instruction, value: Virtual) -> bool:
        """Whether to read an operand from memory, and leave it there."""
        registers = self.registers
        if value.recipe and not value.memory:
            return False
        if value not in instruction.dying and registers.spare() & value.allowed & ~registers.reserved:
            registers.now += 1
            is_wanted_again = registers.distance(value) < _SOON
            registers.now -= 1
            if is_wanted_again:
                return False
        return instruction.uses.count(value) == 1 and self.backend.reads_memory(instruction, value)

    def _tie(self, instruction: Instruction, tied: Virtual, busy: int) -> None:
        registers = self.registers
        result = instruction.defs[0]
        source = registers.place(tied)
        if isinstance(source, int) and tied in instruction.dying and result.allowed >> source & 1:
            del registers.unit_of[tied]
            unit = source
        else:
            unit = registers.choose(result, busy)
            if unit != source:
                registers.code.append(Move(unit, source, tied))
        self._define(result, unit)

    def _meet_demands(self, instruction: Instruction, demands: Demands) -> None:
        registers = self.registers
        written = demands.clobbers
        for _, unit in demands.outputs:
            written |= 1 << unit
        fixed = written
        for _, unit in demands.inputs:
            fixed |= 1 << unit
        if fixed:
            self._clear_fixed_units(instruction, demands, fixed, written)
        if demands.anywhere:
            dying, instruction.dying = instruction.dying, ()
            self._allocate(instruction, fixed)
            demands.found = [registers.place(value) for value in demands.anywhere]
            for value in dying:
                registers.release(value)
        elif instruction.uses or instruction.defs:
            self._allocate(instruction, fixed, demands.early)
        for value, unit in demands.outputs:
            self._define(value, unit)
            if value in instruction.dying:
                registers.release(value)
        registers.used |= fixed
        registers.may_save |= demands.is_call

    def _clear_fixed_units(
        self, instruction: Instruction, demands: Demands, fixed: int, written: int
    ) -> None:
        """In one parallel move, bring the inputs to their registers and all that must survive to safety."""
        registers = self.registers
        moves = []
        for value, unit in demands.inputs:
            source = registers.place(value)
            if source != unit:
                moves.append(Move(unit, source, value))
                written |= 1 << unit
        operands = (*instruction.uses, instruction.tied)
        for value in instruction.dying:
            if value not in operands:
                registers.release(value)
        threatened = [
            value
            for value, unit in registers.unit_of.items()
            if (written | (fixed if value in operands else 0)) >> unit & 1
            or (demands.is_call and not self.backend.preserved(value) >> unit & 1)
        ]
        if len(threatened) > 1:
            threatened.sort(key=registers.distance)
        for value in threatened:
            safe = (registers.spare() if registers.block.cold else registers.free) & value.allowed & ~fixed
            if demands.is_call:
                safe &= 0 if value.recipe else self.backend.preserved(value)
            if safe:
                unit = registers.best(value, safe)
                moves.append(Move(unit, registers.unit_of[value], value))
                registers.release(value)
                registers.occupy(value, unit)
            else:
                registers.evict(value)
        if moves:
            spare = registers.spare()
            for _, unit in demands.inputs:
                spare &= ~(1 << unit)
            registers.code += sequence_moves(moves, spare, registers.function)
