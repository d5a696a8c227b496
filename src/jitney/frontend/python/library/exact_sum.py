"""`math.fsum`, by Shewchuk's method: the total is kept exactly, as floats of rising size whose bits do not overlap."""

from __future__ import annotations

import math

from jitney.frontend.python import iteration
from jitney.frontend.python.library.containers import storage
from jitney.frontend.python.library.containers.lists import peek, poke
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules.numbers.conversions import as_double
from jitney.frontend.python.types import FLOAT, list_type
from jitney.frontend.python.values import Typed, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context


def _add(pieces: Any, specials: tuple[float, float], item: float) -> tuple[float, float]:
    """`specials` are two plain sums: of the items that are not finite, and of the infinite ones."""
    if not math.isfinite(item):
        pieces.clear()
        return specials[0] + item, specials[1] + (item if math.isinf(item) else 0.0)
    kept = 0
    for position in range(len(pieces)):
        piece = peek(pieces, position)
        larger, smaller = (piece, item) if abs(item) < abs(piece) else (item, piece)
        item = larger + smaller
        lost = smaller - (item - larger)
        if lost != 0.0:
            poke(pieces, kept, lost)
            kept += 1
    if not math.isfinite(item):
        raise OverflowError("intermediate overflow in fsum")
    while len(pieces) > kept:
        pieces.pop()
    if item != 0.0:
        pieces.append(item)
    return specials


def _rounded(pieces: Any, specials: tuple[float, float]) -> float:
    if math.isnan(specials[1]):
        raise ValueError("-inf + inf in fsum")
    if specials[0] != 0.0:
        return specials[0]
    total = lost = 0.0
    while pieces and lost == 0.0:
        before, piece = total, pieces.pop()
        total = before + piece
        lost = piece - (total - before)
    # What was lost may be exactly half a unit. Then the smaller pieces break the tie.
    if pieces and (lost < 0.0) == (pieces[-1] < 0.0) and (total + 2.0 * lost) - total == 2.0 * lost:
        return total + 2.0 * lost
    return total


@emitter("math.fsum")
def exact_sum(cx: Context, iterable: Typed, /) -> Typed:
    pieces = storage.create(cx, list_type(FLOAT))

    def add(specials: Typed, item: Typed) -> Typed:
        return cx.call(_add, pieces, specials, Typed(FLOAT, [as_double(cx, item)]))

    return cx.call(_rounded, pieces, iteration.fold(cx, iterable, literal((0.0, 0.0)), add))
