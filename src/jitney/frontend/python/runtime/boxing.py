"""The IR that turns the slots of a gate into values, and a result into Python objects."""

from __future__ import annotations

from jitney.engine.calls import records as r
from jitney.engine.calls.records import WORD
from jitney.engine.calls.writer import NULL, int32, outside, word
from jitney.frontend.python import types, values
from jitney.frontend.python.runtime import passing
from jitney.frontend.python.runtime.typeof import numpy_dtype
from jitney.frontend.python.types import BOOL, COMPLEX, FLOAT, INT, NONE, RANGE, STR
from jitney.frontend.python.values import Typed
from jitney.ir.types import DOUBLE, I1, I8, I32, I64, PTR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from jitney.engine.calls.writer import Writer
    from jitney.frontend.python.runtime.interface import Runtime
    from jitney.frontend.python.types import PyType
    from jitney.ir.types import Type
    from jitney.ir.values import Value


class Unboxer:
    """Reads direct arguments from one slot after another, as `passing.py` has laid them out."""

    def __init__(self, write: Writer, call: Value) -> None:
        self.write = write
        self.call = call
        self.offset = r.CALL_SLOTS + WORD * r.FIRST_FREE_SLOT
        self.views: list[int] = []  # where the memoryviews are, which must be dropped when the call ends
        self._unpinned: list[tuple[int, Value]] = []

    def _next(self, type: Type) -> Value:
        self.offset += WORD
        return self.write.get(type, self.call, self.offset - WORD)

    def read(self, listed: Sequence[PyType]) -> list[Typed]:
        """Reading an int may still decline the call, so buffers are pinned only after all ints are read."""
        found = [(type, self._parts(type)) for type in listed]
        pinned = {part: self._pin(offset, part) for offset, part in self._unpinned}
        return [
            Typed(type, [new for part in parts for new in pinned.get(part, [part])]) for type, parts in found
        ]

    def _parts(self, type: PyType) -> list[Value]:
        write = self.write
        if isinstance(type, types.Tuple):
            return [part for member in type.members for part in self._parts(member)]
        if type is INT or type is RANGE:
            return [write.c("jitney.int", I64, self._next(PTR)) for _ in type.parts]
        if type is BOOL:
            return [write.icmp("eq", self._next(PTR), outside(write.module, "_Py_TrueStruct"))]
        if type is types.BOOL_:
            return [write.is_set(self._next(I8))]
        if type is types.COMPLEX64:
            return [self._next(type.parts[0]), write.get(type.parts[1], self.call, self.offset - WORD // 2)]
        if type is STR:
            return self._text(self._next(PTR))
        if isinstance(type, types.Buffer):
            return self._buffer(type)
        parts = [self._next(part) for part in type.parts]
        if isinstance(type, types.Array):
            parts[0] = write.ptr_add(parts[0], r.BORROWED)
        return parts

    def _text(self, text: Value) -> list[Value]:
        write = self.write
        state = write.get(I64, text, passing.STR_STATE)
        is_ascii = write.is_set(write.and_(state, passing.STR_IS_ASCII))
        data = write.ptr_add(
            text, write.select(is_ascii, word(passing.ASCII_HEADER), word(passing.WIDE_HEADER))
        )
        width = write.and_(write.lshr(state, passing.STR_WIDTH_SHIFT), passing.STR_WIDTH_MASK)
        return [data, write.get(I64, text, r.OBJECT_SIZE), width]

    def _buffer(self, type: types.Buffer) -> list[Value]:
        write, owner = self.write, self._next(PTR)
        length = write.get(I64, owner, r.OBJECT_SIZE)
        if type.cls is bytes:
            return [write.ptr_add(owner, r.BORROWED), write.ptr_add(owner, r.BYTES_DATA), length]
        self._unpinned.append((self.offset - WORD, owner))
        return [owner, length]

    def _pin(self, offset: int, buffer: Value) -> list[Value]:
        """Keep a buffer from being resized, by a memoryview that takes its slot. Gives owner and data."""
        write = self.write
        view = write.c("PyMemoryView_FromObject", PTR, buffer)
        with write.when(write.is_null(view), rarely=True):
            write.ret(NULL)
        write.put(self.call, offset, view)
        self.views.append(offset)
        return [write.ptr_add(view, r.BORROWED), write.get(PTR, view, r.VIEW_DATA)]


def can_box(type: PyType) -> bool:
    """Whether native code makes the object. Python makes the others, from their parts."""
    if isinstance(type, (types.Tuple, types.Union)):
        return getattr(type, "cls", tuple) is tuple and all(map(can_box, type.members))
    return type in (NONE, STR) or isinstance(type, (types.Number, types.Array, types.Constant, types.Opaque))


def box(runtime: Runtime, write: Writer, value: Typed) -> Value:
    """A new reference, or null with Python's exception set."""
    type, parts = value.type, value.parts
    if type is INT:
        return write.c("PyLong_FromLong", PTR, *parts)
    if type is types.LARGE:
        return write.c("PyLong_FromUnsignedLong", PTR, *parts)
    if type is FLOAT:
        return write.c("PyFloat_FromDouble", PTR, *parts)
    if type is BOOL:
        return write.c("PyBool_FromLong", PTR, write.zext(parts[0], I64))
    if type is COMPLEX:
        return write.c("PyComplex_FromDoubles", PTR, *parts)
    if type is STR:
        return write.c("PyUnicode_FromKindAndData", PTR, write.trunc(parts[2], I32), parts[0], parts[1])
    if isinstance(type, types.Number):
        memory = write.scratch(2 * DOUBLE.size)
        for part, offset in zip(parts, type.in_memory.offsets):
            write.put(memory, offset, write.zext(part, I8) if part.type is I1 else part)
        return write.c("jitney.numpy.new_scalar", PTR, memory, runtime.object(numpy_dtype(type)), NULL)
    if isinstance(type, types.Array):
        return _box_array(runtime, write, type, value)
    if isinstance(type, types.Tuple):
        members = [box(runtime, write, member) for member in values.members(value)]
        return write.c_variadic("Py_BuildValue", PTR, 1, write.text(f"({'N' * len(members)})"), *members)
    if isinstance(type, types.Union):
        return _box_union(runtime, write, type, value)
    if type is NONE:
        return write.c("Py_NewRef", PTR, outside(write.module, "_Py_NoneStruct"))
    return write.c(
        "Py_NewRef", PTR, runtime.object(type.value) if isinstance(type, types.Constant) else parts[0]
    )


def _box_array(runtime: Runtime, write: Writer, type: types.Array, value: Typed) -> Value:
    owner, data, *sizes = value.parts
    shape = write.scratch(WORD * len(sizes) or WORD)
    for index, size in enumerate(sizes):
        write.put(shape, WORD * index, size)
    strides = write.ptr_add(shape, WORD * type.ndim) if type.layout == "A" else NULL
    dtype, flags = runtime.object(numpy_dtype(type.dtype, type.swapped)), int32(passing.array_flags(type))
    return write.c("jitney.box_array", PTR, owner, data, dtype, int32(type.ndim), shape, strides, flags)


def _box_union(runtime: Runtime, write: Writer, type: types.Union, value: Typed) -> Value:
    done = write.label(PTR)
    for tag, member in enumerate(type.members[:-1]):
        with write.when(write.icmp("eq", value.parts[0], tag)):
            write.goto(done, box(runtime, write, values.narrow(value, member)))
    write.goto(done, box(runtime, write, values.narrow(value, type.members[-1])))
    return write.place(done)[0]
