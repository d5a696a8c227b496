"""The built-in functions on numbers and types, and those that make iterables."""

from __future__ import annotations

import sys

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.registry import emitter, family_of
from jitney.frontend.python.rules.numbers import arithmetic
from jitney.frontend.python.rules.numbers.conversions import (
    as_double,
    as_index,
    cast,
    convert,
    is_numeric,
    numbers_in,
)
from jitney.frontend.python.types import (
    BOOL,
    BOOL_,
    COMPLEX,
    FLOAT,
    INT,
    LARGE,
    NONE,
    RANGE,
    STR,
    UINT64,
    Array,
    Constant,
    Dict,
    List,
    Number,
    Set,
    Slice,
    Tuple,
    Union,
    alternatives,
    is_text,
)
from jitney.frontend.python.values import (
    NO_VALUE,
    Typed,
    boolean,
    holds,
    integer,
    is_big,
    known,
    literal,
    make_slice,
    make_tuple,
    members,
    static,
)
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType

_ZERO, _FALSE = literal(0), literal(False)


def _is_scalar(value: Typed) -> bool:
    return all(
        is_numeric(type) or isinstance(type, Constant) or type is NONE for type in alternatives(value.type)
    )


def _unwrapped(cx: Context, value: Typed) -> Typed:
    """The element of an array that has no axes."""
    return cx.call("Array.item", value) if isinstance(value.type, Array) and value.type.ndim == 0 else value


# Numbers


@emitter("builtins.int", unions=True)
def to_int(cx: Context, value: Typed = _ZERO, /) -> Any:
    value = _unwrapped(cx, value)
    kinds = set(alternatives(value.type))
    if kinds <= {INT, LARGE}:
        return Typed(value.type, value.parts)  # no longer `FromArray`
    if kinds & {LARGE, UINT64} and not cx.options.wrap:
        from jitney.frontend.python.rules.numbers.large import from_unsigned

        if value.type is UINT64:
            return from_unsigned(cx, value.parts[0])
        return cx.split(value, lambda each: cx.call("builtins.int", each))
    if isinstance(value.type, Union) and all(type.kind == "f" for type in numbers_in(value)):
        value = convert(cx, value, FLOAT)
    if not _is_scalar(value):
        return operators.call_special(cx, "__int__", value)
    return value if is_big(value) else convert(cx, value, INT)


@emitter("builtins.float", unions=True)
def to_float(cx: Context, value: Typed = _ZERO, /) -> Any:
    value = _unwrapped(cx, value)
    return convert(cx, value, FLOAT) if _is_scalar(value) else operators.call_special(cx, "__float__", value)


@emitter("builtins.bool", unions=True)
def to_bool(cx: Context, value: Typed = _FALSE, /) -> Typed:
    return boolean(operators.truth(cx, value))


@emitter("builtins.complex", unions=True)
def to_complex(cx: Context, real: Typed = _ZERO, imag: Typed | None = None) -> Any:
    if imag is None:
        return convert(cx, real, COMPLEX)
    if any(type.kind == "c" for value in (real, imag) for type in numbers_in(value)):
        return NotImplemented
    return Typed(COMPLEX, [as_double(cx, real), as_double(cx, imag)])


@emitter("builtins.abs", unions=True, lazy=True)
def absolute(cx: Context, value: Typed, /) -> Any:
    if is_numeric(value.type):
        return arithmetic.unary(cx, "abs", value)
    if isinstance(value.type, Union):
        return cx.split(value, lambda member: cx.call("builtins.abs", member))
    if isinstance(value.type, Array) or value.type.is_deferred:
        return cx.call_lazily("numpy.absolute", [value], {})
    return operators.call_special(cx, "__abs__", value)


@emitter("builtins.divmod", unions=True)
def divide(cx: Context, x: Typed, y: Typed, /) -> Typed:
    return make_tuple([cx.force(operators.binary(cx, op, x, y)) for op in ("//", "%")])


