# mypy: allow-untyped-defs, allow-untyped-calls
"""Routines whose last digits, or order, depend on the CPU or on NumPy's version. The interpreter runs them."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.arguments import (
    ORDERED,
    REALS,
    give_up,
    has_axes,
    is_array_of,
    is_integer,
)
from jitney.frontend.python.library.borrowing import delegate
from jitney.frontend.python.library.linalg.operands import common_dtype
from jitney.frontend.python.registry import emitter, routine
from jitney.frontend.python.types import FLOAT, FLOAT64, INT, NONE
from jitney.frontend.python.values import static


def _interpret(name, out, *arguments):
    out[...] = getattr(np, name)(*arguments)


def _filled(name, out, *arguments):
    delegate(_interpret, name, out, *arguments)
    return out


def _filtered(name, a, v, mode):
    longer, shorter = max(len(a), len(v)), min(len(a), len(v))
    length = longer if mode == "same" else longer - shorter + 1 if mode == "valid" else longer + shorter - 1
    return _filled(name, np.empty(max(length, 0), common_dtype(a, v)), a, v, mode)


def _are_signals(a, v, mode):
    return is_array_of(a, "iufc", 1) and is_array_of(v, "iufc", 1)


@routine("numpy.convolve", when=_are_signals)
def convolve(a, v, mode="full"):
    return _filtered("convolve", a, v, mode)


@routine("numpy.correlate", when=_are_signals)
def correlate(a, v, mode="valid"):
    return _filtered("correlate", a, v, mode)


def _can_be_split(a, kth, axis):
    return (
        is_array_of(a, ORDERED)
        and not a.swapped
        and (is_integer(kth) or has_axes(kth, 1))
        and is_integer(axis)
    )


@routine("numpy.partition", when=_can_be_split)
def partition(a, kth, axis=-1):
    return _filled("partition", np.empty_like(a), a, kth, axis)


@routine("numpy.argpartition", when=_can_be_split)
def partition_positions(a, kth, axis=-1):
    return _filled("argpartition", np.empty(a.shape, np.int64), a, kth, axis)


def _by_variables(name, m, y, rowvar, *options):
    """A square matrix with a row for each variable. For one variable, NumPy leaves out both axes."""
    if m.size == 0:
        give_up("compiled code cannot compare variables that have no observations")
    if y is not None:
        return _filled(name, np.empty((2, 2)), m, y, rowvar, *options)
    if m.ndim == 1:
        return _filled(name, np.empty(()), m, y, rowvar, *options)
    if min(m.shape) == 1 and (len(m) == 1 or not rowvar):
        give_up("pass a single variable, or a single observation, as a vector in compiled code")
    count = m.shape[0 if rowvar else 1]
    return _filled(name, np.empty((count, count)), m, y, rowvar, *options)


def _are_variables(m, y, *options):
    return is_array_of(m, REALS, 1, 2) if y is NONE else is_array_of(m, REALS, 1) and is_array_of(y, REALS, 1)


@routine("numpy.cov", when=_are_variables)
def covariance(m, y=None, rowvar=True, bias=False, ddof=None):
    return _by_variables("cov", m, y, rowvar, bias, ddof)


@routine("numpy.corrcoef", when=_are_variables)
def correlation(x, y=None, rowvar=True):
    matrix = _by_variables("corrcoef", x, y, rowvar)
    return matrix[()] if matrix.ndim == 0 else matrix


def _are_doubles(start, stop, num, endpoint, base=FLOAT):
    return is_integer(num) and all(each in (INT, FLOAT, FLOAT64) for each in (start, stop, base))


@routine("numpy.logspace", when=_are_doubles)
def powers(start, stop, num=50, endpoint=True, base=10.0):
    return _filled("logspace", np.empty(num), start, stop, num, endpoint, base)


@routine("numpy.geomspace", when=_are_doubles)
def progression(start, stop, num=50, endpoint=True):
    return _filled("geomspace", np.empty(num), start, stop, num, endpoint)


def _is_double(a, *others):
    return is_array_of(a, "f") and a.dtype is FLOAT64 and a.ndim > 0


@routine("numpy.sinc", when=_is_double)
def cardinal_sine(x):
    return _filled("sinc", np.empty(x.shape), x)


@routine("numpy.unwrap", when=_is_double)
def unwrapped(p, discont=None, axis=-1):
    return _filled("unwrap", np.empty(p.shape), p, discont, axis)


@routine("numpy.vander", when=lambda x, N, increasing: _is_double(x) and x.ndim == 1)
def vandermonde(x, N=None, increasing=False):
    return _filled("vander", np.empty((len(x), len(x) if N is None else N)), x, N, increasing)


def _window(name, length):
    return _filled(name, np.empty(max(length, 0)), length)


def _register_window(name):
    @emitter(f"numpy.{name}")
    def window(cx, M):
        return cx.call(_window, static(name), M) if M.type is INT else NotImplemented


for _name in ("bartlett", "blackman", "hamming", "hanning"):
    _register_window(_name)
