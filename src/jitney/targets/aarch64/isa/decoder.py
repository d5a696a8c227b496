"""Decode AArch64 instructions: the first form whose fixed bits match, and whose slots all accept the word."""

from __future__ import annotations

from functools import cache, lru_cache

from jitney.mc.instruction import Instruction
from jitney.targets.aarch64.isa.encoder import select
from jitney.targets.aarch64.isa.forms import every_form
from jitney.targets.aarch64.isa.registers import SP, WSP
from jitney.targets.aarch64.isa.slots import Target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.operands import Operands
    from jitney.targets.aarch64.isa.forms import Form

_KEY = 0xFFE0_0000  # forms are filed by these bits


def decode(data: bytes, offset: int, address: int) -> Instruction:
    code = data[offset : offset + 4]
    found = _decode_word(int.from_bytes(code, "little")) if len(code) == 4 else None
    if found is None:
        return Instruction(address, code)
    form, operands = found
    instruction = Instruction(address, code, form.mnemonic, operands, form)
    if operands and isinstance(last := form.slots[-1], Target):
        assert isinstance(operands[-1], int)
        instruction.target = ((address & ~0xFFF if last.kind == "adrp" else address) + operands[-1]) % 2**64
    return instruction


@lru_cache(maxsize=1 << 16)
def _decode_word(word: int) -> tuple[Form, Operands] | None:
    for fixed, form in _forms_with(word & _KEY):
        if word & fixed != form.bits:
            continue
        decoded = [slot.decode(word) for slot in form.slots]
        operands = tuple(operand for operand in decoded if operand is not None)
        if len(operands) < len(decoded) or (form.needs_sp and SP not in operands and WSP not in operands):
            continue
        if "check" not in form.flags or select(form.mnemonic, operands)[1] == word:
            return form, operands
    return None


@cache
def _decodable() -> list[tuple[int, Form]]:
    return [(form.fixed, form) for form in every_form() if "alias" not in form.flags]


@cache
def _forms_with(key: int) -> list[tuple[int, Form]]:
    return [(fixed, form) for fixed, form in _decodable() if key & fixed == form.bits & _KEY]
