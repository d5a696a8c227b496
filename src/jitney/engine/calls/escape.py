"""Raising a Python exception out of native code that has no way to report one."""

from __future__ import annotations

import ctypes

from jitney.engine.calls import records, routines
from jitney.engine.calls.routines import field


def prepare_escape(error: BaseException) -> int:
    """The address of code that abandons this thread's innermost native call and makes it raise `error`.

    Jump to it or call it, once Python has been left. Gives 0 if the thread is in no such call.
    """
    call = field(routines.thread_record(), records.THREAD_CALL).value
    if not call:
        return 0
    hold(call, error)
    return routines.address("leave")


def hold(call: int, error: BaseException) -> None:
    for index, part in enumerate((type(error), error, error.__traceback__)):
        if part is not None:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(part))
        field(call, records.CALL_HELD + records.WORD * index).value = 0 if part is None else id(part)
    field(call, records.CALL_SITE).value = records.HELD
