"""Build `.debug_line` from `.file` and `.loc` directives.

The table is a program for a little machine whose registers are an address, a file, a line and a column
(DWARF 5, section 6.2). Most rows take one byte, a "special opcode" that advances address and line at once.
A file numbered 0 asks for version 5 of the format; without one, version 4 is written.
"""

from __future__ import annotations

import posixpath

from jitney.mc.expressions import leb128
from jitney.mc.operands import Expression
from jitney.mc.printer import quoted
from jitney.mc.target import EncodingError
from jitney.object.model import MERGE, STRINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.buffer import SectionBuffer
    from jitney.mc.object_streamer import ObjectStreamer
    from jitney.mc.operands import Label

_LINE_BASE, _LINE_RANGE, _FIRST_SPECIAL = -5, 14, 13
_ARGUMENT_COUNTS = bytes((0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1))  # of the standard opcodes
_ADVANCE_ADDRESS, _ADVANCE_LINE, _SET_FILE, _SET_COLUMN, _NEGATE_STATEMENT = (
    bytes((n,)) for n in range(2, 7)
)
_ADD_ROW, _LEAP, _LEAP_DISTANCE = b"\x01", b"\x08", (255 - _FIRST_SPECIAL) // _LINE_RANGE
_MARKS = {"basic_block": b"\x07", "prologue_end": b"\x0a", "epilogue_begin": b"\x0b"}
_END_SEQUENCE, _SET_ADDRESS, _SET_DISCRIMINATOR = 1, 2, 4
_PATH, _DIRECTORY, _CHECKSUM = b"\x01\x1f", b"\x02\x0f", b"\x05\x1e"  # a column of the header, and its form


class SourceFile:
    def __init__(self, directory: bytes, name: bytes, checksum: int | None) -> None:
        self.directory = directory
        self.name = name
        self.checksum = checksum

    def __str__(self) -> str:
        text = f"{quoted(self.directory)} {quoted(self.name)}" if self.directory else quoted(self.name)
        return text if self.checksum is None else f"{text} md5 {self.checksum:#034x}"


class Location:
    def __init__(self, file: int, line: int, column: int = 0) -> None:
        self.file = file
        self.line = line
        self.column = column
        self.is_statement = True
        self.discriminator = 0
        self.marks: list[str] = []

    def __str__(self) -> str:
        words = [self.file, self.line, self.column, *self.marks, "is_stmt", int(self.is_statement)]
        return " ".join(map(str, words + ["discriminator", self.discriminator] * bool(self.discriminator)))


