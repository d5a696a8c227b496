"""x86-64's relocations (System V psABI, section 4.4, and "ELF Handling For Thread-Local Storage")."""

from __future__ import annotations

from jitney.targets.linking import (
    ADDRESS,
    ADDRESS_SLOT,
    BLOCK_OFFSET,
    CALL,
    DESCRIPTOR,
    DESCRIPTOR_SLOT,
    INDEX_SLOT,
    MODULE,
    MODULE_INDEX_SLOT,
    NOTHING,
    TABLE,
    THREAD_OFFSET,
    THREAD_OFFSET_SLOT,
    Rule,
    integer_field,
    no_field,
    word,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.targets.linking import Shortfall

_word = integer_field(8)
_signed32 = integer_field(4)
_relative32 = integer_field(4, relative=True)
_relative64 = integer_field(8, relative=True)

RULES = {
    0: Rule("R_X86_64_NONE", 0, NOTHING, no_field),
    1: Rule("R_X86_64_64", 8, ADDRESS, _word),
    2: Rule("R_X86_64_PC32", 4, ADDRESS, _relative32),
    3: Rule("R_X86_64_GOT32", 4, ADDRESS_SLOT, _signed32, from_table=True),
    4: Rule("R_X86_64_PLT32", 4, CALL, _relative32),
    9: Rule("R_X86_64_GOTPCREL", 4, ADDRESS_SLOT, _relative32),
    10: Rule("R_X86_64_32", 4, ADDRESS, integer_field(4, signed=False)),
    11: Rule("R_X86_64_32S", 4, ADDRESS, _signed32),
    12: Rule("R_X86_64_16", 2, ADDRESS, integer_field(2, signed=None)),
    13: Rule("R_X86_64_PC16", 2, ADDRESS, integer_field(2, relative=True)),
    14: Rule("R_X86_64_8", 1, ADDRESS, integer_field(1, signed=None)),
    15: Rule("R_X86_64_PC8", 1, ADDRESS, integer_field(1, relative=True)),
    16: Rule("R_X86_64_DTPMOD64", 8, MODULE, _word),
    17: Rule("R_X86_64_DTPOFF64", 8, BLOCK_OFFSET, _word),
    18: Rule("R_X86_64_TPOFF64", 8, THREAD_OFFSET, _word),
    19: Rule("R_X86_64_TLSGD", 4, INDEX_SLOT, _relative32),
    20: Rule("R_X86_64_TLSLD", 4, MODULE_INDEX_SLOT, _relative32),
    21: Rule("R_X86_64_DTPOFF32", 4, BLOCK_OFFSET, _signed32),
    22: Rule("R_X86_64_GOTTPOFF", 4, THREAD_OFFSET_SLOT, _relative32),
    23: Rule("R_X86_64_TPOFF32", 4, THREAD_OFFSET, _signed32),
    24: Rule("R_X86_64_PC64", 8, ADDRESS, _relative64),
    25: Rule("R_X86_64_GOTOFF64", 8, ADDRESS, _word, from_table=True),
    26: Rule("R_X86_64_GOTPC32", 4, TABLE, _relative32),
    27: Rule("R_X86_64_GOT64", 8, ADDRESS_SLOT, _word, from_table=True),
    28: Rule("R_X86_64_GOTPCREL64", 8, ADDRESS_SLOT, _relative64),
    29: Rule("R_X86_64_GOTPC64", 8, TABLE, _relative64),
    30: Rule("R_X86_64_GOTPLT64", 8, ADDRESS_SLOT, _word, from_table=True),
    31: Rule("R_X86_64_PLTOFF64", 8, ADDRESS, _word, from_table=True),
    34: Rule("R_X86_64_GOTPC32_TLSDESC", 4, DESCRIPTOR_SLOT, _relative32),
    35: Rule("R_X86_64_TLSDESC_CALL", 0, NOTHING, no_field),
    36: Rule("R_X86_64_TLSDESC", 16, DESCRIPTOR, integer_field(16), addend_inside=True),
    41: Rule("R_X86_64_GOTPCRELX", 4, ADDRESS_SLOT, _relative32),
    42: Rule("R_X86_64_REX_GOTPCRELX", 4, ADDRESS_SLOT, _relative32),
}

DYNAMIC_TYPES = {MODULE: 16, BLOCK_OFFSET: 17, THREAD_OFFSET: 18, DESCRIPTOR: 36}

_PC32, _FIELD_SIZE = 2, 4
_LEA, _MOV = 0x8D, 0x8B
_REX_W, _REX_R = 0x48, 0x04
_MODRM_ADDRESSING, _RIP_RELATIVE = 0b11_000_111, 0b00_000_101
# Compilers expect a static linker to move the C library's variables close to the code, but Python's executable
# may have had these moved close to its own. The environment changes; the streams hardly ever do.
_ENVIRONMENT, _STREAMS = ("environ", "__environ"), ("stdin", "stdout", "stderr")


def reach_data(shortfall: Shortfall) -> bool:
    content, relocation = shortfall.content, shortfall.relocation
    offset, name = relocation.offset, relocation.symbol.name
    if relocation.kind != _PC32 or offset < 3 or content[offset - 1] & _MODRM_ADDRESSING != _RIP_RELATIVE:
        return False
    prefix, opcode = content[offset - 3 : offset - 1]
    if opcode == _LEA:
        content[offset - 2] = _MOV
        near = shortfall.add_slot(word(shortfall.address + relocation.addend + _FIELD_SIZE)) - _FIELD_SIZE
    elif name in _ENVIRONMENT and opcode == _MOV and prefix & ~_REX_R == _REX_W:
        near = shortfall.add_code(_far_load(prefix, content[offset - 1] >> 3, shortfall)) - _FIELD_SIZE
        content[offset - 3 : offset] = b"\x66\x90\xe9"  # nop; jmp
    elif name in _STREAMS and shortfall.address:
        near = shortfall.add_slot(shortfall.read(shortfall.address, 8)) + relocation.addend
    else:
        return False
    return _relative32(content, offset, near, shortfall.place)


def _far_load(prefix: int, register: int, shortfall: Shortfall) -> bytes:
    """Code that stands in for `mov register, [symbol]`, and jumps back."""
    from jitney.targets.x86_64.stubs import far_jump

    is_high = bool(prefix & _REX_R)
    movabs = bytes([_REX_W | is_high, 0xB8 | register]) + word(shortfall.address)
    load = bytes([prefix | is_high, _MOV, 0x44 | register << 3, 0x20 | register, 0])  # from [register + 0]
    return movabs + load + far_jump(shortfall.place + _FIELD_SIZE)
