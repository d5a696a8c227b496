"""What the fuzzers of the Python front end share: loading generated source, and comparing outcomes."""

import linecache
import math
import warnings
from itertools import count

import numpy as np

_numbers = count()


def load(text, **names):
    """Run source as a module would be, where jitney can find it. Returns its globals."""
    file = f"<generated {next(_numbers)}>"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    linecache.cache.pop(f"<generated {int(file[11:-1]) - 50}>", None)
    namespace = {"math": math, "np": np, "__name__": "generated", **names}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(compile(text, file, "exec"), namespace)
    return namespace


def outcome(function, arguments):
    """What a call returns, or the exception that it raises."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(*arguments)
        except Exception as error:
            return error


def same(want, got, ulps=0):
    """Whether two outcomes have the same types and bits. Any NaN equals any other."""
    if type(want) is not type(got):
        return False
    if isinstance(want, Exception):
        return True
    if isinstance(want, np.ndarray):
        alike = want.dtype == got.dtype and want.shape == got.shape
        return alike and all(same(w, g, ulps) for w, g in zip(want.flat, got.flat))
    if isinstance(want, (tuple, list)):
        return len(want) == len(got) and all(same(w, g, ulps) for w, g in zip(want, got))
    if isinstance(want, (complex, np.complexfloating)):
        with np.errstate(all="ignore"):
            is_near = ulps and abs(want - got) <= ulps**2 * np.spacing(abs(want))
        return bool(is_near) or same((want.real, want.imag), (got.real, got.imag), ulps)
    if isinstance(want, (float, np.floating)):
        with np.errstate(all="ignore"):
            is_near = ulps and abs(want - got) <= ulps * np.spacing(abs(want))
        return bool(is_near) or float(want).hex() == float(got).hex()
    return bool(want == got)
