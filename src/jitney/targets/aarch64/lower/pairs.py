"""Join two loads, or two stores, of neighbouring words into one `ldp` or `stp`, before registers are allocated.

The later load moves up to the earlier, and the earlier store down to the later. Neither may pass an
instruction that could touch the same memory.
"""

from __future__ import annotations

from jitney.codegen.code import GENERAL, Address, Virtual
from jitney.targets.aarch64.isa.registers import SP
from jitney.targets.aarch64.lower.selector import PAIR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Instruction, MachineBlock

_REACH = 12
_BARRIERS = frozenset(("dmb", "dsb", "isb", "hint", "allocate"))


def pair_accesses(block: MachineBlock) -> None:
    code = block.code
    for position, first in enumerate(code):
        if not _is_pairable(first):
            continue
        for second in code[position + 1 : position + _REACH]:
            if _is_pairable(second) and _are_neighbours(first, second):
                _join(first, second)
                break
            if second.demands or _may_conflict(first, second):
                break


def _is_pairable(instruction: Instruction) -> bool:
    if instruction.name != "ldr" and instruction.name != "str":
        return False
    address = instruction.operands[1]
    if (
        address.index
        or address.symbol
        or address.mode
        or address.size < 4
        or address.displacement % address.size
    ):
        return False
    return bool(address.slot or -64 <= address.displacement // address.size < 63)


def _bank(instruction: Instruction) -> int:
    register = instruction.operands[0]
    return register.bank if isinstance(register, Virtual) else GENERAL


def _are_neighbours(first: Instruction, second: Instruction) -> bool:
    one, other = first.operands[1], second.operands[1]
    is_alike = first.name == second.name and one.size == other.size and _bank(first) == _bank(second)
    is_adjacent = abs(one.displacement - other.displacement) == one.size
    return is_alike and one.base is other.base and one.slot is other.slot and is_adjacent


def _may_conflict(access: Instruction, other: Instruction) -> bool:
    theirs = next((operand for operand in other.operands if isinstance(operand, Address)), None)
    if theirs is None:
        return other.name in _BARRIERS or SP in other.operands
    if access.name == "ldr" and other.name.startswith(("ldr", "ldp")):
        return False
    ours = access.operands[1]
    if other.name.startswith(("lda", "stl")):
        return True
    if theirs.base is not ours.base or theirs.slot is not ours.slot or theirs.index or theirs.symbol:
        return True
    # A load's partner may lie on either side of it.
    return (
        not theirs.size or -ours.size - theirs.size < theirs.displacement - ours.displacement < 2 * ours.size
    )


def _join(first: Instruction, second: Instruction) -> None:
    low, high = sorted((first, second), key=lambda access: access.operands[1].displacement)
    kept, dropped = (first, second) if first.name == "ldr" else (second, first)
    address = low.operands[1]
    kept.operands = (low.operands[0], high.operands[0], address.part(0, 2 * address.size))
    kept.operands[2].mode = PAIR
    kept.name = kept.name[:2] + "p"
    kept.defs, kept.uses = (*first.defs, *second.defs), first.uses + second.uses
    dropped.name, dropped.operands, dropped.defs, dropped.uses = "", (), (), []
