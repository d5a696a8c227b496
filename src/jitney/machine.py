"""The machine that code is compiled for, as far as the layers above `targets` may know it."""

from __future__ import annotations


class Machine:
    """An architecture with a set of features. `jitney.targets.machine` makes these."""

    __slots__ = ("arch", "cpu", "features", "vector_bits", "vector_registers", "has_fma", "has_masks")

    def __init__(
        self,
        arch: str,
        cpu: str,
        features: frozenset[str],
        *,
        vector_bits: int = 128,
        vector_registers: int = 16,
        has_fma: bool = False,
        has_masks: bool = False,
    ) -> None:
        self.arch = arch  # the name of a package in `targets`
        self.cpu = cpu
        self.features = features  # spelled as in LLVM's "target-features"; only the target reads them
        self.vector_bits = vector_bits  # the widest vector register
        self.vector_registers = vector_registers
        self.has_fma = has_fma
        self.has_masks = has_masks  # whether masked loads and stores are cheap for every lane width
