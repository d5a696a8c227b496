"""Drop a comparison whose answer the flags hold already, before registers are allocated."""

from __future__ import annotations

from jitney.codegen.code import Address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Instruction, MachineBlock

_COMPARISONS = frozenset(("cmp", "test", "ucomisd", "ucomiss", "vucomisd", "vucomiss"))
_SETS_ZERO_FLAG = {"add": "add.flags", "sub": "sub", "and": "and", "or": "or", "xor": "xor", "neg": "neg"}
_KEEPS_FLAGS = ("mov", "cmov", "lea", "vmov", "set")
_REACH = 6


def reuse_flags(block: MachineBlock) -> None:
    code = block.code
    for position in range(len(code) - 2, 0, -1):
        compare = code[position]
        if compare.name in _COMPARISONS:
            for earlier in code[max(position - _REACH, 0) : position][::-1]:
                if not earlier.name.startswith(_KEEPS_FLAGS):
                    if _answers(earlier, compare, code[position + 1]):
                        compare.name, compare.operands, compare.uses = "", (), []
                    break


def _answers(earlier: Instruction, compare: Instruction, reader: Instruction) -> bool:
    operands = compare.operands
    if earlier.sizes != compare.sizes or Address in map(type, operands):
        return False
    if earlier.name == compare.name:
        return tuple(earlier.operands) == tuple(operands)
    if compare.name != "test" or earlier.name not in _SETS_ZERO_FLAG or not earlier.defs:
        return False
    if (
        operands[0] is operands[1] is earlier.defs[0]
        and reader.name == "branch"
        and reader.operands[0] in ("e", "ne")
    ):
        earlier.name = _SETS_ZERO_FLAG[earlier.name]
        return True
    return False
