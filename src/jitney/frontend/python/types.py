"""The types of Python values, as compiled code sees them.

A value is a flat tuple of IR values, its *parts*, and its type says what each part means:

    (1, 2.5)          Tuple(int, float)         i64, double
    np.zeros((n, m))  Array(float64, 2, "C")    owner, data, n, m
    3 if c else None  Union(int, None)          tag, i64
    math.sqrt         Constant(math.sqrt)       nothing at all

Types are interned, so `is` compares them: make them with the functions in this file. The parts listed
in `counted` are *owners*: null, or a block of the runtime that has a reference count.
"""

from __future__ import annotations

from jitney.ir import types as ir
from jitney.ir.types import I1, I8, I64, PTR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypeVar

    T = TypeVar("T", bound="PyType")


class PyType:
    __slots__ = ("name", "parts", "counted")

    is_deferred = False  # an expression that has not been computed yet: see `registry`
    is_transient = False  # may be used where it is made, but not stored, passed or returned

    def __init__(self, name: str, parts: tuple[ir.Type, ...] = (), counted: tuple[int, ...] = ()) -> None:
        self.name = name
        self.parts = parts
        self.counted = counted

    @property
    def in_memory(self) -> ir.Type:
        """The struct that holds the parts inside a list, dict or instance."""
        return ir.struct(self.parts)

    def __repr__(self) -> str:
        return self.name


_interned: dict[object, Any] = {}


def interned(kind: Callable[..., T], *fields: object) -> T:
    """The one `kind(*fields)`. Other packages make their own kinds of type with this too."""
    key = (kind, *fields)
    found: T = _interned.get(key) or _interned.setdefault(key, kind(*fields))
    return found


NEVER = PyType("never")  # of an expression that cannot finish
NONE = PyType("None")
UNBOUND = PyType("unbound")  # of a local before its first assignment
STR = PyType("str", (PTR, I64, I64))  # characters, their number, bytes in each (1, 2 or 4); never freed
ERROR = PyType("an exception", (I64,) * 5)  # the number of a site, and its words: see `sites`
RANGE = PyType("range", (I64, I64, I64))  # start, stop, step


class Number(PyType):
    """A Python number, or a NumPy scalar. The NumPy ones also serve as dtypes.

    Booleans are i1 (a byte in an array). Complex numbers are two parts.
    """

    __slots__ = ("kind", "size", "is_numpy", "rank")

    def __init__(self, name: str, kind: str, size: int, is_numpy: bool = True) -> None:
        if kind in "fc":
            count = 2 if kind == "c" else 1
            parts = (ir.FLOAT if size == 4 * count else ir.DOUBLE,) * count
        else:
            parts = (I1 if kind == "b" else ir.integer(8 * size),)
        super().__init__(name, parts)
        self.kind = kind  # as in NumPy: "b", "i", "u", "f" or "c"
        self.size = size  # in bytes
        self.is_numpy = is_numpy
        self.rank = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}[kind]

    @property
    def limits(self) -> tuple[int, int]:
        """The lowest and highest value of a boolean or integer type."""
        bits = self.parts[0].bits
        return (-(1 << bits - 1), (1 << bits - 1) - 1) if self.kind == "i" else (0, (1 << bits) - 1)


BOOL = Number("bool", "b", 1, is_numpy=False)
INT = Number("int", "i", 8, is_numpy=False)
LARGE = Number(
    "large int", "u", 8, is_numpy=False
)  # a Python int from 2**63 up: see `rules/numbers/large.py`
FLOAT = Number("float", "f", 8, is_numpy=False)
COMPLEX = Number("complex", "c", 16, is_numpy=False)
BOOL_ = Number("bool_", "b", 1)
INT8, INT16, INT32, INT64 = (Number(f"int{8 * size}", "i", size) for size in (1, 2, 4, 8))
UINT8, UINT16, UINT32, UINT64 = (Number(f"uint{8 * size}", "u", size) for size in (1, 2, 4, 8))
FLOAT32, FLOAT64 = Number("float32", "f", 4), Number("float64", "f", 8)
COMPLEX64, COMPLEX128 = Number("complex64", "c", 8), Number("complex128", "c", 16)

# By `dtype.kind` and `dtype.itemsize`. Each one's name is that of its class in NumPy.
DTYPES = {
    (dtype.kind, dtype.size): dtype
    for dtype in (
        BOOL_, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64,
        FLOAT32, FLOAT64, COMPLEX64, COMPLEX128,
    )
}  # fmt: skip


