"""Operators on numbers: choose the type to compute in, then the rule for that type.

A union is not split if all its members would be computed the same way. So an accumulator that starts
as `0` or `0.0` and is then given array elements costs one addition, like any other float.
"""

from __future__ import annotations

import operator

from jitney.frontend.python.rules.numbers import floats, integers
from jitney.frontend.python.rules.numbers.conversions import cast, convert, either, numbers_in, promote
from jitney.frontend.python.types import (
    BOOL,
    BOOL_,
    COMPLEX,
    FLOAT,
    FLOAT32,
    FLOAT64,
    INT,
    INT8,
    INT64,
    LARGE,
    Number,
    Union,
)
from jitney.frontend.python.values import FALSE, TRUE, FromArray, Typed, holds, is_big, known, literal
from jitney.ir import ops
from jitney.ir.types import I1

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
IN_PYTHON: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "**": operator.pow, "<<": operator.lshift, ">>": operator.rshift, "&": operator.and_,
    "|": operator.or_, "^": operator.xor, "==": operator.eq, "!=": operator.ne, "<": operator.lt,
    "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_UNARY_IN_PYTHON: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "abs": abs,
}
_BITWISE = ("&", "|", "^")
_MOST_CONSTANT_BITS = 4096


def binary(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    if _may_be_large(left) or _may_be_large(right):
        from jitney.frontend.python.rules.numbers.big import with_large

        return with_large(cx, op, left, right) or _split(cx, op, left, right)
    result = ordinary(cx, op, left, right)
    if (type(left) is FromArray or type(right) is FromArray) and result.type in (INT, BOOL):
        return FromArray(result.type, result.parts)
    return result


def _may_be_large(value: Typed) -> bool:
    return value.type is LARGE or (isinstance(value.type, Union) and LARGE in value.type.places)


def ordinary(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    first, second = left.type, right.type
    if isinstance(first, Union) or isinstance(second, Union):
        return _on_unions(cx, op, left, right)
    if (first is INT or is_big(left)) and (second is INT or is_big(right)):
        folded = _fold(op, known(left), known(right))
        if folded is not None:
            return folded
    if not isinstance(first, Number) or not isinstance(second, Number):
        from jitney.frontend.python.rules.numbers.big import with_big_constant

        return with_big_constant(cx, op, left, right)
    # To Python's complex, a float64 is just a float.
    type = COMPLEX if first is COMPLEX and second is FLOAT64 else promote(first, second)
    if op in COMPARISONS:
        return Typed(BOOL_ if type.is_numpy else BOOL, [_compare(cx, op, left, right, type)])
    if type.kind == "b":
        if op in _BITWISE or (type is BOOL_ and op in ("+", "*")):
            bitwise = integers.RING[{"+": "|", "*": "&"}.get(op, op)]
            return Typed(type, [cx.b.binary(bitwise, left.parts[0], right.parts[0])])
        if type is BOOL_ and op == "-":
            raise cx.refuse("NumPy cannot subtract booleans", "use ^, or convert them with int()")
        type = INT8 if type is BOOL_ else INT
    if op == "/" and type.is_numpy and type.rank <= 1:
        type = FLOAT64
    if type.rank > 1 and (op in _BITWISE or op in ("<<", ">>")):
        raise cx.refuse(f"unsupported operand types for {op}: {first} and {second}", "it needs integers")
    if type.kind == "c":
        from jitney.frontend.python.rules.numbers import complexes

        return complexes.binary(cx, op, left, right, type)
    x, y = convert(cx, left, type).parts[0], convert(cx, right, type).parts[0]
    if type.kind == "f":
        return Typed(type, [floats.binary(cx, op, x, y, FALSE if type.is_numpy else TRUE)])
    return integers.python(cx, op, x, y) if type is INT else Typed(type, [integers.numpy(cx, op, x, y, type)])


def _fold(op: str, x: int | None, y: int | None) -> Typed | None:
    """Constant ints are exact at any size, so that `2**64 - 1` means what it says."""
    if x is None or y is None:
        return None
    if (op == "<<" and y > _MOST_CONSTANT_BITS) or (op == "**" and y * x.bit_length() > _MOST_CONSTANT_BITS):
        return None
    try:
        result = IN_PYTHON[op](x, y)
    except (ArithmeticError, ValueError):
        return None
    return literal(result) if type(result) is not int or result.bit_length() <= _MOST_CONSTANT_BITS else None


def _is_small(value: Typed) -> bool:
    """Whether comparing it with any number gives the same answer once both are doubles."""
    constant = known(value)
    return value.type is BOOL or (constant is not None and abs(constant) < 2**53)


def _compare(cx: Context, op: str, left: Typed, right: Typed, type: Number) -> Value:
    first, second = left.type, right.type
    assert isinstance(first, Number) and isinstance(second, Number)
    if first.rank <= 1 and second.rank <= 1:
        return integers.compare(cx, op, left, right)
    if type.kind == "c":
        from jitney.frontend.python.rules.numbers import complexes

        return complexes.compare(cx, op, left, right, type)
    if type is FLOAT and INT in (first, second) and not _is_small(left) and not _is_small(right):
        if first is INT:
            return floats.compare_with_int(cx, op, left.parts[0], right.parts[0])
        return floats.compare_with_int(cx, floats.MIRRORED[op], right.parts[0], left.parts[0])
    return floats.compare(cx, op, cast(cx, left, type).parts[0], cast(cx, right, type).parts[0])


def _on_unions(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    result = None if is_big(left) or is_big(right) else _without_splitting(cx, op, left, right)
    return result or _split(cx, op, left, right)


def _split(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    if isinstance(left.type, Union):
        return cx.split(left, lambda member: binary(cx, op, member, right))
    return cx.split(right, lambda member: binary(cx, op, left, member))


def python_flag(cx: Context, *values: Typed) -> Value:
    """Whether none of the values is a NumPy scalar."""
    flag = TRUE
    for value in values:
        flag = cx.b.and_(flag, holds(cx.b, value, [type for type in numbers_in(value) if not type.is_numpy]))
    return flag


def _needs_exact_comparison(first: Number, second: Number) -> bool:
    """Whether converting both to the float type that they promote to could change the answer."""
    return {first, second} == {INT, FLOAT} or (
        first.rank == 1 == second.rank and promote(first, second).rank > 1
    )


def _without_splitting(cx: Context, op: str, left: Typed, right: Typed) -> Typed | None:
    b = cx.b
    pairs = [(first, second) for first in numbers_in(left) for second in numbers_in(right)]
    types = {promote(*pair) for pair in pairs}
    if op in COMPARISONS and types <= {INT, FLOAT, FLOAT64} and (_is_small(left) or _is_small(right)):
        types = {FLOAT}
    elif op in COMPARISONS and any(_needs_exact_comparison(*pair) for pair in pairs):
        return None

    if types <= {FLOAT, FLOAT64} or types == {FLOAT32}:
        type = FLOAT32 if FLOAT32 in types else FLOAT64
        if op not in COMPARISONS and op not in floats.OPERATORS:
            return None
        x, y = cast(cx, left, type).parts[0], cast(cx, right, type).parts[0]
        is_python = python_flag(cx, left, right)
        if op in COMPARISONS:
            return either(cx, is_python, BOOL, BOOL_, [floats.compare(cx, op, x, y)])
        return either(cx, is_python, FLOAT, type, [floats.binary(cx, op, x, y, is_python)])

    if types <= {INT, INT64} and (op in COMPARISONS or op in integers.RING):
        wide = cast(cx, left, INT), cast(cx, right, INT)
        x, y = wide[0].parts[0], wide[1].parts[0]
        is_python = python_flag(cx, left, right)
        if op in COMPARISONS:
            return either(cx, is_python, BOOL, BOOL_, [integers.compare(cx, op, *wide)])
        if op in integers.OVERFLOWS:
            cx.require_fit(b.not_(b.and_(is_python, b.emit(integers.OVERFLOWS[op], I1, [x, y]))))
        return either(cx, is_python, INT, INT64, [b.binary(integers.RING[op], x, y)])

    if types <= {BOOL, BOOL_} and op in _BITWISE:
        x, y = cast(cx, left, BOOL).parts[0], cast(cx, right, BOOL).parts[0]
        return either(cx, python_flag(cx, left, right), BOOL, BOOL_, [b.binary(integers.RING[op], x, y)])
    return None


def unary(cx: Context, op: str, value: Typed) -> Typed:
    """`op` is "-", "+", "~" or "abs"."""
    b, type = cx.b, value.type
    if is_big(value):
        return literal(_UNARY_IN_PYTHON[op](known(value)))
    if type is LARGE:
        return value if op in ("+", "abs") else binary(cx, "-", literal(-(op == "~")), value)
    if not isinstance(type, Number):
        if op != "~" and set(numbers_in(value)) == {FLOAT, FLOAT64}:
            return Typed(type, [value.parts[0], *unary(cx, op, cast(cx, value, FLOAT)).parts])
        return cx.split(value, lambda member: unary(cx, op, member))
    if type is BOOL and op == "~":
        return _invert_bool(cx, value)
    if type is BOOL:
        return unary(cx, op, cast(cx, value, INT))
    if (type is BOOL_ and op in "+-") or (op == "~" and type.rank > 1):
        raise cx.refuse(f"bad operand type for unary {op}: {type}", "convert it with int()")
    if op == "+" or (op == "abs" and type.kind in "bu"):
        return value
    if op == "~":
        return Typed(type, [b.not_(value.parts[0])])
    if op == "abs" and type.kind == "c":
        from jitney.frontend.python.rules.numbers.complexes import magnitude

        return magnitude(cx, value)
    if type.rank > 1:
        rule = ops.FNEG if op == "-" else ops.FABS
        return Typed(type, [b.unary(rule, part, cx.options.fastmath) for part in value.parts])
    if op == "-":
        return binary(cx, "-", literal(0), value)
    if type is INT:
        cx.require_fit(b.icmp("ne", value.parts[0], INT.limits[0]))
    return value.__class__(type, [b.unary(ops.ABS, value.parts[0])])


def _invert_bool(cx: Context, value: Typed) -> Typed:
    """On NumPy's booleans `~` is `not`. On Python's it gives -1 or -2, which are both true."""
    if isinstance(value, FromArray):
        return FromArray(BOOL, [cx.b.not_(value.parts[0])])
    if cx.program.reads_integer_arrays:
        message = "~ means `not` only if this bool comes of an element of an array, which cannot be told here"
        raise cx.refuse(message, "write `not`, or convert it with int()")
    return unary(cx, "~", cast(cx, value, INT))
