"""`np.ndindex` and `np.ndenumerate`, as one loop for each axis."""

from __future__ import annotations

from jitney.frontend.python import iteration
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules import elements
from jitney.frontend.python.rules.creation import as_shape
from jitney.frontend.python.types import RANGE, Array
from jitney.frontend.python.values import Typed, integer, make_tuple, shape_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.frontend.python.context import Context


def _each_index(cx: Context, lengths: Sequence[Typed], consume: Callable[[list[Typed]], object]) -> None:
    def nest(outer: list[Typed]) -> None:
        if len(outer) == len(lengths):
            consume(outer)
        else:
            span = Typed(RANGE, [*integer(0).parts, *lengths[len(outer)].parts, *integer(1).parts])
            iteration.each(cx, span, lambda position: nest([*outer, position]))

    nest([])


@emitter("numpy.ndindex", unions=True)
def indices(cx: Context, *shape: Typed) -> Typed:
    lengths = as_shape(cx, shape[0] if len(shape) == 1 else make_tuple(shape))
    for length in lengths:
        cx.require(cx.b.icmp("sge", length, 0), ValueError, "negative dimensions are not allowed")
    return iteration.generator(
        lambda cx, values, consume: _each_index(cx, values, lambda index: consume(make_tuple(index))),
        [integer(length) for length in lengths],
    )


@emitter("numpy.ndenumerate")
def indexed_elements(cx: Context, arr: Typed) -> Any:
    def run(cx: Context, values: Sequence[Typed], consume: Callable[[Typed], object]) -> None:
        def visit(index: list[Typed]) -> None:
            address = elements.address_of(cx, values[0], [position.parts[0] for position in index])
            consume(make_tuple([make_tuple(index), elements.read(cx, values[0], address)]))

        _each_index(cx, [integer(length) for length in shape_of(values[0])], visit)

    return iteration.generator(run, [arr]) if isinstance(arr.type, Array) else NotImplemented
