"""Running compiled code when the caller is not Python: a thread of the pool, NumPy's loop, or a C library."""

from __future__ import annotations

from jitney.engine.calls import records as r
from jitney.engine.calls.entering import free_blocks, set_jump
from jitney.engine.calls.writer import Writer, int32, word
from jitney.ir.types import I32, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Module


def write(module: Module) -> None:
    _own_thread(module)
    _protect(module)
    _run_foreign(module)


def _own_thread(module: Module) -> None:
    """This thread's record, made if it has none."""
    write = Writer(module, "jitney.own_thread", PTR)
    thread = write.thread()
    with write.when(write.is_null(thread), rarely=True):
        made = write.c("calloc", PTR, word(r.THREAD_SIZE), word(1))
        write.c("pthread_setspecific", I32, write.get(I32, write.process(), r.PROCESS_THREAD_KEY), made)
        write.ret(made)
    write.ret(thread)


def _protect(module: Module) -> None:
    """Run `function(data)` under a call record that has no slots. Gives 1 if it failed."""
    write = Writer(module, "jitney.protect", I32, PTR, PTR, PTR)
    call, function, data = write.params
    thread = write.c("jitney.own_thread", PTR)
    outer = write.get(PTR, thread, r.THREAD_CALL)
    write.put(thread, r.THREAD_CALL, call)
    write.put(call, r.CALL_BLOCKS, 0)
    write.put(call, r.CALL_SAVED, r.NOT_FROM_PYTHON)
    with write.when(set_jump(write, call), rarely=True):
        write.put(thread, r.THREAD_CALL, outer)
        write.ret(int32(1))
    write.call_pointer(function, VOID, data)
    write.put(thread, r.THREAD_CALL, outer)
    write.ret(int32(0))


def _run_foreign(module: Module) -> None:
    """Run `function(data)`. If it fails, set Python's exception, or report it if the caller will never look."""
    write = Writer(module, "jitney.run_foreign", VOID, PTR, PTR, PTR, I64)
    function, data, unit, caller_looks = write.params
    call = write.scratch(r.CALL_SLOTS)
    with write.when(write.is_set(write.c("jitney.protect", I32, call, function, data)), rarely=True):
        state = write.c("PyGILState_Ensure", I32)
        with write.when(write.is_null(write.c("PyErr_Occurred", PTR))):  # the first error is the one to keep
            write.c("jitney.raise", VOID, call, unit)
            with write.when(write.is_null(caller_looks)):
                write.c("PyErr_WriteUnraisable", VOID, unit)
        write.c("PyGILState_Release", VOID, state)
    free_blocks(write, call)
    write.ret()
