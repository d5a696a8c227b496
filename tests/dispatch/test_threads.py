"""A compiled call among signals, other threads and the pool. No test here depends on how fast anything is."""

import dataclasses
import os
import signal
import sys
import threading

import numpy as np
import pytest

import jitney
from jitney import prange
from tests.support.objects import EMULATOR


class Stop(Exception):
    pass


@pytest.fixture
def alarm():
    """Raises Stop from a signal handler, as Ctrl-C raises KeyboardInterrupt."""

    def stop(*_):
        raise Stop

    previous = signal.signal(signal.SIGALRM, stop)
    yield lambda: signal.setitimer(signal.ITIMER_REAL, 0.03)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)


def in_threads(*actions):
    results = [None] * len(actions)

    def run(index):
        try:
            results[index] = actions[index]()
        except Exception as error:
            results[index] = error

    threads = [threading.Thread(target=run, args=(index,), daemon=True) for index in range(len(actions))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
    return results


def churn(n):
    x = 1
    for _ in range(n):
        x = (x * 1103515245 + 12345) & 0x7FFFFFFF
    return x


def spin(n):
    x = 1
    while n > 0 and x != 0:
        x = x * 3 % 1009
    return x


def branch(n):
    return 1 if n <= 1 else (branch(n - 1) + branch(n - 2)) % 1009


@pytest.mark.parametrize(("function", "endless"), [(churn, 2**60), (spin, 1), (branch, 200)])
@pytest.mark.parametrize("nogil", [False, True])
def test_a_signal_stops_it(alarm, function, endless, nogil):
    compiled = jitney.jit(function, nogil=nogil)
    compiled(0)
    alarm()
    with pytest.raises(Stop):
        compiled(endless)


def test_a_signal_runs_finally_and_frees_the_lock(alarm):
    @jitney.jit
    def guarded(lock, log, n):
        with lock:
            try:
                return spin(n)
            finally:
                log[0] += 1

    lock, log = threading.Lock(), np.zeros(1)
    guarded(lock, log, 0)
    alarm()
    with pytest.raises(Stop):
        guarded(lock, log, 1)
    assert (log[0], lock.locked()) == (2, False)


def test_other_threads_run_and_cannot_resize_an_argument():
    @jitney.jit
    def work(data, n):
        data[0] = 1
        return spin(n)

    data, refused = bytearray(1), []
    work(data, 0)
    data[0] = 0

    def meddle():
        while not data[0]:
            pass
        try:
            data.append(0)
        except BufferError:
            refused.append(True)
        signal.raise_signal(signal.SIGINT)

    thread = threading.Thread(target=meddle)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        work(data, 1)
    thread.join()
    assert refused


def test_racing_first_calls_compile_once():
    compiled, gun = jitney.jit(churn), threading.Barrier(8)
    assert in_threads(*[lambda: (gun.wait(), compiled(100))[1]] * 8) == [churn(100)] * 8
    assert [len(versions) for versions in compiled._versions.values()] == [1]


def depth(n):
    return 0 if n == 0 else (depth(n - 1) * 3 + 1) % 1009


def test_recursion_follows_the_limit_and_the_stack():
    compiled, limit = jitney.jit(depth), sys.getrecursionlimit()
    with pytest.raises(RecursionError):
        compiled(limit + 10)
    sys.setrecursionlimit(10**9)
    stack = threading.stack_size(256 * 1024)
    try:
        assert compiled(20_000) >= 0
        with pytest.raises(RecursionError):
            compiled(-1)
        [error] = in_threads(lambda: compiled(-1))
        assert isinstance(error, RecursionError)
    finally:
        sys.setrecursionlimit(limit)
        threading.stack_size(stack)


@dataclasses.dataclass
class Account:
    balance: int


def test_a_lock_protects_a_dataclass():
    @jitney.jit(nogil=True)
    def deposit(lock, account, times):
        for _ in range(times):
            with lock:
                account.balance += 1

    lock, account = threading.Lock(), Account(0)
    assert in_threads(*[lambda: deposit(lock, account, 300)] * 4) == [None] * 4
    assert account.balance == 1200


@jitney.jit(parallel=True)
def row_sums(grid, picks):
    out = np.zeros(len(picks))
    total = 0
    for i in prange(len(picks)):
        scratch = np.zeros(grid.shape[1])
        for j in prange(grid.shape[1]):
            scratch[j] = grid[picks[i], j]
        for value in scratch:
            out[i] += value
        total += i
    return out, total


def check_row_sums(rows):
    grid = np.arange(3.0 * rows).reshape(rows, 3)
    out, total = row_sums(grid, np.arange(rows))
    return out.tolist() == grid.sum(axis=1).tolist() and total == sum(range(rows))


@pytest.mark.usefixtures("four_threads")
class TestPool:
    def test_any_number_of_iterations(self):
        assert all(check_row_sums(rows) for rows in (0, 1, 2, 15, 16, 17, 1000))

    def test_the_first_error_is_raised(self):
        picks = np.zeros(1000, np.int64)
        picks[400:] = np.arange(400, 1000)
        for _ in range(50):
            with pytest.raises(IndexError, match="index 400 "):
                row_sums(np.ones((2, 3)), picks)

    def test_several_callers(self):
        assert in_threads(*[lambda: all(check_row_sums(200) for _ in range(50))] * 4) == [True] * 4

    @pytest.mark.skipif(bool(EMULATOR), reason="QEMU aborts if a forked child starts a thread")
    @pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
    def test_after_fork(self):
        assert check_row_sums(100)
        child = os.fork()
        if not child:
            signal.alarm(30)
            os._exit(0 if check_row_sums(100) and len(os.listdir("/proc/self/task")) >= 4 else 1)
        assert os.waitpid(child, 0)[1] == 0

    @pytest.mark.parametrize("endless", [range(64), [63]])
    def test_a_signal_stops_all_threads(self, alarm, endless):
        @jitney.jit(parallel=True)
        def each(flags):
            for i in prange(len(flags)):
                flags[i] = spin(flags[i])

        flags = np.zeros(64, np.int64)
        each(flags.copy())
        flags[endless] = 1
        alarm()
        with pytest.raises(Stop):
            each(flags)
        assert check_row_sums(100)

    def test_changing_a_shared_list_keeps_the_order(self):
        @jitney.jit(parallel=True)
        def gather(n):
            found = [0]
            for i in prange(n):
                found.append(i)
            return found

        with pytest.warns(RuntimeWarning, match="one thread, because it changes a shared list"):
            assert gather(10_000) == [0, *range(10_000)]
