"""Copying values between Python objects and native memory, in Python.

Lists, deques, dicts, sets and dataclasses have a native form of their own, so a call works on copies. A `Crossing`
lasts for one call and pairs each such object with its block: one object is one block however often it is
met, and a block that comes back is its object again. Whatever native code has changed is written back when
the call returns or raises.

The blocks made here belong to Python. Their counts never reach zero, and they go with the crossing.
"""

from __future__ import annotations

import ctypes
import struct
from itertools import chain, islice

from jitney.engine.calls import records as r
from jitney.engine.calls import routines
from jitney.engine.calls.routines import field, object_at
from jitney.errors import CompileError
from jitney.frontend.python import types
from jitney.frontend.python.runtime import layouts, leaves
from jitney.frontend.python.runtime.actions import current
from jitney.frontend.python.runtime.typeof import Unsupported, fits, numpy_dtype, type_of
from jitney.frontend.python.types import BOOL, FLOAT, INT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any

    from jitney.frontend.python.types import PyType, Reference

_CODES = {"i1": "?", "i8": "b", "i16": "h", "i32": "i", "i64": "q", "ptr": "Q", "float": "f", "double": "d"}
_PLAIN = {INT: "q", FLOAT: "d", BOOL: "?"}  # the types whose objects are their own parts
_FEW = 4  # values; more than this are copied by columns
_HEADER = (
    bytes(r.BLOCK_COUNT) + r.IMMORTAL.to_bytes(r.WORD, "little") + bytes(r.BLOCK_HEADER - r.BLOCK_COUNT - 8)
)

_FillIndex = ctypes.PYFUNCTYPE(None, ctypes.c_size_t, ctypes.c_size_t)

_formats: dict[PyType, struct.Struct] = {}


def _format(type: PyType) -> struct.Struct:
    if type not in _formats:  # native alignment is the IR's, and the empty last field pads the end
        end = {1: "", 2: "0h", 4: "0i", 8: "0q"}[type.in_memory.align]
        _formats[type] = struct.Struct("".join([_CODES[part.name] for part in type.parts]) + end)
    return _formats[type]


def _is_own_part(type: PyType) -> bool:
    return type in _PLAIN or (isinstance(type, types.Number) and type.is_numpy and type.kind in "if")


class _Pair:
    """An object and its block. `known` is what the block held when the two last agreed."""

    __slots__ = ("object", "type", "block", "known")

    def __init__(self, value: Any, type: Reference, block: int) -> None:
        self.object = value
        self.type = type
        self.block = block
        self.known = (-1, b"")


