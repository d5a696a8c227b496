"""List the sections, symbols, relocations and bytes of an object file, in the format of llvm-objdump."""

from __future__ import annotations

from jitney.object import elf, model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from jitney.mc.target import InstructionSet
    from jitney.object.model import ObjectFile, Relocation, Section, Symbol

_KIND_LETTERS = {model.FILE: "f", model.FUNCTION: "F", model.DATA: "O"}
_VISIBILITIES = {model.INTERNAL: " .internal", model.HIDDEN: " .hidden", model.PROTECTED: " .protected"}
_PRINTABLE = bytes(byte if 32 <= byte < 127 else ord(".") for byte in range(256))


def printable(data: bytes | bytearray) -> str:
    return data.translate(_PRINTABLE).decode()


class Dump:
    def __init__(self, obj: ObjectFile, isa: InstructionSet, relocation_names: Mapping[int, str]) -> None:
        self.obj = obj
        self.isa = isa
        self.relocation_names = relocation_names
        self.digits = 2 * isa.pointer_size

    def title(self) -> Iterator[str]:
        obj = self.obj
        yield ""
        yield f"{obj.name}:\tfile format {self.isa.format_names.get(obj.format, f'{obj.format}-{obj.arch}')}"

    def headers(self) -> Iterator[str]:
        sections = [model.Section(""), *self.obj.sections]
        width = max(13, *(len(section.name) for section in sections))
        yield ""
        yield "Sections:"
        yield f"Idx {'Name':{width}} Size     {'VMA':{self.digits}} Type"
        for number, section in enumerate(sections):
            address = f"{section.address:0{self.digits}x}"
            yield f"{number:3} {section.name:{width}} {section.size:08x} {address} {_section_type(section)}"

    def symbols(self) -> Iterator[str]:
        yield ""
        yield "SYMBOL TABLE:"
        for symbol in self.obj.symbols:
            section = symbol.section
            home = section.name if section else _no_section(symbol)
            value, size = symbol.value + (section.address if section else 0), symbol.size
            if symbol.common:
                value, size = size, value
            name = f"{_VISIBILITIES.get(symbol.visibility, '')} {symbol.name}"
            yield f"{value:0{self.digits}x} {_symbol_flags(symbol)} {home}\t{size:0{self.digits}x}{name}"

    def relocations(self) -> Iterator[str]:
        for section in self.obj.sections:
            if section.relocations:
                yield ""
                yield f"RELOCATION RECORDS FOR [{section.name}]:"
                yield f"{'OFFSET':{self.digits}} {'TYPE':24} VALUE"
            for relocation in section.relocations:
                kind, value = self.describe(relocation)
                yield f"{relocation.offset:0{self.digits}x} {kind:24} {value}"

    def describe(self, relocation: Relocation) -> tuple[str, str]:
        """The name of its type, and what it refers to."""
        addend = f"{relocation.addend:+#x}" if relocation.addend else ""
        name = self.relocation_names.get(relocation.kind, "Unknown")
        return name, (relocation.symbol.name or "*ABS*") + addend

    def contents(self) -> Iterator[str]:
        for section in self.obj.sections:
            if section.size:
                yield f"Contents of section {section.name}:"
            start = section.address
            if section.size and section.kind == model.NOBITS:
                yield f"<skipping contents of bss section at [{start:04x}, {start + section.size:04x})>"
            for at in range(0, len(section.data), 16):
                row = section.data[at : at + 16]
                yield f" {start + at:04x} {row.hex(' ', -4):35}  {printable(row)}"


def _no_section(symbol: Symbol) -> str:
    return "*ABS*" if symbol.absolute else "*COM*" if symbol.common else "*UND*"


def _section_type(section: Section) -> str:
    is_loaded = section.flags & model.ALLOC
    if section.flags & model.EXECUTE:
        return "TEXT"
    if section.kind == model.NOBITS:
        return "BSS" if is_loaded else ""
    if section.kind == model.PROGBITS and is_loaded:
        return "DATA"
    return "DEBUG" if section.name.startswith((".debug", ".zdebug")) else ""


def _symbol_flags(symbol: Symbol) -> str:
    scope = " "
    if (symbol.section or symbol.absolute) and symbol.binding != model.WEAK:
        scope = {model.LOCAL: "l", elf.GNU_UNIQUE: "u"}.get(symbol.binding, "g")
    weak = "w" if symbol.binding == model.WEAK else " "
    indirect = "i" if symbol.kind == model.INDIRECT_FUNCTION else " "
    debug = "d" if symbol.kind in (model.FILE, model.SECTION) else " "
    return f"{scope}{weak}  {indirect}{debug}{_KIND_LETTERS.get(symbol.kind, ' ')}"
