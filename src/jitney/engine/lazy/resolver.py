"""The way from an unresolved entry back into Python, and what happens if that fails.

There is one resolver for the process. An error abandons the native frames and is raised from the innermost
call that Python made. If the thread is in no such call, there is no one to catch it and no way to go on.

Each target has it as machine code, since a `ctypes` callback would lose what a pending signal's handler
raises before the callback's first line. Here such an exception is handed to the next try:

    saved = errno;  pthread_sigmask(SIG_BLOCK, &held_signals, &mask);  state = PyGILState_Ensure();
    do {
        if (tries++ == 8) Py_FatalError(message);
        PyErr_Fetch(&request.type, &request.value, &request.traceback);
    } while (!(result = PyObject_CallFunction(answer, "n", &request)));
    Py_DecRef(result);  PyGILState_Release(state);  pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = saved;  goto *request.code;
"""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import c_size_t

from jitney import libc, targets
from jitney.errors import Error
from jitney.link.memory import MemoryManager
from jitney.targets.linking import word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

_SIGNAL_SET_SIZE = 128
_held_signals = ctypes.create_string_buffer(_SIGNAL_SET_SIZE)
_format = ctypes.create_string_buffer(b"n")
_message = ctypes.create_string_buffer(b"jitney cannot reach its compiler from a function's first call")


class _Request(ctypes.Structure):
    _fields_ = [(name, c_size_t) for name in ("code", "entry", "type", "value", "traceback")]


class Resolver:
    """Code at `address` that asks `find` for the code of the entry that called it."""

    def __init__(self, find: Callable[[int], int]) -> None:
        machine = targets.machine()
        stubs = targets.part(machine.arch, "stubs")
        self._find = find
        self._reported_offset = stubs.REPORTED_OFFSET
        self._callback = self._answer  # the code holds this bound method by its address
        code = stubs.resolver(_table(self._callback), machine.features)
        memory = MemoryManager()
        self.address = memory.allocate_code(len(code), 16, ".plt")
        memory.write(self.address, code)
        memory.finalize()

    def _answer(self, address: int) -> None:
        request = _Request.from_address(address)
        try:
            if request.type:  # `ctypes` raises the exception that this restores
                ctypes.pythonapi.PyErr_Restore(
                    *map(c_size_t, (request.type, request.value, request.traceback))
                )
            request.code = self._find(request.entry - self._reported_offset)
        except BaseException as error:
            request.code = escape_or_die(error)


def _table(answer: Callable[[int], None]) -> bytes:
    """The addresses that the resolver's code needs, in the order in which every target expects them."""
    python = ctypes.pythonapi
    functions = (
        libc.quick["__errno_location"],
        libc.quick.pthread_sigmask,
        python.PyGILState_Ensure,
        python.PyErr_Fetch,
        python.PyObject_CallFunction,
        python.Py_DecRef,
        python.PyGILState_Release,
    )
    others = (_held_signals, id(answer), _format, python.Py_FatalError, _message)
    return b"".join([word(libc.address_of(item)) for item in (*functions, *others)])


def hold_signals() -> None:
    """From now on, a thread takes no signal while it compiles: a handler might exit, or jump out of Python."""
    libc.quick.sigfillset(_held_signals)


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
