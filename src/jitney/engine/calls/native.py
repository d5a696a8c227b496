"""Native functions as Python callables, typed from their IR.

Each argument is passed in one of a few *ways*, chosen by its class. An entry is compiled for each signature
and list of ways, and serves all functions of that signature: the function's address comes in a slot.

Compiling the gate's routines takes longer than a thousand calls through `ctypes`. So until something has
needed them, a leaf function with a simple signature is called that way at first.
"""

from __future__ import annotations

import ctypes
import sys

from jitney import libc
from jitney.engine.calls import records, routines
from jitney.engine.calls.gate import Gate, OpenGate, Plan, Row
from jitney.engine.calls.pointers import CTYPES_POINTERS, contiguous_view, is_function
from jitney.engine.calls.records import FIRST_FREE_SLOT, WORD
from jitney.engine.calls.signatures import (
    BRIEF,
    LEAF,
    OPEN,
    as_float,
    as_integer,
    call_signature,
    check_scalars,
    convention,
    is_address,
    signature_key,
)
from jitney.errors import Error
from jitney.ir.types import DOUBLE, FLOAT, I32, I64, PTR, VOID
from jitney.link.linker import Linker
from jitney.link.memory import LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.engine.cache import Store
    from jitney.ir.attributes import Signature
    from jitney.ir.module import Function, Module
    from jitney.ir.types import Type

_entries: dict[object, int] = {}
_EARLY_CALLS = 1000
_EARLY_CLASSES = frozenset([int, float])
_EARLY_TYPES: dict[Type, Any] = {
    VOID: None, I32: ctypes.c_int32, I64: ctypes.c_int64, PTR: ctypes.c_size_t, FLOAT: ctypes.c_float,
    DOUBLE: ctypes.c_double,
}  # fmt: skip


class NativeFunction(Gate):
    """A function of a module. Takes ints, floats and, for pointers, addresses, None and buffers."""

    __slots__ = (
        "__name__", "__weakref__", "address", "_function", "_behaviour", "_store", "_early_calls",
        "_revoked", "_learned",
    )  # fmt: skip

    def __init__(self, function: Function, address: int, behaviour: str, store: Store | None) -> None:
        """`behaviour` is one of those in `signatures.py`."""
        check_scalars(function)
        super().__init__()
        self.__name__ = function.name
        self.address = address
        self._function = function
        self._behaviour = behaviour
        self._store = store
        self._early_calls = _EARLY_CALLS if behaviour == LEAF and _is_simple(function) else 0
        self._revoked = ""
        self._learned: dict[tuple[type, ...], OpenGate] = {}

    def __repr__(self) -> str:
        return f"<native function {self.__name__}({', '.join(map(repr, self._function.signature.params))})>"

    def __call__(self, *arguments: object) -> Any:
        if self._revoked:
            raise Error(self._revoked)
        routines.thread_record()
        signature = call_signature(self._function, arguments)
        types = signature.params
        plain = [self._plain(position, types[position], value) for position, value in enumerate(arguments)]
        classes = tuple(map(type, plain))
        if self._early_calls and _EARLY_CLASSES.issuperset(classes) and not routines.is_linked("enter"):
            self._early_calls -= 1
            result, *parameters = [_EARLY_TYPES[type] for type in (signature.result, *types)]
            return ctypes.PYFUNCTYPE(result, *parameters)(self.address)(*plain)
        gate = self._learned.get(classes)
        if gate is None:
            with LOCK:
                row = self._row(signature, classes)
                gate = self._learned[classes] = OpenGate(row, self._store)
                if memoryview not in classes and not any(type.bits > 64 and type.is_int for type in types):
                    self._add_row(row)
            if self._revoked:  # by another thread, while this one compiled
                revoke(self, self._revoked)
                raise Error(self._revoked)
        return gate(*plain)

    def _plain(self, position: int, type: Type, value: Any) -> object:
        """The argument as an object of a class that has a way."""
        try:
            if type.is_int:
                return _plain_integer(type, value)
            if type.is_ptr:
                return _plain_pointer(value)
            return as_float(value)
        except (TypeError, OverflowError) as error:
            raise error.__class__(f"argument {position + 1} of {self.__name__}(): {error}") from None

    def _row(self, signature: Signature, classes: tuple[type, ...]) -> Row:
        plan = Plan(len(classes) + 1)
        plan.set_word(self.address, FIRST_FREE_SLOT)
        ways = tuple([_plan_argument(plan, position, cls) for position, cls in enumerate(classes)])
        return Row(
            plan, len(classes), 0, self._entry(signature, ways), bool
        )  # all failures are held exceptions

    def _entry(self, signature: Signature, ways: tuple[str, ...]) -> int:
        behaviour, store = BRIEF if self._behaviour == LEAF else self._behaviour, self._store

        def write() -> Module:
            from jitney.engine.calls.scalars import write_entry

            return write_entry(signature, convention(self._function), ways, behaviour)

        key = (signature_key(self._function), signature.params, ways, behaviour)
        if key not in _entries:
            code = routines.compile_cached(f"entry {key}", write, store)
            _entries[key] = Linker(lambda name: routines.find(name, store)).link(code).address("entry")
        return _entries[key]


def _is_simple(function: Function) -> bool:
    """Whether `ctypes` can call it."""
    signature = function.signature
    if convention(function) or signature.fixed is not None:
        return False
    is_plain = not any(how.kind for how in (signature.result_passing, *signature.passing))
    return is_plain and _EARLY_TYPES.keys() >= {signature.result, *signature.params}


def _plan_argument(plan: Plan, position: int, cls: type) -> str:
    """Add the steps for one argument, and give its way."""
    target = plan.load(records.SLOT_ARGUMENTS, WORD * position, FIRST_FREE_SLOT + 1 + position)
    plan.expect_class(target, cls)
    if cls is int or cls is bytes:
        return cls.__name__
    if cls is float:
        plan.load(target, records.OBJECT_VALUE, target)
    elif cls is memoryview:
        plan.load(target, records.VIEW_DATA, target)
    elif cls is type(None):
        plan.set_word(0, target)
    else:
        plan.expect(target, records.ARRAY_FLAGS, records.C_CONTIGUOUS, records.C_CONTIGUOUS)
        plan.load(target, records.ARRAY_DATA, target)
    return "word"


def _plain_integer(type: Type, value: object) -> int | bytes:
    number = as_integer(value, type)
    if type.bits > 64:
        return (number & type.mask).to_bytes(type.size, "little")
    return number - (1 << 64) if number >> 63 > 0 else int(number)


def _plain_pointer(value: Any) -> object:
    if value is None or type(value) is bytes:
        return value
    if is_address(value):
        return _plain_integer(I64, value)
    if type(value) is getattr(sys.modules.get("numpy"), "ndarray", None) and value.flags.c_contiguous:
        return value
    if isinstance(value, CTYPES_POINTERS):
        return libc.address_of(value)
    return value.address if is_function(value) else contiguous_view(value)


def revoke(function: NativeFunction, message: str) -> None:
    """Make every later call raise `Error(message)`."""
    function._revoked = message
    function._set_rows(())
    function._learned = {}


def release_gil(function: NativeFunction) -> None:
    """Expect anything of the function from now on, because it may come to run other code."""
    with LOCK:
        function._behaviour, function._early_calls = OPEN, 0
        function._set_rows(())
        function._learned = {}
