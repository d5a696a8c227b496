"""The size of the pool behind `prange`, and the record that its native half (`native/pool.py`) works from."""

from __future__ import annotations

import ctypes
import os

from jitney import libc
from jitney.engine.calls.records import MOST_CHUNKS, PROCESS_POOL_BUSY
from jitney.engine.calls.routines import PROCESS, field
from jitney.errors import Error
from jitney.link.memory import MemoryManager

_CHUNKS_PER_THREAD = 4  # more than one, so that uneven work evens out

POOL_THREADS, POOL_CHUNK_LIMIT, POOL_STARTED, POOL_JOB = 0, 8, 16, 24
POOL_TICKETS, _POOL_SIZE = 64, 128  # a sem_t

POOL = MemoryManager().allocate_data(_POOL_SIZE, 64, "jitney.pool", False)
_chosen = 0


def get_num_threads() -> int:
    """The number of threads that run a parallel loop, the caller's included."""
    return field(POOL, POOL_THREADS).value


def set_num_threads(count: int) -> None:
    """Use this many threads for parallel loops from now on, in the whole process."""
    global _chosen
    if not 1 <= count <= MOST_CHUNKS:
        raise ValueError(f"the number of threads must be from 1 to {MOST_CHUNKS}, not {count}")
    _resize(count)
    _chosen = count


def _resize(count: int) -> None:
    field(POOL, POOL_THREADS).value = count
    field(POOL, POOL_CHUNK_LIMIT).value = min(count * _CHUNKS_PER_THREAD, MOST_CHUNKS) if count > 1 else 1


def _default_count() -> int:
    setting = os.environ.get("JITNEY_NUM_THREADS", "").strip()
    if not setting:
        return min(len(os.sched_getaffinity(0)), MOST_CHUNKS)
    if not (setting.isdecimal() and len(setting) < 9 and 1 <= int(setting) <= MOST_CHUNKS):
        raise Error(f"JITNEY_NUM_THREADS is {setting!r}", hint=f"set it to a number from 1 to {MOST_CHUNKS}")
    return int(setting)


def _reset() -> None:
    """Start with no workers, as the child of a fork must."""
    ctypes.memset(POOL, 0, _POOL_SIZE)
    field(PROCESS, PROCESS_POOL_BUSY).value = 0
    libc.quick.sem_init(ctypes.c_size_t(POOL + POOL_TICKETS), 0, 0)
    _resize(_chosen or _default_count())


_reset()
os.register_at_fork(after_in_child=_reset)
