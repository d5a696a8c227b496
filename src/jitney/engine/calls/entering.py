"""The routines that every call needs: into native code through a gate, and out again after a failure.

`enter` is the vectorcall function of all gates. It finds the row that accepts the arguments (see `gate.py`),
opens a call record on the stack, and runs the row's entry. Compiled code returns no status: a failed check
calls `fail`, which notes the site and jumps straight back here. The call record lists every block that was
allocated, so nothing is lost on the way.
"""

from __future__ import annotations

from jitney.engine.calls import records as r
from jitney.engine.calls.records import WORD
from jitney.engine.calls.writer import LEAVES, NULL, Writer, int32, word
from jitney.ir import flags
from jitney.ir.types import DOUBLE, I32, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Module
    from jitney.ir.values import Block, Value


def write(module: Module) -> None:
    _leave(module)
    _fail(module)
    _int(module)
    _detach(module)
    _attach(module)
    _enter(module)


def _enter(module: Module) -> None:
    write = Writer(module, "jitney.enter", PTR, PTR, PTR, I64, PTR)
    gate, arguments, count, keywords = write.params
    call = write.scratch(r.CALL_SIZE)
    slow_path = write.label()
    thread = write.thread()
    write.goto_if(write.is_null(thread), slow_path, rarely=True)
    row = _find_row(write, call, slow_path)

    # The unit owns the code. Another thread may drop the row as soon as this one lets go of the GIL.
    unit = write.get(PTR, row, r.ROW_UNIT)
    write.c("Py_IncRef", VOID, unit)
    outer = write.get(PTR, thread, r.THREAD_CALL)
    write.put(thread, r.THREAD_CALL, call)
    write.put(call, r.CALL_BLOCKS, 0)
    write.put(call, r.CALL_SAVED, 0)
    write.put(call, r.CALL_SITE, r.NO_ERROR)
    write.put(write.process(), r.PROCESS_GIL_IN_CALL, 1)

    failed, finish = write.label(), write.label(PTR)
    write.goto_if(set_jump(write, call), failed, rarely=True)
    result = write.call_pointer(write.get(PTR, row, r.ROW_ENTRY), PTR, call)
    write.put(thread, r.THREAD_CALL, outer)
    write.goto(finish, result)

    [result] = write.place(finish)
    write.put(write.process(), r.PROCESS_GIL_IN_CALL, 0)
    free_blocks(write, call)
    write.c("Py_DecRef", VOID, unit)
    write.goto_if(write.icmp("eq", write.get(I64, call, r.CALL_SITE), r.DECLINED), slow_path, rarely=True)
    write.ret(result)

    write.place(failed)
    write.put(thread, r.THREAD_CALL, outer)
    write.c("jitney.attach", VOID, call)
    write.c("jitney.raise", VOID, call, unit)
    write.goto(finish, NULL)

    write.place(slow_path)
    method = write.c("PyObject_GetAttrString", PTR, gate, write.text("__call__"))
    with write.when(write.is_null(method)):
        write.ret(NULL)
    result = write.c("PyObject_Vectorcall", PTR, method, arguments, count, keywords)
    write.c("Py_DecRef", VOID, method)
    write.ret(result)
    _raise(module)


def _find_row(write: Writer, call: Value, slow_path: Block) -> Value:
    """Run the steps of each row in turn, until all of one row's hold."""
    gate, arguments, count, keywords = write.params
    write.put(call, r.CALL_SLOTS + WORD * r.SLOT_ARGUMENTS, arguments)
    write.put(call, r.CALL_SLOTS + WORD * r.SLOT_KEYWORDS, keywords)
    write.put(call, r.CALL_SLOTS + WORD * r.SLOT_ZERO, 0)
    # Doubling also drops the top bit of the count, which CPython uses as a flag.
    shape = write.or_(write.shl(count, 1), write.zext(write.is_set(keywords), I64))

    next_row, [row] = write.loop(write.ptr_add(write.get(PTR, gate, r.GATE_ROWS), r.BYTES_DATA))
    size = write.get(I64, row, r.ROW_SIZE)
    write.goto_if(write.is_null(size), slow_path, rarely=True)
    end = write.ptr_add(row, size)
    write.goto_if(write.icmp("ne", write.get(I64, row, r.ROW_SHAPE), shape), next_row, end, rarely=True)

    next_step, [step] = write.loop(write.ptr_add(row, r.ROW_STEPS))
    source = write.load(PTR, write.ptr_add(call, write.get(I64, step, r.STEP_SOURCE)))
    found = write.load(I64, write.ptr_add(source, write.get(I64, step, r.STEP_OFFSET)))
    write.store(write.ptr_add(call, write.get(I64, step, r.STEP_TARGET)), found)
    masked = write.and_(found, write.get(I64, step, r.STEP_MASK))
    write.goto_if(write.icmp("ne", masked, write.get(I64, step, r.STEP_EXPECTED)), next_row, end, rarely=True)
    following = write.ptr_add(step, r.STEP_SIZE)
    write.goto_if(write.icmp("ne", following, end), next_step, following)
    return row


