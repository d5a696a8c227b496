"""Find the instruction set that a triple names."""

from __future__ import annotations

from jitney.errors import CompileError
from jitney.targets import architecture, part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.target import InstructionSet


def instruction_set(triple: str | None = None, variant: str = "") -> InstructionSet:
    """The host's, without a triple. `variant` is checked against the syntaxes that the target has."""
    arch = architecture(triple)
    module = part(arch, "isa.target")
    # A package that serves several architectures, such as both byte orders, lists them.
    isa: InstructionSet = module.ISAS[arch] if hasattr(module, "ISAS") else module.ISA
    if variant and variant not in isa.variants:
        hint = (
            f"it has {' and '.join(isa.variants)}" if isa.variants else "it has only one, which needs no name"
        )
        raise CompileError(f"{arch} has no syntax called {variant!r}", hint=hint)
    return isa
