"""x86-64, as the shared code generator sees it."""

from __future__ import annotations

from jitney.codegen.backend import Backend
from jitney.codegen.code import GENERAL, VECTOR, Address, Virtual
from jitney.mc.operands import Memory
from jitney.mc.target import EncodingError
from jitney.targets.x86_64.isa.forms import EVEX
from jitney.targets.x86_64.isa.registers import Mask
from jitney.targets.x86_64.isa.selection import choose
from jitney.targets.x86_64.isa.target import ISA
from jitney.targets.x86_64.lower import calls, control, units
from jitney.targets.x86_64.lower.conditions import NEGATED, OVERFLOW_TESTS, conversions_guarded_by
from jitney.targets.x86_64.lower.flags import reuse_flags
from jitney.targets.x86_64.lower.legality import legality
from jitney.targets.x86_64.lower.selector import X86Selector
from jitney.targets.x86_64.lower.writer import X86Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.codegen.code import Instruction, MachineFunction, Sizes
    from jitney.codegen.symbols import Symbols
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.machine import Machine

__all__ = ["BACKEND", "control"]  # importing that fills in its rules

# With a memory operand, these mean something else.
_REGISTERS_ONLY = frozenset(("bt", "movss", "movsd", "insertps", "vinsertps"))
_SAMPLE_UNITS = (units.RBX, units.XMM0 + 1, units.K0 + 1)


class _Selector(X86Selector):
    convention = calls.SYSTEM_V
    polish = staticmethod(reuse_flags)
    overflow_tests = {test: row[0] for test, row in OVERFLOW_TESTS.items()}  # noqa: RUF012

    def by_products(self, test: Value) -> list[Value]:
        return super().by_products(test) or conversions_guarded_by(test)


class X86Backend(Backend):
    isa = ISA
    callee_saved = units.CALLEE_SAVED
    frame_pointer = units.RBP
    few_units = sum((
        (1 << units.R10) - 1, 1 << units.R11, 1 << units.RBX, 0xFF << units.XMM0, 0x1E << units.K0, 7 << units.ST0,
    ))  # fmt: skip
    untied = {"add": "sum"}  # noqa: RUF012

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.legality = legality(machine)
        self.has_evex = "avx512vl" in machine.features
        self.banks = (units.GENERAL_UNITS, units.LOW_VECTOR_UNITS, units.MASK_UNITS, units.X87_UNITS)
        self.schemes: dict[tuple[object, ...], int | None] = {}

    def selector(self, function: Function, symbols: Symbols) -> X86Selector:
        return _Selector(self, function, symbols)

    def writer(self, function: MachineFunction, symbols: Symbols) -> X86Writer:
        return X86Writer(self, function, symbols)

    def commute(self, instruction: Instruction, other: Virtual) -> bool:
        name, tied, (result, *sources) = instruction.name, instruction.tied, instruction.operands
        if other not in sources or isinstance(sources[-1], list) or tied is None:
            return False
        if "231" in name:
            # The digits say which operands are multiplied and which is added.
            factor = sources[1] if other is sources[0] else sources[0]
            order, sources = ("132", [tied, factor]) if _prefers_memory(factor) else ("213", [factor, tied])
            name = name.replace("231", order)
        elif sources[0] is other:
            sources[0] = tied
            if name.startswith("cmov"):
                name = "cmov" + NEGATED[name[4:]]
        else:
            return False
        instruction.name, instruction.operands, instruction.tied = name, (result, *sources), other
        instruction.uses[instruction.uses.index(other)] = tied
        return True

    def reads_memory(self, instruction: Instruction, value: Virtual) -> bool:
        name, operands, sizes = (
            instruction.name.removesuffix(".flags"),
            instruction.operands,
            instruction.sizes,
        )
        if name == "index":
            return True
        is_expanded = name in X86Writer.expanders or name.startswith("x87.")
        if name in _REGISTERS_ONLY or is_expanded or not name or value not in operands:
            return False
        index = operands.index(value)
        size = (sizes if isinstance(sizes, int) else sizes[index]) or value.size
        if Address in map(type, operands) or (value.bank != GENERAL and size > value.size):
            return False
        scheme = self._scheme(name, sizes, operands, index, _SAMPLE_UNITS)
        return scheme is not None and (self.has_evex or scheme != EVEX or size == 64)

    def relieve_pressure(self, function: MachineFunction, pressure: list[int]) -> None:
        """xmm16 to xmm31 suit only the values whose instructions all have an EVEX form."""
        if (
            not self.has_evex
            or pressure[VECTOR] < 16
            or function.units & units.LOW_VECTOR_UNITS != units.LOW_VECTOR_UNITS
        ):
            return
        function.units |= units.HIGH_VECTOR_UNITS
        high = (units.RBX, units.XMM0 + 16, units.K0 + 1)
        for value in function.virtuals:
            if value.bank == VECTOR and value.allowed == units.LOW_VECTOR_UNITS:
                name, sizes, parts = value.recipe or ("", 0, ())
                if not name or self._scheme(
                    name, sizes, [value if p is None else p for p in parts], -1, high
                ):
                    value.allowed |= units.HIGH_VECTOR_UNITS
        for block in function.order:
            for instruction in block.code:
                vectors = [
                    v
                    for v in (*instruction.defs, *instruction.uses, instruction.tied)
                    if v and v.bank == VECTOR
                ]
                name = instruction.name
                if (
                    vectors
                    and name
                    and not self._scheme(name, instruction.sizes, instruction.operands, -1, high)
                ):
                    for value in vectors:
                        value.allowed &= units.LOW_VECTOR_UNITS

        for block in function.order:  # a constant is made right in the register that it is copied to
            copies = [(phi, arg) for phi, args in block.phis for arg in args]
            for result, source in copies + [(step.defs[0], step.tied) for step in block.code if step.tied]:
                if source.recipe:
                    result.allowed &= source.allowed

    def _scheme(
        self, name: str, sizes: Sizes, operands: Sequence[Any], in_memory: int, samples: tuple[int, ...]
    ) -> int | None:
        """The encoding that the table has for this instruction with sample registers, or None if it has none."""
        final: list[Any] = []
        for index, operand in enumerate(operands):
            if isinstance(operand, Virtual):
                size = (sizes if isinstance(sizes, int) else sizes[index]) or operand.size
                register = units.NAMES[size][samples[operand.bank]]
                operand = Memory(size, units.NAMES[8][units.RBX]) if index == in_memory else register
            elif isinstance(operand, Address):
                lanes = operand.index if operand.index and operand.index.bank == VECTOR else None
                vector = units.NAMES[lanes.size][samples[VECTOR]] if lanes else None
                operand = Memory(operand.size, units.NAMES[8][units.RBX], vector, broadcast=operand.broadcast)
            elif isinstance(operand, list):
                operand = Mask(units.NAMES[8][units.K0 + 1], len(operand) > 1)
            final.append(operand)
        key = (name, *map(repr, final))
        if key not in self.schemes:
            try:
                self.schemes[key] = None if name in X86Writer.expanders else choose(name, final).form.scheme
            except EncodingError:
                self.schemes[key] = None
        return self.schemes[key]


def _prefers_memory(operand: Virtual | Address) -> bool:
    return isinstance(operand, Address) or operand.memory is not None


BACKEND = X86Backend