def _raise(module: Module) -> None:
    """Set the Python exception of a failed call. The unit makes it, or gives None if the call holds it."""
    write = Writer(module, "jitney.raise", VOID, PTR, PTR)
    call, unit = write.params
    done = write.label()
    site = write.get(I64, call, r.CALL_SITE)
    write.goto_if(write.icmp("eq", site, r.DECLINED), done)
    error = write.call_with_address(unit, call)
    write.goto_if(write.is_null(error), done)
    with write.when(write.icmp("eq", site, r.HELD)):
        write.c("PyErr_Restore", VOID, *[write.get(PTR, call, r.CALL_HELD + WORD * k) for k in range(3)])
    with write.when(write.icmp("ne", site, r.HELD)):
        write.c("PyErr_SetObject", VOID, write.get(PTR, error, r.OBJECT_TYPE), error)
    write.c("Py_DecRef", VOID, error)
    write.goto(done)
    write.place(done)
    write.ret()


def set_jump(write: Writer, call: Value) -> Value:
    """False now, and true when `leave` comes back here."""
    return write.is_set(write.c("_setjmp", I32, write.ptr_add(call, r.CALL_JUMP), traits=flags.RETURNS_TWICE))


def free_blocks(write: Writer, head: Value) -> None:
    again, [block] = write.loop(write.get(PTR, head, r.CALL_BLOCKS))
    with write.when(write.is_set(block), rarely=True):
        following = write.get(PTR, block, r.BLOCK_NEXT)
        write.c("free", VOID, write.get(PTR, block, r.BLOCK_BASE))
        write.goto(again, following)


def hold_error(write: Writer, call: Value) -> None:
    """Move the Python exception into the call, so that clean-up code can still use Python."""
    write.c("PyErr_Fetch", VOID, *[write.ptr_add(call, r.CALL_HELD + WORD * k) for k in range(3)])


def _leave(module: Module) -> None:
    write = Writer(module, "jitney.leave", VOID, traits=LEAVES)
    write.c("_longjmp", VOID, write.ptr_add(write.current_call(), r.CALL_JUMP), int32(1), traits=LEAVES)
    write.unreachable()


def _fail(module: Module) -> None:
    values = [I64] * r.FAILURE_INTEGERS + [DOUBLE] * r.FAILURE_FLOATS
    write = Writer(module, "jitney.fail", VOID, I64, *values, traits=LEAVES)
    call = write.current_call()
    for index, value in enumerate(write.params):
        write.put(call, r.CALL_SITE + WORD * index, value)
    write.leave()


def _int(module: Module) -> None:
    """The value of a Python int. One that does not fit in 64 bits sends the call down the slow path."""
    write = Writer(module, "jitney.int", I64, PTR)
    overflow = write.alloca(I32)
    value = write.c("PyLong_AsLongAndOverflow", I64, write.params[0], overflow)
    with write.when(write.is_set(write.load(I32, overflow)), rarely=True):
        write.put(write.current_call(), r.CALL_SITE, word(r.DECLINED))
        write.leave()
    write.ret(value)


def _detach(module: Module) -> None:
    """Let go of the GIL, if the call has it."""
    write = Writer(module, "jitney.detach", VOID, PTR)
    [call] = write.params
    with write.when(write.is_null(write.get(PTR, call, r.CALL_SAVED))):
        write.put(write.process(), r.PROCESS_GIL_IN_CALL, 0)
        write.put(call, r.CALL_SAVED, write.c("PyEval_SaveThread", PTR))
    write.ret()


def _attach(module: Module) -> None:
    """Take the GIL back, if the call let go of it."""
    write = Writer(module, "jitney.attach", VOID, PTR)
    [call] = write.params
    saved = write.get(PTR, call, r.CALL_SAVED)
    with write.when(write.is_set(saved)):
        write.c("PyEval_RestoreThread", VOID, saved)
        write.put(call, r.CALL_SAVED, 0)
    write.ret()
