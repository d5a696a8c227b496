"""Values to and from memory, and the stack that interpreted functions allocate from."""

from __future__ import annotations

import ctypes
import mmap

from jitney.engine.calls.values import pack, unpack
from jitney.engine.interpreter.faults import Fault
from jitney.engine.interpreter.pure import frozen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.ir.types import Type

_FIRST_ADDRESS = 4096  # no page below this is ever mapped
_LAST_ADDRESS = 1 << 57
_WORDS: dict[int, Any] = {
    256 ** ctypes.sizeof(word) - 1: word
    for word in (ctypes.c_uint8, ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64)
}  # by the mask of the types that they can hold
_STACK_BYTES = 32 << 20


def checked(address: int | None) -> int:
    if address is None:
        raise Fault("the address is poison")
    if not _FIRST_ADDRESS <= address < _LAST_ADDRESS:
        raise Fault(f"access to memory at the invalid address {address:#x}")
    return address


def encode(bits: Any, type: Type) -> bytes:
    """The bytes that a store writes. Poison is stored as zero, and so is padding."""
    return pack(frozen(bits), type)[: type.store_size]


def read(address: int | None, size: int) -> bytes:
    return ctypes.string_at(checked(address), size) if size else b""


def write(address: int | None, data: bytes) -> None:
    if data:
        (ctypes.c_char * len(data)).from_address(checked(address)).raw = data


def load(address: int | None, type: Type) -> Any:
    word = _WORDS.get(type.mask)
    if word is not None:
        return word.from_address(checked(address)).value
    return unpack(read(address, type.store_size), type)


def store(address: int | None, bits: Any, type: Type) -> None:
    word = _WORDS.get(type.mask)
    if word is not None:
        word.from_address(checked(address)).value = bits or 0
    else:
        write(address, encode(bits, type))


class Stack:
    """Grows upward. Freeing is putting `top` back."""

    __slots__ = ("top", "_end", "_pages")

    def __init__(self) -> None:
        self._pages = mmap.mmap(-1, _STACK_BYTES, flags=mmap.MAP_PRIVATE)
        self.top = ctypes.addressof(ctypes.c_char.from_buffer(self._pages))
        self._end = self.top + _STACK_BYTES

    def allocate(self, size: int, align: int) -> int:
        address = (self.top + align - 1) & -align
        if address + size > self._end:
            raise Fault(f"the stack overflowed its {_STACK_BYTES >> 20} MB")
        self.top = address + max(size, 1)
        return address

    def push(self, data: bytes, align: int) -> int:
        address = self.allocate(len(data), align)
        write(address, data)
        return address
