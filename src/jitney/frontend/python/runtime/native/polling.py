"""Polls: how a long call serves Ctrl-C and lets other threads run.

Loops test one flag. A thread that finds it up lets go of the GIL for the rest of its call and, if it is the
main thread, runs Python's signal handlers. It then lowers the flag. A native thread, the *clock*, raises
it again every few milliseconds. The clock is started by a poll and ends once nobody lowers the flag. So nothing
ticks while no compiled code runs, a short call pays nothing, and it does not matter who has installed which
signal handler.

The flag is shared, so a thread leaves it up while another one needs it more: the main thread, or the holder
of the GIL.
"""

from __future__ import annotations

from jitney.engine.calls import records as r
from jitney.engine.calls.entering import hold_error
from jitney.engine.calls.writer import NULL, Writer, int32, word
from jitney.ir.types import I32, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Module
    from jitney.ir.values import Value

_TICK_MICROSECONDS = 10_000
_IDLE_TICKS = 4
_PATIENCE = 5_000_000  # polls; longer than the system is likely to keep a thread waiting
_SIGNAL_SET_SIZE, _SIG_BLOCK = 128, 0


def write(module: Module) -> None:
    _tick(module)
    _poll_guarded(module)
    write = Writer(module, "jitney.serve_poll", VOID)
    with write.when(write.is_set(write.c("jitney.serve_guarded_poll", I32))):
        write.fail(r.HELD)
    write.ret()


def block_signals(write: Writer) -> None:
    """A signal that a thread of ours took would not wake the main thread."""
    signals = write.scratch(_SIGNAL_SET_SIZE)
    write.c("sigfillset", I32, signals)
    write.c("pthread_sigmask", I32, int32(_SIG_BLOCK), signals, NULL)


def _tick(module: Module) -> None:
    write = Writer(module, "jitney.tick", PTR, PTR)
    block_signals(write)
    again, [idle] = write.loop(word(0))
    write.c("usleep", I32, int32(_TICK_MICROSECONDS))
    write.goto_if(
        write.is_null(write.update("xchg", write.process(), r.PROCESS_POLL_FLAG, int32(1))), again, word(0)
    )
    write.goto_if(write.icmp("ult", idle, _IDLE_TICKS), again, write.add(idle, 1))
    write.update("xchg", write.process(), r.PROCESS_CLOCK_RUNS, word(0))
    # A poll may have lowered the flag just before that, and seen the clock still running.
    write.update("xchg", write.process(), r.PROCESS_POLL_FLAG, int32(1))
    write.ret(NULL)


def _poll_guarded(module: Module) -> None:
    """Gives 1 if the call must stop. A cancelled chunk holds no exception, but nobody asks it for one."""
    write = Writer(module, "jitney.serve_guarded_poll", I32)
    process, thread = write.process(), write.thread()
    call = write.get(PTR, thread, r.THREAD_CALL)
    last_chunk = write.get(PTR, thread, r.THREAD_LAST_CHUNK)
    with write.when(write.is_set(last_chunk)):
        chunk = write.get(I64, thread, r.THREAD_CHUNK)
        with write.when(write.icmp("sgt", chunk, write.get_shared(I64, last_chunk))):
            write.ret(int32(1))

    lower, done = write.label(), write.label()
    main = write.get(PTR, process, r.PROCESS_MAIN_THREAD)
    with write.when(write.icmp("eq", thread, main)):
        _serve_signals(write, call)
        write.c("jitney.detach", VOID, call)
        write.goto(lower)

    write.c("jitney.detach", VOID, call)
    main_call = write.get(I64, write.select(write.is_set(main), main, process), r.THREAD_CALL)
    main_waits = write.and_(write.is_set(main), write.is_set(main_call))
    others_wait = write.or_(main_waits, write.is_set(write.get(I64, process, r.PROCESS_GIL_IN_CALL)))
    polls = write.add(write.get(I64, thread, r.THREAD_POLLS), 1)
    write.put(thread, r.THREAD_POLLS, polls)
    write.goto_if(write.and_(others_wait, write.icmp("ult", polls, _PATIENCE)), done)
    write.put(thread, r.THREAD_POLLS, word(0))
    write.goto(lower)

    write.place(lower)
    write.update("xchg", process, r.PROCESS_POLL_FLAG, int32(0))
    write.goto_if(write.is_set(write.update("xchg", process, r.PROCESS_CLOCK_RUNS, word(1))), done)
    clock = write.alloca(PTR)
    refused = write.c("pthread_create", I32, clock, NULL, module.globals["jitney.tick"], NULL)
    with write.when(write.is_set(refused)):  # then every poll comes here, which is slow but right
        write.put_shared(process, r.PROCESS_CLOCK_RUNS, word(0))
        write.put_shared(process, r.PROCESS_POLL_FLAG, int32(1))
        write.goto(done)
    write.c("pthread_detach", I32, write.load(PTR, clock))
    write.goto(done)
    write.place(done)
    write.ret(int32(0))


def _serve_signals(write: Writer, call: Value) -> None:
    state = write.c("PyGILState_Ensure", I32)
    raised = write.is_set(write.c("PyErr_CheckSignals", I32))
    with write.when(raised):
        hold_error(write, call)
    write.c("PyGILState_Release", VOID, state)
    with write.when(raised):
        write.ret(int32(1))
