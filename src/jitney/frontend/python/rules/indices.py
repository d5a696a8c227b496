"""`np.ndindex`, `np.ndenumerate` and `itertools.product`, as one loop for each axis."""

from __future__ import annotations

from jitney.frontend.python import iteration
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules import elements
from jitney.frontend.python.rules.creation import as_shape
from jitney.frontend.python.types import RANGE, Array, Tuple
from jitney.frontend.python.values import Typed, integer, known, make_tuple, shape_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_ONCE = integer(1)
_MOST_REPEATS = 16


def _each_combination(cx: Context, sequences: Sequence[Typed], consume: Callable[[Typed], object]) -> None:
    def nest(outer: list[Typed]) -> None:
        if len(outer) == len(sequences):
            consume(make_tuple(outer))
        else:
            iteration.each(cx, sequences[len(outer)], lambda item: nest([*outer, item]))

    nest([])


def _ranges(cx: Context, lengths: Sequence[Value]) -> list[Typed]:
    return [cx.call("builtins.range", integer(length)) for length in lengths]


@emitter("itertools.product")
def product(cx: Context, *sequences: Typed, repeat: Typed = _ONCE) -> Any:
    """Python copies the sequences first, so only those that cannot change are taken."""
    if not all(each.type is RANGE or isinstance(each.type, Tuple) for each in sequences):
        return NotImplemented
    times = known(repeat)
    if not isinstance(times, int) or not 0 <= times <= _MOST_REPEATS:
        raise cx.refuse("`repeat` must be a small constant", "write the loops out")
    return iteration.generator(_each_combination, sequences * times)


@emitter("numpy.ndindex", unions=True)
def indices(cx: Context, *shape: Typed) -> Typed:
    lengths = as_shape(cx, shape[0] if len(shape) == 1 else make_tuple(shape))
    for length in lengths:
        cx.require(cx.b.icmp("sge", length, 0), ValueError, "negative dimensions are not allowed")
    return iteration.generator(_each_combination, _ranges(cx, lengths))


@emitter("numpy.ndenumerate")
def indexed_elements(cx: Context, arr: Typed) -> Any:
    def run(cx: Context, values: Sequence[Typed], consume: Callable[[Typed], object]) -> None:
        def visit(index: Typed) -> None:
            address = elements.address_of(cx, values[0], index.parts)
            consume(make_tuple([index, elements.read(cx, values[0], address)]))

        _each_combination(cx, _ranges(cx, shape_of(values[0])), visit)

    return iteration.generator(run, [arr]) if isinstance(arr.type, Array) else NotImplemented
