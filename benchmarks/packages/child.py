"""One step for one package: `python -m benchmarks.packages.child record|jitney|strict|numba PACKAGE`.

Each step saves an entry for each jitted function. One that is started again goes on where it stopped.
"strict" is jitney without fastmath, for the functions whose results differed.
"""

import copy
import ctypes
import pickle
import sys
import time
import warnings
from unittest import mock

import numpy as np

import jitney
from benchmarks.numba_packages import FOLDER, UNWRITTEN, load, rows_of, save
from benchmarks.packages import standins, uses

TIMING_SECONDS, MOST_RUNS = 0.03, 200


def plain_data(value):
    """What can be compared, and unpickled without the package."""
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if isinstance(value, (np.generic, int, float, complex, str)) or value is None:
        return value
    if isinstance(value, set):
        return sorted(value)
    if hasattr(value, "items"):
        return plain_data(list(value.items()))
    return [plain_data(each) for each in value] if hasattr(value, "__len__") else None


def run(function, call, prepare=lambda value: value):
    """The seconds that a call takes, and its result with the arguments as it leaves them."""
    arguments, keywords = copy.deepcopy(call)
    arguments = [prepare(each) for each in arguments]
    start = time.perf_counter()
    result = function(*arguments, **keywords)
    return time.perf_counter() - start, (result, arguments, keywords)


def record(package):
    standins.install_recorder()
    for use in uses.BY_PACKAGE[package]:
        try:
            np.random.seed(0)
            use(np.random.default_rng(0))
        except Exception as error:
            print(f"{package}: {use.__name__} stops where the interpreter cannot follow Numba: {error!r}")
        standins.Recorder.are_calls_valid = True
    standins.Recorder.is_on = False
    entries = {}
    for each in standins.RECORDERS:
        if each.public_name and each.__module__.startswith(package):
            entries[each.__module__, each.public_name] = _interpreted(each) if each.arguments else None
    return entries


def _marked_empty(shape, dtype=float, order="C", empty=np.empty):
    array = empty(shape, dtype, order)
    ctypes.memset(array.ctypes.data, UNWRITTEN[0], 0 if array.dtype.hasobject else array.nbytes)
    return array


def _interpreted(recorder):
    try:
        np.random.seed(0)
        with mock.patch.object(np, "empty", _marked_empty):
            outcome = plain_data(run(recorder, recorder.arguments)[1])
    except Exception:
        outcome = None
    return {"call": pickle.dumps(recorder.arguments), "outcome": outcome}


def measure(name, call, seed, prepare):
    try:
        function, call = standins.look_up(*name), pickle.loads(call)
        seed(0)
        start = time.process_time()
        outcome = plain_data(run(function, call, prepare)[1])
        first = time.process_time() - start
    except jitney.CompileError as error:
        return {"refusal": error.message, "details": str(error)}
    except Exception as error:
        return {"refusal": f"raises {type(error).__name__}: {str(error)[:70]}", "details": repr(error)}
    times, deadline = [], time.perf_counter() + TIMING_SECONDS
    while len(times) < 3 or (len(times) < MOST_RUNS and time.perf_counter() < deadline):
        times.append(run(function, call, prepare)[0])
    return {"outcome": outcome, "seconds": min(times), "first": first}


def use_jitney(**overrides):
    standins.install_jitney(overrides)
    return np.random.seed, lambda value: value


def cache_everything(dispatcher_class):
    plain_init = dispatcher_class.__init__

    def init(self, py_func, *arguments, **keywords):
        plain_init(self, py_func, *arguments, **keywords)
        # Numba crashes on loading a cached recursive function, and its own helpers have no file to cache by.
        code = py_func.__code__
        if py_func.__name__ not in code.co_names and code.co_filename.startswith(str(FOLDER)):
            self.enable_caching()

    dispatcher_class.__init__ = init


def use_numba():
    import numba

    cache_everything(numba.core.dispatcher.Dispatcher)

    def typed(value):
        return numba.typed.List(map(typed, value)) if type(value) is list and value else value

    return numba.njit(lambda seed: np.random.seed(seed)), typed


def main(step, package):
    warnings.simplefilter("ignore")
    if step == "record":
        save(step, package, record(package))
        return
    tools = (
        use_numba() if step == "numba" else use_jitney(fastmath=False) if step == "strict" else use_jitney()
    )
    done = set(load(step, package))
    if step == "strict":
        done |= {tuple(row.name.rsplit(".", 1)) for row in rows_of(package) if row.verdict != "wrong"}
    for name, entry in load("record", package).items():
        if entry and name not in done:
            save(step, package, {name: {"crashed": True}})  # which stands only if the process dies
            save(step, package, {name: measure(name, entry["call"], *tools)})


if __name__ == "__main__":
    main(*sys.argv[1:])
