"""Read x86-64 Mach-O objects (Apple's <mach-o/loader.h>, <mach-o/nlist.h> and <mach-o/x86_64/reloc.h>).

Mach-O keeps addends in the fields, and lays all sections out at addresses of their own, so a field that
refers to a section holds a value computed from those addresses. Both are undone here, and each relocation
becomes the ELF one that does the same. Names lose the underscore that the compiler put before them.
"""

from __future__ import annotations

from struct import Struct

from jitney.object import x86_64
from jitney.object.model import (
    ALLOC,
    DATA,
    EXECUTE,
    FINI_ARRAY,
    FUNCTION,
    GLOBAL,
    INIT_ARRAY,
    LOCAL,
    NOBITS,
    PROGBITS,
    SECTION,
    THREAD_LOCAL,
    WEAK,
    WRITE,
    ObjectFile,
    Relocation,
    Section,
    Symbol,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.object.source import Source

MAGIC = b"\xcf\xfa\xed\xfe"

_HEADER, _COMMAND = Struct("<8I"), Struct("<2I")
_SEGMENT, _SECTION = Struct("<2I16s4Q4I"), Struct("<16s16s2Q8I")
_SYMBOL_TABLE, _SYMBOL, _RELOCATION = Struct("<6I"), Struct("<IBBHQ"), Struct("<2I")
_X86_64, _OBJECT = 0x0100_0007, 1
_SEGMENT_COMMAND, _SYMBOL_TABLE_COMMAND = 0x19, 0x2

# The low byte of a section's flags
_SECTION_KINDS = {0x1: NOBITS, 0x9: INIT_ARRAY, 0xA: FINI_ARRAY, 0xC: NOBITS, 0x12: NOBITS}
_THREAD_DATA, _THREAD_DESCRIPTORS = (0x11, 0x12), 0x13
_INSTRUCTIONS, _DEBUG = 0x8000_0400, 0x0200_0000
_NOT_LOADED = ("__eh_frame", "__compact_unwind", "__llvm_addrsig")  # only Apple's unwinder reads these tables

_STAB, _TYPE_MASK, _EXTERNAL = 0xE0, 0x0E, 0x01
_UNDEFINED, _ABSOLUTE, _IN_SECTION = 0x0, 0x2, 0xE
_WEAK = 0x40 | 0x80  # a reference or a definition

_UNSIGNED, _SIGNED, _BRANCH, _GOT_LOAD, _GOT, _SUBTRACTOR, _SIGNED_1, _SIGNED_2, _SIGNED_4, _TLV = range(10)
_RELATIVE_KINDS = {
    **dict.fromkeys((_SIGNED, _SIGNED_1, _SIGNED_2, _SIGNED_4), x86_64.RELATIVE_32),
    **dict.fromkeys((_GOT_LOAD, _GOT, _TLV), x86_64.SLOT_RELATIVE),
    _BRANCH: x86_64.CALL,
}


def read_macho(source: Source) -> ObjectFile:
    return _Reader(source).read()


def _name(field: bytes) -> str:
    return field.rstrip(b"\0").decode("utf-8", "surrogateescape")


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.obj = ObjectFile("x86_64", source.name)
        self.obj.format = "macho"
        self.addresses: dict[Section, int] = {}
        self.starts: list[Symbol] = []  # one for each section
        self.symbols: list[Symbol] = []
        self.relocation_tables: list[tuple[Section, int, int, int]] = []  # with type, offset and count

    def read(self) -> ObjectFile:
        source = self.source
        _, machine, _, file_type, count, *_ = source.record(_HEADER, 0, "the header")
        if machine != _X86_64 or file_type != _OBJECT:
            raise source.unsupported("Mach-O files other than x86-64 objects")
        position, symbol_table = _HEADER.size, None
        for _ in range(count):
            command, size = source.record(_COMMAND, position, "a load command")
            if command == _SEGMENT_COMMAND:
                self._read_segment(position)
            elif command == _SYMBOL_TABLE_COMMAND:
                symbol_table = source.record(_SYMBOL_TABLE, position, "a load command")[2:]
            position += size
        if symbol_table:
            self._read_symbols(*symbol_table)
        for table in self.relocation_tables:
            self._read_relocations(*table)
        return self.obj

    def _read_segment(self, position: int) -> None:
        source = self.source
        count = source.record(_SEGMENT, position, "a segment")[9]
        for fields in source.records(_SECTION, position + _SEGMENT.size, count, "the table of sections"):
            name, segment, address, size, offset, alignment, relocations, relocation_count, flags = fields[:9]
            kind = _SECTION_KINDS.get(flags & 0xFF, PROGBITS)
            section = Section(_name(name), kind, 0, source.alignment(1 << min(alignment, 63)))
            if not flags & _DEBUG and section.name not in _NOT_LOADED:
                section.flags = ALLOC | (THREAD_LOCAL if flags & 0xFF in _THREAD_DATA else 0)
                if flags & _INSTRUCTIONS:
                    section.flags |= EXECUTE
                elif _name(segment) != "__TEXT":
                    section.flags |= WRITE
            if kind == NOBITS:
                section.zero_size = size
            else:
                section.data = source.slice(offset, size, "a section")
            self.obj.sections.append(section)
            self.addresses[section] = address
            self.starts.append(Symbol(section.name, section, kind=SECTION))
            self.relocation_tables.append((section, flags & 0xFF, relocations, relocation_count))

    def _read_symbols(self, offset: int, count: int, names_offset: int, names_size: int) -> None:
        source = self.source
        names = source.slice(names_offset, names_size, "the string table")
        for name, kind, number, description, value in source.records(_SYMBOL, offset, count, "a symbol"):
            binding = (WEAK if description & _WEAK else GLOBAL) if kind & _EXTERNAL else LOCAL
            symbol = Symbol(source.string(names, name).removeprefix("_"), None, value, binding)
            self.symbols.append(symbol)
            if kind & _STAB:
                continue
            if kind & _TYPE_MASK == _IN_SECTION:
                section = symbol.section = source.pick(self.obj.sections, number - 1, "section")
                symbol.value -= self.addresses[section]
                symbol.kind = FUNCTION if section.flags & EXECUTE else DATA
            elif kind & _TYPE_MASK == _ABSOLUTE:
                symbol.absolute = True
            elif kind & _TYPE_MASK != _UNDEFINED:
                raise source.unsupported(f"the indirect symbol {symbol.name!r}")
            elif value:
                symbol.common, symbol.size, symbol.value = True, value, 1 << (description >> 8 & 0xF or 4)
            self.obj.symbols.append(symbol)

    def _read_relocations(self, section: Section, section_type: int, position: int, count: int) -> None:
        if not section.flags & ALLOC:
            return
        source, relocations = self.source, section.relocations
        subtracted = None
        for offset, info in source.records(_RELOCATION, position, count, "a relocation"):
            kind, size, is_external = info >> 28, 1 << (info >> 25 & 3), info >> 27 & 1
            symbol, bias = self._target(info & 0xFF_FFFF, is_external)
            if kind == _SUBTRACTOR:  # the next relocation names the other half of a difference
                subtracted = symbol, bias
                continue
            addend = source.field(section, offset, size) - bias
            if kind in _RELATIVE_KINDS and size == 4:
                addend += -size if is_external else self.addresses[section] + offset
                relocations.append(Relocation(offset, _RELATIVE_KINDS[kind], symbol, addend))
            elif kind != _UNSIGNED or size < 4:
                raise source.unsupported(f"{size}-byte Mach-O relocations of type {kind}")
            elif subtracted:
                if subtracted[0].section is not section:
                    raise source.unsupported("a difference between two other sections")
                addend += offset - subtracted[0].value + subtracted[1]
                relocations.append(Relocation(offset, x86_64.RELATIVE[size], symbol, addend))
            elif section_type == _THREAD_DESCRIPTORS and symbol.section:
                # A descriptor is (getter, key, offset), and the last two can be what ELF's getter takes.
                relocations.append(Relocation(offset - size, x86_64.THREAD_MODULE, symbol))
                relocations.append(Relocation(offset, x86_64.THREAD_BLOCK_OFFSET, symbol, addend))
            else:
                relocations.append(Relocation(offset, x86_64.ABSOLUTE[size], symbol, addend))
            subtracted = None

    def _target(self, number: int, is_external: int) -> tuple[Symbol, int]:
        """What a relocation refers to, and the address that the assembler added to the field for it."""
        if is_external:
            return self.source.pick(self.symbols, number, "symbol"), 0
        section = self.source.pick(self.obj.sections, number - 1, "section")
        return self.starts[number - 1], self.addresses[section]
