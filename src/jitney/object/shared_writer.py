"""Write a tiny ELF64 shared library: just enough for the system's loader and for a debugger.

Addresses equal file offsets. One writable segment holds the headers, the dynamic tables and the data;
code, if there is any, has a segment of its own. The hash table is a single chain.
"""

from __future__ import annotations

from struct import Struct, pack

from jitney.files import encode_text
from jitney.object import elf
from jitney.object.elf import SectionHeader
from jitney.object.model import (
    ALLOC,
    EXECUTE,
    GLOBAL,
    THREAD_LOCAL,
    TLS,
    WRITE,
    ObjectFile,
    Section,
    align_up,
)

_SHARED_OBJECT = 3
_HASH, _DYNAMIC = 5, 6
_PT_LOAD, _PT_DYNAMIC, _PT_TLS, _PT_GNU_STACK = 1, 2, 7, 0x6474E551
_READ, _READ_WRITE, _READ_EXECUTE = 4, 6, 5
_DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_RELA, _DT_RELASZ, _DT_RELAENT, _DT_STRSZ, _DT_SYMENT = range(4, 12)
_DYNAMIC_SIZE = 9 * 16
_MOST_SEGMENTS = 5

_RECORDS = elf.Records(64, "<")
_SEGMENT = Struct("<II6Q")
_HEADER_SIZE = elf.IDENTITY_SIZE + _RECORDS.header.size


def write_shared_library(obj: ObjectFile, page_size: int) -> bytes:
    """Every symbol is exported or imported, and every relocation is left to the loader.

    There may be one section of code, which comes last, and one of thread-local data, which is followed in
    memory by its `zero_size` bytes of zeros.
    """
    return _Writer(obj, page_size).write()


class _Writer:
    def __init__(self, obj: ObjectFile, page_size: int) -> None:
        self.obj = obj
        self.page_size = page_size
        count = len(obj.symbols)
        relocations = sum(len(section.relocations) for section in obj.sections)
        self.strings = _table(".dynstr", elf.STRTAB, 0)
        self.symbols = _table(".dynsym", elf.DYNSYM, _RECORDS.symbol.size * (count + 1), _RECORDS.symbol.size)
        self.hash = _table(".hash", _HASH, 0, 4)
        self.relocations = _table(".rela.dyn", elf.RELA, _RECORDS.rela.size * relocations, _RECORDS.rela.size)
        self.dynamic = _table(".dynamic", _DYNAMIC, _DYNAMIC_SIZE, 16)
        self.sections = [self.strings, self.symbols, self.hash, self.relocations, self.dynamic, *obj.sections]
        self.hash.data = pack(f"<{count + 4}I", 1, count + 1, count, 0, *range(count))
        self.names: dict[str, int] = {}
        self.strings.data = b"\0"
        for name in [*(section.name for section in self.sections), *(symbol.name for symbol in obj.symbols)]:
            self.names[name] = len(self.strings.data)
            self.strings.data += encode_text(name) + b"\0"

    def write(self) -> bytes:
        end = _HEADER_SIZE + _MOST_SEGMENTS * _SEGMENT.size
        for section in self.sections:
            section.address = align_up(end, self.page_size if section.flags & EXECUTE else section.alignment)
            end = section.address + len(section.data)
        self._fill_tables()
        image = bytearray(align_up(end, 8))
        for section in self.sections:
            image[section.address : section.address + len(section.data)] = section.data
        segments = self._segments()
        header = _RECORDS.header.pack(
            _SHARED_OBJECT, elf.MACHINES[self.obj.arch][0], 1, 0, _HEADER_SIZE, len(image), 0, _HEADER_SIZE,
            _SEGMENT.size, len(segments), _RECORDS.section.size, len(self.sections) + 1, 1,
        )  # fmt: skip
        start = b"".join([(elf.MAGIC + b"\2\1\1").ljust(elf.IDENTITY_SIZE, b"\0"), header, *segments])
        image[: len(start)] = start
        headers = [SectionHeader(), *map(self._section_header, self.sections)]
        return b"".join([image, *(header.pack(_RECORDS) for header in headers)])

    def _number(self, section: Section | None) -> int:
        return self.sections.index(section) + 1 if section else elf.UNDEFINED

    def _fill_tables(self) -> None:
        self.symbols.data = bytes(_RECORDS.symbol.size)
        for symbol in self.obj.symbols:
            base = symbol.section.address if symbol.section and symbol.kind != TLS else 0
            self.symbols.data += _RECORDS.symbol.pack(
                self.names[symbol.name], GLOBAL << 4 | symbol.kind, 0, self._number(symbol.section),
                base + symbol.value, symbol.size,
            )  # fmt: skip
        self.relocations.data = b"".join(
            _RECORDS.rela.pack(
                section.address + relocation.offset,
                (self.obj.symbols.index(relocation.symbol) + 1) << 32 | relocation.kind,
                relocation.addend,
            )
            for section in self.obj.sections
            for relocation in section.relocations
        )
        tags = {
            _DT_HASH: self.hash.address,
            _DT_STRTAB: self.strings.address,
            _DT_STRSZ: self.strings.size,
            _DT_SYMTAB: self.symbols.address,
            _DT_SYMENT: _RECORDS.symbol.size,
            _DT_RELA: self.relocations.address,
            _DT_RELASZ: self.relocations.size,
            _DT_RELAENT: _RECORDS.rela.size,
            0: 0,
        }
        self.dynamic.data = b"".join(pack("<QQ", *entry) for entry in tags.items())

    def _segments(self) -> list[bytes]:
        data_end = max(s.address + len(s.data) for s in self.sections if not s.flags & EXECUTE)
        segments = [_segment(_PT_LOAD, _READ_WRITE, 0, data_end, self.page_size)]
        for section in self.obj.sections:
            start, size = section.address, len(section.data)
            if section.flags & EXECUTE:
                segments.append(_segment(_PT_LOAD, _READ_EXECUTE, start, size, self.page_size))
            elif section.flags & THREAD_LOCAL:
                segments.append(_segment(_PT_TLS, _READ, start, size, section.alignment, section.zero_size))
        segments.append(_segment(_PT_DYNAMIC, _READ_WRITE, self.dynamic.address, _DYNAMIC_SIZE, 8))
        segments.append(_segment(_PT_GNU_STACK, _READ_WRITE, 0, 0, 16))  # or the stack becomes executable
        return segments

    def _section_header(self, section: Section) -> SectionHeader:
        links = {
            self.symbols: self.strings,
            self.dynamic: self.strings,
            self.hash: self.symbols,
            self.relocations: self.symbols,
        }
        return SectionHeader(
            self.names[section.name], section.kind, section.flags, section.address, section.address,
            len(section.data), self._number(links.get(section)), int(section is self.symbols),
            section.alignment, section.entry_size,
        )  # fmt: skip


def _table(name: str, kind: int, size: int, entry_size: int = 0) -> Section:
    section = Section(name, kind, ALLOC | WRITE, 8)
    section.data = bytes(size)
    section.entry_size = entry_size
    return section


def _segment(kind: int, flags: int, start: int, size: int, alignment: int, zeros: int = 0) -> bytes:
    return _SEGMENT.pack(kind, flags, start, start, start, size, size + zeros, alignment)
