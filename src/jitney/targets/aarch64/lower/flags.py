"""Drop a comparison when the flags still hold its result, as for several selects on one condition."""

from __future__ import annotations

from jitney.codegen.code import Virtual

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Instruction, MachineBlock

_COMPARISONS = frozenset(("cmp", "cmn", "tst", "fcmp"))
_CONDITIONAL = frozenset(("ccmp", "ccmn", "fccmp"))
# So does any instruction with demands, such as a call or an atomic update.
_ALSO_SET_FLAGS = frozenset(("adds", "subs", "index", "allocate"))


def drop_repeated_comparisons(block: MachineBlock) -> None:
    code = block.code
    held: list[Instruction] = []  # the comparison, and the conditional ones after it, that set the flags
    position = 0
    while position < len(code):
        instruction, end = code[position], position + 1
        if instruction.name in _COMPARISONS:
            while end < len(code) and code[end].name in _CONDITIONAL:
                end += 1
            chain = code[position:end]
            if len(chain) == len(held) and all(map(_is_same, chain, held)):
                del code[position:end]
                continue
            held = chain
        elif instruction.demands or instruction.name in _ALSO_SET_FLAGS or instruction.name in _CONDITIONAL:
            held = []
        position = end


def _is_same(first: Instruction, second: Instruction) -> bool:
    if (first.name, first.sizes, len(first.operands)) != (second.name, second.sizes, len(second.operands)):
        return False
    return all(
        one is other if isinstance(one, Virtual) else repr(one) == repr(other)
        for one, other in zip(first.operands, second.operands)
    )
