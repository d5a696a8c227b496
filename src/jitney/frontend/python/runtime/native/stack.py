"""The routine that tells how deep a recursion may go.

Recursive functions count down a hidden argument, so their check is one decrement. It starts from Python's
recursion limit, or from the number of frames that still fit on this thread's stack if that is less.
"""

from __future__ import annotations

from jitney.engine.calls import records as r
from jitney.engine.calls.writer import Writer, word
from jitney.ir import ops
from jitney.ir.types import I32, I64, PTR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Module

_ATTRIBUTES_SIZE = 128  # a pthread_attr_t takes 56 or 64 bytes
_RESERVE = 1 << 18  # for what the deepest frame calls: the C library, or Python for a signal


def write(module: Module) -> None:
    write = Writer(module, "jitney.depth_budget", I64, I64)
    thread = write.thread()
    attributes, bottom, size = write.scratch(_ATTRIBUTES_SIZE), write.alloca(I64), write.alloca(I64)
    with write.when(write.is_null(write.get(I64, thread, r.THREAD_STACK_FLOOR)), rarely=True):
        unknown = write.c("pthread_getattr_np", I32, write.c("pthread_self", PTR), attributes)
        write.put(thread, r.THREAD_STACK_FLOOR, word(1))  # with no /proc, only Python's limit holds
        with write.when(write.is_null(unknown)):
            write.c("pthread_attr_getstack", I32, attributes, bottom, size)
            write.c("pthread_attr_destroy", I32, attributes)
            reserve = write.binary(ops.UMIN, write.lshr(write.load(I64, size), 2), _RESERVE)
            write.put(thread, r.THREAD_STACK_FLOOR, write.add(write.load(I64, bottom), reserve))
    room = write.sub(write.ptrtoint(attributes), write.get(I64, thread, r.THREAD_STACK_FLOOR))
    limit = write.sext(write.get(I32, write.process(), r.PROCESS_RECURSION_LIMIT), I64)
    write.ret(write.binary(ops.SMIN, write.sdiv(room, write.params[0]), limit))
