"""Types, with their layout on a 64-bit little-endian machine.

Types are structural and interned, so `is` compares them. Make them with the functions below.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.ir.values import Value


class Type:
    __slots__ = (
        "is_int", "is_float", "is_ptr", "is_vector", "is_array", "is_struct", "is_aggregate",
        "name", "bits", "mask", "size", "align", "lane", "element", "count", "fields", "offsets", "packed",
        "constants",
    )  # fmt: skip

    def __init__(self, kind: str, name: str, bits: int, size: int, align: int) -> None:
        self.is_int = kind == "int"  # these three hold for scalars only; ask `lane` about a vector
        self.is_float = kind == "float"
        self.is_ptr = kind == "ptr"
        self.is_vector = kind == "vector"
        self.is_array = kind == "array"
        self.is_struct = kind == "struct"
        self.is_aggregate = self.is_array or self.is_struct
        self.name = name  # empty for aggregates, whose text can be long
        self.bits = bits  # of the whole value; 0 for aggregates
        self.mask = 0 if self.is_vector else (1 << bits) - 1
        self.size = size  # in bytes, padding included: the stride in an array
        self.align = align
        self.lane = self  # the lane type of a vector; any other type is its own
        self.element = self  # the element type of an array or vector
        self.count = 1  # lanes, elements or fields
        self.fields: tuple[Type, ...] = ()
        self.offsets: tuple[int, ...] = ()
        self.packed = False
        self.constants: dict[object, Value] = {}

    @property
    def store_size(self) -> int:
        """The number of bytes that a load or store touches."""
        return self.size if self.is_aggregate else (self.bits + 7) >> 3

    def member(self, index: int) -> Type:
        return self.fields[index] if self.is_struct else self.element

    def offset_of(self, index: int) -> int:
        return self.offsets[index] if self.is_struct else index * self.element.size

    def with_lane(self, lane: Type) -> Type:
        """The type of the same shape, scalar or vector, with another lane type."""
        return vector(lane, self.count) if self.is_vector else lane

    def __repr__(self) -> str:
        if self.is_array:
            return f"[{self.count} x {self.element}]"
        if self.is_struct:
            body = "{ " + ", ".join(map(repr, self.fields)) + " }" if self.fields else "{}"
            return f"<{body}>" if self.packed else body
        return self.name


_interned: dict[object, Type] = {}


def align_up(size: int, alignment: int) -> int:
    return (size + alignment - 1) & -alignment


def _power_of_two_bytes(bits: int) -> int:
    return 1 << max((bits - 1) >> 3, 0).bit_length()


def integer(bits: int) -> Type:
    if found := _interned.get(bits):
        return found
    align = min(_power_of_two_bytes(bits), 16)
    return _interned.setdefault(bits, Type("int", f"i{bits}", bits, align_up((bits + 7) >> 3, align), align))


def vector(lane: Type, count: int) -> Type:
    key = ("vector", lane, count)
    if found := _interned.get(key):
        return found
    size = _power_of_two_bytes(lane.bits * count)
    made = Type("vector", f"<{count} x {lane.name}>", lane.bits * count, size, size)
    made.lane = made.element = lane
    made.count = count
    return _interned.setdefault(key, made)


def array(element: Type, count: int) -> Type:
    key = ("array", element, count)
    if found := _interned.get(key):
        return found
    made = Type("array", "", 0, element.size * count, element.align)
    made.element = element
    made.count = count
    return _interned.setdefault(key, made)


def struct(fields: Iterable[Type], packed: bool = False) -> Type:
    members = tuple(fields)
    key = (packed, members)
    if found := _interned.get(key):
        return found
    offsets = []
    size, align = 0, 1
    for field in members:
        if not packed:
            size = align_up(size, field.align)
            align = max(align, field.align)
        offsets.append(size)
        size += field.size
    made = Type("struct", "", 0, align_up(size, align), align)
    made.fields, made.offsets, made.count, made.packed = members, tuple(offsets), len(members), packed
    return _interned.setdefault(key, made)


VOID = Type("void", "void", 0, 0, 1)
PTR = Type("ptr", "ptr", 64, 8, 8)
I1, I8, I16, I32, I64, I128 = (integer(bits) for bits in (1, 8, 16, 32, 64, 128))
HALF = Type("float", "half", 16, 2, 2)
FLOAT = Type("float", "float", 32, 4, 4)
DOUBLE = Type("float", "double", 64, 8, 8)
X86_FP80 = Type("float", "x86_fp80", 80, 16, 16)
FP128 = Type("float", "fp128", 128, 16, 16)
