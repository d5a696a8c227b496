# mypy: allow-untyped-defs, allow-untyped-calls
"""Triangles, diagonals, turns, grids and positions."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.arguments import NUMBERS, first_holds, has_axes
from jitney.frontend.python.registry import emitter, routine
from jitney.frontend.python.types import INT, INT64, Number, Tuple
from jitney.frontend.python.values import Typed, make_tuple, members


@routine("numpy.trace", "Array.trace", when=first_holds(NUMBERS, 2))
def trace(a, offset=0):
    return np.diag(a, offset).sum()


@routine("numpy.tril", when=first_holds(NUMBERS, 2))
def lower_triangle(m, k=0):
    out = m.copy()
    for i in range(len(m)):
        out[i, max(i + int(k) + 1, 0) :] = 0
    return out


@routine("numpy.triu", when=first_holds(NUMBERS, 2))
def upper_triangle(m, k=0):
    out = m.copy()
    for i in range(len(m)):
        out[i, : max(i + int(k), 0)] = 0
    return out


@routine("numpy.tri")
def triangle_of_ones(N, M=None, k=0, dtype=float):
    return lower_triangle(np.ones((max(N, 0), max(N if M is None else M, 0)), dtype), k)


@routine("numpy.tril_indices")
def lower_positions(n, k=0, m=None):
    return np.nonzero(triangle_of_ones(n, m, k, np.bool_))


@routine("numpy.triu_indices")
def upper_positions(n, k=0, m=None):
    return np.nonzero(~triangle_of_ones(n, m, int(k) - 1, np.bool_))


@routine("numpy.tril_indices_from", when=first_holds(NUMBERS, 2))
def lower_positions_of(arr, k=0):
    return lower_positions(arr.shape[0], k, arr.shape[1])


@routine("numpy.triu_indices_from", when=first_holds(NUMBERS, 2))
def upper_positions_of(arr, k=0):
    return upper_positions(arr.shape[0], k, arr.shape[1])


@routine("numpy.fill_diagonal", when=lambda a, val: has_axes(a, 2) and isinstance(val, Number))
def fill_diagonal(a, val):
    for i in range(min(a.shape)):
        a[i, i] = val


@routine("numpy.diag_indices")
def diagonal_positions(n):
    positions = np.arange(n)
    return positions, positions


@routine("numpy.diagflat", when=first_holds(NUMBERS))
def on_the_diagonal(v, k=0):
    return np.diag(v.ravel(), k)


@routine("numpy.rot90", when=first_holds(NUMBERS, 2))
def turned(m, k=1):
    turns = k % 4
    return m[:] if turns == 0 else m[:, ::-1].T if turns == 1 else m[::-1, ::-1] if turns == 2 else m[::-1].T


@routine("numpy.meshgrid", when=lambda x, y, indexing: has_axes(x, 1) and has_axes(y, 1))
def grid(x, y, *, indexing="xy"):
    if indexing == "ij":
        shape = (len(x), len(y))
        return np.broadcast_to(x[:, None], shape).copy(), np.broadcast_to(y, shape).copy()
    if indexing != "xy":
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    shape = (len(y), len(x))
    return np.broadcast_to(x, shape).copy(), np.broadcast_to(y[:, None], shape).copy()


def _split_position(position, length):
    if position < 0 or length <= 0:
        raise ValueError("index is out of bounds for an array of this shape")
    return divmod(int(position), int(length))


@emitter("numpy.unravel_index")
def unravel_index(cx, indices, shape):
    if not (indices.type in (INT, INT64) and isinstance(shape.type, Tuple)):
        return NotImplemented
    positions: list[Typed] = []
    rest = indices
    for length in reversed(members(shape)):
        rest, position = members(cx.call(_split_position, rest, length))
        positions.insert(0, Typed(INT64, position.parts))
    cx.require(
        cx.b.icmp("eq", rest.parts[0], 0), ValueError, "index is out of bounds for an array of this shape"
    )
    return make_tuple(positions)
