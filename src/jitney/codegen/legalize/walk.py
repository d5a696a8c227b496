"""Take a function through the legalizer, block by block.

Blocks go in reverse postorder, so an operand has its parts before it is used. Only a phi can look ahead: it
is split when its block is met, and the pieces get their operands at the end. Rules build freely and leave
what nothing used to a last sweep.
"""

from __future__ import annotations

from jitney.codegen.legalize.legality import MASK
from jitney.codegen.legalize.legalizer import Legalizer
from jitney.ir import ops
from jitney.ir.dominators import reverse_postorder
from jitney.ir.edit import remove_unreachable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legality import Legality
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value

    SplitPhi = tuple[Value, list[Value]]  # an illegal phi and the phis of its pieces


def rewrite_blocks(
    function: Function, legality: Legality, blocks: set[Block], has_legal_signature: bool
) -> None:
    if len(reverse_postorder(function)) < len(function.blocks):
        remove_unreachable(function)
    entry = function.blocks[0]
    order = [block for block in reverse_postorder(function) if block in blocks or block is entry]
    build = Legalizer(function, legality)
    split: list[SplitPhi] = []
    done: set[Block] = set()
    for block in order:
        values, block.values = block.values, []
        build.enter(block)
        if block is entry:
            values = _begin_function(build, values, has_legal_signature)
        elif block.phis:
            split += _split_phis(build, block, done)
        done.add(block)
        for value in values:
            if value.op is not ops.DEAD:
                build.where = value.where
                result = build.lower(value)
                if result is not value:
                    value.replace_uses(result)
    for phi, pieces in split:
        _complete_phi(build, phi, pieces)
    if build.followers:
        function.blocks = _with_followers(build, function.blocks)
    _sweep(build, [*build.lenders, *_with_followers(build, order)])


def _begin_function(build: Legalizer, values: list[Value], has_legal_signature: bool) -> list[Value]:
    """Returns the instructions that are left. Fixed stack slots go first, in case the block gets split."""
    rest = []
    for value in values:
        if value.op is ops.ALLOCA and value.args[0].op is ops.CONST:
            build.place(value)
        else:
            rest.append(value)
    if not has_legal_signature:
        from jitney.codegen.legalize.calls import receive_parameters

        build.where = build.function.where
        receive_parameters(build)
    return rest


def _split_phis(build: Legalizer, block: Block, done: set[Block]) -> list[SplitPhi]:
    legality = build.legality
    phis = [phi for phi in block.phis if phi.op is ops.PHI]
    block.phis = [phi for phi in phis if phi.type in legality.types]
    split = []
    for phi in phis:
        if phi.type in legality.types:
            continue
        build.where = phi.where
        if legality.kind(phi.type) == MASK:
            # A mask keeps the form that it arrives in.
            model = next((arg for arg in phi.args if arg.block in done), None)
            types = [part.type for part in build.parts(model)] if model else build.part_types(phi.type)
            pieces = [build.phi(type) for type in types]
            build.hold(phi, pieces)
        else:
            build.part_types(phi.type)  # refuses what is too large
            pieces = [build.phi(type) for type in legality.piece_types(phi.type)]
            build.hold(phi, build.parts(build.assemble(phi.type, iter(pieces))))
        split.append((phi, pieces))
    return split


def _complete_phi(build: Legalizer, phi: Value, pieces: list[Value]) -> None:
    for pred, arg in zip(phi.block.preds, phi.args):
        build.enter(pred, len(pred.values) - 1)
        if build.legality.kind(phi.type) == MASK:
            from jitney.codegen.legalize.vectors.registers import mask_parts

            operands = list(mask_parts(build, arg, pieces[0].type))
        else:
            operands = build.pieces(arg)
        for piece, operand in zip(pieces, operands):
            piece.add_arg(operand)


def _with_followers(build: Legalizer, blocks: list[Block]) -> list[Block]:
    result = []
    for first in blocks:
        block: Block | None = first
        while block is not None:
            result.append(block)
            block = build.followers.get(block)
    return result


def _sweep(build: Legalizer, blocks: list[Block]) -> None:
    for value in build.retired:
        value.erase()
    for block in reversed(blocks):
        for value in reversed(block.phis + block.values):
            if not value.users and not value.has_effect():
                value.erase()
    build.function.sweep()
