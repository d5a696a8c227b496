"""The pool of threads behind `prange`.

A loop is cut into chunks, which threads take in rising order from a shared counter. The caller posts one
ticket for each worker that it can use, takes chunks like any worker, takes back the tickets that are left,
and waits for the workers that did come. It therefore never waits for a thread that is slow to wake.

There is one pool. A loop that finds it busy, because it is nested or another thread has it, runs alone.

When a chunk fails, later chunks are given up and earlier ones finish, so the error that is raised is the one
that the plain loop would have raised. An exception that Python made, such as Ctrl-C's, stops them all.
"""

from __future__ import annotations

from jitney.engine.calls import records as r
from jitney.engine.calls.writer import NULL, Writer, declare, int32, outside, word
from jitney.frontend.python.runtime import threads as p
from jitney.frontend.python.runtime.native.blocks import link
from jitney.frontend.python.runtime.native.polling import block_signals
from jitney.ir import ops
from jitney.ir.types import I32, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Module
    from jitney.ir.values import Value

# A job: one run of a loop. It lies on the caller's stack.
_BODY, _ENVIRONMENT, _TRIPS, _CHUNKS, _CALL = 0, 8, 16, 24, 32
_NEXT_CHUNK, _LAST_CHUNK, _WORKING, _LOCK, _JOB_SIZE = 40, 48, 56, 64, 72

# Loops often come in quick succession, and waking a thread takes longer than many of them.
_SPINS = 400
_NAP_MICROSECONDS = 50


def write(module: Module) -> None:
    _take_chunks(module)
    _report(module)
    _work_on(module)
    _worker(module)
    _share(module)
    _parallel_for(module)


def _take_chunks(module: Module) -> None:
    write = Writer(module, "jitney.take_chunks", VOID, PTR)
    [job] = write.params
    thread = write.thread()
    is_outermost = write.icmp(
        "eq", write.get(PTR, thread, r.THREAD_LAST_CHUNK), write.ptr_add(job, _LAST_CHUNK)
    )
    trips, chunks = write.get(I64, job, _TRIPS), write.get(I64, job, _CHUNKS)
    share, extra = write.udiv(trips, chunks), write.urem(trips, chunks)

    def start_of(chunk: Value) -> Value:
        return write.add(write.mul(chunk, share), write.binary(ops.UMIN, chunk, extra))

    again, _ = write.loop()
    chunk = write.update("add", job, _NEXT_CHUNK, word(1))
    with write.when(write.icmp("sgt", chunk, write.get_shared(I64, job, _LAST_CHUNK))):
        write.ret()
    with write.when(is_outermost):
        write.put(thread, r.THREAD_CHUNK, chunk)
    bounds = start_of(chunk), start_of(write.add(chunk, 1))
    write.call_pointer(write.get(PTR, job, _BODY), VOID, write.get(PTR, job, _ENVIRONMENT), *bounds, chunk)
    write.goto(again)


def _report(module: Module) -> None:
    """Hand a call's blocks to the job's own call, and its failure too if `chunk` is still wanted."""
    write = Writer(module, "jitney.report", VOID, PTR, PTR, I64, I32)
    job, call, chunk, failed = write.params
    parent = write.get(PTR, job, _CALL)
    retry, _ = write.loop()
    with write.when(write.is_set(write.update("xchg", job, _LOCK, word(1))), rarely=True):
        write.c("sched_yield", I32)
        write.goto(retry)

    wanted = write.icmp("sle", chunk, write.get(I64, job, _LAST_CHUNK))
    with write.when(write.and_(write.is_set(failed), wanted)):
        places = [write.ptr_add(each, r.CALL_SITE) for each in (parent, call)]
        write.c("memcpy", PTR, *places, word(r.CALL_JUMP - r.CALL_SITE))
        is_held = write.icmp("eq", write.get(I64, call, r.CALL_SITE), r.HELD)
        write.put_shared(job, _LAST_CHUNK, write.select(is_held, word(-1), write.sub(chunk, 1)))

    again, [block] = write.loop(write.get(PTR, call, r.CALL_BLOCKS))
    with write.when(write.is_set(block)):
        following = write.get(PTR, block, r.BLOCK_NEXT)
        link(write, parent, block)
        write.goto(again, following)
    write.put_shared(job, _LOCK, word(0))
    write.ret()


def _work_on(module: Module) -> None:
    write = Writer(module, "jitney.work_on", VOID, PTR)
    [job] = write.params
    thread, call = write.c("jitney.own_thread", PTR), write.scratch(r.CALL_SLOTS)
    write.put(thread, r.THREAD_LAST_CHUNK, write.ptr_add(job, _LAST_CHUNK))
    failed = _take_protected(write, job, call)
    with write.when(write.or_(write.is_set(failed), write.is_set(write.get(PTR, call, r.CALL_BLOCKS)))):
        write.c("jitney.report", VOID, job, call, write.get(I64, thread, r.THREAD_CHUNK), failed)
    write.put(thread, r.THREAD_LAST_CHUNK, 0)
    write.ret()


