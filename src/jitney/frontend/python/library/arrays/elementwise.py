"""Operators and universal functions on arrays, and copies. They use the rules for NumPy's scalars."""

from __future__ import annotations

import builtins
from functools import partial

import numpy as np

from jitney.frontend.python.library.arguments import ORDERED, has_axes, is_array_of
from jitney.frontend.python.library.arrays import fusion
from jitney.frontend.python.library.arrays.fusion import computed, elementwise, is_array, is_array_like
from jitney.frontend.python.registry import emitter, routine
from jitney.frontend.python.rules import ufuncs
from jitney.frontend.python.rules.creation import as_dtype
from jitney.frontend.python.rules.numbers.conversions import (
    cast,
    convert,
    is_numeric,
    numbers_in,
    truth_of_number,
)
from jitney.frontend.python.rules.reductions import pick
from jitney.frontend.python.types import BOOL, INT, NONE, Array, Number, Tuple, Union
from jitney.frontend.python.values import NO_VALUE, Typed, known, literal, members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType

_UNARY = {"-": "negative", "+": "positive", "~": "invert"}
_WHERE_CHECKS_INTS = tuple(map(int, np.__version__.split(".")[:2])) >= (2, 5)  # before, they wrapped


@emitter("Expression.__force__")
def force(cx: Context, value: Typed) -> Typed:
    return computed(cx, value)


def apply(cx: Context, name: str, *values: Typed) -> Typed:
    return elementwise(cx, lambda *numbers: ufuncs.apply(cx, name, *numbers), *values)


@emitter("Array.__binary__", "Expression.__binary__", unions=True, lazy=True)
def binary(cx: Context, left: Typed, right: Typed, op: str) -> Any:
    if op not in ufuncs.OPERATORS or not is_array_like(left.type) or not is_array_like(right.type):
        return NotImplemented
    if op == "**" and right.type is INT and known(right) == 2:
        return apply(cx, "square", left)
    return apply(cx, ufuncs.OPERATORS[op], left, right)


@emitter("Array.__unary__", "Expression.__unary__", lazy=True)
def unary(cx: Context, value: Typed, op: str) -> Typed:
    return apply(cx, _UNARY[op], value)


def _register_ufunc(name: str, arity: int) -> None:
    @emitter(f"numpy.{name}", unions=True, lazy=True)
    def call(cx: Context, *values: Typed, out: Typed = NO_VALUE) -> Any:
        if len(values) == arity + 1 and out.type is NONE:
            values, out = values[:arity], values[arity]
        if len(values) != arity or not all(is_array_like(value.type) for value in values):
            return _split(cx, f"numpy.{name}", values, out)
        return deliver(cx, apply(cx, name, *values), out)


def _split(cx: Context, key: str, values: tuple[Typed, ...], out: Typed) -> Any:
    """An operand that may be one of several kinds of array."""
    for index, value in enumerate(values):
        if isinstance(value.type, Union) and not is_numeric(value.type):
            return cx.split(value, partial(_with_member, cx, key, values, index, out))
    return NotImplemented


def _with_member(
    cx: Context, key: str, values: tuple[Typed, ...], index: int, out: Typed, member: Typed
) -> Typed:
    return cx.call(key, *values[:index], member, *values[index + 1 :], out=out)


def deliver(cx: Context, result: Typed, out: Typed) -> Typed:
    """A result, or the `out` argument with the result stored in it."""
    if out.type is NONE:
        return result
    from jitney.frontend.python.library.arrays.stores import store_result

    return cx.split(
        cx.force(out), lambda target: result if target.type is NONE else store_result(cx, target, result)
    )


for _name, (_arity, _) in ufuncs.RULES.items():
    _register_ufunc(_name, _arity)


def _are_numbers(*values: Typed) -> bool:
    return all(is_array_like(value.type) for value in values)


@emitter("numpy.where", lazy=True)
def where(cx: Context, condition: Typed, x: Typed, y: Typed, /) -> Any:
    def choose(test: Typed, first: Typed, second: Typed) -> Typed:
        type, holds = ufuncs.common_type(first, second), truth_of_number(cx, test)
        change = convert if _WHERE_CHECKS_INTS else cast
        pairs = zip(change(cx, first, type).parts, change(cx, second, type).parts)
        return Typed(type, [cx.b.select(holds, *pair) for pair in pairs])

    if not _are_numbers(condition, x, y):
        return NotImplemented
    return fusion.array_like(cx, elementwise(cx, choose, condition, x, y))


@emitter("numpy.select")
def select(cx: Context, condlist: Typed, choicelist: Typed, default: Typed = literal(0)) -> Any:  # noqa: B008
    if not (isinstance(condlist.type, Tuple) and isinstance(choicelist.type, Tuple)):
        return NotImplemented
    conditions, choices = members(condlist), [*members(choicelist), default]
    are_masks = all(is_array_of(each.type, "b") for each in conditions)
    if not (
        0 < len(conditions) == len(choices) - 1
        and are_masks
        and all(_is_number_or_array(each.type) for each in choices)
    ):
        return NotImplemented

    def first_that_holds(*numbers: Typed) -> Typed:
        tests, values = numbers[: len(conditions)], numbers[len(conditions) :]
        type = ufuncs.common_type(*sorted(values, key=lambda value: -numbers_in(value)[0].rank))
        chosen = cast(cx, values[-1], type)
        for test, value in reversed(list(zip(tests, values))):
            chosen = pick(cx, test.parts[0], cast(cx, value, type), chosen)
        return chosen

    return cx.force(fusion.array_like(cx, elementwise(cx, first_that_holds, *conditions, *choices)))