class Constant(PyType):
    """One object, known when compiling: a function, class, module, dtype, string or very large int."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        label = getattr(value, "__name__", None)
        super().__init__(label if isinstance(label, str) else repr(value))
        self.value = value


def constant_type(value: object) -> Constant:
    key = (Constant, type(value), value if type(value) in (str, bytes, int) else id(value))
    found: Constant = _interned.get(key) or _interned.setdefault(key, Constant(value))
    return found


class DType(PyType):
    """A `numpy.dtype` as a value, such as `a.dtype`."""

    __slots__ = ("dtype",)

    def __init__(self, dtype: Number | Record) -> None:
        super().__init__(f"dtype({dtype})")
        self.dtype = dtype


def dtype_type(dtype: Number | Record) -> DType:
    return interned(DType, dtype)


class Compound(PyType):
    """Several values side by side. Member `k` has the parts `starts[k]:starts[k + 1]`."""

    __slots__ = ("members", "starts")

    def __init__(self, name: str, members: tuple[PyType, ...]) -> None:
        parts: list[ir.Type] = []
        counted: list[int] = []
        starts = [0]
        for member in members:
            counted += [len(parts) + index for index in member.counted]
            parts += member.parts
            starts.append(len(parts))
        super().__init__(name, tuple(parts), tuple(counted))
        self.members = members
        self.starts = starts


class Tuple(Compound):
    __slots__ = ("cls",)

    def __init__(self, members: tuple[PyType, ...], cls: Any) -> None:
        super().__init__(f"{cls.__name__}[{', '.join([member.name for member in members])}]", members)
        self.cls = cls  # `tuple`, or the class of a named tuple


def tuple_type(members: Iterable[PyType], cls: type = tuple) -> Tuple:
    return interned(Tuple, tuple(members), cls)


class Slice(Compound):
    """Start, stop and step, each an int or None."""

    __slots__ = ()

    def __init__(self, *members: PyType) -> None:
        super().__init__("slice", members)


class Union(PyType):
    """One of several types. Part 0 is the position of the present one in `members`.

    Members share the other parts; `places` tells which each uses. Owners that are not in use are null.
    Make one only with `values.widen`, which also fills the float parts that integer members leave free.
    """

    __slots__ = ("members", "places")

    def __init__(self, *members: PyType) -> None:
        slots: list[tuple[ir.Type, bool]] = [(I8, False)]
        self.members = members
        self.places: dict[PyType, list[int]] = {}
        for member in members:
            taken = self.places[member] = []
            for index, part in enumerate(member.parts):
                wanted = (part, index in member.counted)
                free = [k for k in range(1, len(slots)) if slots[k] == wanted and k not in taken]
                if not free:
                    slots.append(wanted)
                taken.append(free[0] if free else len(slots) - 1)
        counted = tuple(index for index, slot in enumerate(slots) if slot[1])
        super().__init__(" | ".join(map(repr, members)), tuple(slot[0] for slot in slots), counted)


class Record(PyType):
    """A structured dtype. As a value it is a view of one element: owner and address."""

    __slots__ = ("fields", "size", "writable")

    def __init__(self, fields: tuple[tuple[str, Number, int], ...], size: int, writable: bool) -> None:
        listed = ", ".join([f"{name}: {dtype} at {offset}" for name, dtype, offset in fields])
        super().__init__(f"{'' if writable else 'readonly '}record({listed})", (PTR, PTR), (0,))
        self.fields = fields  # name, dtype and offset
        self.size = size
        self.writable = writable


def record_type(fields: Iterable[tuple[str, Number, int]], size: int, writable: bool = True) -> Record:
    return interned(Record, tuple(fields), size, writable)


class Strided(PyType):
    """Elements in memory: owner, data, the length of each axis and, in layout "A" only, each byte stride.

    Layouts "C" and "F" are contiguous. With fewer than two axes, contiguous is always spelled "C".
    """

    __slots__ = ("dtype", "ndim", "layout", "writable", "aligned", "swapped")

    def __init__(
        self, dtype: Number | Record, ndim: int, layout: str, writable: bool, aligned: bool, swapped: bool
    ) -> None:
        notes = ", readonly" * (not writable) + ", unaligned" * (not aligned) + ", swapped" * swapped
        sizes = (I64,) * (2 * ndim if layout == "A" else ndim)
        super().__init__(f"array({dtype}, {ndim}d, {layout}{notes})", (PTR, PTR, *sizes), (0,))
        self.dtype = dtype
        self.ndim = ndim
        self.layout = layout
        self.writable = writable
        self.aligned = aligned
        self.swapped = swapped  # the bytes of each number are in the other order


class Array(Strided):
    """A `numpy.ndarray`."""

    __slots__ = ()

    def viewed(self, ndim: int, layout: str) -> Array:
        """The type of a view of the same elements."""
        return array_type(self.dtype, ndim, layout, self.writable, self.aligned, self.swapped)


def array_type(
    dtype: Number | Record,
    ndim: int,
    layout: str = "C",
    writable: bool = True,
    aligned: bool = True,
    swapped: bool = False,
) -> Array:
    if ndim == 0 or (ndim == 1 and layout == "F"):
        layout = "C"
    return interned(Array, dtype, ndim, layout, writable, aligned, swapped)


class Buffer(Strided):
    """A `bytes`, `bytearray`, `array.array`, `memoryview` or other buffer. Its elements are Python numbers."""

    __slots__ = ("cls",)

    def __init__(
        self, cls: type, dtype: Number, ndim: int, layout: str, writable: bool, aligned: bool
    ) -> None:
        super().__init__(dtype, ndim, layout, writable, aligned, False)
        self.name = cls.__name__ + self.name.removeprefix("array")
        self.cls = cls


def buffer_type(
    cls: type, dtype: Number, ndim: int = 1, layout: str = "C", writable: bool = True, aligned: bool = True
) -> Buffer:
    return interned(Buffer, cls, dtype, ndim, layout, writable, aligned)


class Reference(PyType):
    """A mutable object in a block of the runtime. Its one part is that block, which is also its owner."""

    __slots__ = ("contents",)

    def __init__(self, name: str, *contents: PyType) -> None:
        super().__init__(f"{name}[{', '.join(map(repr, contents))}]", (PTR,), (0,))
        self.contents = contents


class List(Reference):
    __slots__ = ("item",)

    def __init__(self, item: PyType) -> None:
        super().__init__("list", item)
        self.item = item


class Deque(Reference):
    __slots__ = ("item",)

    def __init__(self, item: PyType) -> None:
        super().__init__("deque", item)
        self.item = item

    @property
    def cls(self) -> type:
        from collections import deque

        return deque


class Set(Reference):
    __slots__ = ("item",)

    def __init__(self, item: PyType) -> None:
        super().__init__("set", item)
        self.item = item


class Dict(Reference):
    __slots__ = ("key", "value")

    def __init__(self, key: PyType, value: PyType) -> None:
        super().__init__("dict", key, value)
        self.key = key
        self.value = value


class Instance(Reference):
    """An instance of a dataclass. `contents` are the types of the fields in `names`."""

    __slots__ = ("cls", "names")

    def __init__(self, cls: Any, names: tuple[str, ...], *contents: PyType) -> None:
        super().__init__(cls.__name__, *contents)
        self.cls = cls
        self.names = names


def list_type(item: PyType) -> List:
    return interned(List, item)


def set_type(item: PyType) -> Set:
    return interned(Set, item)


def dict_type(key: PyType, value: PyType) -> Dict:
    return interned(Dict, key, value)


def instance_type(cls: type, names: Iterable[str], contents: Iterable[PyType]) -> Instance:
    return interned(Instance, cls, tuple(names), *contents)


class Undecided(PyType):
    """The items of a container in which nothing has been put so far. `origin` tells containers apart."""

    __slots__ = ("origin",)

    def __init__(self, origin: object) -> None:
        super().__init__("undecided")
        self.origin = origin


class Opaque(PyType):
    """A borrowed `PyObject *` of a known class, such as a lock or a random generator."""

    __slots__ = ("cls",)

    def __init__(self, cls: type) -> None:
        super().__init__(cls.__name__, (PTR,))
        self.cls = cls


def opaque_type(cls: type) -> Opaque:
    return interned(Opaque, cls)


def alternatives(type: PyType) -> tuple[PyType, ...]:
    """The types that a value of this type may have when the code runs."""
    if isinstance(type, Union):
        return type.members
    return () if type is NEVER or isinstance(type, Undecided) else (type,)


def nested(type: PyType, with_contents: bool = False) -> list[PyType]:
    """A type and all that its values are made of. What containers hold counts only if asked for."""
    found = [type]
    for each in found:
        if isinstance(each, (Compound, Union)):
            found += each.members
        elif with_contents and isinstance(each, Reference):
            found += each.contents
    return found


def is_text(type: PyType) -> bool:
    return type is STR or (isinstance(type, Constant) and isinstance(type.value, str))


def join(first: PyType, second: PyType) -> PyType:
    """The narrowest type that holds the values of both. No value changes its Python type on the way."""
    if first is second:
        return first
    return union_of((*alternatives(first), *alternatives(second)))


def union_of(types: Iterable[PyType]) -> PyType:
    members: list[PyType] = []
    for type in types:
        for new in alternatives(type):
            for index, old in enumerate(members):
                if blended := blend(old, new):
                    members[index] = blended
                    break
            else:
                members.append(new)
    if len(members) < 2:
        return members[0] if members else NEVER
    # None and unbound come last, so that ruling them out leaves the other tags as they are.
    members.sort(key=lambda member: (member is UNBOUND, member is NONE, member.name))
    return interned(Union, *members)


def blend(first: PyType, second: PyType) -> PyType | None:
    """A type other than a union that holds both, if there is one."""
    if first is second:
        return first
    if isinstance(first, Tuple) and isinstance(second, Tuple):
        if first.cls is second.cls and len(first.members) == len(second.members):
            return tuple_type(map(join, first.members, second.members), first.cls)
    elif isinstance(first, Array) and isinstance(second, Array):
        strided = first.viewed(first.ndim, "A")
        if strided is second.viewed(second.ndim, "A"):
            return strided
    elif _is_plain_text(first) and _is_plain_text(second):
        return STR
    elif _is_large(first) and _is_large(second):
        return LARGE
    return None


def _is_plain_text(type: PyType) -> bool:
    """Not a member of a StrEnum, which would lose its class."""
    return type is STR or (isinstance(type, Constant) and type.value.__class__ is str)


def _is_large(type: PyType) -> bool:
    return type is LARGE or (
        isinstance(type, Constant) and type.value.__class__ is int and type.value >> 63 == 1
    )
