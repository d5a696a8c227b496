"""Unwind tables, in the form that libgcc needs.

It takes a table to cover every address from its first function to its last, and two such ranges never to meet.
But each section of code is a block of its own, with other objects' code in between. So an object that has several,
such as a hot and a cold one, gives the unwinder a table for each.
"""

from __future__ import annotations

from _bisect import bisect_right

from jitney.errors import LinkError
from jitney.object.model import Relocation, Section

FRAMES = ".eh_frame"
TERMINATOR = bytes(4)
_COMMON_FIELD, _CODE_FIELD = 4, 8  # in a record, after its length


def _word(data: bytes | bytearray, position: int) -> int:
    return int.from_bytes(data[position : position + 4], "little")


def _damage(what: str, file: str) -> LinkError:
    return LinkError(f"the object file is damaged: a record of {FRAMES} {what}", file=file)


def record_starts(data: bytes | bytearray, file: str) -> list[int]:
    """The unwinder trusts the records' lengths whenever anything in the process throws, so they are checked."""
    starts, position = [], 0
    while position < len(data):
        starts.append(position)
        position += 4 + _word(data, position)
    if position != len(data):
        raise _damage("runs past its end", file)
    return starts


def tables_of(frames: Section, file: str) -> tuple[Section, list[tuple[int, int]]]:
    """The section with the tables, a new one unless one table will do, and the offset and size of each."""
    data, starts = frames.data, record_starts(frames.data, file)
    fields: dict[int, list[Relocation]] = {start: [] for start in starts}
    by_code: dict[Section, list[int]] = {}
    for field in frames.relocations:
        start = starts[bisect_right(starts, field.offset) - 1]
        fields[start].append(field)
        if (
            field.offset == start + _CODE_FIELD
            and field.symbol.section
            and _word(data, start + _COMMON_FIELD)
        ):
            by_code.setdefault(field.symbol.section, []).append(start)
    if len(by_code) < 2:
        return frames, [(0, frames.size)]

    result = Section(f"{FRAMES}.tables", frames.kind, frames.flags, frames.alignment)
    content = result.data = bytearray()

    def copy(start: int) -> int:
        place = len(content)
        content.extend(data[start : start + 4 + _word(data, start)])
        result.relocations += [
            Relocation(field.offset - start + place, field.kind, field.symbol, field.addend)
            for field in fields[start]
        ]
        return place

    commons = {
        start: copy(start)
        for start in starts
        if _word(data, start) and not _word(data, start + _COMMON_FIELD)
    }
    tables = []
    for records in by_code.values():
        first = len(content)
        for start in records:
            common = commons.get(start + _COMMON_FIELD - _word(data, start + _COMMON_FIELD))
            if common is None:
                raise _damage("belongs to no other", file)
            link = copy(start) + _COMMON_FIELD
            content[link : link + 4] = (link - common).to_bytes(4, "little")
        tables.append((first, len(content) - first))
        content += TERMINATOR
    return result, tables
