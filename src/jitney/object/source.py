"""Checked access to the bytes of an object file, for the readers of every format."""

from __future__ import annotations

from jitney.errors import LinkError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from struct import Struct
    from typing import Any, TypeVar

    from jitney.object.model import Section

    Item = TypeVar("Item")

# Tables and names may overlap, so a small file could describe a huge object. Real ones stay far below this.
_MOST_READS_PER_BYTE = 16
_LARGEST_ALIGNMENT = 1 << 30


class Source:
    """A file whose offsets, counts and indices are not to be trusted."""

    def __init__(self, data: bytes, name: str) -> None:
        self.data = data
        self.name = name
        self._allowance = _MOST_READS_PER_BYTE * len(data) + (1 << 16)

    def damaged(self, reason: str) -> LinkError:
        return LinkError(f"the object file is damaged: {reason}", file=self.name, hint="build it again")

    def unsupported(self, what: str) -> LinkError:
        return LinkError(f"jitney cannot read {what}", file=self.name)

    def slice(self, offset: int, size: int, what: str) -> bytes:
        if size < 0 or offset < 0 or (size and offset + size > len(self.data)):
            raise self.damaged(f"{what} lies past the end of the file")
        self._spend(size)
        return self.data[offset : offset + size]

    def record(self, layout: Struct, offset: int, what: str) -> tuple[Any, ...]:
        return layout.unpack(self.slice(offset, layout.size, what))

    def records(self, layout: Struct, offset: int, count: int, what: str) -> Iterator[tuple[Any, ...]]:
        return layout.iter_unpack(self.slice(offset, layout.size * count, what))

    def field(self, section: Section, offset: int, size: int) -> int:
        """The addend that a relocated field holds."""
        if not 0 <= offset <= len(section.data) - size:
            raise self.damaged(f"a relocation lies outside {section.name}")
        return int.from_bytes(section.data[offset : offset + size], "little", signed=True)

    def string(self, table: bytes | bytearray, offset: int) -> str:
        end = table.find(b"\0", offset) if 0 <= offset <= len(table) else -1
        if end < 0:
            raise self.damaged("a name lies outside its string table")
        self._spend(end - offset)
        return table[offset:end].decode("utf-8", "surrogateescape")

    def pick(self, items: Sequence[Item], index: int, what: str) -> Item:
        if not 0 <= index < len(items):
            raise self.damaged(f"there is no {what} number {index}")
        return items[index]

    def alignment(self, value: int) -> int:
        if value & (value - 1) or value > _LARGEST_ALIGNMENT:
            raise self.damaged(f"{value} is not a usable alignment")
        return value or 1

    def _spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise self.damaged("its parts overlap many times over")
