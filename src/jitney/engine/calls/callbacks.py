"""Python callables as native functions.

An exception abandons the native frames above the innermost call from Python on the same thread, and is
raised from that call. On a thread that Python did not call into, it is reported as unraisable and the
result is zero.
"""

from __future__ import annotations

import ctypes
import struct

from jitney.engine.calls import routines
from jitney.engine.calls.scalars import stored_size, write_callback
from jitney.engine.calls.signatures import as_integer, check_scalars, is_unsigned, signature_key
from jitney.ir.types import I1, I64, VOID
from jitney.link.linker import Linker
from jitney.link.memory import LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.engine.cache import Store
    from jitney.ir.attributes import Passing, Signature
    from jitney.ir.module import Function
    from jitney.ir.types import Type
    from jitney.object.model import ObjectFile

_objects: dict[object, ObjectFile] = {}
_DOUBLE = struct.Struct("d")


class _Action:
    """Reads the arguments that the native half stored, calls the callable, and stores its result."""

    __slots__ = ("name", "callable", "result", "arguments", "wide", "memory")

    def __init__(self, name: str, signature: Signature, callable: Callable[..., Any]) -> None:
        self.name = name
        self.callable = callable
        self.result = signature.result
        codes = [_code(type, passing) for type, passing in zip(signature.params, signature.passing)]
        self.arguments = struct.Struct(f"<{stored_size(self.result)}x{''.join(codes)}")
        self.wide = [position for position, code in enumerate(codes) if code.endswith("s")]
        self.memory = ctypes.c_char * self.arguments.size

    def __repr__(self) -> str:
        return f"<{self.callable!r}, bound as @{self.name}>"

    def __call__(self, address: int) -> None:
        memory = self.memory.from_address(address)
        arguments = list(self.arguments.unpack(memory))
        for position in self.wide:
            arguments[position] = int.from_bytes(arguments[position], "little", signed=True)
        result = self.callable(*arguments)
        if self.result is not VOID:
            memory.raw = self._stored(result)

    def _stored(self, value: Any) -> bytes:
        type = I64 if self.result.is_ptr else self.result
        try:
            if type.is_float:
                return _DOUBLE.pack(value)
            number = 0 if value is None and self.result.is_ptr else as_integer(value, type)
        except (TypeError, struct.error):
            raise TypeError(f"the callable bound as @{self.name} gave {value!r}, not {self.result}") from None
        except OverflowError:
            raise OverflowError(
                f"the result of the callable bound as @{self.name} does not fit in {type}"
            ) from None
        return (number & type.mask).to_bytes(stored_size(type), "little")


def _code(type: Type, passing: Passing) -> str:
    if type.is_float:
        return "d"
    if type.bits > 64:
        return f"{stored_size(type)}s"
    return "?7x" if type is I1 else "Q" if is_unsigned(type, passing) else "q"


class Callback:
    """Owns the code at `address`, which must not be called once this object is gone."""

    __slots__ = ("address", "image", "_action", "_linker")

    def __init__(self, action: _Action, obj: ObjectFile, store: Store | None) -> None:
        self._action = action
        self._linker = Linker(
            lambda name: id(action) if name == "jitney.action" else routines.find(name, store)
        )
        self.image = self._linker.link(obj)
        self.address = self.image.address("callback")

    def __del__(self) -> None:
        self._linker.free()


def make_callback(function: Function, callable: Callable[..., Any], store: Store | None = None) -> Callback:
    """Implement a declared function. A variadic one passes on its fixed arguments only."""
    check_scalars(function)
    key = signature_key(function)
    with LOCK:
        if key not in _objects:
            _objects[key] = routines.compile_cached(
                f"callback {key}", lambda: write_callback(function), store
            )
        return Callback(_Action(function.name, function.signature, callable), _objects[key], store)
