"""Read x86-64 and arm64 Mach-O objects (Apple's <mach-o/loader.h>, <mach-o/nlist.h> and each reloc.h).

Mach-O keeps addends in the fields, and lays all sections out at addresses of their own, so a field that
refers to a section holds a value computed from those addresses. Both are undone here, and each relocation
becomes the ELF one that does the same. Names lose the underscore that the compiler put before them.
"""

from __future__ import annotations

from struct import Struct

from jitney.object import translation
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
_ARCHITECTURES, _OBJECT = {0x0100_0007: "x86_64", 0x0100_000C: "aarch64"}, 1
_SEGMENT_COMMAND, _SYMBOL_TABLE_COMMAND = 0x19, 0x2

# The low byte of a section's flags
_SECTION_KINDS = {0x1: NOBITS, 0x9: INIT_ARRAY, 0xA: FINI_ARRAY, 0xC: NOBITS, 0x12: NOBITS}
_THREAD_DATA, _THREAD_DESCRIPTORS = (0x11, 0x12), 0x13
_INSTRUCTIONS, _DEBUG = 0x8000_0400, 0x0200_0000
_NOT_LOADED = ("__eh_frame", "__compact_unwind", "__llvm_addrsig")  # only Apple's unwinder reads these tables

_STAB, _TYPE_MASK, _EXTERNAL = 0xE0, 0x0E, 0x01
_UNDEFINED, _ABSOLUTE, _IN_SECTION = 0x0, 0x2, 0xE
_WEAK = 0x40 | 0x80  # a reference or a definition

_UNSIGNED = 0
_SUBTRACTOR = {"x86_64": 5, "aarch64": 1}
_ARM64_PAGEOFF12, _ARM64_ADDEND = 4, 10
# The types for the fields of instructions
_X86_64_KINDS = {
    **dict.fromkeys((1, 6, 7, 8), translation.X86_64_PC32),  # SIGNED, and SIGNED_1, _2 and _4
    2: translation.X86_64_PLT32,  # BRANCH
    **dict.fromkeys((3, 4, 9), translation.X86_64_GOTPCREL),  # GOT_LOAD, GOT, TLV
}
_ARM64_KINDS = {
    2: translation.AARCH64_CALL26,  # BRANCH26
    3: translation.AARCH64_PAGE,  # PAGE21
    _ARM64_PAGEOFF12: translation.AARCH64_ADD_LOW,
    **dict.fromkeys((5, 8), translation.AARCH64_GOT_PAGE),  # GOT_LOAD_PAGE21, TLVP_LOAD_PAGE21
    **dict.fromkeys((6, 9), translation.AARCH64_GOT_LOW),  # GOT_LOAD_PAGEOFF12, TLVP_LOAD_PAGEOFF12
    7: translation.AARCH64_GOTPCREL32,  # POINTER_TO_GOT
}
_ARM64_ACCESS_MASK, _ARM64_ACCESS, _ARM64_WHOLE_VECTOR = 0x3B00_0000, 0x3900_0000, 0x0480_0000


def read_macho(source: Source) -> ObjectFile:
    return _Reader(source).read()


def _name(field: bytes) -> str:
    return field.rstrip(b"\0").decode("utf-8", "surrogateescape")


def _arm64_kind(kind: int, instruction: int) -> int:
    """Mach-O leaves it to the linker to see how a page offset is scaled; ELF has a type for each way."""
    if kind != _ARM64_PAGEOFF12 or instruction & _ARM64_ACCESS_MASK != _ARM64_ACCESS:
        return _ARM64_KINDS[kind]
    is_whole_vector = instruction & _ARM64_WHOLE_VECTOR == _ARM64_WHOLE_VECTOR
    return translation.AARCH64_ACCESS_LOW[16 if is_whole_vector else 1 << (instruction >> 30 & 3)]


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.obj = ObjectFile("", source.name)
        self.obj.format = "macho"
        self.addresses: dict[Section, int] = {}
        self.starts: list[Symbol] = []  # one for each section
        self.symbols: list[Symbol] = []
        self.relocation_tables: list[tuple[Section, int, int, int]] = []  # with type, offset and count

    def read(self) -> ObjectFile:
        source = self.source
        _, machine, _, file_type, count, *_ = source.record(_HEADER, 0, "the header")
        if machine not in _ARCHITECTURES or file_type != _OBJECT:
            raise source.unsupported("Mach-O files other than x86-64 and arm64 objects")
        self.obj.arch = _ARCHITECTURES[machine]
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
        source, arch = self.source, self.obj.arch
        # Each of these is a record of its own, before the one that it belongs to.
        subtracted, next_addend = None, 0
        for offset, info in source.records(_RELOCATION, position, count, "a relocation"):
            kind, size = info >> 28, 1 << (info >> 25 & 3)
            number, is_external = info & 0xFF_FFFF, info >> 27 & 1
            if arch == "aarch64" and kind == _ARM64_ADDEND:
                next_addend = (number ^ 0x80_0000) - 0x80_0000
                continue
            symbol, bias = self._target(number, is_external)
            if kind == _SUBTRACTOR[arch]:
                subtracted = symbol, bias
                continue
            relocation = Relocation(offset, 0, symbol, source.field(section, offset, size) - bias)
            if kind == _UNSIGNED and size >= 4:
                self._translate_word(relocation, size, section, section_type, subtracted)
            elif arch == "x86_64" and kind in _X86_64_KINDS and size == 4:
                relocation.kind = _X86_64_KINDS[kind]
                relocation.addend += -size if is_external else self.addresses[section] + offset
            elif arch == "aarch64" and kind in _ARM64_KINDS and size == 4 and is_external:
                relocation.kind, relocation.addend = _arm64_kind(kind, relocation.addend), next_addend
            else:
                raise source.unsupported(f"{size}-byte Mach-O relocations of type {kind}")
            section.relocations.append(relocation)
            subtracted, next_addend = None, 0

    def _translate_word(
        self,
        relocation: Relocation,
        size: int,
        section: Section,
        section_type: int,
        subtracted: tuple[Symbol, int] | None,
    ) -> None:
        arch, symbol = self.obj.arch, relocation.symbol
        if symbol.kind == FUNCTION and relocation.addend:
            # A label is given by its distance from a function, whose name may stand for other code.
            relocation.symbol = Symbol(symbol.name, symbol.section, symbol.value)
        if subtracted:
            origin, bias = subtracted
            if origin.section is not section:
                raise self.source.unsupported("a difference between two other sections")
            relocation.kind = translation.RELATIVE[arch][size]
            relocation.addend += relocation.offset - origin.value + bias
        elif section_type == _THREAD_DESCRIPTORS and relocation.symbol.section:
            # Mach-O's descriptor is (getter, key, offset). ELF's takes the place of the last two words.
            relocation.kind = translation.THREAD_DESCRIPTOR[arch]
            relocation.offset -= size
        else:
            relocation.kind = translation.ABSOLUTE[arch][size]

    def _target(self, number: int, is_external: int) -> tuple[Symbol, int]:
        """What a relocation refers to, and the address that the assembler added to the field for it."""
        if is_external:
            return self.source.pick(self.symbols, number, "symbol"), 0
        section = self.source.pick(self.obj.sections, number - 1, "section")
        return self.starts[number - 1], self.addresses[section]
