"""Build `.debug_line` from `.file` and `.loc` directives.

The table is a program for a little machine whose registers are an address, a file, a line and a column
(DWARF 5, section 6.2). Most rows take one byte, a "special opcode" that advances address and line at once.
A file numbered 0 asks for version 5 of the format; without one, version 4 is written.
"""

from __future__ import annotations

from jitney.mc.expressions import leb128
from jitney.mc.operands import Expression
from jitney.mc.printer import quoted
from jitney.mc.target import EncodingError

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
_MARKS = {"basic_block": b"\x07", "prologue_end": b"\x0a", "epilogue_begin": b"\x0b"}
_END_SEQUENCE, _SET_ADDRESS, _SET_DISCRIMINATOR = 1, 2, 4
_PATH, _DIRECTORY, _CHECKSUM = b"\x01\x08", b"\x02\x0f", b"\x05\x1e"  # a column of the header, and its form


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
        self.rows: dict[SectionBuffer, list[tuple[Label, Location]]] = {}

    def add(self, location: Location) -> None:
        if location.file not in self.files:
            raise EncodingError(f"no .file has the number {location.file}")
        self.rows.setdefault(self.streamer.buffer, []).append((self.streamer.here(), location))

    def write(self) -> None:
        """Append the table to `.debug_line`. The code must have been laid out."""
        out = self.streamer
        out.section(".debug_line")
        start, end = out.temporary(), out.temporary()
        out.emit_value(Expression(end, minus=start), 4)
        out.bind(start)
        out.emit_value(5 if 0 in self.files else 4, 2)
        if 0 in self.files:
            out.emit_bytes(bytes((out.isa.pointer_size, 0)))
        header = (
            bytes((1, 1, 1, _LINE_BASE & 0xFF, _LINE_RANGE, _FIRST_SPECIAL))
            + _ARGUMENT_COUNTS
            + self._file_list()
        )
        out.emit_value(len(header), 4)
        out.emit_bytes(header)
        for buffer, rows in self.rows.items():
            out.emit_bytes(bytes((0, 1 + out.isa.pointer_size, _SET_ADDRESS)))
            out.emit_value(rows[0][0], out.isa.pointer_size)
            out.emit_bytes(_sequence(rows, len(buffer.data) + buffer.shifts[-1]))
        out.bind(end)

    def _file_list(self) -> bytes:
        unnamed = SourceFile(b"", b"<unknown>", None)
        files = [self.files.get(number, unnamed) for number in range(max(self.files) + 1)]
        named = dict.fromkeys([files[0].directory, *(file.directory for file in files if file.directory)])
        directories = {directory: number for number, directory in enumerate(named)}
        paths = [directory + b"\0" for directory in directories]
        entries = [file.name + b"\0" + leb128(directories.get(file.directory, 0)) for file in files]
        if 0 not in self.files:
            return b"".join([*paths[1:], b"\0", *(entry + b"\0\0" for entry in entries[1:]), b"\0"])
        columns = b"\2" + _PATH + _DIRECTORY
        if all(file.checksum is not None for file in files):
            columns = b"\3" + _PATH + _DIRECTORY + _CHECKSUM
            entries = [entry + (file.checksum or 0).to_bytes(16) for entry, file in zip(entries, files)]
        return b"".join([b"\1", _PATH, leb128(len(paths)), *paths, columns, leb128(len(entries)), *entries])


def _sequence(rows: list[tuple[Label, Location]], end: int) -> bytes:
    program = bytearray()
    address, last = rows[0][0].offset, Location(1, 1)
    for label, location in rows:
        if location.file != last.file:
            program += _SET_FILE + leb128(location.file)
        if location.column != last.column:
            program += _SET_COLUMN + leb128(location.column)
        if location.discriminator:
            value = leb128(location.discriminator)
            program += bytes((0, 1 + len(value), _SET_DISCRIMINATOR)) + value
        if location.is_statement != last.is_statement:
            program += _NEGATE_STATEMENT
        program += b"".join(_MARKS[mark] for mark in location.marks)
        program += _advance(label.offset - address, location.line - last.line)
        address, last = label.offset, location
    return bytes(program) + _ADVANCE_ADDRESS + leb128(end - address) + bytes((0, 1, _END_SEQUENCE))


def _advance(distance: int, lines: int) -> bytes:
    """Move on and add a row."""
    program = b""
    if not _LINE_BASE <= lines < _LINE_BASE + _LINE_RANGE:
        program, lines = _ADVANCE_LINE + leb128(lines, is_signed=True), 0
    special = _FIRST_SPECIAL + lines - _LINE_BASE
    if special + _LINE_RANGE * distance > 255:
        program, distance = program + _ADVANCE_ADDRESS + leb128(distance), 0
    return program + bytes((special + _LINE_RANGE * distance,))
