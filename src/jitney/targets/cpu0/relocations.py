"""Cpu0's relocations. They are REL: the addend waits in the field that the linker will fill."""

from __future__ import annotations

from jitney.mc.expressions import signed
from jitney.mc.target import EncodingError
from jitney.targets.cpu0.isa import fields
from jitney.targets.linking import ADDRESS, ADDRESS_SLOT, NOTHING, Rule, no_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from jitney.mc.target import Field
    from jitney.object.model import Section, Symbol
    from jitney.targets.linking import Patch

_HIGH, _LOW = fields.OPERATORS["hi"], fields.OPERATORS["lo"]
_STATIC = {
    2: ("32", fields.WORD),
    _HIGH: ("HI16", fields.HALVES["hi"]),
    _LOW: ("LO16", fields.HALVES["lo"]),
    10: ("PC16", fields.BRANCH_16),
    13: ("PC24", fields.BRANCH_24),
}
# These need a global pointer or a thread pointer, which a static program does not have.
_OTHERS = {
    7: "GPREL16", 8: "LITERAL", 9: "GOT16", 11: "CALL16", 12: "GPREL32", 22: "GOT_HI16", 23: "GOT_LO16",
    36: "RELGOT", 42: "TLS_GD", 43: "TLS_LDM", 44: "TLS_DTP_HI16", 45: "TLS_DTP_LO16", 46: "TLS_GOTTPREL",
    47: "TLS_TPREL32", 49: "TLS_TP_HI16", 50: "TLS_TP_LO16", 51: "GLOB_DAT", 127: "JUMP_SLOT",
}  # fmt: skip


def _patch(field: Field, byte_order: Literal["little", "big"]) -> Patch:
    def patch(content: bytearray, offset: int, value: int, place: int) -> bool:
        word = int.from_bytes(content[offset : offset + 4], byte_order) >> field.bits << field.bits
        try:
            word = field.insert(word, value - place - field.origin if field.pc_relative else value)
        except EncodingError:
            return False
        content[offset : offset + 4] = word.to_bytes(4, byte_order)
        return True

    return patch


def rules(byte_order: Literal["little", "big"]) -> dict[int, Rule]:
    found = {0: Rule("R_CPU0_NONE", 0, NOTHING, no_field)}
    for kind, (name, field) in _STATIC.items():
        found[kind] = Rule(f"R_CPU0_{name}", 4, ADDRESS, _patch(field, byte_order))
    return found | {kind: Rule(f"R_CPU0_{name}", 4, ADDRESS_SLOT, no_field) for kind, name in _OTHERS.items()}


RULES = rules("big")


def addends(section: Section, byte_order: Literal["little", "big"]) -> list[int]:
    """The addend of each relocation. A %hi finds the lower half of its own in the next %lo of its symbol."""
    found = []
    lower_halves: dict[Symbol, int] = {}
    for relocation in reversed(section.relocations):
        bits = _STATIC[relocation.kind][1].bits if relocation.kind in _STATIC else 32
        addend = signed(
            int.from_bytes(section.data[relocation.offset : relocation.offset + 4], byte_order), bits
        )
        if relocation.kind == _LOW:
            lower_halves[relocation.symbol] = addend & 0xFFFF
        elif relocation.kind == _HIGH:
            addend = addend << 16 | lower_halves.get(relocation.symbol, 0)
        found.append(addend)
    return found[::-1]