@emitter("numpy.clip", "Array.clip", "Expression.clip", lazy=True)
def clip(
    cx: Context,
    a: Typed,
    a_min: Typed = NO_VALUE,
    a_max: Typed = NO_VALUE,
    *,
    out: Typed = NO_VALUE,
    min: Typed = NO_VALUE,
    max: Typed = NO_VALUE,
) -> Any:
    limits = [
        ("maximum", min if a_min.type is NONE else a_min),
        ("minimum", max if a_max.type is NONE else a_max),
    ]
    limits = [(name, limit) for name, limit in limits if limit.type is not NONE]
    if not _are_numbers(a, *[limit for _, limit in limits]):
        return NotImplemented

    def limited(x: Typed, *bounds: Typed) -> Typed:
        x = convert(cx, x, ufuncs.common_type(x))
        type = ufuncs.common_type(x, *bounds)
        for (name, _), bound in zip(limits, bounds):
            if bound.type is INT and type.rank == 1:  # a bound beyond the dtype does not bind
                low, high = type.limits
                edge = literal(low) if name == "maximum" else literal(builtins.min(high, INT.limits[1]))
                bound = cx.call("builtins.max" if name == "maximum" else "builtins.min", bound, edge)
            x = ufuncs.apply(cx, name, convert(cx, bound, type), convert(cx, x, type))
        return x

    return deliver(cx, elementwise(cx, limited, a, *[limit for _, limit in limits]), out)


@emitter("numpy.round", "numpy.around", "Array.round", "Expression.round", lazy=True)
def rounded(cx: Context, a: Typed, decimals: Typed = literal(0), out: Typed = NO_VALUE) -> Any:  # noqa: B008
    if not _are_numbers(a):
        return NotImplemented
    return deliver(cx, elementwise(cx, lambda x: ufuncs.rounded(cx, x, decimals), a), out)


@emitter("numpy.angle", lazy=True)
def angle(cx: Context, z: Typed) -> Any:
    return elementwise(cx, lambda x: cx.call("numpy.angle", x), z) if _are_numbers(z) else NotImplemented


@emitter("Array.conj", "Array.conjugate", "Expression.conj", "Expression.conjugate", lazy=True)
def conjugate(cx: Context, a: Typed) -> Typed:
    return apply(cx, "conjugate", a) if fusion.dtype_of(a).kind == "c" else a


def _is_number_or_array(type: PyType) -> bool:
    return isinstance(type, Number) or has_axes(type)


def _is_real(type: PyType) -> bool:
    return is_array_of(type, ORDERED) or (isinstance(type, Number) and type.kind != "c")


@routine("numpy.isposinf", when=_is_real)
def is_plus_infinity(x: Any) -> Any:
    return np.equal(x, np.inf)


@routine("numpy.isneginf", when=_is_real)
def is_minus_infinity(x: Any) -> Any:
    return np.equal(x, -np.inf)


@routine("numpy.iscomplex", when=has_axes)
def has_imaginary_part(x: Any) -> Any:
    return x.imag != 0


@routine("numpy.isreal", when=has_axes)
def has_no_imaginary_part(x: Any) -> Any:
    return x.imag == 0


@routine("numpy.iscomplexobj", when=_is_number_or_array)
def is_of_complex_type(x: Any) -> Any:
    return np.asarray(x).dtype.kind == "c"


@routine("numpy.isrealobj", when=_is_number_or_array)
def is_of_real_type(x: Any) -> Any:
    return np.asarray(x).dtype.kind != "c"


@routine("numpy.divmod", when=lambda x1, x2: _is_real(x1) and _is_real(x2))
def quotient_and_remainder(x1: Any, x2: Any, /) -> Any:
    return np.floor_divide(x1, x2), np.remainder(x1, x2)


# Copies


def order_of(cx: Context, order: Typed, value: Typed, default: str) -> str:
    """The layout that an `order=` argument asks for."""
    letter = default if order.type is NONE else known(order)
    if letter not in ("C", "F", "K", "A"):
        raise cx.refuse('the order must be one of the constants "C", "F", "K" and "A"')
    return fusion.layout_of(value) if letter in ("K", "A") else str(letter)


def _copy(cx: Context, a: Typed, layout: str) -> Typed:
    if isinstance(a.type, Array) and a.type.swapped:
        raise cx.refuse("an array in the other byte order cannot be copied as it is", "use astype")
    return computed(cx, a, layout)


@emitter("Array.copy")
def copy_method(cx: Context, a: Typed, order: Typed = NO_VALUE) -> Typed:
    return _copy(cx, a, order_of(cx, order, a, "C"))


@emitter("numpy.copy")
def copy(cx: Context, a: Typed, order: Typed = NO_VALUE) -> Any:
    if not _are_numbers(a):
        return NotImplemented
    return _copy(cx, a, order_of(cx, order, a, "K")) if is_array(a.type) else cx.call("numpy.array", a)


@emitter("Array.astype", "Expression.astype", "numpy.astype", lazy=True)
def as_type(cx: Context, a: Typed, dtype: Typed, *, copy: Typed = literal(True)) -> Any:  # noqa: B008
    wanted = as_dtype(cx, dtype)
    if not is_array(a.type) or not isinstance(wanted, Number) or copy.type is not BOOL or known(copy) is None:
        return NotImplemented
    if not known(copy) and fusion.dtype_of(a) is wanted and not getattr(a.type, "swapped", False):
        return a
    return fusion.array_like(cx, elementwise(cx, lambda x: cast(cx, x, wanted), a))
