# mypy: allow-untyped-defs, allow-untyped-calls
"""Running sums and products, and differences."""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.arguments import first_holds
from jitney.frontend.python.library.arrays import broadcasting, fusion
from jitney.frontend.python.library.arrays.broadcasting import array_of, for_axis
from jitney.frontend.python.library.arrays.reductions import accumulator_type
from jitney.frontend.python.library.arrays.shapes import on_arrays
from jitney.frontend.python.registry import routine
from jitney.frontend.python.rules import elements, ufuncs
from jitney.frontend.python.rules.creation import new_array
from jitney.frontend.python.rules.numbers.conversions import cast
from jitney.frontend.python.types import NONE, Array, Number
from jitney.frontend.python.values import NO_VALUE, Typed, literal, shape_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value


def _scan(cx: Context, ufunc: str, source: Typed, target: Typed, dtype: Number) -> None:
    def read(index: Value) -> Typed:
        return cast(cx, elements.load_raw(cx, source, elements.address_of(cx, source, [index])), dtype)

    def step(index: Value, total: Typed) -> list[Typed]:
        position = cx.b.add(index, 1)
        total = ufuncs.apply(cx, ufunc, total, read(position))
        elements.store_raw(cx, target, elements.address_of(cx, target, [position]), total)
        return [total]

    def run() -> None:
        first = read(broadcasting.ZERO)
        elements.store_raw(cx, target, target.parts[1], first)
        cx.count(cx.b.sub(source.parts[2], 1), step, first)

    cx.choose(cx.b.icmp("sgt", source.parts[2], 0), run)


def _register(name: str, ufunc: str) -> None:
    @on_arrays(f"numpy.{name}", f"Array.{name}")
    def accumulate(cx: Context, a: Typed, axis: Typed = NO_VALUE, dtype: Typed = NO_VALUE) -> Any:
        element = array_of(a).dtype
        if not isinstance(element, Number):
            return NotImplemented
        if axis.type is NONE:
            return cx.call(
                f"numpy.{name}", a if array_of(a).ndim == 1 else cx.call("Array.ravel", a), literal(0), dtype
            )
        type = accumulator_type(cx, element, dtype)
        result = new_array(cx, type, shape_of(a), fusion.layout_of(a))

        def along(position: int) -> None:
            broadcasting.each_lane(
                cx, [a, result], position, lambda source, target: _scan(cx, ufunc, source, target, type)
            )

        for_axis(cx, axis, array_of(a).ndim, along)
        return result


_register("cumsum", "add")
_register("cumprod", "multiply")


@routine("numpy.diff", when=lambda a, n, axis: isinstance(a, Array) and a.ndim > 0, static=("n", "axis"))
def differences(a, n=1, axis=-1):
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n}")
    if n == 0:
        return a
    rows = a.swapaxes(axis, -1)
    later, earlier = rows[..., 1:], rows[..., :-1]
    result = (later != earlier if a.dtype.kind == "b" else later - earlier).swapaxes(axis, -1)
    return result if n == 1 else np.diff(result, n - 1, axis)


@routine("numpy.ediff1d", when=first_holds("iufc"))
def flat_differences(ary):
    return np.diff(ary.ravel())
