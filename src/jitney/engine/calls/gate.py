"""Gates: Python objects whose call goes straight to machine code.

A gate has a table of *rows*, one for each kind of call that it has seen. A row is a short list of *steps*,
all of one form:

    word = memory[slots[source] + offset];  slots[target] = word;  go on if word & mask == expected

That is enough to test classes, to take tuples and arrays apart, and to notice that a global was rebound.
When all steps hold, the slots contain the arguments' raw words and the row's *entry* runs. So the code
that is compiled for each function tests nothing, and holds no address of a Python object.

A call that no row accepts goes to the gate's `__call__` method, which does the slow work in Python and
usually adds a row for the next time.
"""

from __future__ import annotations

import ctypes
import struct
import sys
from ctypes import c_char_p, c_int, c_ssize_t, c_uint, c_void_p

from jitney import libc
from jitney.engine.calls import records, routines
from jitney.engine.calls.records import WORD
from jitney.errors import CompileError, Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from jitney.engine.cache import Store

_ALL_BITS = (1 << 64) - 1
_END_OF_TABLE = bytes(WORD)
_MOST_ROWS = 48

_BASETYPE, _HAVE_VECTORCALL, _METHOD_DESCRIPTOR = 1 << 10, 1 << 11, 1 << 17


class Plan:
    """The steps of one row, as they are being written. The first `outputs` free slots are the entry's."""

    __slots__ = ("steps", "kept", "_next_slot")

    def __init__(self, outputs: int) -> None:
        self.steps: list[int] = []
        self.kept: list[object] = []  # what the steps refer to by address
        self._next_slot = records.FIRST_FREE_SLOT + outputs

    def _step(self, source: int, offset: int, mask: int, expected: int, target: int) -> int:
        if target >= records.SLOT_COUNT:
            raise CompileError("the arguments have too many parts", hint="pass long tuples as arrays")
        place = records.CALL_SLOTS
        self.steps += (place + WORD * source, offset, mask, expected & mask, place + WORD * target)
        return target

    def load(self, source: int, offset: int, target: int | None = None) -> int:
        """Read a word at an offset from what a slot holds. Gives the slot that it goes to."""
        if target is None:
            target = self._next_slot
            self._next_slot += 1
        return self._step(source, offset, 0, 0, target)

    def expect(self, source: int, offset: int, expected: int, mask: int = _ALL_BITS) -> None:
        self._step(source, offset, mask, expected, records.SLOT_SCRATCH)

    def expect_object(self, source: int, offset: int, expected: object) -> None:
        self.kept.append(expected)
        self.expect(source, offset, id(expected))

    def expect_class(self, source: int, cls: type) -> None:
        self.expect_object(source, records.OBJECT_TYPE, cls)

    def hold(self, value: object) -> tuple[int, int]:
        """A source and an offset at which the address of this object is found."""
        holder = (value,)
        self.kept.append(holder)
        return records.SLOT_ZERO, id(holder) + records.TUPLE_ITEMS

    def set_word(self, word: int, target: int) -> None:
        data = word.to_bytes(WORD, "little")
        self.kept.append(data)
        self.load(records.SLOT_ZERO, id(data) + records.BYTES_DATA, target)

    def expectations(self) -> tuple[int, ...]:
        """Equal for two plans that accept the same, wherever they keep their constants."""
        return (*self.steps[2::5], *self.steps[3::5])

    def expect_keywords(self, names: Iterable[str]) -> None:
        spelled = tuple(names)
        self.expect(records.SLOT_KEYWORDS, records.OBJECT_SIZE, len(spelled))
        for index, name in enumerate(spelled):
            self.expect_object(records.SLOT_KEYWORDS, records.TUPLE_ITEMS + WORD * index, name)


class Row:
    """`unit(address of the call record)` is asked for the exception when the entry fails."""

    __slots__ = ("data", "unit", "kept", "key")

    def __init__(
        self,
        plan: Plan,
        positional: int,
        keywords: int,
        entry: int,
        unit: Callable[[int], object],
        key: object = None,
    ) -> None:
        if not plan.steps:  # the loop over the steps tests at its end
            plan.set_word(0, records.SLOT_SCRATCH)
        words = [records.ROW_STEPS + WORD * len(plan.steps), 2 * positional + bool(keywords), entry, id(unit)]
        self.data: bytes = struct.pack(f"{len(words) + len(plan.steps)}Q", *words, *plan.steps)
        self.unit = unit
        self.kept = plan.kept
        self.key = key or self.data  # a new row replaces an old one with the same key


class _Table(bytes):
    """The rows end to end. It keeps them alive, so that a gate changes tables in one store."""

    rows: tuple[Row, ...] = ()


_NO_ROWS = _Table(_END_OF_TABLE)


class _TypeSpec(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("basicsize", c_int),
        ("itemsize", c_int),
        ("flags", c_uint),
        ("slots", c_void_p),
    )


def _make_base() -> Any:
    """A class whose instances have room for the address of their vectorcall function."""
    if object.__basicsize__ != records.GATE_VECTORCALL or sys.implementation.name != "cpython":
        raise Error("jitney cannot call native code from this Python", hint="use CPython, built with its GIL")
    no_slots = (c_ssize_t * 2)()
    spec = _TypeSpec(b"jitney.Callable", records.GATE_ROWS, 0, _BASETYPE, ctypes.addressof(no_slots))
    return libc.function("PyType_FromSpec", ctypes.py_object, c_void_p)(ctypes.addressof(spec))


if TYPE_CHECKING:
    _Base = object
else:
    _Base = _make_base()


class Gate(_Base):
    """Subclasses define `__call__`, the slow path. `method=True` says that they bind as functions do."""

    __slots__ = ("_table",)

    def __init_subclass__(cls, method: bool = False) -> None:
        # Python gives no vectorcall to a class that defines `__call__`, so it is switched on by hand.
        flags = routines.field(id(cls), records.TYPE_FLAGS)
        assert flags.value == cls.__flags__
        routines.field(id(cls), records.TYPE_VECTORCALL_OFFSET).value = records.GATE_VECTORCALL
        flags.value |= _HAVE_VECTORCALL | (_METHOD_DESCRIPTOR if method else 0)

    def __init__(self) -> None:
        self._table = _NO_ROWS

    def _add_row(self, row: Row, store: Store | None = None) -> None:
        """Older rows come first, because they stand for the calls that a program makes from its start."""
        rows = [old for old in self._table.rows if old.key != row.key]
        self._set_rows([*rows[1 - _MOST_ROWS :], row])
        routines.field(id(self), records.GATE_VECTORCALL).value = routines.address("enter", store)

    def _set_rows(self, rows: Iterable[Row]) -> None:
        listed = tuple(rows)
        table = _Table(b"".join([row.data for row in listed]) + _END_OF_TABLE)
        table.rows = listed
        self._table = table


class OpenGate(Gate):
    """A gate with one row, which the caller knows to fit. The calling thread must have its record."""

    __slots__ = ()

    def __init__(self, row: Row, store: Store | None = None) -> None:
        super().__init__()
        self._add_row(row, store)

    def __call__(self, *arguments: object) -> Any:
        raise Error("an argument changed while it was being passed to native code")
