"""Hands out seeds to forked workers, one at a time, so that a crash or a hang is laid to the seed that caused it."""

import gc
import multiprocessing
import signal
import traceback
from multiprocessing.connection import wait

from fuzz import Inconclusive
from fuzz.isolation import ending

LONGEST_SECONDS = 900
SEEDS_PER_WORKER = 1000  # then a fresh one takes over, which bounds the memory that compiled code keeps


class _Worker:
    def __init__(self, check):
        context = multiprocessing.get_context("fork")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(check, theirs))
        self.process.start()
        theirs.close()
        self.seed, self.served = None, 0

    def begin(self, seed):
        self.seed = seed
        self.served += 1
        self.connection.send(seed)

    def outcome(self):
        try:
            return self.connection.recv()
        except EOFError:
            self.process.join()
            return ending(self.process.exitcode)

    @property
    def is_spent(self):
        return self.served == SEEDS_PER_WORKER or not self.process.is_alive()

    def stop(self):
        self.process.kill()
        self.process.join()
        self.connection.close()


def _serve(check, connection):
    gc.freeze()
    gc.set_threshold(100_000)  # the collector would spend a quarter of the time on scanning live IR
    while True:
        seed = connection.recv()
        signal.alarm(LONGEST_SECONDS)
        try:
            outcome = check(seed)
        except Inconclusive as reason:
            outcome = reason
        except Exception:
            outcome = traceback.format_exc()
        signal.alarm(0)
        connection.send(outcome)


def outcomes(check, seeds, jobs):
    """Yields each seed as it is done, with what `check` returned, an `Inconclusive`, or an account of its crash."""
    waiting, busy, idle = list(reversed(seeds)), {}, []
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                worker = idle.pop() if idle else _Worker(check)
                busy[worker.connection] = worker
                worker.begin(waiting.pop())
            for connection in wait(list(busy)):
                worker = busy.pop(connection)
                outcome = worker.outcome()
                if worker.is_spent:
                    worker.stop()
                else:
                    idle.append(worker)
                yield worker.seed, outcome
    finally:
        for worker in (*busy.values(), *idle):
            worker.stop()
