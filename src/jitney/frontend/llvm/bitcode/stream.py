"""LLVM's bitstream container: nested blocks of records, each a list of numbers that begins with its code.

A block states its length, so one that is not wanted costs nothing. A record is either spelled out in groups
of six bits, or laid out as an abbreviation says. Bits are taken from the low end of a small integer, the
window, which is topped up as it runs low.
"""

from __future__ import annotations

from binascii import b2a_base64
from itertools import repeat

from jitney.errors import ParseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable

    Record = list[int]
    Field = tuple[int, int]  # a kind, and a width or the value of a literal
    # The fields of a record. If an array or blob ends it: its length as the last of them, and its element.
    Layout = tuple[list[Field], Field | None]

_END_BLOCK, _ENTER_BLOCK, _DEFINE_ABBREVIATION, _UNABBREVIATED = range(4)
_LITERAL, _FIXED, _VARIABLE, _ARRAY, _CHAR6, _BLOB = range(6)
_CHAR6_ALPHABET = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_VARIABLE_6 = (_VARIABLE, 6)
_SPELLED_OUT: Layout = ([_VARIABLE_6, _VARIABLE_6], _VARIABLE_6)
_BLOCK_INFO, _SET_BLOCK_ID = 0, 1
_MOST_FIELDS = 64
_WINDOW_BYTES = 32
_LONGEST_NUMBER = 136  # in bits, as written: 64 of them are the value
_MASKS = [(1 << width) - 1 for width in range(33)]

_LONG_ARRAY, _NUMBERS_AT_ONCE, _MOST_GROUPS = 64, 1 << 14, 13
_MIRRORED = bytes([int(f"{byte:08b}"[::-1], 2) for byte in range(256)])
_BASE_64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_GROUPS = bytes([_BASE_64[_MIRRORED[group] >> 2] for group in range(64)])  # each as `_numerals` meets it
_DIGITS = bytes.maketrans(_GROUPS, b"0123456789abcdefghijklmnopqrstuv" * 2)
_SPACE_IF_LAST = bytes.maketrans(_GROUPS, b" " * 32 + b"_" * 32)


def damaged(what: str) -> ParseError:
    return ParseError(f"the bitcode is damaged: {what}", hint="write the file again, and copy it as binary")


def cut_short() -> ParseError:
    return ParseError("the bitcode ends in the middle of a block", hint="the file may have been cut short")


def signed(number: int) -> int:
    """The sign is in the lowest bit, and minus zero stands for the lowest 64-bit number."""
    return -(number >> 1 or 1 << 63) if number & 1 else number >> 1


def text(numbers: list[int] | bytes) -> str:
    return bytes(numbers).decode("utf-8", "surrogateescape")


