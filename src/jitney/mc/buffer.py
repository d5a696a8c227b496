"""The contents of one section while they are written, and their layout.

Almost every byte is final when it is emitted, and goes into one bytearray. What is not (a branch that
may be short, padding, a LEB128 of a distance) is a `Gap`, noted beside the bytes. A label is then a
count of fixed bytes and a count of gaps, and layout only has to size the gaps.

Every gap starts at its smallest. Each round grows those that the last round's offsets show to be too
small, which is how LLVM does it and gives the same bytes. Real code settles in a few rounds; after
`_PATIENCE` rounds all branches are made long, so that the time stays linear for any input.
"""

from __future__ import annotations

from jitney.mc.expressions import evaluate, leb128
from jitney.mc.operands import Expression, Label, displaced
from jitney.mc.target import EncodingError, Field
from jitney.object.model import INDIRECT_FUNCTION, NOBITS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable

    from jitney.object.model import Section

_PATIENCE = 24
LARGEST_FILL = 1 << 28


class SectionBuffer:
    __slots__ = ("section", "data", "gaps", "shifts", "fixups", "note")

    def __init__(self, section: Section) -> None:
        self.section = section
        self.data = bytearray()
        self.gaps: list[Gap] = []
        self.shifts = [0]  # the total size of the first n gaps
        self.fixups: list[tuple[int, int, Field, Expression]] = []  # position, gaps before it, field, value
        self.note: object = None  # what the target's encoder wants to remember of the last instruction

    def fixup(self, field: Field, value: Label | Expression, addend: int = 0, ahead: int = 0) -> None:
        """Note that the word which will start `ahead` bytes from here holds `value + addend`."""
        self.fixups.append((len(self.data) + ahead, len(self.gaps), field, displaced(value, addend)))

    def add_gap(self, gap: Gap) -> None:
        gap.position = len(self.data)
        self.gaps.append(gap)

    def is_near(self, label: Label) -> bool:
        """Whether the distance to a label is beyond the linker's power to change."""
        return label.buffer is self and not label.binding and label.kind != INDIRECT_FUNCTION

    def place_gaps(self) -> None:
        shift = 0
        shifts = self.shifts = [0]
        for gap in self.gaps:
            gap.offset = gap.position + shift
            if type(gap) is Padding:
                gap.fit()
            shift += gap.size
            shifts.append(shift)

    def check_zeros(self, position: int, gaps: int) -> None:
        """Refuse anything but zeros after this many bytes and gaps."""
        has_content = self.fixups or any(self.data[position:])
        if has_content or not all(gap.is_zeros() for gap in self.gaps[gaps:]):
            raise EncodingError(f"section {self.section.name} can hold only zeros", hint="use .data")

    def append(self, other: SectionBuffer, labels: Iterable[Label]) -> None:
        """Take over the contents of a subsection, and the labels that are bound in it."""
        position, gaps = len(self.data), len(self.gaps)
        for label in labels:
            label.buffer, label.position, label.gaps = self, label.position + position, label.gaps + gaps
        for gap in other.gaps:
            gap.position += position
        self.fixups += [
            (at + position, before + gaps, field, value) for at, before, field, value in other.fixups
        ]
        self.gaps += other.gaps
        self.data += other.data
        self.section.alignment = max(self.section.alignment, other.section.alignment)

    def close(self) -> list[tuple[int, Field, Expression]]:
        """Fill the gaps into the section, and return the fixups with their final offsets."""
        shifts, data, section = self.shifts, self.data, self.section
        fixups = [(position + shifts[gaps], field, value) for position, gaps, field, value in self.fixups]
        for gap in self.gaps:
            if type(gap) is Fill and not gap.is_valid and isinstance(gap.count, Expression):
                raise EncodingError(f"the size to fill must be from 0 to {LARGEST_FILL} bytes").at(
                    gap.count.place
                )
        if section.kind == NOBITS:
            self.check_zeros(0, 0)
            section.zero_size = len(data) + shifts[-1]
            return []
        if shifts[-1] > 4 * LARGEST_FILL:
            raise EncodingError(f"section {section.name} has over {4 * LARGEST_FILL} bytes of padding")
        whole = bytearray()
        start = 0
        for gap in self.gaps:
            whole += data[start : gap.position]
            whole += gap.contents(self, fixups)
            start = gap.position
        section.data = whole + data[start:]
        return fixups


