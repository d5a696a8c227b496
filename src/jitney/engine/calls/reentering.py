"""The routine by which native code, on any thread, calls Python."""

from __future__ import annotations

from jitney.engine.calls import records as r
from jitney.engine.calls.entering import hold_error
from jitney.engine.calls.writer import Writer, int32
from jitney.ir.types import I32, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Module


def write(module: Module) -> None:
    """`python(action, address)` calls `action(address)`, and gives 1 if the current call now holds an error.

    With no call on this thread there is nobody to tell, and the error is reported as unraisable.
    """
    write = Writer(module, "jitney.python", I32, PTR, PTR)
    action, address = write.params
    state = write.c("PyGILState_Ensure", I32)
    known = write.thread()
    stand_in = write.scratch(r.THREAD_SIZE)
    write.put(stand_in, r.THREAD_CALL, 0)
    thread = write.select(write.is_set(known), known, stand_in)

    # Hide the call meanwhile: native code that Python reaches some other way must not jump over Python.
    call = write.get(PTR, thread, r.THREAD_CALL)
    write.put(thread, r.THREAD_CALL, 0)
    write.put(write.process(), r.PROCESS_GIL_IN_CALL, 0)
    result = write.call_with_address(action, address)
    write.put(thread, r.THREAD_CALL, call)

    done = write.label(I32)
    with write.when(write.is_null(result), rarely=True):
        with write.when(write.is_null(call)):
            write.c("PyErr_WriteUnraisable", VOID, action)
            write.goto(done, int32(0))
        hold_error(write, call)
        write.goto(done, int32(1))
    write.c("Py_DecRef", VOID, result)
    write.goto(done, int32(0))
    [status] = write.place(done)
    write.c("PyGILState_Release", VOID, state)
    write.ret(status)
