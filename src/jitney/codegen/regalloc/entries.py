"""Choose what the registers hold at the start of a block where paths meet.

At a join, the most travelled path sets the pattern and the others adapt on their edges. At a loop header the
pattern must suit the loop, not the way in: values are ranked by their weighted use count inside it, the best
are loaded beforehand, and as many of the rest as its pressure demands are put away, so that the back edge
has nothing to repair. This follows Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form
Programs" (2009).
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from jitney.codegen.code import NO_UNIT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import MachineBlock, MachineLoop, Virtual
    from jitney.codegen.regalloc.registers import Registers

_MOSTLY = 0.6  # the share of arrivals on which a value must be in a register to stay in one
_CALLS_OFTEN = 1 / 12  # calls for each turn of a loop


def enter_block(registers: Registers, block: MachineBlock) -> None:
    preds = block.preds
    if len(preds) == 1 and not block.phis:
        live = block.live_in
        assert preds[0].at_exit is not None
        registers.enter(block, {value: unit for value, unit in preds[0].at_exit.items() if value in live})
        return
    arrivals = [
        (pred.weight_to(block) + 1e-9, index, pred.at_exit)
        for index, pred in enumerate(preds)
        if pred.at_exit is not None
    ]
    registers.enter(block, {})
    if arrivals:
        weight, main, before = max(arrivals)
        if block.loop and block.loop.header is block:
            _enter_loop(registers, block.loop, main, before, weight)
        else:
            _enter_join(registers, block, main, before, arrivals)
        for phi, _ in block.phis:
            phi.born = registers.place(phi)
    block.at_entry = dict(registers.unit_of)


def _enter_join(
    registers: Registers,
    block: MachineBlock,
    main: int,
    before: dict[Virtual, int],
    arrivals: list[tuple[float, int, dict[Virtual, int]]],
) -> None:
    total = sum([weight for weight, _, _ in arrivals])
    for value, unit in before.items():
        if value in block.live_in:
            share = sum([weight for weight, _, held in arrivals if value in held])
            if share >= total * _MOSTLY or registers.distance(value) <= block.end - block.start:
                registers.occupy(value, unit)
    homeless = []
    for phi, args in block.phis:
        assert phi.web
        free = registers.free & phi.allowed
        wanted = [unit for unit in (before.get(args[main], NO_UNIT), phi.web.unit) if unit != NO_UNIT]
        if block.loop:  # the register that the next turn wants it in
            wanted.reverse()
        if available := [unit for unit in wanted if free >> unit & 1]:
            registers.occupy(phi, available[0])
        elif wanted or args[main].recipe or registers.distance(phi) <= block.end - block.start:
            homeless.append(phi)
    for phi in homeless:
        if free := registers.free & phi.allowed:
            registers.occupy(phi, registers.best(phi, free))
    for phi, _ in block.phis:
        if phi.web and phi.web.unit == NO_UNIT:
            phi.web.unit = registers.unit_of.get(phi, NO_UNIT)


def _enter_loop(
    registers: Registers, loop: MachineLoop, main: int, before: dict[Virtual, int], entry_weight: float
) -> None:
    header = loop.header
    held = {value: unit for value, unit in before.items() if value in header.live_in}
    held.update((phi, before[args[main]]) for phi, args in header.phis if args[main] in before)
    banks: tuple[list[tuple[float, int, Virtual]], ...] = ([], [], [], [])
    for value in (*header.live_in, *(phi for phi, _ in header.phis)):
        banks[value.bank].append((-_rank(value, loop, registers.weights), value.number, value))
    chosen: list[tuple[Virtual, int]] = []
    for bank, ranked in enumerate(banks):
        if ranked:
            ranked.sort()
            chosen += _residents(registers, loop, bank, ranked, held, entry_weight)
    homeless = []
    for value, suitable in chosen:
        unit = held.get(value, NO_UNIT)
        if unit != NO_UNIT and (registers.free & suitable) >> unit & 1:
            registers.occupy(value, unit)
        else:
            homeless.append((value, suitable))
    for value, suitable in homeless:
        if free := registers.free & suitable or registers.free & value.allowed:
            registers.occupy(value, registers.best(value, free))
    for value, unit in registers.unit_of.items():
        value.hint = unit
        if value.web and value.block is header:
            value.web.unit = unit


def _rank(value: Virtual, loop: MachineLoop, weights: list[float]) -> float:
    """How often the loop would touch memory if this value had no register."""
    positions = value.positions
    inside = positions[bisect_left(positions, loop.start) : bisect_right(positions, loop.end)]
    rank = sum([weights[position] for position in inside])
    if value.block is loop.header:
        return rank + loop.header.weight
    return rank if not value.recipe else rank / 2 if value.memory else rank / 8


def _residents(
    registers: Registers,
    loop: MachineLoop,
    bank: int,
    ranked: list[tuple[float, int, Virtual]],
    held: dict[Virtual, int],
    entry_weight: float,
) -> list[tuple[Virtual, int]]:
    """The values of one bank to keep in registers, best first, each with the units that suit it."""
    units = registers.function.units & max([value.allowed for _, _, value in ranked])
    passing = max(loop.pressure[bank] - len(ranked), 0)  # the room that the loop's own values need
    room = max(units.bit_count() - passing, units.bit_count() // 3)
    calls = loop.call_weight >= loop.header.weight * _CALLS_OFTEN
    safe_room = (units & registers.backend.callee_saved).bit_count()
    if calls:
        crossing = sum([value.call_weight > 0 for _, _, value in ranked])
        safe_room -= min(max(loop.call_pressure[bank] - crossing, 0), safe_room // 3)
    chosen: list[tuple[Virtual, int]] = []
    for negated_rank, _, value in ranked:
        rank = -negated_rank
        is_idle = rank < entry_weight / 2
        if len(chosen) + is_idle >= room:
            break
        if is_idle and value not in held:
            continue
        suitable = value.allowed & ~value.avoid or value.allowed
        if calls and value.call_weight:
            safe = value.allowed & registers.backend.preserved(value)
            if safe and safe_room > 0 and not (is_idle and not safe >> held[value] & 1):
                safe_room -= 1
                suitable = safe
            elif rank <= min(loop.call_weight, value.call_weight) * 1.5:
                continue
            else:
                suitable &= ~safe
        elif calls:
            suitable &= ~registers.backend.callee_saved
        chosen.append((value, suitable))
    return chosen
