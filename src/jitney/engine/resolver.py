"""The way from an unresolved entry back into Python, and what happens if that fails.

There is one resolver for the process. An error abandons the native frames and is raised from the innermost
call that Python made. If the thread is in no such call, there is no one to catch it and no way to go on.
"""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import c_int, c_size_t

from jitney import libc, targets
from jitney.errors import Error
from jitney.link.memory import MemoryManager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

_WORD, _LAST_TRY = 8, 1


class Resolver:
    """Code at `address` that asks `find` for the code of the entry that called it."""

    def __init__(self, find: Callable[[int], int]) -> None:
        machine = targets.machine()
        stubs = targets.part(machine.arch, "stubs")
        self._find = find
        self._reported_offset = stubs.REPORTED_OFFSET
        self._callback = ctypes.CFUNCTYPE(None, c_size_t, c_size_t)(self._answer)
        memory = MemoryManager()
        code = stubs.resolver(
            address_of(self._callback), memory.find_symbol("__errno_location"), machine.features
        )
        self.address = memory.allocate_code(len(code), 16, ".plt")
        memory.write(self.address, code)
        memory.finalize()

    def _answer(self, reported: int, answer: int) -> None:
        try:
            if c_size_t.from_address(answer + _WORD).value == _LAST_TRY:
                raise KeyboardInterrupt  # it struck as the first try began, where it could only be printed
            code = self._find(reported - self._reported_offset)
        except BaseException as error:
            code = escape_or_die(error)
        c_size_t.from_address(answer).value = code


def address_of(callback: ctypes._CFuncPtr) -> int:  # type: ignore[name-defined]
    return ctypes.cast(callback, ctypes.c_void_p).value or 0


def escape_or_die(error: BaseException) -> int:
    """Where native code should jump to have this error raised."""
    from jitney.engine.calls.escape import prepare_escape

    return prepare_escape(error) or die(error)


def die(error: BaseException) -> NoReturn:
    """End the process, keeping what the program has printed but running no more of it."""
    libc.blocking.fflush(None)
    if isinstance(error, Error):
        print(f"jitney: error: {error}", file=sys.stderr)
    else:
        sys.excepthook(type(error), error, error.__traceback__)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(1)


def _fork() -> int:
    """Fork as Python does, so that the child can still compile whatever other threads were doing."""
    try:
        child = os.fork()
    except OSError as error:
        ctypes.set_errno(error.errno or 0)
        return -1
    if not child:
        ctypes.pythonapi.PyGILState_Ensure()  # keeps this thread's state, which is now the only one
    return child


SAFE_FORK = ctypes.CFUNCTYPE(c_int, use_errno=True)(_fork)