class Block:
    """Reading fills in `children` and `blobs`. Positions are in bits."""

    __slots__ = (
        "id",
        "start",
        "end",
        "position",
        "children",
        "blobs",
        "_data",
        "_width",
        "_shared",
        "_layouts",
    )

    def __init__(
        self, data: bytes, id: int, width: int, start: int, end: int, shared: dict[int, list[Layout]]
    ) -> None:
        self.id = id
        self.start = self.position = start
        self.end = end
        self.children: list[Block] = []
        self.blobs: list[bytes] = []
        self._data = data
        self._width = width
        self._shared = shared  # the abbreviations that every block of a kind begins with
        self._layouts: list[Layout] = []

    def child(self, id: int) -> Block | None:
        return next((block for block in self.children if block.id == id), None)

    def child_records(self, id: int) -> list[Record]:
        block = self.child(id)
        return block.records() if block else []

    def records(self, stop_after: int = -1, byte_arrays: Container[int] = ()) -> list[Record]:
        """All records, or those up to one with the code `stop_after`.

        A blob, or the array of a record whose code is in `byte_arrays`, becomes an index into `blobs`.
        """
        self.position, self.children, self.blobs = self.start, [], []
        self._layouts = self._shared.get(self.id, [])[:]
        found: list[Record] = []
        layouts = self._layouts
        while self.position < self.end:
            kind = self._fixed(self._width)
            if kind >= _UNABBREVIATED:
                record = self._record(kind, byte_arrays)
                found.append(record)
                if record[0] == stop_after:
                    return found
                if self.id == _BLOCK_INFO and record[0] == _SET_BLOCK_ID:
                    layouts = self._shared.setdefault(record[1], [])
            elif kind == _DEFINE_ABBREVIATION:
                layouts.append(self._layout())
                if len(layouts) > 1 << self._width + 8:
                    raise damaged("a block has too many abbreviations")
            elif kind == _ENTER_BLOCK:
                self._enter()
            else:
                break
        return found

    def record_at(self, position: int) -> Record:
        """For a block that has an index. The abbreviations must have been read."""
        self.position = position
        return self._record(self._fixed(self._width), ())

    def _fixed(self, width: int) -> int:
        position = self.position
        self.position = position + width
        window = int.from_bytes(self._data[position >> 3 : (position + width + 7) >> 3], "little")
        return window >> (position & 7) & (1 << width) - 1

    def _variable(self, width: int) -> int:
        return self._numbers([(_VARIABLE, width)])[0]

    def _align(self) -> None:
        self.position = (self.position + 31) & -32

    def _enter(self) -> None:
        id, width = self._variable(8), self._variable(4)
        self._align()
        length = 32 * self._fixed(32)
        if self.position + length > self.end:
            raise cut_short()
        if not 2 <= width <= 32:
            raise damaged("a block has a bad header")
        child = Block(self._data, id, width, self.position, self.position + length, self._shared)
        self.position = child.end
        if id == _BLOCK_INFO and self.id != _BLOCK_INFO:
            child.records()
        self.children.append(child)

    def _layout(self) -> Layout:
        fields = []
        count = self._variable(5)
        if not 0 < count <= _MOST_FIELDS:
            raise damaged("an abbreviation has too many fields")
        for _ in range(count):
            kind = _LITERAL if self._fixed(1) else self._fixed(3) or -1
            size = (
                self._variable(8) if kind == _LITERAL else self._variable(5) if 0 < kind <= _VARIABLE else 6
            )
            if not 0 <= kind <= _BLOB or (kind != _LITERAL and size > 32) or (kind, size) == (_VARIABLE, 1):
                raise damaged("an abbreviation has a bad field")
            fields.append((kind, size) if size else (_LITERAL, 0))
        kinds = [kind for kind, _ in fields]
        if kinds[0] in (_ARRAY, _BLOB) or _ARRAY in kinds[:-2] or _BLOB in kinds[:-1] or kinds[-1] == _ARRAY:
            raise damaged("an abbreviation has an array in the wrong place")
        if _ARRAY in kinds and kinds[-1] in (_LITERAL, _BLOB):
            raise damaged("an abbreviation has an array of nothing")
        if _ARRAY in kinds or _BLOB in kinds:
            return [*fields[: -2 if _ARRAY in kinds else -1], _VARIABLE_6], fields[-1]
        return fields, None

    def _record(self, layout_number: int, byte_arrays: Container[int]) -> Record:
        if not _UNABBREVIATED <= layout_number < len(self._layouts) + 4:
            raise damaged("a record uses an abbreviation that is not defined")
        fields, element = self._layouts[layout_number - 4] if layout_number > _UNABBREVIATED else _SPELLED_OUT
        record = self._numbers(fields)
        if element is not None:
            count = record.pop()
            if count > self.end - self.position:
                raise damaged("a record is longer than its block")
            kind, width = element
            if kind == _BLOB:
                self._align()
                self._add_blob(record, self._bytes(count))
                self._align()
            elif record[0] in byte_arrays:
                data = (
                    self._bytes(count) if element == (_FIXED, 8) else bytes(self._array(kind, width, count))
                )
                self._add_blob(record, data)
            elif count < _LONG_ARRAY:
                record += self._numbers((element,) * count)
            else:
                record += self._array(kind, width, count)
        if self.position > self.end:
            raise damaged("a record is longer than its block")
        return record

    def _numbers(self, fields: Iterable[Field]) -> list[int]:
        """One for each field. A variable one is in groups of bits, whose top bit says that another follows."""
        found = []
        position = self.position
        window = limit = 0
        for kind, size in fields:
            if kind == _LITERAL:
                found.append(size)
                continue
            if position >= limit:
                start = position >> 3
                window = int.from_bytes(self._data[start : start + _WINDOW_BYTES], "little") >> (position & 7)
                limit = 8 * (start + _WINDOW_BYTES) - _LONGEST_NUMBER
            number = window & _MASKS[size]
            window >>= size
            position += size
            if kind == _CHAR6:
                number = _CHAR6_ALPHABET[number]
            elif kind == _VARIABLE and number > (mask := _MASKS[size - 1]):
                group, shift = number, size - 1
                number &= mask
                while group > mask:
                    if shift > 64:
                        raise damaged("a number is too long")
                    group = window & _MASKS[size]
                    number |= (group & mask) << shift
                    window >>= size
                    position += size
                    shift += size - 1
            found.append(number)
        self.position = position
        return found

    def _add_blob(self, record: Record, data: bytes) -> None:
        record.append(len(self.blobs))
        self.blobs.append(data)

    def _bytes(self, count: int) -> bytes:
        start, shift = self.position >> 3, self.position & 7
        self.position += 8 * count
        data = self._data[start : start + count + 1]
        if shift:
            data = (int.from_bytes(data, "little") >> shift).to_bytes(len(data), "little")
        return data[:count]

    def _array(self, kind: int, width: int, count: int) -> list[int]:
        if (kind, width) == _VARIABLE_6 and count >= _LONG_ARRAY:
            return self._long_array(count)
        if kind == _VARIABLE:
            return self._numbers(repeat((kind, width), count))
        found, mask = [], _MASKS[width]
        for done in range(0, count, 64):
            bits = width * min(count - done, 64)
            window = self._fixed(bits)
            found += [window >> shift & mask for shift in range(0, bits, width)]
        return [_CHAR6_ALPHABET[number] for number in found] if kind == _CHAR6 else found

    def _long_array(self, count: int) -> list[int]:
        """Variable numbers in groups of six bits, as all large data is written, with no step of ours for each."""
        found: list[int] = []
        while len(found) < count:
            start = self.position
            wanted = min(count - len(found), _NUMBERS_AT_ONCE)
            # Room for one number of the greatest length, and the others as long as is common
            numerals = _numerals(self._bytes(3 * (2 * wanted + 4)))[:wanted]
            if not numerals or max(map(len, numerals)) > _MOST_GROUPS or start > self.end:
                raise damaged("a number is too long")
            found += map(int, numerals, repeat(32))
            self.position = start + 6 * sum(map(len, numerals))
        return found


def _numerals(data: bytes) -> list[bytes]:
    """The whole numbers that begin the data, each as digits in base 32.

    Base 64 is also a cutting into six bits, though from the top of each byte. Read backwards, a number begins
    with the one group that says that no more follow, and has its digits in the usual order.
    """
    groups = b2a_base64(data[: len(data) // 3 * 3].translate(_MIRRORED), newline=False)[::-1]
    marked = bytearray(2 * len(groups))
    marked[0::2], marked[1::2] = groups.translate(_SPACE_IF_LAST), groups.translate(_DIGITS)
    _unfinished, *numerals = bytes(marked).translate(None, b"_").split(b" ")
    return numerals[::-1]


def top_level(data: bytes) -> Block:
    """The blocks that follow the magic number, as the children of one that stands for the file."""
    file = Block(data, -1, 2, 32, 8 * len(data), {})
    file.records()
    return file


def numbers_in_blob(blob: bytes, count: int) -> list[int]:
    """Metadata keeps the lengths of its strings as a little bitstream of its own."""
    if count > 8 * len(blob):
        raise damaged("a table of strings is too short")
    return Block(blob, -1, 2, 0, 8 * len(blob), {})._array(*_VARIABLE_6, count)