class LineTable:
    def __init__(self, streamer: ObjectStreamer) -> None:
        self.streamer = streamer
        self.files: dict[int, SourceFile] = {}
        self.strings: dict[bytes, Label] = {}
        self.rows: dict[SectionBuffer, list[tuple[Label, Location]]] = {}

    def add(self, location: Location) -> None:
        if location.file not in self.files:
            raise EncodingError(f"no .file has the number {location.file}")
        self.rows.setdefault(self.streamer.buffer, []).append((self.streamer.here(), location))

    def skip_padding(self, buffer: SectionBuffer) -> None:
        """A row describes the next instruction, so it moves past padding that was just added."""
        for label, _ in self.rows.get(buffer, [])[-1:]:
            if (label.position, label.gaps + 1) == (len(buffer.data), len(buffer.gaps)):
                label.gaps += 1

    def write(self) -> None:
        """Append the table to `.debug_line`. The code must have been laid out."""
        out = self.streamer
        out.section(".debug_line")
        end = self._length()
        out.emit_value(5 if 0 in self.files else 4, 2)
        if 0 in self.files:
            out.emit_bytes(bytes((out.isa.pointer_size, 0)))
        end_of_header = self._length()
        out.emit_bytes(bytes((1, 1, 1, _LINE_BASE & 0xFF, _LINE_RANGE, _FIRST_SPECIAL)) + _ARGUMENT_COUNTS)
        self._write_files()
        out.bind(end_of_header)
        for buffer, rows in self.rows.items():
            self._write_rows(rows, len(buffer.data) + buffer.shifts[-1])
        out.bind(end)

    def _length(self) -> Label:
        """Write the distance from after this field to the label that is returned."""
        start, end = self.streamer.temporary(), self.streamer.temporary()
        self.streamer.emit_value(Expression(end, minus=start), 4)
        self.streamer.bind(start)
        return end

    def _write_files(self) -> None:
        out, unnamed = self.streamer, SourceFile(b"", b"<unknown>", None)
        files = [self.files.get(number, unnamed) for number in range(max(self.files) + 1)]
        paths = [(files[0].directory, files[0].name)]
        paths += [
            (file.directory, file.name) if file.directory else posixpath.split(file.name)
            for file in files[1:]
        ]
        named = dict.fromkeys([paths[0][0], *(directory for directory, _ in paths if directory)])
        directories = {directory: number for number, directory in enumerate(named)}
        if 0 not in self.files:
            out.emit_bytes(b"".join(directory + b"\0" for directory in list(directories)[1:]) + b"\0")
            for directory, name in paths[1:]:
                out.emit_bytes(name + b"\0" + leb128(directories.get(directory, 0)) + b"\0\0")
            return out.emit_bytes(b"\0")
        out.emit_bytes(b"\1" + _PATH + leb128(len(directories)))
        for directory in directories:
            self._write_string(directory)
        has_checksums = all(file.checksum is not None for file in files)
        columns = [_PATH, _DIRECTORY] + [_CHECKSUM] * has_checksums
        out.emit_bytes(leb128(len(columns)) + b"".join(columns) + leb128(len(files)))
        for file, (directory, name) in zip(files, paths):
            self._write_string(name)
            out.emit_leb128(directories.get(directory, 0))
            out.emit_bytes((file.checksum or 0).to_bytes(16) * has_checksums)

    def _write_string(self, text: bytes) -> None:
        out = self.streamer
        if text not in self.strings:
            out.section(".debug_line_str", flags=MERGE | STRINGS, entry_size=1)
            self.strings[text] = out.here()
            out.emit_bytes(text + b"\0")
            out.section(".debug_line")
        out.emit_value(self.strings[text], 4)

    def _write_rows(self, rows: list[tuple[Label, Location]], end: int) -> None:
        out, first = self.streamer, rows[0][0]
        address, last = first.offset, Location(1, 1)
        for label, location in rows:
            out.emit_bytes(_changes(last, location))
            if label is first:
                out.emit_bytes(bytes((0, 1 + out.isa.pointer_size, _SET_ADDRESS)))
                out.emit_value(label, out.isa.pointer_size)
            out.emit_bytes(_advance(label.offset - address, location.line - last.line))
            address, last = label.offset, location
        if end > address:
            out.emit_bytes(
                _LEAP if end - address == _LEAP_DISTANCE else _ADVANCE_ADDRESS + leb128(end - address)
            )
        out.emit_bytes(bytes((0, 1, _END_SEQUENCE)))


def _changes(last: Location, location: Location) -> bytes:
    """Set every register but the address and the line."""
    program = b""
    if location.file != last.file:
        program += _SET_FILE + leb128(location.file)
    if location.column != last.column:
        program += _SET_COLUMN + leb128(location.column)
    if location.discriminator:
        value = leb128(location.discriminator)
        program += bytes((0, 1 + len(value), _SET_DISCRIMINATOR)) + value
    if location.is_statement != last.is_statement:
        program += _NEGATE_STATEMENT
    return program + b"".join(code for mark, code in _MARKS.items() if mark in location.marks)


def _advance(distance: int, lines: int) -> bytes:
    """Move on and add a row."""
    program = b""
    if not _LINE_BASE <= lines < _LINE_BASE + _LINE_RANGE:
        program, lines = _ADVANCE_LINE + leb128(lines, is_signed=True), 0
    if distance == lines == 0:
        return program + _ADD_ROW
    special = _FIRST_SPECIAL + lines - _LINE_BASE
    for leap, left in ((b"", distance), (_LEAP, distance - _LEAP_DISTANCE)):
        if special + _LINE_RANGE * left <= 255:
            return program + leap + bytes((special + _LINE_RANGE * left,))
    return program + _ADVANCE_ADDRESS + leb128(distance) + (_ADD_ROW if program else bytes((special,)))