def lay_out(buffers: Collection[SectionBuffer]) -> None:
    for attempt in range(4 * _PATIENCE):
        for buffer in buffers:
            buffer.place_gaps()
        hurry = attempt >= _PATIENCE
        if not [gap for buffer in buffers for gap in buffer.gaps if gap.resize(buffer, hurry)]:
            return
    raise EncodingError("the layout does not settle, because some size depends on itself")


class Gap:
    __slots__ = ("position", "offset", "size")
    position: int
    offset: int
    size: int

    def resize(self, buffer: SectionBuffer, hurry: bool) -> bool:
        """Take the size that the present offsets call for, and say whether it changed."""
        return False

    def contents(self, buffer: SectionBuffer, fixups: list[tuple[int, Field, Expression]]) -> bytes:
        raise NotImplementedError

    def is_zeros(self) -> bool:
        return False

    def smallest(self) -> tuple[bytes, int, Field, Expression]:
        """For a listing of a branch: its short form, and the position, field and value of that form's fixup."""
        raise NotImplementedError


class Padding(Gap):
    """Filler up to a multiple of `alignment`, or nothing if that takes more than `limit` bytes."""

    __slots__ = ("alignment", "limit", "filler")

    def __init__(self, alignment: int, limit: int, filler: Callable[[int], bytes]) -> None:
        self.alignment = alignment
        self.limit = limit or alignment
        self.filler = filler

    def fit(self) -> None:
        size = -self.offset % self.alignment
        self.size = size if size <= self.limit else 0

    def contents(self, buffer: SectionBuffer, fixups: list[tuple[int, Field, Expression]]) -> bytes:
        return self.filler(self.size)

    def is_zeros(self) -> bool:
        return True  # whatever the filler, as in other assemblers


class Leb128(Gap):
    __slots__ = ("value", "is_signed", "encoded")

    def __init__(self, value: Expression, is_signed: bool) -> None:
        self.value = value
        self.is_signed = is_signed
        self.size = 1

    def resize(self, buffer: SectionBuffer, hurry: bool) -> bool:
        before = self.size
        self.encoded = leb128(absolute(self.value), self.is_signed, at_least=before)
        self.size = len(self.encoded)
        return self.size != before

    def contents(self, buffer: SectionBuffer, fixups: list[tuple[int, Field, Expression]]) -> bytes:
        return self.encoded


class Fill(Gap):
    """Copies of a pattern, where the count depends on layout or is too large to store."""

    __slots__ = ("count", "pattern", "is_valid")

    def __init__(self, count: int | Expression, pattern: bytes) -> None:
        self.count = count
        self.pattern = pattern
        self.size = count * len(pattern) if isinstance(count, int) else 0

    def resize(self, buffer: SectionBuffer, hurry: bool) -> bool:
        before, size = self.size, absolute(self.count) * len(self.pattern)
        self.is_valid = 0 <= size <= LARGEST_FILL or isinstance(self.count, int)
        self.size = size if self.is_valid else 0  # a later round may yet make it valid
        return self.size != before

    def contents(self, buffer: SectionBuffer, fixups: list[tuple[int, Field, Expression]]) -> bytes:
        return self.pattern * (self.size // len(self.pattern))

    def is_zeros(self) -> bool:
        return not any(self.pattern)


def absolute(value: int | Expression) -> int:
    """The number that a value stands for, after layout."""
    if isinstance(value, int):
        return value
    try:
        result = evaluate(value, laid_out=True)
        if not isinstance(result, int):
            raise EncodingError("this must be a number, or a distance within one section")
    except EncodingError as error:
        raise error.at(value.place) from None
    return result
