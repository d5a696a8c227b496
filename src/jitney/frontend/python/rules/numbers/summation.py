"""`sum` from Python 3.12 on, which keeps track of the rounding errors while it adds Python floats."""

from __future__ import annotations

import sys

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.rules.numbers import floats
from jitney.frontend.python.rules.numbers.conversions import as_double
from jitney.frontend.python.types import BOOL, COMPLEX, FLOAT, FLOAT64, INT, alternatives
from jitney.frontend.python.values import Typed, literal, make_tuple, members
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType

# For each type of total that is compensated, the types of item that are added in that way
_COMPENSATED: dict[PyType, tuple[PyType, ...]] = {FLOAT: (FLOAT,)}
if sys.version_info >= (3, 14):
    _COMPENSATED = {FLOAT: (FLOAT, INT, BOOL), COMPLEX: (COMPLEX, FLOAT, FLOAT64, INT, BOOL)}


def _corrected(cx: Context, total: Typed, lost: Typed) -> Typed:
    if total.type not in _COMPENSATED:
        return total
    b = cx.b
    parts = []
    for part, error in zip(total.parts, lost.parts):
        is_usable = b.and_(b.fcmp("une", error, 0.0), floats.is_finite(cx, error))
        parts.append(b.select(is_usable, b.fadd(part, error), part))
    return Typed(total.type, parts)


def _add_compensated(cx: Context, total: Typed, lost: Typed, item: Typed) -> Typed:
    b = cx.b
    sums, errors = list(total.parts), list(lost.parts)
    for index, y in enumerate(item.parts if item.type is COMPLEX else [as_double(cx, item)]):
        x = sums[index]
        sums[index] = b.fadd(x, y)
        x_is_larger = b.fcmp("oge", b.unary(ops.FABS, x), b.unary(ops.FABS, y))
        error = b.fadd(b.fsub(b.select(x_is_larger, x, y), sums[index]), b.select(x_is_larger, y, x))
        errors[index] = b.fadd(errors[index], error)
    return make_tuple([Typed(total.type, sums), Typed(COMPLEX, errors)])


def compensated_sum(cx: Context, iterable: Typed, start: Typed) -> Typed:
    nothing = literal(0j)  # what has been lost from each part of the total

    def add_plainly(total: Typed, lost: Typed, item: Typed) -> Typed:
        return make_tuple([cx.force(operators.binary(cx, "+", total, item)), lost])

    def add(total: Typed, lost: Typed, item: Typed) -> Typed:
        if item.type in _COMPENSATED.get(total.type, ()):
            return _add_compensated(cx, total, lost, item)
        if item.type in (INT, BOOL):
            return add_plainly(total, lost, item)
        return add_plainly(_corrected(cx, total, lost), nothing, item)

    def step(state: Typed, item: Typed) -> Typed:
        total, lost = members(state)
        if _COMPENSATED.keys().isdisjoint(alternatives(total.type)):
            return add_plainly(total, lost, item)
        return cx.split(total, lambda x: cx.split(item, lambda y: add(x, lost, y)))

    total, lost = members(iteration.fold(cx, iterable, make_tuple([start, nothing]), step))
    return cx.split(total, lambda member: _corrected(cx, member, lost))
