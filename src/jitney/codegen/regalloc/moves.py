"""Turn moves that must happen all at once into a sequence.

A move can go once nothing else reads its target. What is then left is cycles, such as the swap of two
phis, and each is broken by parking one value in a spare register or, failing that, a slot.
"""

from __future__ import annotations

from jitney.codegen.code import EXTENDED, VECTOR, Move, Slot, Virtual

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import MachineFunction, Place


def lowest_unit(units: int) -> int:
    return (units & -units).bit_length() - 1


def sequence_moves(moves: list[Move], spare: int, function: MachineFunction) -> list[Move]:
    """`spare` has the units that hold nothing of value, other than perhaps an end of one of these moves."""
    if len(moves) == 1 and (isinstance(moves[0].target, int) or isinstance(moves[0].source, int)):
        return moves
    readers: dict[Place, int] = {}
    for move in moves:
        readers[move.source] = readers.get(move.source, 0) + 1
        for place in (move.source, move.target):
            if isinstance(place, int):
                spare &= ~(1 << place)
    waiting = {move.target: move for move in moves}
    ready = [move for move in reversed(moves) if move.target not in readers]
    sequence: list[Move] = []
    parked = 0
    while waiting:
        if not ready:
            blocked = next(iter(waiting.values()))
            reader = next(move for move in waiting.values() if move.source == blocked.target)
            value = reader.value
            units = spare & value.allowed
            parking = lowest_unit(units) if units else function.add_slot(max(value.size, 8), 8)
            _add(sequence, Move(parking, reader.source, value), spare, function)
            reader.source, parked = parking, units & -units
            readers[parking] = 1
            ready.append(blocked)
        move = ready.pop()
        del waiting[move.target]
        _add(sequence, move, spare & ~parked, function)
        readers[move.source] -= 1
        if not readers[move.source] and move.source in waiting:
            ready.append(waiting[move.source])
    return sequence


def _add(sequence: list[Move], move: Move, spare: int, function: MachineFunction) -> None:
    """A move from memory to memory passes through a register, borrowed if none is spare."""
    if not isinstance(move.target, Slot) or isinstance(move.source, int) or move.value.bank == EXTENDED:
        sequence.append(move)
        return
    value = move.value
    spare &= value.allowed
    unit = lowest_unit(spare or value.allowed & function.units)
    passage = [Move(unit, move.source, value), Move(move.target, unit, value)]
    if not spare:
        whole = Virtual(-1, value.bank, max(function.widest, 8) if value.bank == VECTOR else 8, value.allowed)
        slot = function.add_slot(whole.size, 8)
        passage = [Move(slot, unit, whole), *passage, Move(unit, slot, whole)]
    sequence += passage