class Crossing:
    def __init__(self, copies: bool = False) -> None:
        """With `copies`, arrays are read as copies, and native code keeps their blocks."""
        self.copies = copies
        self.kept: dict[int, object] = {}  # what native code may point into
        self._by_object: dict[int, _Pair] = {}
        self._by_block: dict[int, _Pair] = {}

    # Python to native

    def pack(self, type: PyType, value: object) -> bytes:
        return self._pack_all(type, [value])

    def _pack_all(self, type: PyType, items: Sequence[object]) -> bytes:
        try:
            if type in _PLAIN:
                return struct.pack(f"{len(items)}{_PLAIN[type]}", *items)
            pack = _format(type).pack
            if len(items) > _FEW and type.parts:
                return b"".join(map(pack, *self._columns(type, items)))
            return b"".join([pack(*self._parts(type, item)) for item in items])
        except struct.error:
            raise leaves.too_large() from None

    def _columns(self, type: PyType, items: Sequence[Any]) -> Iterable[Sequence[object]]:
        """Each part of many values. Working by columns looks at the type once, and not once for each value."""
        if _is_own_part(type):
            return [items]
        if isinstance(type, types.Tuple):
            return chain(*map(self._columns, type.members, zip(*items)))
        return zip(*[self._parts(type, item) for item in items])

    def _parts(self, type: PyType, value: Any) -> Sequence[object]:
        if type in _PLAIN:
            return (value,)
        if isinstance(type, types.Compound):
            return [part for member, item in zip(type.members, value) for part in self._parts(member, item)]
        if isinstance(type, types.Reference):
            return (self._block_of(type, value),)
        if isinstance(type, types.Union):
            return self._union_parts(type, value)
        return leaves.parts_of(type, value, self.kept)

    def _union_parts(self, union: types.Union, value: Any) -> Sequence[object]:
        found = type_of(value)
        member = found if found in union.places else next(each for each in union.members if fits(found, each))
        parts: list[object] = [0] * len(union.parts)
        parts[0] = union.members.index(member)
        if member in _PLAIN or member is types.LARGE:  # as `values.widen` does
            for other, places in union.places.items():
                if isinstance(other, types.Number) and other.kind == "f":
                    parts[places[0]] = ctypes.c_float(value).value if other.size == 4 else float(value)
        for place, part in zip(union.places[member], self._parts(member, value)):
            parts[place] = part
        return parts

    def _new_block(self, data: bytes) -> int:
        memory = bytearray(_HEADER + data)
        self.kept[id(memory)] = memory
        return ctypes.addressof(ctypes.c_char.from_buffer(memory)) + r.BLOCK_HEADER

    def _block_of(self, type: Reference, value: Any) -> int:
        pair = self._by_object.get(id(value))
        if pair is None:
            pair = self._add_pair(value, type, self._new_block(bytes(layouts.size_of(type))))
            self._fill(pair)
        elif pair.type is not type:
            message = f"one object as both {pair.type} and {type}"
            raise Unsupported(message, "pass a copy in one of the two places")
        return pair.block

    def _add_pair(self, value: object, type: Reference, block: int) -> _Pair:
        pair = self._by_object[id(value)] = self._by_block[block] = _Pair(value, type, block)
        return pair

    def _fill(self, pair: _Pair) -> None:
        type, value = pair.type, pair.object
        if isinstance(type, types.Instance):
            items: Sequence[object] = [[getattr(value, name) for name in type.names]]
        elif not layouts.is_table(type):
            items = list(value)
        else:
            entries = value.items() if isinstance(type, types.Dict) else zip(value)
            items = [(hash(entry[0]), *entry) for entry in entries]
        item, count = layouts.item_type(type), len(items)
        data = self._pack_all(item, items)
        if pair.known == (count, data):
            return
        pair.known = count, data
        if not isinstance(type, types.Instance):
            fields = self._fields(type, value, count, self._new_block(data))
            data = struct.pack(f"{len(fields)}Q", *fields)
        ctypes.memmove(pair.block, data, len(data))
        if count and layouts.is_table(type):
            _FillIndex(routines.address("fill_index"))(pair.block, _format(item).size)

    def _fields(self, type: Reference, value: Any, count: int, items: int) -> tuple[int, ...]:
        """A container's own block, in the order of `layouts`. A table's index is left empty."""
        if isinstance(type, types.List):
            return count, items, count
        if isinstance(type, types.Deque):
            return count, items, count, 0, 0, layouts.NO_LIMIT if value.maxlen is None else value.maxlen
        slots = 1 << (count * layouts.SLOTS_PER_ENTRY).bit_length()
        return (
            count,
            items,
            0,
            count,
            self._new_block(bytes(4 * slots)),
            slots - 1,
            count or layouts.FORGOTTEN,
        )

    def refresh(self) -> None:
        """Copy in again, because another thread may have changed the objects."""
        for pair in list(self._by_block.values()):
            if not fits(type_of(pair.object), pair.type):
                raise TypeError(f"another thread has put a value of a new type in a {pair.type}")
            self._fill(pair)

    # Native to Python

    def read(self, type: PyType, address: int) -> Any:
        return self._read_all(type, 1, ctypes.string_at(address, _format(type).size))[0]

    def _read_all(self, type: PyType, count: int, data: bytes) -> list[Any]:
        if type in _PLAIN:
            return memoryview(data).cast(_PLAIN[type]).tolist()  # type: ignore[call-overload, no-any-return]
        if count > _FEW:
            return list(self._objects(type, count, zip(*_rows(type, count, data))))
        return [self._object(type, iter(parts)) for parts in _rows(type, count, data)]

    def _objects(self, type: PyType, count: int, columns: Iterator[Sequence[Any]]) -> Iterable[Any]:
        """The reverse of `_columns`."""
        if type in _PLAIN:
            return next(columns)
        if isinstance(type, types.Number) and _is_own_part(type):
            return map(numpy_dtype(type).type, next(columns))
        if isinstance(type, types.Tuple) and type.cls is tuple and type.members:
            return zip(*[self._objects(member, count, columns) for member in type.members])
        rows = zip(*islice(columns, len(type.parts))) if type.parts else [()] * count
        return [self._object(type, iter(parts)) for parts in rows]

    def _object(self, type: PyType, parts: Iterator[Any]) -> Any:
        if type in _PLAIN:
            return next(parts)
        if isinstance(type, types.Compound):
            members = [self._object(member, parts) for member in type.members]
            return tuple.__new__(type.cls, members) if isinstance(type, types.Tuple) else slice(*members)
        own = list(islice(parts, len(type.parts)))
        if isinstance(type, types.Union):
            member = type.members[own[0]]
            return self._object(member, iter([own[place] for place in type.places[member]]))
        if isinstance(type, types.Reference):
            return self._object_of(type, own[0])
        if isinstance(type, types.Opaque):
            return object_at(own[0])
        value = leaves.object_of(type, own, self.copies)
        if isinstance(type, types.Strided):
            self.kept[id(value)] = value  # it may now own a block that the call still uses
        return value

    def _object_of(self, type: Reference, block: int) -> object:
        pair = self._by_block.get(block)
        if pair is None:
            pair = self._add_pair(_new_object(type, block), type, block)
            if not self.copies:  # it must outlast the pair
                field(block, r.BLOCK_COUNT - r.BLOCK_HEADER).value = r.IMMORTAL
            self._update(pair)
        return pair.object

    def write_back(self) -> None:
        for pair in list(self._by_block.values()):
            self._update(pair)

    def _update(self, pair: _Pair) -> None:
        """Make the object agree with its block."""
        type, target, item = pair.type, pair.object, layouts.item_type(pair.type)
        count, address = 1, pair.block
        if not isinstance(type, types.Instance):
            count = field(pair.block, layouts.USED if layouts.is_table(type) else layouts.LENGTH).value
            address = field(pair.block, layouts.ITEMS).value
        if isinstance(type, types.Deque):
            address += field(pair.block, layouts.HEAD).value * _format(item).size
        old, pair.known = pair.known, (count, ctypes.string_at(address, count * _format(item).size))
        if old == pair.known:
            return
        if isinstance(type, types.List):
            target[:] = self._read_all(item, *pair.known)
        elif isinstance(type, types.Deque):
            items = self._read_all(item, *pair.known)
            target.clear()
            target.extend(items)
        elif isinstance(type, types.Instance):
            self._update_fields(type, target, old[1] if old[0] == 1 else None, pair.known[1])
        else:
            live = [parts for parts in _rows(item, *pair.known) if parts[0] != layouts.DELETED]
            entries = [self._object(item, iter(parts))[1:] for parts in live]
            _replace_entries(target, entries, field(pair.block, layouts.HISTORY).value)

    def _update_fields(self, type: types.Instance, target: object, old: bytes | None, new: bytes) -> None:
        """Only the fields that changed are set, so that what other threads did to the rest stays."""
        whole = types.tuple_type(type.contents)
        offsets, parts = [*whole.in_memory.offsets, len(new)], _format(whole).unpack(new)
        for name, member, start, end in zip(type.names, type.contents, whole.starts, whole.starts[1:]):
            span = slice(offsets[start], offsets[end])
            if old is None or old[span] != new[span]:
                object.__setattr__(target, name, self._object(member, iter(parts[start:end])))


