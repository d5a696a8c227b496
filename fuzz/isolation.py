"""Runs a function in a forked child, so that a crash or an endless loop is only a result."""

import os
import pickle
import resource
import signal
import traceback


class Failure(str):
    """Why there is no result. Its first line is the same for the same fault."""


def isolated(function, *arguments, seconds=20):
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            if seconds:
                resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with open(writing, "wb") as pipe:
                pickle.dump(_outcome(function, arguments), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        data = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return pickle.loads(data) if data and code == 0 else ending(code)


def ending(code):
    """How a process ended, from its exit status or its negated signal."""
    return Failure(f"killed by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}")


def _outcome(function, arguments):
    try:
        return function(*arguments)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{os.path.basename(place.filename)}:{place.lineno}"
        return Failure(f"{type(error).__name__} at {where}\n{traceback.format_exc(-3)}")
