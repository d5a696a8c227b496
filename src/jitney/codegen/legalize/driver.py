"""The entry to legalization. Most functions are legal already, and pay for one look at each instruction."""

from __future__ import annotations

from jitney.ir.types import VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legality import Legality
    from jitney.ir.module import Function
    from jitney.ir.values import Block


def legalize(function: Function, legality: Legality) -> None:
    """Change the function in place. Its signature may change too, as the calling convention demands."""
    blocks = {block for block in function.blocks if not _is_legal(block, legality)}
    signature = function.signature
    plain = legality.passed_as_is
    has_legal_signature = (signature.result is VOID or signature.result in plain) and plain.issuperset(
        signature.params
    )
    if blocks or not has_legal_signature:
        from jitney.codegen.legalize.walk import rewrite_blocks

        rewrite_blocks(function, legality, blocks, has_legal_signature)


def _is_legal(block: Block, legality: Legality) -> bool:
    types, native = legality.types, legality.native
    for phi in block.phis:
        if phi.type not in types:
            return False
    for value in block.values:  # Legality.is_native, spelled out to save a call
        entry = native.get(value.op)
        if entry is None or value.type not in entry[0]:
            return False
        operands = entry[1]
        for arg in value.args:
            if arg.type not in operands:
                return False
    return True
