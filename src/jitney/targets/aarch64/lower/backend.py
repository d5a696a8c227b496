"""AArch64, as the shared code generator sees it."""

from __future__ import annotations

from jitney.codegen.backend import Backend
from jitney.targets.aarch64.isa.target import ISA
from jitney.targets.aarch64.lower import calls, control, floats, integers, units
from jitney.targets.aarch64.lower.conditions import OVERFLOW_TESTS
from jitney.targets.aarch64.lower.flags import drop_repeated_comparisons
from jitney.targets.aarch64.lower.legality import legality
from jitney.targets.aarch64.lower.pairs import pair_accesses
from jitney.targets.aarch64.lower.selector import AArch64Selector
from jitney.targets.aarch64.lower.writer import AArch64Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import MachineBlock, MachineFunction, Virtual
    from jitney.codegen.symbols import Symbols
    from jitney.ir.module import Function
    from jitney.machine import Machine

__all__ = ["BACKEND", "control", "floats", "integers"]  # importing these fills in the rules


class _Selector(AArch64Selector):
    convention = calls.AAPCS64
    overflow_tests = {test: row[0] for test, row in OVERFLOW_TESTS.items()}  # noqa: RUF012

    def polish(self, block: MachineBlock) -> None:
        drop_repeated_comparisons(block)
        pair_accesses(block)


class AArch64Backend(Backend):
    isa = ISA
    banks = (units.GENERAL_UNITS, units.VECTOR_UNITS, 0)
    callee_saved = units.SAVED_GENERAL | units.SAVED_VECTORS
    frame_pointer = units.X29
    few_units = 0x3FF | 1 << units.X19 | 0xFF << units.V0
    untied = {}  # noqa: RUF012

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.legality = legality(machine)

    def selector(self, function: Function, symbols: Symbols) -> AArch64Selector:
        return _Selector(self, function, symbols)

    def writer(self, function: MachineFunction, symbols: Symbols) -> AArch64Writer:
        return AArch64Writer(self, function, symbols)

    def preserved(self, value: Virtual) -> int:
        """A callee saves only the low halves of v8 to v15."""
        return self.callee_saved if value.size <= 8 else 0


BACKEND = AArch64Backend
