"""Write an object as a relocatable ELF file.

Sections are numbered first, because symbols, groups and relocation tables name them by number. As in
LLVM's files, one string table comes first and serves both sections and symbols, a group precedes its
members, relocations follow their section, and the symbol table is last.
"""

from __future__ import annotations

from jitney.files import encode_text
from jitney.object import elf
from jitney.object.elf import SectionHeader
from jitney.object.model import (
    FILE,
    GLOBAL,
    LOCAL,
    NOBITS,
    SECTION,
    ObjectFile,
    Section,
    Symbol,
    align_up,
)

_STRUCTURE = {elf.SYMTAB, elf.STRTAB, elf.RELA, elf.REL, elf.GROUP, elf.SYMTAB_SHNDX}
_STRING_TABLE = 1


def write_elf(obj: ObjectFile) -> bytes:
    """For a 32-bit machine the addends must already be in the fields, because REL has no room for them."""
    return _Writer(obj).write()


def _is_local(symbol: Symbol) -> bool:
    defined = symbol.section is not None or symbol.absolute or symbol.kind == FILE
    return symbol.binding == LOCAL and defined


class _Writer:
    def __init__(self, obj: ObjectFile) -> None:
        self.obj = obj
        self.machine, bits, order = elf.MACHINES[obj.arch]
        self.records = elf.Records(bits, order)
        self.word_size = bits // 8
        self.strings = bytearray(1)
        self.string_offsets = {"": 0}
        self.headers = [SectionHeader()]
        self.contents: list[bytes | bytearray] = [b""]
        self.sections = [section for section in obj.sections if section.kind not in _STRUCTURE]
        self.section_numbers: dict[Section, int] = {}
        self.groups: dict[str, list[int]] = {}  # a group's own number, then its members'
        self.symbol_numbers: dict[Symbol, int] = {}

    def write(self) -> bytes:
        self._add(".strtab", SectionHeader(kind=elf.STRTAB, alignment=1), self.strings)
        signatures = self._number_symbols()
        for section in self.sections:
            self._add_section(section)
        for name, (number, *members) in self.groups.items():
            self.headers[number].info = self.symbol_numbers[signatures[name]]
            self.contents[number] = b"".join(map(self.records.word.pack, [elf.COMDAT, *members]))
        self._add_symbol_table()
        return self._lay_out()

    def _string(self, text: str) -> int:
        if text not in self.string_offsets:
            self.string_offsets[text] = len(self.strings)
            self.strings += encode_text(text) + b"\0"
        return self.string_offsets[text]

    def _add(self, name: str, header: SectionHeader, content: bytes | bytearray, group: str = "") -> int:
        number = len(self.headers)
        header.name = self._string(name)
        self.headers.append(header)
        self.contents.append(content)
        if group:
            header.flags |= elf.IN_GROUP
            self.groups[group].append(number)
        return number

    def _number_symbols(self) -> dict[str, Symbol]:
        """Put files first and locals next. Returns symbols by name, with one for each group's signature."""
        symbols = dict.fromkeys(self.obj.symbols)
        for section in self.sections:
            symbols.update((relocation.symbol, None) for relocation in section.relocations)
        named = {symbol.name: symbol for symbol in symbols if symbol.kind not in (FILE, SECTION)}
        for section in self.sections:
            if section.group and section.group not in named:
                named[section.group] = Symbol(section.group, section)
                symbols[named[section.group]] = None
        ordered = sorted(symbols, key=lambda symbol: (not _is_local(symbol), symbol.kind != FILE))
        self.symbol_numbers = {symbol: number for number, symbol in enumerate(ordered, 1)}
        return named

    def _add_section(self, section: Section) -> None:
        if section.group and section.group not in self.groups:
            header = SectionHeader(kind=elf.GROUP, alignment=4, entry_size=4)
            self.groups[section.group] = [self._add(".group", header, b"")]
        header = SectionHeader(
            kind=section.kind,
            flags=section.flags & ~(elf.IN_GROUP | elf.LINK_ORDER),
            address=section.address,
            size=section.size,
            alignment=section.alignment,
            entry_size=section.entry_size,
        )
        content = b"" if section.kind == NOBITS else section.data
        self.section_numbers[section] = self._add(section.name, header, content, section.group)
        if section.relocations:
            self._add_relocations(section)

    def _add_relocations(self, section: Section) -> None:
        records = self.records
        prefix, kind, record = (
            (".rela", elf.RELA, records.rela) if records.is_wide else (".rel", elf.REL, records.rel)
        )
        table = bytearray()
        for relocation in section.relocations:
            info = self.symbol_numbers[relocation.symbol] << records.symbol_shift | relocation.kind
            addend = [(relocation.addend + (1 << 63)) % (1 << 64) - (1 << 63)] if records.is_wide else []
            table += record.pack(relocation.offset, info, *addend)
        header = SectionHeader(
            kind=kind,
            flags=elf.INFO_LINK,
            info=self.section_numbers[section],
            alignment=self.word_size,
            entry_size=record.size,
        )
        self._add(prefix + section.name, header, table, section.group)

    def _add_symbol_table(self) -> None:
        record = self.records.symbol
        table = bytearray(record.size)
        large_indices = [0]
        for symbol in self.symbol_numbers:
            index = self._section_index(symbol)
            is_large = symbol.section is not None and index >= elf.FIRST_RESERVED
            large_indices.append(index if is_large else 0)
            table += self._pack_symbol(symbol, elf.EXTENDED_INDEX if is_large else index)
        header = SectionHeader(
            kind=elf.SYMTAB,
            link=_STRING_TABLE,
            info=1 + sum(map(_is_local, self.symbol_numbers)),
            alignment=self.word_size,
            entry_size=record.size,
        )
        number = self._add(".symtab", header, table)
        if any(large_indices):
            header = SectionHeader(kind=elf.SYMTAB_SHNDX, alignment=4, entry_size=4)
            self._add(".symtab_shndx", header, b"".join(map(self.records.word.pack, large_indices)))
        for header in self.headers:
            if header.kind in (elf.REL, elf.RELA, elf.GROUP, elf.SYMTAB_SHNDX):
                header.link = number

    def _section_index(self, symbol: Symbol) -> int:
        if symbol.section is not None:
            return self.section_numbers[symbol.section]
        if symbol.absolute or symbol.kind == FILE:
            return elf.ABSOLUTE
        return elf.COMMON if symbol.common else elf.UNDEFINED

    def _pack_symbol(self, symbol: Symbol, index: int) -> bytes:
        name = 0 if symbol.kind == SECTION else self._string(symbol.name)
        binding = LOCAL if _is_local(symbol) else symbol.binding or GLOBAL
        info = binding << 4 | symbol.kind
        value, size = (number % (1 << 8 * self.word_size) for number in (symbol.value, symbol.size))
        if self.records.is_wide:
            return self.records.symbol.pack(name, info, symbol.visibility, index, value, size)
        return self.records.symbol.pack(name, value, size, info, symbol.visibility, index)

    def _lay_out(self) -> bytes:
        records = self.records
        header_size = elf.IDENTITY_SIZE + records.header.size
        image = bytearray(header_size)
        for header, content in zip(self.headers[1:], self.contents[1:]):
            if header.kind != NOBITS:
                image += bytes(align_up(len(image), header.alignment or 1) - len(image))
                header.size = len(content)
            header.offset = len(image)
            image += content
        image += bytes(-len(image) % self.word_size)
        count = len(self.headers)
        if count >= elf.FIRST_RESERVED:
            self.headers[0].size, count = count, 0
        image[:7] = elf.MAGIC + bytes([2 if records.is_wide else 1, 1 if records.order == "<" else 2, 1])
        no_entry_or_segments = (0, 0)
        records.header.pack_into(
            image, elf.IDENTITY_SIZE, elf.RELOCATABLE, self.machine, 1, *no_entry_or_segments, len(image), 0,
            header_size, 0, 0, records.section.size, count, _STRING_TABLE,
        )  # fmt: skip
        return b"".join([image, *(header.pack(records) for header in self.headers)])
