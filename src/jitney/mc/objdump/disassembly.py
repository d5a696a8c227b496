"""List the code of an object, an executable or a shared library, in the format of llvm-objdump.

Decoding starts afresh at every symbol, so data or padding in one function cannot garble the next.
Each address in the code is named by the nearest symbol before it.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right

from jitney.mc.objdump.dump import printable
from jitney.mc.printer import beside
from jitney.object import model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from jitney.mc.instruction import Instruction
    from jitney.mc.objdump.dump import Dump
    from jitney.object.model import Section

_ZEROS = re.compile(rb"\0{8,}")
_WORD_NAMES = {1: ".byte", 2: ".short", 4: ".word"}


class _Names:
    """The symbols of one section, in order of address."""

    def __init__(self, section: Section) -> None:
        self.section = section
        self.at: dict[int, list[tuple[str, int]]] = {}  # names and kinds
        self.addresses: list[int] = []
        self.marks: dict[int, bool] = {}  # where code or data starts, and whether it is data
        self.marked: list[int] = []

    def add(self, address: int, name: str, kind: int) -> None:
        self.at.setdefault(address, []).append((name, kind))

    def settle(self) -> None:
        self.addresses, self.marked = sorted(self.at), sorted(self.marks)
        for names in self.at.values():
            names.sort()

    def data_ahead(self, address: int, end: int) -> int:
        """How many bytes from this address, up to `end`, are marked as data."""
        index = bisect_right(self.marked, address)
        if not index or not self.marks[self.marked[index - 1]]:
            return 0
        return min([end, *self.marked[index : index + 1]]) - address

    def describe(self, address: int) -> str:
        index = bisect_right(self.addresses, address)
        if not index:
            return ""
        start = self.addresses[index - 1]
        return f" <{self.at[start][-1][0]}{f'+{address - start:#x}' if address != start else ''}>"


class Disassembly:
    def __init__(
        self, dump: Dump, variant: str = "", show_bytes: bool = True, show_relocations: bool = False
    ) -> None:
        self.dump = dump
        self.obj = dump.obj
        self.decode = dump.isa.decoder()
        self.printer = dump.isa.printer(variant)
        self.show_bytes = show_bytes
        self.show_relocations = show_relocations
        self.text_column = 16 if not show_bytes else 40 if self.printer.listing_word == 1 else 24
        self.names = {section: _Names(section) for section in self.obj.sections}
        self.homeless = _Names(model.Section(""))  # LLVM's last resort: absolute and undefined symbols
        self._gather_names()
        self.by_address = sorted(
            self.names.values(), key=lambda names: (names.section.address, names.section.size)
        )
        self.starts = [names.section.address for names in self.by_address]

    def _gather_names(self) -> None:
        obj = self.obj
        has_own = any(symbol.section and symbol.kind != model.SECTION for symbol in obj.symbols)
        mapping = self.dump.isa.mapping_symbols
        for symbol in obj.symbols if has_own else obj.dynamic_symbols:
            if symbol.section and symbol.name and symbol.kind != model.SECTION:
                names, address = self.names[symbol.section], symbol.section.address + symbol.value
                stem = symbol.name.partition(".")[0]
                if stem in mapping:
                    names.marks[address] = stem == mapping[1]
                else:
                    names.add(address, symbol.name, symbol.kind)
        for symbol in obj.symbols:
            if symbol.name and not symbol.section and symbol.kind != model.FILE:
                self.homeless.add(symbol.value, symbol.name, symbol.kind)
        self.homeless.settle()
        slots = {relocation.offset: relocation.symbol.name for relocation in obj.dynamic_relocations}
        for section, names in self.names.items():
            if section.name in (".plt", ".plt.got", ".plt.sec"):
                for address, slot in self.dump.isa.stubs(bytes(section.data), section.address):
                    if slots.get(slot):
                        names.add(address, f"{slots[slot]}@plt", model.FUNCTION)
            names.settle()

    def has_symbol(self, name: str) -> bool:
        return any(section.name == name for section in self.names) or any(
            name == known for names in self.names.values() for here in names.at.values() for known, _ in here
        )

    def lines(self, only: Collection[str] = ()) -> Iterator[str]:
        """The listing of all code, or of the symbols in `only`."""
        for section, names in self.names.items():
            if not section.flags & model.EXECUTE:
                continue
            data, base = bytes(section.data), section.address
            if base not in names.at:
                names.add(base, section.name, model.FUNCTION)
                names.settle()
            relocations = sorted(section.relocations, key=lambda r: r.offset) if self.show_relocations else []
            offsets = [relocation.offset for relocation in relocations]
            starts = [address - base for address in names.addresses if 0 <= address - base < len(data)]
            heading = ["", f"Disassembly of section {section.name}:"]
            for start, end in zip(starts, [*starts[1:], len(data)]):
                here = [(name, kind) for name, kind in names.at[base + start] if not only or name in only]
                if not here:
                    continue
                yield from (*heading, "", f"{base + start:0{self.dump.digits}x} <{here[-1][0]}>:")
                heading = []
                if all(kind == model.DATA for _, kind in here):
                    yield from _data_lines(data[start:end], base + start)
                else:
                    inside = relocations[bisect_right(offsets, start - 1) : bisect_right(offsets, end - 1)]
                    yield from self._code_lines(names, data, start, end, inside[::-1])

    def _code_lines(
        self, names: _Names, data: bytes, at: int, end: int, pending: list[model.Relocation]
    ) -> Iterator[str]:
        base = names.section.address
        while at < end:
            if names.marks and (count := names.data_ahead(base + at, base + end)):
                size = min(1 << count.bit_length() - 1, 4)
                yield self._word_line(data[at : at + size], base + at)
                at += size
            elif not data[at] and (zeros := _ZEROS.match(data, at, pending[-1].offset if pending else end)):
                at += (zeros.end() - at) & ~3  # the next instruction may start with a zero
                yield "\t\t..."
                continue
            else:
                instruction = self.decode(data, at, base + at)
                at += len(instruction.data)
                yield self._line(instruction, names)
            while pending and pending[-1].offset < at:
                relocation = pending.pop()
                kind, value = self.dump.describe(relocation)
                indent = "\t\t" if self.dump.digits == 16 else "\t\t\t"
                yield f"{indent}{base + relocation.offset:0{self.dump.digits}x}:  {kind}\t{value}"

    def _padded(self, line: str) -> str:
        return line.ljust(max(self.text_column - 1, len(line) | 7))

    def _word_line(self, word: bytes, address: int) -> str:
        value = int.from_bytes(word, self.dump.isa.byte_order)
        line = self._padded(f"{address:8x}: {word.hex(' ')}")
        return f"{line}\t{_WORD_NAMES[len(word)]}\t0x{value:0{2 * len(word)}x}"

    def _line(self, instruction: Instruction, names: _Names) -> str:
        printer, line = self.printer, f"{instruction.address:8x}:"
        if self.show_bytes:
            line += " " + (
                instruction.data.hex(" ") if printer.listing_word == 1 else instruction.data[::-1].hex()
            )
        line = self._padded(line)
        if instruction.form is None:
            return line + "\t<unknown>"
        line += "\t" + printer.decoded(instruction)
        remark = printer.remark(instruction)
        comments = [f"{printer.comment} {remark}"] if remark else []
        if instruction.target is not None:
            line += self._describe(instruction.target, names)
        elif instruction.reference is not None:
            comments.append(
                f"{printer.comment} {instruction.reference:#x}{self._describe(instruction.reference, names)}"
            )
        return beside(line, "\n".join(comments), self.text_column + 32) if comments else line

    def _describe(self, address: int, current: _Names) -> str:
        homes = [current]
        if self.obj.is_linked:  # several sections may start at one address; the largest is asked first
            end = bisect_right(self.starts, address)
            homes = self.by_address[bisect_left(self.starts, self.starts[end - 1]) : end] if end else []
        for names in (*reversed(homes), self.homeless):
            if description := names.describe(address):
                return description
        return ""


def _data_lines(data: bytes, address: int) -> Iterator[str]:
    for at in range(0, len(data), 8):
        row = data[at : at + 8]
        yield f"{address + at:8x}: {row.hex(' '):23}         {printable(row)}"
