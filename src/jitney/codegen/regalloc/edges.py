"""Repair the edges: bring each value from where one block leaves it to where the next expects it.

This is also where SSA form ends. The phis of a block and all other repairs on an edge are one parallel move,
which solves the swap problem; and an edge from a branch gets a block of its own, which solves the lost copy.
"""

from __future__ import annotations

from jitney.codegen.code import MachineBlock, Move
from jitney.codegen.regalloc.moves import sequence_moves

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import MachineFunction
    from jitney.codegen.regalloc.spills import Spills


def split_edge(pred: MachineBlock, succ: MachineBlock, index: int) -> MachineBlock:
    """Put an empty block on the edge that is `succ.preds[index]`."""
    middle = MachineBlock(None, pred.weight_to(succ), pred.cold or succ.cold)
    middle.preds, middle.succs = [pred], [succ]
    pred.succs[pred.succs.index(succ)] = succ.preds[index] = middle
    return middle


def repair_edges(function: MachineFunction, spills: Spills, usable: int) -> None:
    """`usable` has the units that can serve as scratch without one more register to save."""
    for block in function.order:
        if len(block.preds) > 1 or block.phis:
            spare = usable
            for unit in block.at_entry.values():
                spare &= ~(1 << unit)
            for index, pred in enumerate(block.preds):
                code = _repairs(function, block, index, spills, spare)
                if code and (pred.has_terminator or len(pred.succs) > 1):
                    pred = split_edge(pred, block, index)
                pred.final += code


def _repairs(
    function: MachineFunction, block: MachineBlock, index: int, spills: Spills, spare: int
) -> list[Move]:
    pred = block.preds[index]
    before, after, live = pred.at_exit, block.at_entry, block.live_in
    assert before is not None
    weight = pred.weight_to(block)
    stores: list[Move] = []
    moves = []
    for value, unit in before.items():
        if value not in after and value in live:
            stores += spills.store(value, unit, weight, None)
    for value, unit in after.items():
        if before.get(value) != unit and value in live:
            moves.append(Move(unit, before[value] if value in before else spills.home(value), value))
    for phi, args in block.phis:
        arg = args[index]
        source = before[arg] if arg in before else spills.home(arg)
        if source == phi.born:
            continue
        if isinstance(source, int) and phi.born is phi.slot and arg.web is phi.web:
            stores += spills.store(arg, source, weight, None)
        else:
            moves.append(Move(phi.born, source, phi))
    return stores + sequence_moves(moves, spare, function) if moves else stores
