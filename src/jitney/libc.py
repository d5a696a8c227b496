"""The C library of this process, through `ctypes`."""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import c_int, c_long, c_size_t, c_ssize_t

from jitney.errors import CompileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

if sys.platform != "linux":  # whatever runs code comes here first, and the names below are Linux's
    raise CompileError(
        f"jitney cannot run code on {sys.platform}",
        hint="it needs Linux; set JITNEY_DISABLE=1 to make @jit do nothing",
    )

PAGE_SIZE = os.sysconf("SC_PAGE_SIZE")

PROT_NONE, PROT_READ, PROT_WRITE, PROT_EXEC = 0, 1, 2, 4
MAP_PRIVATE, MAP_ANONYMOUS, MAP_NORESERVE = 0x2, 0x20, 0x4000

# Calls through `quick` keep the GIL. Whatever may wait or run users' code goes through `blocking`.
quick = ctypes.PyDLL(None, use_errno=True)
blocking = ctypes.CDLL(None, use_errno=True)

# `AnyFunction(address)` takes whatever it is given, releases the GIL, and returns a register.
AnyFunction = ctypes.CFUNCTYPE(c_size_t)


def function(name: str, result: Any, *parameters: Any, library: ctypes.CDLL = quick) -> Any:
    """A C function with this prototype."""
    found = library[name]
    found.restype, found.argtypes = result, parameters
    return found


_mmap = function("mmap", c_ssize_t, c_size_t, c_size_t, c_int, c_int, c_int, c_long)
_mprotect = function("mprotect", c_int, c_size_t, c_size_t, c_int)
_munmap = function("munmap", c_int, c_size_t, c_size_t)


def check(result: int) -> int:
    """The result of a system call that did not fail."""
    if result == -1:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def map_pages(size: int, protection: int, flags: int = MAP_PRIVATE | MAP_ANONYMOUS, wish: int = 0) -> int:
    return check(_mmap(wish, size, protection, flags, -1, 0))


def protect_pages(address: int, size: int, protection: int) -> None:
    check(_mprotect(address, size, protection))


def unmap_pages(address: int, size: int) -> None:
    check(_munmap(address, size))


def address_of(pointer: Any) -> int:
    """Where a `ctypes` pointer, array or function points. An address stands for itself."""
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0