def call_with_copies(gate: Callable[[bytes], object], type: PyType, values: Sequence[object]) -> object:
    crossing = Crossing()
    try:
        data = crossing.pack(type, values)
    except Unsupported as error:
        raise CompileError(f"compiled code cannot take {error}", hint=error.hint) from None
    outer, current.crossing = current.crossing, crossing
    try:
        return gate(data)
    finally:
        current.crossing = outer


def _rows(type: PyType, count: int, data: bytes) -> Iterable[tuple[Any, ...]]:
    return _format(type).iter_unpack(data) if data else [()] * count


def _new_object(type: Reference, block: int) -> object:
    """An empty one."""
    if isinstance(type, types.Instance):
        return object.__new__(type.cls)
    if isinstance(type, types.Deque):
        limit = field(block, layouts.LIMIT).value
        return type.cls(maxlen=None if limit == layouts.NO_LIMIT else limit)
    return [] if isinstance(type, types.List) else {} if isinstance(type, types.Dict) else set()


def _replace_entries(target: Any, entries: list[Any], history: int) -> None:
    """A set that has only been added to keeps its table, and so has the order that it would have in CPython."""
    if isinstance(target, dict) or history in (layouts.GROWN, layouts.FORGOTTEN):
        target.clear()
    target.update(entries if isinstance(target, dict) else chain.from_iterable(entries))
