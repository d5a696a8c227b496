"""Which operations the x86-64 selector takes, and the way to the rules that lower the others."""

from __future__ import annotations

from jitney.codegen.legalize.legality import FLOATS, WORDS, Legality
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.machine import Machine


class X86Legality(Legality):
    __slots__ = ("features",)

    integer_results = 3

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine.vector_bits, machine.has_masks)
        self.features = features = machine.features
        if "popcnt" in features:
            self.allow((ops.CTPOP,), WORDS)
        if "fma" in features:
            self.allow((ops.FMA, ops.FMULADD), FLOATS)
        if "sse4.1" in features:
            self.allow((ops.FLOOR, ops.CEIL, ops.FTRUNC, ops.RINT), FLOATS)


_legalities: dict[frozenset[str], X86Legality] = {}


def legality(machine: Machine) -> X86Legality:
    found = _legalities.get(machine.features)
    if found is None:
        found = _legalities[machine.features] = X86Legality(machine)
    return found