@emitter("builtins.pow", unions=True)
def power(cx: Context, base: Typed, exp: Typed, mod: Typed = NO_VALUE) -> Typed:
    if mod.type is NONE:
        return operators.binary(cx, "**", base, exp)
    if any(type.is_numpy for value in (base, exp, mod) for type in numbers_in(value)):
        raise cx.refuse("pow with a modulus does not take NumPy scalars", "convert them with int()")
    from jitney.frontend.python.rules.numbers.routines import modular_power

    return cx.call(modular_power, *[integer(as_index(cx, value)) for value in (base, exp, mod)])


def to_whole(cx: Context, value: Typed, rounding: ops.Op) -> Typed:
    """Round a real number to an int."""
    if is_big(value) or all(type.rank <= 1 for type in numbers_in(value)):
        return to_int(cx, value)  # type: ignore[no-any-return]
    if any(type.rank <= 1 for type in numbers_in(value)):
        return cx.split(value, lambda member: to_whole(cx, member, rounding))
    return convert(cx, Typed(FLOAT, [cx.b.unary(rounding, as_double(cx, value))]), INT)


@emitter("builtins.round", unions=True)
def rounded(cx: Context, number: Typed, ndigits: Typed = NO_VALUE) -> Any:
    if not is_numeric(number.type) or any(type.kind == "c" or type is BOOL_ for type in numbers_in(number)):
        return NotImplemented
    if ndigits.type is NONE:
        return to_whole(cx, number, ops.RINT)
    if isinstance(number.type, Union):
        return cx.split(number, lambda member: cx.call("builtins.round", member, ndigits))
    from jitney.frontend.python.rules.numbers import routines

    digits = integer(as_index(cx, ndigits))
    if number.type is FLOAT:
        return cx.call(routines.round_float, number, digits)
    if number.type in (INT, BOOL):
        return cx.call(routines.round_int, cast(cx, number, INT), digits)
    return cx.call("numpy.round", number, digits)


# Types

_CLASSES: dict[object, type] = {
    BOOL: bool, INT: int, LARGE: int, FLOAT: float, COMPLEX: complex, NONE: type(None), STR: str, RANGE: range,
    List: list, Set: set, Dict: dict, Slice: slice,
}  # fmt: skip


def class_of(cx: Context, type: PyType) -> Any:
    found = _CLASSES.get(type) or _CLASSES.get(type.__class__) or getattr(type, "cls", None)
    if isinstance(type, Constant):
        return type.value.__class__
    if found is None and isinstance(type, (Number, Array)):
        return getattr(sys.modules["numpy"], "ndarray" if isinstance(type, Array) else type.name)
    if found is None:
        raise cx.refuse(f"the class of {type} is not known in compiled code")
    return found


def is_instance(cx: Context, type: PyType, classes: Any) -> bool:
    return issubclass(class_of(cx, type), classes)


def as_classes(cx: Context, value: Typed) -> tuple[type, ...]:
    """A class, or a tuple of them."""
    if isinstance(value.type, Tuple):
        return tuple([cls for member in members(value) for cls in as_classes(cx, member)])
    if isinstance(known(value), type(int | float)):
        return known(value).__args__  # type: ignore[no-any-return]
    if not isinstance(known(value), type):
        raise cx.refuse(f"a class that is known when compiling is needed here, not {value.type}")
    return (known(value),)


@emitter("builtins.isinstance", unions=True)
def check_class(cx: Context, value: Typed, classes: Typed, /) -> Typed:
    wanted = as_classes(cx, classes)
    return boolean(holds(cx.b, value, [t for t in alternatives(value.type) if is_instance(cx, t, wanted)]))


@emitter("builtins.type")
def get_class(cx: Context, value: Typed, /) -> Typed:
    return static(class_of(cx, value.type))


@emitter("builtins.hasattr")
def has_attribute(cx: Context, value: Typed, name: Typed, /) -> Any:
    if not isinstance(known(name), str) or isinstance(value.type, Constant):
        return NotImplemented
    return boolean(
        known(name) in getattr(value.type, "names", ()) or hasattr(class_of(cx, value.type), known(name))
    )


@emitter("builtins.callable")
def is_callable(cx: Context, value: Typed, /) -> Typed:
    if family_of(value.type) in ("Closure", "Method"):
        return boolean(True)
    return boolean(any("__call__" in vars(base) for base in class_of(cx, value.type).__mro__))


