"""Finds single metadata nodes, without decoding the debug information around them.

Nodes are numbered in the order of their records, after the strings, and a function's go on from where the
module's end. A large block comes with an index of where each record starts.
"""

from __future__ import annotations

from itertools import accumulate

from jitney.frontend.llvm.bitcode.stream import numbers_in_blob, text
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.llvm.bitcode.stream import Block, Record
    from jitney.frontend.llvm.bitcode.values import Values
    from jitney.frontend.llvm.metadata import Node
    from jitney.ir.values import Value

METADATA_BLOCK = 15
_VALUE, _TUPLE, _DISTINCT_TUPLE, _STRINGS, _INDEX_OFFSET = 2, 3, 5, 35, 38
_NOT_NODES = (4, 6, 10, 36, _STRINGS, _INDEX_OFFSET, 39)  # names, kinds, attachments and the index


class _Table:
    """The nodes of one block."""

    __slots__ = ("count", "_block", "_characters", "_string_ends", "_records", "_positions")

    def __init__(self, block: Block | None) -> None:
        self._block = block
        self._characters, self._string_ends = b"", [0]
        self._positions: list[int] = []
        records = block.records(stop_after=_INDEX_OFFSET) if block else []
        self._records = [record for record in records if record[0] not in _NOT_NODES]
        for code, *fields in records:
            if block and code == _STRINGS:
                count, start, blob = fields
                self._characters = block.blobs[blob]
                self._string_ends = list(accumulate(numbers_in_blob(self._characters, count), initial=start))
            elif block and code == _INDEX_OFFSET:
                start = block.position
                steps = block.record_at(start + fields[0] + (fields[1] << 32))[1:]
                self._positions = list(accumulate(steps, initial=start))[1:]
        self.count = len(self._string_ends) - 1 + len(self._records or self._positions)

    def __getitem__(self, number: int) -> str | Record:
        ends = self._string_ends
        if number < len(ends) - 1:
            return text(self._characters[ends[number] : ends[number + 1]])
        number -= len(ends) - 1
        if self._block and self._positions:
            return self._block.record_at(self._positions[number])
        return self._records[number]


class Nodes:
    """Gives each node a key that is unique in the file: its number, and above that the function it is in."""

    __slots__ = ("_values", "_blocks", "_tables")

    def __init__(self, block: Block | None, values: Values) -> None:
        self._values = values
        self._blocks = [block]
        self._tables: dict[int, _Table] = {}

    def add_function(self, block: Block | None) -> int:
        self._blocks.append(block)
        return len(self._blocks) - 1

    def key(self, owner: int, number: int) -> int:
        return number if number < self._table(0).count else owner << 32 | number

    def _table(self, owner: int) -> _Table:
        if owner not in self._tables:
            self._tables[owner] = _Table(self._blocks[owner])
        return self._tables[owner]

    def _entry(self, key: int) -> str | Record:
        owner, number = divmod(key, 1 << 32)
        return self._table(owner)[number - self._table(0).count if owner else number]

    def string(self, key: int) -> str:
        entry = self._entry(key)
        return entry if isinstance(entry, str) else ""

    def read(self, key: int) -> Node:
        record = self._entry(key)
        if isinstance(record, str) or record[0] not in (_TUPLE, _DISTINCT_TUPLE):
            return []
        return [self._item(self.key(key >> 32, field - 1)) if field else None for field in record[1:]]

    def _item(self, key: int) -> str | Value | int | None:
        entry = self._entry(key)
        if isinstance(entry, str):
            return entry
        if entry[0] != _VALUE:
            return key
        value = self._values[entry[2]]
        return value if value.op is ops.CONST and value.type.is_int else None
