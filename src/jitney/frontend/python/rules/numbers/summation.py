"""`sum` from Python 3.12 on, which keeps track of the rounding errors while total and items are Python floats."""

from __future__ import annotations

import sys

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.rules.numbers import floats
from jitney.frontend.python.rules.numbers.conversions import as_double
from jitney.frontend.python.types import BOOL, FLOAT, INT
from jitney.frontend.python.values import Typed, literal, make_tuple, members
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context

_COMPENSATED = (FLOAT, INT, BOOL) if sys.version_info >= (3, 14) else (FLOAT,)


def compensated_sum(cx: Context, iterable: Typed, start: Typed) -> Typed:
    b = cx.b
    nothing = literal(0.0)

    def corrected(total: Typed, lost: Typed) -> Typed:
        if total.type is not FLOAT:
            return total
        is_usable = b.and_(b.fcmp("une", lost.parts[0], 0.0), floats.is_finite(cx, lost.parts[0]))
        return Typed(FLOAT, [b.select(is_usable, b.fadd(total.parts[0], lost.parts[0]), total.parts[0])])

    def add(total: Typed, lost: Typed, item: Typed) -> Typed:
        if total.type is FLOAT and item.type in _COMPENSATED:
            x, y = total.parts[0], as_double(cx, item)
            rounded = b.fadd(x, y)
            x_is_larger = b.fcmp("oge", b.unary(ops.FABS, x), b.unary(ops.FABS, y))
            error = b.fadd(b.fsub(b.select(x_is_larger, x, y), rounded), b.select(x_is_larger, y, x))
            return make_tuple([Typed(FLOAT, [rounded]), Typed(FLOAT, [b.fadd(lost.parts[0], error)])])
        if item.type not in (INT, BOOL):
            total, lost = corrected(total, lost), nothing
        return make_tuple([cx.force(operators.binary(cx, "+", total, item)), lost])

    def step(state: Typed, item: Typed) -> Typed:
        total, lost = members(state)
        if FLOAT not in getattr(total.type, "members", [total.type]):
            return make_tuple([cx.force(operators.binary(cx, "+", total, item)), lost])
        return cx.split(total, lambda x: cx.split(item, lambda y: add(x, lost, y)))

    total, lost = members(iteration.fold(cx, iterable, make_tuple([start, nothing]), step))
    return cx.split(total, lambda member: corrected(member, lost))
