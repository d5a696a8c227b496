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
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with open(writing, "wb") as pipe:
                pickle.dump(_outcome(function, arguments), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        data = pipe.read()
    status = os.waitpid(child, 0)[1]
    if os.WIFSIGNALED(status):
        return Failure(f"killed by {signal.Signals(os.WTERMSIG(status)).name}")
    return pickle.loads(data) if data else Failure(f"exited with status {os.WEXITSTATUS(status)}")


def _outcome(function, arguments):
    try:
        return function(*arguments)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{os.path.basename(place.filename)}:{place.lineno}"
        return Failure(f"{type(error).__name__} at {where}\n{traceback.format_exc(-3)}")
