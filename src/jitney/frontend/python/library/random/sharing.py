# mypy: allow-untyped-defs, allow-untyped-calls
"""Keeping draws in order, and keeping threads off each other.

Every thread sees the global streams, and a Mersenne Twister would run off its table if two advanced it at
once. So a spin lock is held over each use of one. Its holder neither polls nor raises.
"""

from __future__ import annotations

import ctypes
import os

from jitney.frontend.python.library.addresses import WORD, located
from jitney.frontend.python.registry import intrinsic
from jitney.frontend.python.values import boolean
from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.flags import VOLATILE
from jitney.ir.types import I64
from jitney.ir.values import constant, zero

_lock = ctypes.c_int64()
os.register_at_fork(after_in_child=lambda: setattr(_lock, "value", 0))


def require_order(cx):
    if cx.shared:
        cx.program.keep_in_order("draws random numbers; draw an array of them before it")


def _find_lock():
    return ctypes.addressof(_lock)


@intrinsic
def _was_locked(cx):
    old = cx.b.emit(ops.ATOMIC_UPDATE, I64, [located(cx, _find_lock), constant(I64, 1)], ("xchg", "acq_rel"))
    return boolean(cx.b.icmp("ne", old, 0))


def _take_lock():
    while _was_locked():
        pass


def exclusively(cx, action):
    """Emit an action that changes a global stream."""
    cx.call(_take_lock)
    result = action()
    cx.b.store(located(cx, _find_lock), zero(I64), Access(WORD, ordering="release"), VOLATILE)
    return result
