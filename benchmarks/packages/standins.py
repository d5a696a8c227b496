"""Two modules to import in the place of `numba`: one that interprets and records, and one that is jitney.

Both have inert stubs for the parts of Numba that extend its compiler, so that a package can be imported. A
function that needs one of those is not compiled, and is counted as such.
"""

import copy
import functools
import importlib
import inspect
import itertools
import re
import sys
import time
import types

import numpy as np

import jitney
from jitney.dispatch.decorator import plain_function
from jitney.dispatch.signatures import parse_signatures

NUMBA_ONLY = """core core.cgutils core.errors core.registry core.types cuda cuda.cudadrv cuda.cudadrv.driver
    cpython cpython.unsafe cpython.unsafe.numbers experimental experimental.structref extending np np.linalg
    np.ufunc"""


RECORDERS = []


class NumbaOnly(Exception):
    pass


class Stub:
    """Stands for any module, class or decorator that is only mentioned."""

    def __init__(self, name):
        self.name = name

    def __getattr__(self, name):
        if name.startswith("__") or name in ("py_func", "ctypes", "is_jitney_type"):
            raise AttributeError(name)
        return Stub(f"{self.name}.{name}")

    def __call__(self, *arguments, **keywords):
        return self

    def __iter__(self):
        return iter(())

    def __mro_entries__(self, bases):
        return ()


class NumbaExtension:
    """What `@intrinsic` and `@stencil` give here."""

    __module__ = "numba"

    def __call__(self, *arguments, **keywords):
        raise NumbaOnly


def _numba_only(function=None, **options):
    return NumbaExtension() if function else _numba_only


def install(**replacements):
    numba = sys.modules["numba"] = types.ModuleType("numba")
    numba.__path__ = []
    for name in NUMBA_ONLY.split():
        module = sys.modules[f"numba.{name}"] = Stub(f"numba.{name}")
        module.__path__, module.__spec__ = [], None
        parent, _, last = f"numba.{name}".rpartition(".")
        setattr(sys.modules[parent], last, module)
    numba.extending.overload = lambda *arguments, **options: lambda function: function
    numba.extending.intrinsic = numba.stencil = _numba_only
    numba.cuda.is_available = lambda: False
    numba.config = types.SimpleNamespace(
        NUMBA_NUM_THREADS=1, DISABLE_JIT=False, CACHE_DIR="", THREADING_LAYER=""
    )
    numba.TypingError = jitney.CompileError
    numba.__version__ = "0.62.0"
    numba.objmode = Stub("numba.objmode")
    vars(numba).update({name: getattr(jitney, name) for name in (*jitney.__all__, "typed")}, **replacements)
    sys.modules["numba.typed"], sys.modules["numba.types"] = numba.typed, numba.types


def _outliving(decorator, overrides):
    """Some decorators compile at once. Keep a failure for the call, so that the other functions are measured."""

    def configure(*arguments, **options):
        options |= overrides

        def decorate(function):
            try:
                return decorator(*arguments, **options)(function)
            except (jitney.Error, ValueError) as error:
                print(
                    f"{function.__module__} cannot be imported as it stands, because of {function.__name__}"
                )
                return functools.partial(_raise, error)

        return (
            decorator(*arguments, **options) if arguments and inspect.isfunction(arguments[0]) else decorate
        )

    return configure


def _raise(error, *arguments, **keywords):
    raise error


def install_jitney(overrides):
    install(
        **{
            name: _outliving(getattr(jitney, name), overrides)
            for name in ("jit", "njit", "vectorize", "guvectorize")
        }
    )


def look_up(module, name):
    return getattr(importlib.import_module(module), name)


class Recorder:
    """An interpreted function that keeps the arguments of its longest call, out of a sample of them."""

    is_on = are_calls_valid = True

    def __init__(self, function, run):
        functools.update_wrapper(self, function)
        self.py_func, self.run = function, run
        self.calls, self.longest, self.arguments = 0, 0.0, None
        self.targetoptions, self.signatures = {}, []
        RECORDERS.append(self)

    def __call__(self, *arguments, **keywords):
        self.calls += 1
        if not self.is_on or (self.calls > 4 and self.calls & self.calls - 1):
            return self.run(*arguments, **keywords)
        before, start = copy.deepcopy((arguments, keywords)), time.process_time()
        try:
            result = self.run(*arguments, **keywords)
        except Exception as error:  # some code runs only under Numba, which is still a call to count
            if self.are_calls_valid or isinstance(error, NumbaOnly):
                self.arguments = self.arguments or before
            raise
        if time.process_time() - start >= self.longest:
            self.longest, self.arguments = time.process_time() - start, before
        return result

    def __reduce__(self):
        return look_up, (self.__module__, self.public_name)

    def __deepcopy__(self, memo):
        return self

    @property
    def public_name(self):
        """The name by which another process can find it, if there is one."""
        return next((name for name, each in vars(sys.modules[self.__module__]).items() if each is self), None)


def _decorator(interpret):
    def decorator(*arguments, **options):
        if arguments and isinstance(arguments[0], types.FunctionType):
            return decorator(*arguments[1:])(arguments[0])
        return lambda function: Recorder(function, interpret(plain_function(function), *arguments))

    return decorator


def _function(function, signatures=None):
    """A declared integer result is cut to its width, which the packages' random generators rely on."""
    declared = parse_signatures(signatures) if signatures else []
    results = {getattr(each.return_type, "numpy_class", None) for each in declared}
    if (
        len(results) != 1
        or (result := results.pop()) is None
        or not issubclass(result, (np.signedinteger, np.bool_))
    ):
        return function
    return lambda *arguments, **keywords: np.array(function(*arguments, **keywords)).astype(result).item()


def _ufunc(function, signatures=None):
    return lambda *arguments: np.vectorize(function)(*arguments)[()]


def _gufunc(function, *declaration):
    layout = declaration[-1]
    axes = [re.findall(r"\w+", each) for each in re.findall(r"\((.*?)\)", layout)]
    inputs = layout.partition("->")[0].count("(")

    def new_output(position, arrays, shape):
        for signature in parse_signatures(declaration[0]):
            dtypes = [each.number.name for each in signature.args]
            if np.can_cast(arrays[0].dtype, dtypes[0]):
                return np.zeros(shape, dtypes[position])

    def run(*arguments):
        arrays = [np.asarray(each) for each in arguments]
        cores = [each.shape[each.ndim - len(names) :] for each, names in zip(arrays, axes)]
        outer = np.broadcast_shapes(
            *[each.shape[: each.ndim - len(core)] for each, core in zip(arrays, cores)]
        )
        lengths = dict(zip(itertools.chain(*axes), itertools.chain(*cores)))
        views = [
            a if a.shape == outer + core else np.broadcast_to(a, outer + core)
            for a, core in zip(arrays, cores)
        ]
        for position in range(len(views), len(axes)):
            views.append(new_output(position, arrays, outer + tuple(map(lengths.get, axes[position]))))
        for index in np.ndindex(outer):
            outputs = [np.atleast_1d(view[(*index, ...)]) for view in views[inputs:]]
            function(*[view[index] for view in views[:inputs]], *outputs)
        return views[inputs] if len(views) == inputs + 1 else tuple(views[inputs:])

    return run


def install_recorder():
    jit = _decorator(_function)
    install(jit=jit, njit=jit, vectorize=_decorator(_ufunc), guvectorize=_decorator(_gufunc))
