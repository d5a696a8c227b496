"""Read ELF objects, executables and shared libraries, by their section headers.

Every section but the null one is kept, in file order, so that a dump can list them. Symbol tables,
relocation tables and groups are also spelled out in the model.
"""

from __future__ import annotations

from jitney.object import elf
from jitney.object.elf import SectionHeader
from jitney.object.model import NOBITS, SECTION, TLS, WEAK, ObjectFile, Relocation, Section, Symbol
from jitney.object.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from struct import Struct
    from typing import Any

_ARCHITECTURES = {description: arch for arch, description in elf.MACHINES.items()}


def read_elf(source: Source) -> ObjectFile:
    return _Reader(source).read()


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        identity = source.slice(0, elf.IDENTITY_SIZE, "the header")
        if identity[4] not in (1, 2) or identity[5] not in (1, 2):
            raise source.damaged("it names no word size or no byte order")
        bits, order = 32 * identity[4], "<" if identity[5] == 1 else ">"
        self.records = elf.Records(bits, order)
        file_type, machine, _, _, _, table_offset, *_, count, names_index = source.record(
            self.records.header, elf.IDENTITY_SIZE, "the header"
        )
        if (machine, bits, order) not in _ARCHITECTURES:
            raise source.unsupported(f"{bits}-bit ELF files for machine number {machine}")
        self.obj = ObjectFile(_ARCHITECTURES[machine, bits, order], source.name)
        self.obj.is_linked = file_type != elf.RELOCATABLE
        self.headers = self._read_headers(table_offset, count)
        self.names_index = self.headers[0].link if names_index == elf.EXTENDED_INDEX else names_index
        self.sections = [self._read_section(header) for header in self.headers]
        self.symbol_tables: dict[int, list[Symbol]] = {}

    def read(self) -> ObjectFile:
        source, obj = self.source, self.obj
        names = source.pick(self.sections, self.names_index, "section").data
        for section, header in zip(self.sections[1:], self.headers[1:]):
            section.name = source.string(names, header.name)
            obj.sections.append(section)
        large_indices = {h.link: h for h in self.headers if h.kind == elf.SYMTAB_SHNDX}
        for index, header in enumerate(self.headers):
            if header.kind in (elf.SYMTAB, elf.DYNSYM):
                symbols = self.symbol_tables[index] = self._read_symbols(header, large_indices.get(index))
                (obj.symbols if header.kind == elf.SYMTAB else obj.dynamic_symbols).extend(symbols[1:])
        for header in self.headers:
            if header.kind in (elf.REL, elf.RELA):
                self._read_relocations(header)
            elif header.kind == elf.GROUP:
                self._read_group(header)
            elif header.kind == elf.CREL:
                raise source.unsupported("compact relocations (--crel)")
        return obj

    def _read_headers(self, offset: int, count: int) -> list[SectionHeader]:
        if not offset:
            return [SectionHeader()]
        layout, what = self.records.section, "the table of sections"
        count = count or SectionHeader(*self.source.record(layout, offset, what)).size or 1
        return [SectionHeader(*fields) for fields in self.source.records(layout, offset, count, what)]

    def _read_section(self, header: SectionHeader) -> Section:
        section = Section("", header.kind, header.flags, self.source.alignment(header.alignment))
        section.address = header.address
        section.entry_size = header.entry_size
        if header.kind == NOBITS:
            section.zero_size = header.size
        elif header.kind:
            section.data = self.source.slice(header.offset, header.size, "a section")
        return section

    def _table(self, header: SectionHeader, layout: Struct) -> Iterator[tuple[Any, ...]]:
        return self.source.records(layout, header.offset, header.size // layout.size, "a table")

    def _read_symbols(self, header: SectionHeader, large_header: SectionHeader | None) -> list[Symbol]:
        source = self.source
        names = source.pick(self.sections, header.link, "section").data
        large = [index for (index,) in self._table(large_header, self.records.word)] if large_header else []
        symbols: list[Symbol] = []
        for fields in self._table(header, self.records.symbol):
            if self.records.is_wide:
                name, info, other, index, value, size = fields
            else:
                name, value, size, info, other, index = fields
            binding = WEAK if info >> 4 == elf.GNU_UNIQUE else info >> 4
            symbol = Symbol(source.string(names, name), None, value, binding, info & 0xF)
            symbol.size = size
            symbol.visibility = other & 3
            if index == elf.ABSOLUTE or not symbols:  # relocations use the null symbol to mean zero
                symbol.absolute = True
            elif index == elf.COMMON or (index == elf.LARGE_COMMON and self.obj.arch == "x86_64"):
                symbol.common = True
                symbol.value = source.alignment(value)
            elif index != elf.UNDEFINED:
                if index == elf.EXTENDED_INDEX:
                    index = source.pick(large, len(symbols), "extended index")
                self._place(symbol, index)
            symbols.append(symbol)
        return symbols

    def _place(self, symbol: Symbol, index: int) -> None:
        section = symbol.section = self.source.pick(self.sections, index, "section")
        if self.obj.is_linked and symbol.kind != TLS:
            symbol.value -= section.address
        if symbol.kind == SECTION:
            symbol.name = section.name

    def _symbols_for(self, header: SectionHeader) -> list[Symbol]:
        if header.link in self.symbol_tables:
            return self.symbol_tables[header.link]
        nothing = Symbol("")
        nothing.absolute = True
        return [nothing]

    def _read_relocations(self, header: SectionHeader) -> None:
        source, records = self.source, self.records
        symbols = self._symbols_for(header)
        if self.obj.is_linked:
            relocations = self.obj.dynamic_relocations
        else:
            relocations = source.pick(self.sections, header.info, "section").relocations
        if header.kind == elf.REL and records.is_wide and not self.obj.is_linked:
            raise source.unsupported("64-bit objects whose relocations have no addends")
        shift = records.symbol_shift
        layout = records.rela if header.kind == elf.RELA else records.rel
        for offset, info, *addend in self._table(header, layout):
            symbol = source.pick(symbols, info >> shift, "symbol")
            relocations.append(Relocation(offset, info & ((1 << shift) - 1), symbol, *addend))

    def _read_group(self, header: SectionHeader) -> None:
        words = [word for (word,) in self._table(header, self.records.word)]
        if words and words[0] & elf.COMDAT:
            signature = self.source.pick(self._symbols_for(header), header.info, "symbol").name
            for index in words[1:]:
                self.source.pick(self.sections, index, "section").group = signature