@emitter("builtins.getattr")
def get_attribute(cx: Context, value: Typed, name: Typed, /) -> Any:
    return operators.get_attribute(cx, value, known(name)) if isinstance(known(name), str) else NotImplemented


# Sequences and iterables


@emitter("builtins.len", unions=True)
def length(cx: Context, value: Typed, /) -> Typed:
    return operators.length(cx, value)


@emitter("builtins.range", "jitney.prange", "numba.prange", unions=True)
def make_range(
    cx: Context, first: Typed, second: Typed | None = None, third: Typed | None = None, /
) -> Typed:
    given = (_ZERO, first, None) if second is None else (first, second, third)
    start, stop, step = (as_index(cx, value or literal(1)) for value in given)
    cx.require(cx.b.icmp("ne", step, 0), ValueError, "range() arg 3 must not be zero")
    return Typed(RANGE, [start, stop, step])


@emitter("builtins.slice", unions=True)
def new_slice(cx: Context, first: Typed, second: Typed | None = None, step: Typed = NO_VALUE, /) -> Typed:
    return make_slice([NO_VALUE, first, step] if second is None else [first, second, step])


@emitter("builtins.tuple")
def to_tuple(cx: Context, value: Typed = make_tuple([]), /) -> Typed:  # noqa: B008
    if is_text(value.type) and known(value) is not None:
        return literal(tuple(known(value)))
    items = iteration.known_items(cx, value)
    if items is None:
        raise cx.refuse(
            f"the length of a tuple made from {value.type} is not known when compiling", "use a list"
        )
    return make_tuple(items)


@emitter("builtins.iter", unions=True)
def iterated(cx: Context, iterable: Typed, /) -> Typed:
    if isinstance(iterable.type, iteration.Generator):
        return iterable
    return iteration.iterator("an iterator", iteration.cursor_of, iterable)


@emitter("builtins.enumerate", unions=True)
def enumerated(cx: Context, iterable: Typed, start: Typed = _ZERO) -> Typed:
    first = integer(as_index(cx, start))
    if isinstance(iterable.type, iteration.Generator):
        from jitney.frontend.python.lowering.generators import enumerate_generator

        return enumerate_generator(iterable, first)
    return iteration.iterator("enumerate", iteration.open_enumerate, iterable, first)


@emitter("builtins.zip", unions=True)
def zipped(cx: Context, *iterables: Typed, strict: Typed = _FALSE) -> Any:
    if known(strict) is None:
        return NotImplemented
    return iteration.iterator("zip", iteration.open_zip, static(bool(known(strict))), *iterables)


@emitter("builtins.reversed", unions=True)
def backwards(cx: Context, sequence: Typed, /) -> Typed:
    return iteration.iterator("reversed", iteration.open_reversed, sequence)


@emitter("builtins.map", unions=True)
def mapped(cx: Context, function: Typed, first: Typed, /, *others: Typed) -> Typed:
    def run(cx: Context, values: list[Typed], consume: Any) -> None:
        if len(values) == 2:
            iteration.each(cx, values[1], lambda item: consume(cx.call(values[0], item)))
        else:
            iteration.each(
                cx, zipped(cx, *values[1:]), lambda row: consume(cx.call(values[0], *members(row)))
            )

    def expand(cx: Context, values: Sequence[Typed]) -> list[Typed] | None:
        items = iteration.known_items(cx, values[1]) if len(values) == 2 else None
        return None if items is None else [cx.call(values[0], item) for item in items]

    return iteration.generator(run, [function, first, *others], expand)


@emitter("builtins.filter", unions=True)
def filtered(cx: Context, function: Typed, iterable: Typed, /) -> Typed:
    def run(cx: Context, values: list[Typed], consume: Any) -> None:
        def offer(item: Typed) -> None:
            verdict = item if values[0].type is NONE else cx.call(values[0], item)
            cx.choose(operators.truth(cx, verdict), lambda: consume(item))

        iteration.each(cx, values[1], offer)

    return iteration.generator(run, [function, iterable])
