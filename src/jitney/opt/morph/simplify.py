"""Apply the rewrite rules to every instruction, operands before their users."""

from __future__ import annotations

from jitney.ir.dominators import reverse_postorder
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.ssa.phis import remove_trivial_phis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.opt.passes import Context


def simplify(function: Function, context: Context) -> bool:
    build = FoldingBuilder(function.blocks[0])
    changed = False
    for block in reverse_postorder(function):
        if block.phis:
            changed |= remove_trivial_phis(block.phis)
        for value in build.rewrite(block):
            if value.args and (folded := build.fold(value)) is not None:
                changed = True
                if folded is not value:
                    value.replace(folded)
    return changed
