"""What native code asks Python to do. An action is called with one address."""

from __future__ import annotations

import _thread
import ctypes

from jitney.engine.calls.routines import object_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.frontend.python.runtime.crossing import Crossing
    from jitney.frontend.python.types import PyType

LOCK_ATTRIBUTE = "_jitney_lock"


class _Current(_thread._local):
    crossing: Crossing | None = None  # of this thread's innermost call that has one


current = _Current()


class PythonCall:
    """Call a function with values that are in native memory, and put its result there."""

    def __init__(self, function: Callable[..., object], arguments: PyType, result: PyType | None) -> None:
        self.function = function
        self.arguments = arguments
        self.result = result

    def __call__(self, address: int) -> None:
        from jitney.frontend.python.runtime.crossing import Crossing

        crossing = Crossing(copies=True)
        answer = self.function(*crossing.read(self.arguments, address))
        if self.result is not None:
            data = crossing.pack(self.result, answer)
            ctypes.memmove(address, data, len(data))


class Reply:
    """Make the result of a call. If the arguments were copied, their changes go back first."""

    def __init__(self, type: PyType, was_copied: bool) -> None:
        self.type = type
        self.was_copied = was_copied

    def __call__(self, address: int) -> object:
        from jitney.frontend.python.runtime.crossing import Crossing

        crossing = current.crossing if self.was_copied else Crossing()
        assert crossing is not None
        crossing.write_back()
        return crossing.read(self.type, address)


def lock_of(function: Any) -> object:
    """The lock of a synchronized function."""
    return function.__dict__.setdefault(LOCK_ATTRIBUTE, _thread.RLock())


# What a lock protects may be among the objects that the call has copied, so the copies follow the lock.


def acquire(address: int) -> None:
    lock: Any = object_at(address)
    crossing = current.crossing
    if crossing is not None:
        crossing.write_back()
    lock.acquire()
    try:
        if crossing is not None:
            crossing.refresh()
    except BaseException:
        lock.release()
        raise


def unlock(address: int) -> None:
    lock: Any = object_at(address)
    try:
        if current.crossing is not None:
            current.crossing.write_back()
    finally:
        lock.release()
