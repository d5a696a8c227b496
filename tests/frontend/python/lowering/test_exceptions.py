"""Raising, catching and cleaning up."""

import math
import threading

import numpy as np
import pytest

import jitney
from tests.frontend.python.compare import agrees, refused

VALUES = np.array([1.5, -2.0, 0.0, 4.25])


class Failure(Exception):
    def __init__(self, code, *, detail):
        super().__init__(code, detail)


@agrees(*[(which, -2.5, np.uint8(7)) for which in range(6)], messages=True)
def test_messages_are_built_at_run_time(which, x, n):
    if which == 0:
        raise ValueError(f"{x:8.3f} {n!r} {which > 0}")
    if which == 1:
        raise Failure(n, detail=(x, VALUES.shape))
    if which == 2:
        raise KeyError("got " + str(x) + " and %d" % n)  # noqa: UP031
    if which == 3:
        raise TypeError("{} {} {} {} {}".format(x, n, which, x, n))  # noqa: UP032
    if which == 4:
        raise NotImplementedError
    return VALUES[which]


@agrees((5,), messages=True)
def test_a_caught_exception_can_be_shown(n):
    try:
        raise ValueError(n)
    except ValueError as error:
        raise RuntimeError(f"after {error!r}") from None


def test_the_cause_and_the_line_are_kept():
    def divide(a, b):
        try:
            return a // b
        except ZeroDivisionError as error:
            raise ValueError(a) from error

    with pytest.raises(ValueError, match="9") as caught:
        jitney.jit(divide)(9, 0)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert caught.traceback[-1].lineno + 1 == divide.__code__.co_firstlineno + 4


def descend(n, log):
    try:
        return 10 // n + descend(n - 1, log)
    except ValueError:
        return 0
    finally:
        log[0] = log[0] * 10 + n


@agrees((3, np.zeros(1)))
def test_exceptions_cross_recursion(n, log):
    try:
        return descend(n, log)
    except (IndexError, ArithmeticError):
        return -1


LOCK = threading.Lock()


@agrees((VALUES, 1), (VALUES, 9), (VALUES, 2))
def test_a_global_lock_is_released(values, i):
    for _ in range(2):
        with LOCK:
            if values[i] == 0:
                continue
            values[i] += 1


def test_synchronized_calls_exclude_each_other():
    @jitney.jit(synchronized=True, nogil=True)
    def add(counter, times, index):
        before = counter[index]
        for i in range(times):
            counter[1] += math.sqrt(i)
        counter[index] = before + 1

    counter = np.zeros(2)
    with pytest.raises(IndexError):
        add(counter, 1, 5)
    threads = [
        threading.Thread(target=lambda: [add(counter, 20_000, 0) for _ in range(20)]) for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counter[0] == 60


def test_an_error_in_finally_does_not_hide_one_of_jitneys_own():
    @jitney.jit
    def square_then_index(n, values):
        index = 1
        try:
            n *= n
            index = 0
        finally:
            values[index] = 1.0

    with pytest.raises(OverflowError):
        square_then_index(2**40, np.zeros(1))


@agrees((1, 0, "/"), (1, 0, "//"), (1, 0, "%"), (1.0, 0, "/"), (1.0, 0, "//"), messages=True)
def test_messages_of_division_by_zero(x, y, op):
    return x / y if op == "/" else x // y if op == "//" else x % y


@agrees((0,), (1,), (3,), messages=True)
def test_a_message_that_depends_on_the_path(n):
    message = "nothing"
    for i in range(n):
        message = f"{i} is odd" if i % 2 else f"{i / 2:.1f} is half"
    raise ValueError(message)


@agrees()
def test_the_number_of_an_os_error_picks_its_class():
    try:
        raise OSError(2, "gone")
    except FileNotFoundError:
        return "subclass"
    except OSError:
        return "base"


@refused("depends on its number", 2)
def test_catching_an_os_error_of_unknown_number(number):
    try:
        raise OSError(number, "gone")  # here
    except FileNotFoundError:
        return 1
