"""Read x86-64 COFF objects (Microsoft's "PE Format").

Addends move out of the fields, and each relocation becomes the ELF one that does the same. Windows' unwind
tables and debug sections are not loaded. The code keeps Microsoft's calling convention.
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
    PREINIT_ARRAY,
    PROGBITS,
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

MAGIC = b"\x64\x86"

_HEADER, _SECTION = Struct("<2H3I2H"), Struct("<8s6I2HI")
_SYMBOL, _RELOCATION, _WORD = Struct("<8sIHHBB"), Struct("<2IH"), Struct("<I")

_UNINITIALIZED, _COMDAT, _MANY_RELOCATIONS = 0x80, 0x1000, 0x0100_0000
_NOT_LOADED = 0x200 | 0x800 | 0x0200_0000  # information, removed, discardable
_EXECUTABLE, _WRITABLE = 0x2000_0000, 0x8000_0000
_UNWIND_TABLES = (".pdata", ".xdata")
_KINDS_BY_NAME = {".CRT$XI": PREINIT_ARRAY, ".CRT$XC": INIT_ARRAY, ".CRT$XT": FINI_ARRAY}

_EXTERNAL, _STATIC, _WEAK_EXTERNAL = 2, 3, 105
_FIRST_RESERVED_SECTION = 0xFF00  # such as -1, for an absolute symbol
_SECTION_DEFINITION = Struct("<12xHB3x")  # an auxiliary record: the associated section, and the selection
_NO_DUPLICATES, _ASSOCIATIVE = 1, 5

_NO_RELOCATION, _ADDR64, _ADDR32, _REL32, _REL32_5 = 0, 1, 2, 4, 9
_BRANCH_OPCODES = {0xE8, 0xE9, *range(0x80, 0x90)}  # none of these is a rip-relative ModRM byte
_IMPORT_PREFIX = "__imp_"


def read_coff(source: Source) -> ObjectFile:
    return _Reader(source).read()


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.obj = ObjectFile("x86_64", source.name)
        self.obj.format = "coff"
        self.names = b""
        self.symbols: list[Symbol] = []  # by number, with a blank for each auxiliary record
        self.imports: set[Symbol] = set()

    def read(self) -> ObjectFile:
        source = self.source
        _, section_count, _, symbols, symbol_count, extra, _ = source.record(_HEADER, 0, "the header")
        if symbols:
            names = symbols + symbol_count * _SYMBOL.size
            self.names = source.slice(names, source.record(_WORD, names, "the string table")[0], "a name")
        headers = list(source.records(_SECTION, _HEADER.size + extra, section_count, "the table of sections"))
        for name, _, _, size, offset, *_, flags in headers:
            self._read_section(name, size, offset, flags)
        self._read_symbols(symbols, symbol_count)
        for section, (*_, relocations, _, count, _, flags) in zip(self.obj.sections, headers):
            if flags & _MANY_RELOCATIONS:
                count = source.record(_RELOCATION, relocations, "a relocation")[0] - 1
                relocations += _RELOCATION.size
            if section.flags & ALLOC:
                for fields in source.records(_RELOCATION, relocations, count, "a relocation"):
                    self._read_relocation(section, *fields)
        return self.obj

    def _read_section(self, field: bytes, size: int, offset: int, flags: int) -> None:
        digits = field[1:].rstrip(b"\0")
        is_long = field.startswith(b"/") and digits.isdigit()
        name = self.source.string(self.names, int(digits)) if is_long else self._name(field)
        kind = next((kind for start, kind in _KINDS_BY_NAME.items() if name.startswith(start)), PROGBITS)
        section = Section(name, kind, 0, 1 << (flags >> 20 & 0xF or 5) - 1)
        if not flags & _NOT_LOADED and not name.startswith(_UNWIND_TABLES):
            section.flags = ALLOC | (EXECUTE if flags & _EXECUTABLE else WRITE if flags & _WRITABLE else 0)
        if flags & _COMDAT:
            section.group = name
        if flags & _UNINITIALIZED:
            section.kind, section.zero_size = NOBITS, size
        else:
            section.data = self.source.slice(offset, size, "a section")
        self.obj.sections.append(section)

    def _name(self, field: bytes) -> str:
        if field.startswith(bytes(4)):
            return self.source.string(self.names, _WORD.unpack(field[4:])[0])
        return self.source.string(field + b"\0", 0)

    def _read_symbols(self, position: int, count: int) -> None:
        source = self.source
        records = list(source.records(_SYMBOL, position, count, "the symbol table"))
        defaults = []
        selections: dict[Section, tuple[int, int]] = {}
        while len(self.symbols) < count:
            name, value, number, _, storage, auxiliary_count = records[len(self.symbols)]
            symbol = self._make_symbol(self._name(name), value, number, storage)
            auxiliary = position + (len(self.symbols) + 1) * _SYMBOL.size
            if storage == _WEAK_EXTERNAL:
                defaults.append((symbol, source.record(_WORD, auxiliary, "a symbol")[0]))
            elif storage == _STATIC and auxiliary_count and symbol.section and symbol.section.group:
                selections.setdefault(
                    symbol.section, source.record(_SECTION_DEFINITION, auxiliary, "a symbol")
                )
            self.obj.symbols.append(symbol)
            self.symbols += [symbol] + [Symbol("")] * auxiliary_count
        self._name_groups(selections)
        for symbol, number in defaults:
            default = source.pick(self.symbols, number, "symbol")
            symbol.section, symbol.value, symbol.kind = default.section, default.value, default.kind
            if default.section is None and not default.absolute:  # another name for what others define
                symbol.name, symbol.binding = default.name, default.binding

    def _name_groups(self, selections: dict[Section, tuple[int, int]]) -> None:
        """A COMDAT section is known by its first public symbol, or by that of the section which it goes with."""
        keys = {
            symbol.section: symbol.name for symbol in reversed(self.obj.symbols) if symbol.binding == GLOBAL
        }
        for section, (number, selection) in selections.items():
            leader = section
            if selection == _ASSOCIATIVE:
                leader = self.source.pick(self.obj.sections, number - 1, "section")
            section.group = "" if selection == _NO_DUPLICATES else keys.get(leader, section.group)

    def _make_symbol(self, name: str, value: int, number: int, storage: int) -> Symbol:
        symbol = Symbol(name, None, value, {_EXTERNAL: GLOBAL, _WEAK_EXTERNAL: WEAK}.get(storage, LOCAL))
        if 0 < number < _FIRST_RESERVED_SECTION:
            section = symbol.section = self.source.pick(self.obj.sections, number - 1, "section")
            symbol.kind = FUNCTION if section.flags & EXECUTE else DATA
        elif number:
            symbol.absolute = True
        elif value:
            symbol.common, symbol.size, symbol.value = True, value, 32
        elif name == "_tls_index":
            raise self.source.unsupported("Windows thread-local variables, which need Windows' thread block")
        elif name.startswith(_IMPORT_PREFIX):
            symbol.name = name.removeprefix(_IMPORT_PREFIX)
            self.imports.add(symbol)
        return symbol

    def _read_relocation(self, section: Section, offset: int, number: int, kind: int) -> None:
        if kind == _NO_RELOCATION:
            return
        symbol = self.source.pick(self.symbols, number, "symbol")
        size = 8 if kind == _ADDR64 else 4
        addend = self.source.field(section, offset, size)
        if kind in (_ADDR64, _ADDR32) and symbol not in self.imports:
            translated = translation.ABSOLUTE["x86_64"][size]
        elif _REL32 <= kind <= _REL32_5:
            addend -= size + kind - _REL32
            is_branch = section.flags & EXECUTE and section.data[offset - 1] in _BRANCH_OPCODES
            translated = translation.X86_64_PLT32 if is_branch else translation.X86_64_PC32
            if symbol in self.imports:
                translated = translation.X86_64_GOTPCREL
        else:
            raise self.source.unsupported(f"COFF relocations of type {kind}, as in {section.name}")
        section.relocations.append(Relocation(offset, translated, symbol, addend))
