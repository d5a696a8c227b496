"""AArch64's relocations ("ELF for the Arm 64-bit Architecture", section 5.7).

An address takes two instructions: `adrp` finds its 4 KB page, whatever the system's page size, and a second
supplies the low 12 bits. Each has a relocation, and both come to the same slot because slots are found by content.
"""

from __future__ import annotations

from jitney.targets.linking import (
    ADDRESS,
    ADDRESS_SLOT,
    ADDRESS_SLOT_IN_PAGES,
    BLOCK_OFFSET,
    CALL,
    DESCRIPTOR,
    DESCRIPTOR_SLOT,
    INDEX_SLOT,
    MODULE,
    NOTHING,
    THREAD_OFFSET,
    THREAD_OFFSET_SLOT,
    Rule,
    integer_field,
    no_field,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.targets.linking import Patch, Shortfall


def _insert(content: bytearray, offset: int, value: int, position: int, width: int) -> None:
    mask = (1 << width) - 1 << position
    instruction = int.from_bytes(content[offset : offset + 4], "little") & ~mask | value << position & mask
    content[offset : offset + 4] = instruction.to_bytes(4, "little")


def _fits(value: int, width: int) -> bool:
    return -1 << width - 1 <= value < 1 << width - 1


def _distance(position: int, width: int) -> Patch:
    """A count of instructions, as in branches and literal loads."""

    def patch(content: bytearray, offset: int, value: int, place: int) -> bool:
        if (value - place) % 4 or not _fits(value - place >> 2, width):
            return False
        _insert(content, offset, value - place >> 2, position, width)
        return True

    return patch


def _split_distance(shift: int, is_checked: bool = True) -> Patch:
    """The 21 bits of `adr` and `adrp`, whose lowest two lie apart."""

    def patch(content: bytearray, offset: int, value: int, place: int) -> bool:
        distance = (value >> shift) - (place >> shift)
        _insert(content, offset, distance, 29, 2)
        _insert(content, offset, distance >> 2, 5, 19)
        return _fits(distance, 21) or not is_checked

    return patch


def low_bits(scale: int) -> Patch:
    """The offset within a page, in units of the size of the access."""

    def patch(content: bytearray, offset: int, value: int, place: int) -> bool:
        _insert(content, offset, (value & 0xFFF) // scale, 10, 12)
        return value % scale == 0

    return patch


def _piece(position: int, width: int, shift: int, is_last: bool) -> Patch:
    """One piece of an unsigned number that several instructions put together."""

    def patch(content: bytearray, offset: int, value: int, place: int) -> bool:
        _insert(content, offset, value >> shift, position, width)
        return not is_last or value >> shift + width == 0

    return patch


def _small_offset(scale: int) -> Patch:
    """As `low_bits`, for a number that must have no others."""
    low = low_bits(scale)
    return lambda content, offset, value, place: low(content, offset, value, place) and 0 <= value < 4096


def _signed_piece(shift: int) -> Patch:
    """The highest piece of a signed number. Its sign makes the instruction a `movn` or a `movz`."""

    def patch(content: bytearray, offset: int, value: int, place: int) -> bool:
        piece = value >> shift
        _insert(content, offset, 0 if piece < 0 else 2, 29, 2)
        _insert(content, offset, ~piece if piece < 0 else piece, 5, 16)
        return _fits(piece, 17)

    return patch


page = _split_distance(12)
_branch = _distance(0, 26)
_relative32 = integer_field(4, relative=True)

_INSTRUCTIONS: dict[int, tuple[str, str, Patch]] = {
    263: ("MOVW_UABS_G0", ADDRESS, _piece(5, 16, 0, True)),
    264: ("MOVW_UABS_G0_NC", ADDRESS, _piece(5, 16, 0, False)),
    265: ("MOVW_UABS_G1", ADDRESS, _piece(5, 16, 16, True)),
    266: ("MOVW_UABS_G1_NC", ADDRESS, _piece(5, 16, 16, False)),
    267: ("MOVW_UABS_G2", ADDRESS, _piece(5, 16, 32, True)),
    268: ("MOVW_UABS_G2_NC", ADDRESS, _piece(5, 16, 32, False)),
    269: ("MOVW_UABS_G3", ADDRESS, _piece(5, 16, 48, False)),
    270: ("MOVW_SABS_G0", ADDRESS, _signed_piece(0)),
    271: ("MOVW_SABS_G1", ADDRESS, _signed_piece(16)),
    272: ("MOVW_SABS_G2", ADDRESS, _signed_piece(32)),
    273: ("LD_PREL_LO19", ADDRESS, _distance(5, 19)),
    274: ("ADR_PREL_LO21", ADDRESS, _split_distance(0)),
    275: ("ADR_PREL_PG_HI21", ADDRESS, page),
    276: ("ADR_PREL_PG_HI21_NC", ADDRESS, _split_distance(12, is_checked=False)),
    277: ("ADD_ABS_LO12_NC", ADDRESS, low_bits(1)),
    278: ("LDST8_ABS_LO12_NC", ADDRESS, low_bits(1)),
    279: ("TSTBR14", ADDRESS, _distance(5, 14)),
    280: ("CONDBR19", ADDRESS, _distance(5, 19)),
    282: ("JUMP26", CALL, _branch),
    283: ("CALL26", CALL, _branch),
    284: ("LDST16_ABS_LO12_NC", ADDRESS, low_bits(2)),
    285: ("LDST32_ABS_LO12_NC", ADDRESS, low_bits(4)),
    286: ("LDST64_ABS_LO12_NC", ADDRESS, low_bits(8)),
    299: ("LDST128_ABS_LO12_NC", ADDRESS, low_bits(16)),
    309: ("GOT_LD_PREL19", ADDRESS_SLOT, _distance(5, 19)),
    311: ("ADR_GOT_PAGE", ADDRESS_SLOT, page),
    312: ("LD64_GOT_LO12_NC", ADDRESS_SLOT, low_bits(8)),
    313: ("LD64_GOTPAGE_LO15", ADDRESS_SLOT_IN_PAGES, _piece(10, 12, 3, True)),
    513: ("TLSGD_ADR_PAGE21", INDEX_SLOT, page),
    514: ("TLSGD_ADD_LO12_NC", INDEX_SLOT, low_bits(1)),
    541: ("TLSIE_ADR_GOTTPREL_PAGE21", THREAD_OFFSET_SLOT, page),
    542: ("TLSIE_LD64_GOTTPREL_LO12_NC", THREAD_OFFSET_SLOT, low_bits(8)),
    543: ("TLSIE_LD_GOTTPREL_PREL19", THREAD_OFFSET_SLOT, _distance(5, 19)),
    544: ("TLSLE_MOVW_TPREL_G2", THREAD_OFFSET, _signed_piece(32)),
    545: ("TLSLE_MOVW_TPREL_G1", THREAD_OFFSET, _signed_piece(16)),
    546: ("TLSLE_MOVW_TPREL_G1_NC", THREAD_OFFSET, _piece(5, 16, 16, False)),
    547: ("TLSLE_MOVW_TPREL_G0", THREAD_OFFSET, _signed_piece(0)),
    548: ("TLSLE_MOVW_TPREL_G0_NC", THREAD_OFFSET, _piece(5, 16, 0, False)),
    549: ("TLSLE_ADD_TPREL_HI12", THREAD_OFFSET, _piece(10, 12, 12, True)),
    550: ("TLSLE_ADD_TPREL_LO12", THREAD_OFFSET, _piece(10, 12, 0, True)),
    551: ("TLSLE_ADD_TPREL_LO12_NC", THREAD_OFFSET, low_bits(1)),
    562: ("TLSDESC_ADR_PAGE21", DESCRIPTOR_SLOT, page),
    563: ("TLSDESC_LD64_LO12", DESCRIPTOR_SLOT, low_bits(8)),
    564: ("TLSDESC_ADD_LO12", DESCRIPTOR_SLOT, low_bits(1)),
    569: ("TLSDESC_CALL", NOTHING, no_field),
}
for _kind, _size in ((552, 1), (554, 2), (556, 4), (558, 8), (570, 16)):
    _INSTRUCTIONS[_kind] = f"TLSLE_LDST{8 * _size}_TPREL_LO12", THREAD_OFFSET, _small_offset(_size)
    _INSTRUCTIONS[_kind + 1] = f"TLSLE_LDST{8 * _size}_TPREL_LO12_NC", THREAD_OFFSET, low_bits(_size)

RULES = {
    0: Rule("R_AARCH64_NONE", 0, NOTHING, no_field),
    256: Rule("R_AARCH64_NULL", 0, NOTHING, no_field),  # withdrawn, but still to be accepted
    257: Rule("R_AARCH64_ABS64", 8, ADDRESS, integer_field(8)),
    258: Rule("R_AARCH64_ABS32", 4, ADDRESS, integer_field(4, signed=None)),
    259: Rule("R_AARCH64_ABS16", 2, ADDRESS, integer_field(2, signed=None)),
    260: Rule("R_AARCH64_PREL64", 8, ADDRESS, integer_field(8, relative=True)),
    261: Rule("R_AARCH64_PREL32", 4, ADDRESS, _relative32),
    262: Rule("R_AARCH64_PREL16", 2, ADDRESS, integer_field(2, relative=True)),
    314: Rule("R_AARCH64_PLT32", 4, CALL, _relative32),
    315: Rule("R_AARCH64_GOTPCREL32", 4, ADDRESS_SLOT, _relative32),
    1031: Rule("R_AARCH64_TLSDESC", 16, DESCRIPTOR, integer_field(16), addend_inside=True),
    **{
        kind: Rule(f"R_AARCH64_{name}", 4, operand, patch, addend_inside=True)
        for kind, (name, operand, patch) in _INSTRUCTIONS.items()
    },
}

DYNAMIC_TYPES = {MODULE: 1028, BLOCK_OFFSET: 1029, THREAD_OFFSET: 1030, DESCRIPTOR: 1031}


def reach_data(shortfall: Shortfall) -> bool:
    """Compilers go through slots for all data that may be far, unless told not to."""
    return False
