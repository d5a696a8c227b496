"""Addresses for the Python objects that are passed where a function takes a pointer."""

from __future__ import annotations

import ctypes

from jitney import libc
from jitney.engine.calls import records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

CTYPES_POINTERS = (
    ctypes._Pointer,
    ctypes._CFuncPtr,  # type: ignore[attr-defined]
    ctypes.c_void_p,
    ctypes.c_char_p,
    ctypes.c_wchar_p,
    type(ctypes.byref(ctypes.c_int())),
)


def is_function(value: object) -> bool:
    """Whether it is an engine's function or a `cfunc`."""
    return callable(value) and hasattr(value, "address")


def contiguous_view(value: Any) -> memoryview:
    """A view of a buffer, which keeps that from being resized."""
    try:
        view = memoryview(value)
    except TypeError:
        advice = ""
        if isinstance(value, str):
            advice = "; encode the text first"
        elif callable(value):
            advice = "; bind it with Engine.define, and pass the address of that name"
        raise TypeError(
            f"expected an address, None or a buffer, not {type(value).__name__}{advice}"
        ) from None
    if not view.contiguous:
        raise TypeError("the buffer is not contiguous; pass a copy")
    return view


class Pointers:
    """Gives addresses for Python objects, which stay good until the end of a `with` block."""

    def __init__(self) -> None:
        self._held: list[memoryview] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._held.clear()

    def address(self, value: Any) -> int:
        if isinstance(value, CTYPES_POINTERS):
            return libc.address_of(value)
        if is_function(value):
            return int(value.address)
        self._held.append(contiguous_view(value))
        return ctypes.c_size_t.from_address(id(self._held[-1]) + records.VIEW_DATA).value
