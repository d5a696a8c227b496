"""Functions of the C library that lazily compiled code must call by way of Python.

`hazards.py` has the linker use these in place of the real ones.
"""

from __future__ import annotations

import ctypes
import os
from ctypes import c_int, c_size_t

from jitney import libc
from jitney.engine.host import local_sessions
from jitney.link.memory import LOCK

_ROOMY_STACK = 512 << 10  # enough for the compiler, beside what the thread itself needs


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


def _set_stack_size(attributes: int, size: int) -> int:
    """Compile ahead for a thread that will have no room to."""
    if size < _ROOMY_STACK:
        with LOCK:
            for session in local_sessions():
                session.hazards.expect_small_stack()
    return int(libc.quick.pthread_attr_setstacksize(c_size_t(attributes), c_size_t(size)))


STAND_INS = {
    "fork": ctypes.CFUNCTYPE(c_int, use_errno=True)(_fork),
    "pthread_attr_setstacksize": ctypes.CFUNCTYPE(c_int, c_size_t, c_size_t)(_set_stack_size),
}
