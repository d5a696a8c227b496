"""What the shared code generator asks of a target. `targets/<arch>/lower/backend.py` subclasses it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from jitney.codegen.code import Instruction, MachineFunction, Virtual
    from jitney.codegen.legalize.legality import Legality
    from jitney.codegen.selector import Selector
    from jitney.codegen.symbols import Symbols
    from jitney.codegen.writer import Writer
    from jitney.ir.module import Function
    from jitney.machine import Machine
    from jitney.mc.target import InstructionSet


class Backend:
    isa: InstructionSet
    legality: Legality
    banks: tuple[int, ...]  # the allocatable units of each bank, up to the last that the machine has
    callee_saved: int
    few_units: int  # just enough for every rule: JITNEY_STRESS=registers allows only these
    frame_pointer: int  # its unit
    # Two-address instructions that have a three-address twin, which is better than a copy. The twin takes
    # the tied value as its second operand, and no memory.
    untied: Mapping[str, str]

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def selector(self, function: Function, symbols: Symbols) -> Selector:
        raise NotImplementedError

    def writer(self, function: MachineFunction, symbols: Symbols) -> Writer:
        raise NotImplementedError

    def preserved(self, value: Virtual) -> int:
        """The units in which this value survives a call."""
        return self.callee_saved

    def commute(self, instruction: Instruction, other: Virtual) -> bool:
        """Rewrite an instruction that `commutes` so that `other`, one of its uses, is the tied one."""
        return False

    def reads_memory(self, instruction: Instruction, value: Virtual) -> bool:
        """Whether the instruction can read this use of it straight from a slot or a constant pool."""
        return False

    def relieve_pressure(self, function: MachineFunction, pressure: list[int]) -> None:
        """A chance to allow more registers, given the most values of each bank that are live at once."""