def _worker(module: Module) -> None:
    write = Writer(module, "jitney.worker", PTR, PTR)
    [pool] = write.params
    block_signals(write)
    tickets, work = write.ptr_add(pool, p.POOL_TICKETS), write.label()
    idle, [spins] = write.loop(word(0))
    write.goto_if(write.is_null(write.c("sem_trywait", I32, tickets)), work)
    with write.when(write.icmp("ult", spins, _SPINS)):
        write.c("sched_yield", I32)
        write.goto(idle, write.add(spins, 1))
    write.goto_if(write.is_set(write.c("sem_wait", I32, tickets)), idle, spins)  # a signal came
    write.goto(work)
    write.place(work)
    job = write.get(PTR, pool, p.POOL_JOB)
    write.c("jitney.work_on", VOID, job)
    write.update("add", job, _WORKING, word(-1))
    write.goto(idle, word(0))


def _share(module: Module) -> None:
    """Run a job with the pool, which the caller has reserved."""
    write = Writer(module, "jitney.share", VOID, PTR, PTR)
    pool, job = write.params
    tickets = write.ptr_add(pool, p.POOL_TICKETS)
    threads = write.binary(ops.SMIN, write.get(I64, pool, p.POOL_THREADS), write.get(I64, job, _CHUNKS))
    helpers = _start_workers(write, pool, write.sub(threads, 1))
    write.put(pool, p.POOL_JOB, job)
    write.put(job, _WORKING, helpers)
    again, [posted] = write.loop(word(0))
    with write.when(write.icmp("slt", posted, helpers)):
        write.c("sem_post", I32, tickets)
        write.goto(again, write.add(posted, 1))

    write.c("jitney.work_on", VOID, job)
    again, _ = write.loop()
    with write.when(write.is_null(write.c("sem_trywait", I32, tickets))):
        write.update("add", job, _WORKING, word(-1))
        write.goto(again)
    _wait_for_workers(write, job)


def _start_workers(write: Writer, pool: Value, wanted: Value) -> Value:
    """Gives how many of them there are, which is fewer if the system refuses a thread."""
    again, _ = write.loop()
    started, thread = write.get(I64, pool, p.POOL_STARTED), write.alloca(PTR)
    with write.when(write.icmp("slt", started, wanted), rarely=True):
        refused = write.c("pthread_create", I32, thread, NULL, write.module.globals["jitney.worker"], pool)
        with write.when(write.is_null(refused)):
            write.put(pool, p.POOL_STARTED, write.add(started, 1))
            write.goto(again)
    return write.binary(ops.SMIN, started, wanted)


def _wait_for_workers(write: Writer, job: Value) -> None:
    again, [spins] = write.loop(word(0))
    with write.when(write.is_null(write.get_shared(I64, job, _WORKING))):
        write.ret()
    with write.when(write.icmp("ult", spins, _SPINS)):
        write.c("sched_yield", I32)
        write.goto(again, write.add(spins, 1))
    write.c("usleep", I32, int32(_NAP_MICROSECONDS))
    with write.when(write.icmp("slt", write.get_shared(I64, job, _LAST_CHUNK), 0)):
        write.put_shared(write.process(), r.PROCESS_POLL_FLAG, int32(1))  # so that they hear of it at once
        write.goto(again, spins)
    write.goto_if(write.is_null(write.get_shared(I32, write.process(), r.PROCESS_POLL_FLAG)), again, spins)
    call, poll = write.scratch(r.CALL_SLOTS), declare(write.module, "jitney.serve_poll", VOID, [])
    with write.when(write.is_set(write.c("jitney.protect", I32, call, poll, NULL))):
        write.c("jitney.report", VOID, job, call, word(-1), int32(1))
    write.goto(again, spins)


def _parallel_for(module: Module) -> None:
    """Gives the address of the current call's site, which is NO_ERROR unless a chunk failed."""
    write = Writer(module, "jitney.parallel_for", PTR, PTR, PTR, I64, I64)
    chunks = write.params[-1]
    call, pool = write.current_call(), outside(module, "jitney.pool")
    site, job = write.ptr_add(call, r.CALL_SITE), write.scratch(_JOB_SIZE)
    write.put(call, r.CALL_SITE, r.NO_ERROR)
    with write.when(write.icmp("sle", chunks, 0)):
        write.ret(site)
    for offset, value in zip((_BODY, _ENVIRONMENT, _TRIPS, _CHUNKS, _CALL), (*write.params, call)):
        write.put(job, offset, value)
    write.put(job, _NEXT_CHUNK, 0)
    write.put(job, _LAST_CHUNK, write.sub(chunks, 1))
    write.put(job, _LOCK, 0)
    with write.when(write.is_set(write.get(PTR, write.thread(), r.THREAD_LAST_CHUNK))):
        _run_nested(write, job)
        write.ret(site)
    write.c("jitney.detach", VOID, call)  # a worker may need the GIL, to print
    with write.when(write.is_set(write.update("xchg", write.process(), r.PROCESS_POOL_BUSY, word(1)))):
        write.c("jitney.work_on", VOID, job)
        write.ret(site)
    write.c("jitney.share", VOID, pool, job)
    write.put_shared(write.process(), r.PROCESS_POOL_BUSY, word(0))
    write.ret(site)


def _run_nested(write: Writer, job: Value) -> None:
    """A loop inside a chunk is part of that chunk: the thread keeps its number, and is cancelled with it."""
    inner = write.scratch(r.CALL_SLOTS)
    write.c("jitney.report", VOID, job, inner, word(0), _take_protected(write, job, inner))


def _take_protected(write: Writer, job: Value, call: Value) -> Value:
    write.put(call, r.CALL_CAPTURES, write.get(PTR, write.get(PTR, job, _CALL), r.CALL_CAPTURES))
    return write.c("jitney.protect", I32, call, write.module.globals["jitney.take_chunks"], job)
