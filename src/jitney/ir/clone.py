"""Copies of blocks and of whole functions."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.module import Function
from jitney.ir.values import NOWHERE, Block, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def clone_blocks(blocks: Iterable[Block], into: Function, values: dict[Value, Value]) -> dict[Block, Block]:
    """Append copies of the blocks to a function, and return each block's copy.

    `values` maps originals to copies, and may come with entries of its own, such as for parameters. Each
    copy has the same `preds`, `succs` and phi operands as its original, with copies where there are any.
    An edge from or to a block outside the set is thus known to the copy alone: the caller completes it.
    """
    copies = {block: Block(into, block.name) for block in blocks}
    dead = ops.DEAD
    made: list[tuple[Value, Value]] = []
    for block, copy in copies.items():
        copy.weight, copy.cold = block.weight, block.cold
        copy.preds = [copies.get(pred, pred) for pred in block.preds]
        copy.succs = [copies.get(succ, succ) for succ in block.succs]
        for originals, twins in ((block.phis, copy.phis), (block.values, copy.values)):
            for value in originals:
                if value.op is not dead:
                    twin = values[value] = Value(
                        value.op, value.type, [], value.aux, value.flags, copy, value.where
                    )
                    twin.name = value.name
                    twins.append(twin)
                    made.append((value, twin))
    copy_of = values.get
    for value, twin in made:
        args = twin.args
        for arg in value.args:
            arg = copy_of(arg, arg)
            args.append(arg)
            if arg.block is not NOWHERE:
                arg.users[twin] = None
    into.blocks += copies.values()
    into.analyses.clear()
    return copies


def copy_function(function: Function) -> Function:
    """A private copy to work on, with the same name but not in the module's table. It calls the originals."""
    copy = Function(function.module, function.name, function.load().signature, function.linkage)
    for field in (
        "flags",
        "where",
        "visibility",
        "section",
        "comdat",
        "align",
        "personality",
        "labels",
        "attributes",
    ):
        setattr(copy, field, getattr(function, field))
    values = {}
    for param in function.params:
        # Any block but NOWHERE makes it record its users; the right one is known below.
        twin = values[param] = Value(
            ops.PARAM, param.type, [], param.aux, param.flags, param.block, param.where
        )
        twin.name = param.name
        copy.params.append(twin)
    for block, twin_block in clone_blocks(function.blocks, copy, values).items():
        twin_block.label = block.label
    for twin in copy.params:
        twin.block = copy.blocks[0]
    return copy
