"""NumPy's universal functions on scalars. They give NumPy scalars, and NaN where `math` would raise.

`library` applies the same rules to each element of an array, through `apply`.
"""

from __future__ import annotations

from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules.numbers import arithmetic, floats
from jitney.frontend.python.rules.numbers.conversions import (
    AS_NUMPY,
    as_index,
    cast,
    convert,
    is_numeric,
    numbers_in,
    promote,
    truth_of_number,
)
from jitney.frontend.python.types import (
    BOOL_,
    COMPLEX128,
    FLOAT,
    FLOAT32,
    FLOAT64,
    INT8,
    UINT8,
    Number,
    Union,
)
from jitney.frontend.python.values import FALSE, TRUE, Typed, known, literal, number
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

    Rule = Callable[..., Typed]


# For each name: how many operands it takes, and the rule for operands that are not unions
RULES: dict[str, tuple[int, Rule]] = {}


def apply(cx: Context, name: str, *operands: Typed) -> Typed:
    """A ufunc of numbers, which may be unions."""
    index = next((k for k, value in enumerate(operands) if isinstance(value.type, Union)), None)
    if index is None:
        return RULES[name][1](cx, *operands)
    before, union, after = operands[:index], operands[index], operands[index + 1 :]
    others = {promote(FLOAT, type) for other in (*before, *after) for type in numbers_in(other)}
    if set(numbers_in(union)) == {FLOAT, FLOAT64} and others <= {FLOAT, FLOAT64}:
        return apply(cx, name, *before, cast(cx, union, FLOAT64), *after)
    return cx.split(union, lambda member: apply(cx, name, *before, member, *after))


def _ufunc(names: str, arity: int) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        for name in names.split():
            RULES[name] = arity, rule
            emitter(f"numpy.{name}", unions=True, lazy=True)(_on_scalars(name, arity))
        return rule

    return register


def _on_scalars(name: str, arity: int) -> Callable[..., Any]:
    def call(cx: Context, *operands: Typed) -> Any:
        if len(operands) != arity or not all(is_numeric(value.type) for value in operands):
            return NotImplemented
        return apply(cx, name, *operands)

    return call


def common_type(*operands: Typed) -> Number:
    """Python's numbers give way to NumPy's, and among themselves take NumPy's default types."""
    type = numbers_in(operands[0])[0]
    for value in operands[1:]:
        type = promote(type, numbers_in(value)[0])
    return AS_NUMPY.get(type, type)


def _alike(cx: Context, *operands: Typed) -> tuple[Number, list[Typed]]:
    type = common_type(*operands)
    return type, [convert(cx, value, type) for value in operands]


def _as_floats(cx: Context, *operands: Typed) -> tuple[Number, list[Value]]:
    """The smallest float type that holds each operand, and the operands in it."""
    type = common_type(*operands)
    if type.kind == "c":
        raise cx.refuse("this function of NumPy is not compiled for complex numbers", "use .real and .imag")
    strong = [numbers_in(value)[0] for value in operands if numbers_in(value)[0].is_numpy]
    if type.rank < 2:
        size = max([each.size for each in strong], default=type.size)
        if size == 1:
            raise cx.refuse(f"NumPy would compute this in float16, for {type}", "convert it to float32 first")
        type = FLOAT32 if size == 2 else FLOAT64
    return type, [convert(cx, value, type).parts[0] for value in operands]


# Operators


def _register_operator(names: str, op: str) -> None:
    @_ufunc(names, 2)
    def operator(cx: Context, x: Typed, y: Typed) -> Typed:
        if not any(numbers_in(value)[0].is_numpy for value in (x, y)):
            x = convert(cx, x, common_type(x, y))
        elif y.type is FLOAT64 and numbers_in(x)[0].kind == "c":
            x = convert(cx, x, COMPLEX128)
        if op == "**" and common_type(x, y).kind == "f" and not y.type.parts[1:] and known(y) in (2, 0.5, -1):
            return {2: square, 0.5: RULES["sqrt"][1], -1: reciprocal}[known(y)](
                cx, convert(cx, x, common_type(x, y))
            )
        return arithmetic.binary(cx, op, x, y)


OPERATORS = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "//": "floor_divide", "%": "remainder",
    "**": "power", "<<": "left_shift", ">>": "right_shift", "&": "bitwise_and", "|": "bitwise_or",
    "^": "bitwise_xor", "==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal", ">": "greater",
    ">=": "greater_equal",
}  # fmt: skip
for _op, _names in OPERATORS.items():
    _register_operator(_names, _op)


def _register_unary(names: str, op: str) -> None:
    _ufunc(names, 1)(lambda cx, x: arithmetic.unary(cx, op, _alike(cx, x)[1][0]))


for _names, _op in {"negative": "-", "positive": "+", "invert": "~", "absolute": "abs"}.items():
    _register_unary(_names, _op)


def _register_logical(name: str, op: ops.Op) -> None:
    _ufunc(name, 2)(
        lambda cx, x, y: Typed(BOOL_, [cx.b.binary(op, truth_of_number(cx, x), truth_of_number(cx, y))])
    )


for _names, _logic in {"logical_and": ops.AND, "logical_or": ops.OR, "logical_xor": ops.XOR}.items():
    _register_logical(_names, _logic)


@_ufunc("logical_not", 1)
def logical_not(cx: Context, x: Typed) -> Typed:
    return Typed(BOOL_, [cx.b.not_(truth_of_number(cx, x))])


def _at_least_int8(cx: Context, *operands: Typed) -> tuple[Number, list[Typed]]:
    type, values = _alike(cx, *operands)
    return (INT8, [cast(cx, value, INT8) for value in values]) if type is BOOL_ else (type, values)


@_ufunc("square", 1)
def square(cx: Context, x: Typed) -> Typed:
    value = _at_least_int8(cx, x)[1][0]
    return arithmetic.binary(cx, "*", value, value)


@_ufunc("reciprocal", 1)
def reciprocal(cx: Context, x: Typed) -> Typed:
    type, (value,) = _alike(cx, x)
    if type.kind != "f":
        raise cx.refuse(f"numpy.reciprocal is not compiled for {type}", "write 1 / x")
    return arithmetic.binary(cx, "/", literal(1), value)


@_ufunc("float_power", 2)
def float_power(cx: Context, x: Typed, y: Typed) -> Typed:
    type = promote(common_type(x, y), FLOAT64)
    return arithmetic.binary(cx, "**", convert(cx, x, type), convert(cx, y, type))


@_ufunc("conjugate", 1)
def conjugate(cx: Context, x: Typed) -> Typed:
    return cx.call("Number.conjugate", _at_least_int8(cx, x)[1][0])


# Functions of floats


def _register_float_function(name: str, arity: int, compute: Callable[..., Value]) -> None:
    @_ufunc(name, arity)
    def function(cx: Context, *operands: Typed) -> Typed:
        if arity == 1 and common_type(*operands).kind == "c":
            from jitney.frontend.python.rules.numbers.complexes import numpy_function

            return numpy_function(cx, name, _alike(cx, *operands)[1][0])
        type, values = _as_floats(cx, *operands)
        return Typed(type, [compute(cx, *values)])


def _from_library(name: str) -> Callable[..., Value]:
    return lambda cx, *values: floats.library(cx, name, *values)


def _instruction(op: ops.Op) -> Callable[..., Value]:
    return lambda cx, *values: cx.b.emit(op, values[0].type, list(values), None, cx.options.fastmath)


def _scaled(factor: float) -> Callable[..., Value]:
    return lambda cx, x: cx.b.fmul(x, cx.b.constant(x.type, factor), cx.options.fastmath)


def _in_degrees(cx: Context, x: Value) -> Value:
    b = cx.b
    return b.fmul(x, b.fdiv(b.constant(x.type, 180.0), b.constant(x.type, floats.PI)), cx.options.fastmath)


def _next_after(cx: Context, x: Value, y: Value) -> Value:
    from jitney.frontend.python.rules.numbers.mathlib import c_function

    return c_function(cx, "nextafter", x, y)


def _log_add_exp(cx: Context, x: Value, y: Value) -> Value:
    b = cx.b
    gap = b.fsub(x, y)
    larger = b.select(b.fcmp("ogt", gap, 0.0), x, y)
    share = floats.library(cx, "log1p", floats.library(cx, "exp", b.unary(ops.FNEG, b.unary(ops.FABS, gap))))
    return b.select(
        b.fcmp("oeq", x, y), b.fadd(x, b.constant(x.type, 0.6931471805599453)), b.fadd(larger, share)
    )


def _heaviside(cx: Context, x: Value, at_zero: Value) -> Value:
    b = cx.b
    step = b.select(b.fcmp("olt", x, 0.0), b.constant(x.type, 0.0), b.constant(x.type, 1.0))
    return b.select(b.fcmp("uno", x, x), x, b.select(b.fcmp("oeq", x, 0.0), at_zero, step))


for _name in (
    "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "sin", "cos", "tan", "sinh", "cosh", "tanh",
    "arcsin", "arccos", "arctan", "arcsinh", "arccosh", "arctanh", "arctan2", "hypot",
):  # fmt: skip
    _register_float_function(
        _name, 1 + (_name in ("arctan2", "hypot")), _from_library(_name.replace("arc", "a"))
    )
for _name, _arity, _compute in (
    ("sqrt", 1, _instruction(ops.SQRT)), ("fabs", 1, _instruction(ops.FABS)), ("rint", 1, _instruction(ops.RINT)),
    ("deg2rad", 1, _scaled(floats.PI / 180)), ("radians", 1, _scaled(floats.PI / 180)),
    ("rad2deg", 1, _in_degrees), ("degrees", 1, _in_degrees),
    ("copysign", 2, _instruction(ops.COPYSIGN)), ("nextafter", 2, _next_after),
    ("logaddexp", 2, _log_add_exp), ("heaviside", 2, _heaviside),
):  # fmt: skip
    _register_float_function(_name, _arity, _compute)


def _register_rounding(name: str, op: ops.Op) -> None:
    @_ufunc(name, 1)
    def whole(cx: Context, x: Typed) -> Typed:
        type, (value,) = _alike(cx, x)
        return value if type.rank < 2 else Typed(type, [cx.b.unary(op, _as_floats(cx, value)[1][0])])


for _name, _rounding in (("floor", ops.FLOOR), ("ceil", ops.CEIL), ("trunc", ops.FTRUNC)):
    _register_rounding(_name, _rounding)


@_ufunc("ldexp", 2)
def load_exponent(cx: Context, x: Typed, exponent: Typed) -> Typed:
    from jitney.frontend.python.rules.numbers.mathlib import scale

    type, (value,) = _as_floats(cx, x)
    return Typed(type, [scale(cx, value, as_index(cx, exponent))])


@_ufunc("fmod", 2)
def truncated_remainder(cx: Context, x: Typed, y: Typed) -> Typed:
    b = cx.b
    type, values = _at_least_int8(cx, x, y)
    if type.rank >= 2:
        return Typed(type, [b.emit(ops.FREM, type.parts[0], _as_floats(cx, *values)[1])])
    dividend, divisor = values[0].parts[0], values[1].parts[0]
    is_awkward = b.icmp("ule", b.add(divisor, 1), 1) if type.kind == "i" else b.icmp("eq", divisor, 0)
    divisor = b.select(is_awkward, b.constant(divisor.type, 1), divisor)
    return Typed(type, [b.binary(ops.SREM if type.kind == "i" else ops.UREM, dividend, divisor)])


# Tests and choices


def _register_test(name: str, test: Callable[[Context, Value], Value], of_integers: Value) -> None:
    @_ufunc(name, 1)
    def holds(cx: Context, x: Typed) -> Typed:
        answer = of_integers
        for part in x.parts if common_type(x).rank >= 2 else ():
            answer = cx.b.binary(ops.AND if of_integers is TRUE else ops.OR, answer, test(cx, part))
        return Typed(BOOL_, [answer])


_register_test("isnan", lambda cx, x: cx.b.fcmp("uno", x, x), FALSE)
_register_test("isinf", floats.is_infinite, FALSE)
_register_test("isfinite", floats.is_finite, TRUE)


@_ufunc("signbit", 1)
def sign_bit(cx: Context, x: Typed) -> Typed:
    [value] = _as_floats(cx, x if common_type(x).rank > 1 else convert(cx, x, FLOAT64))[1]
    return Typed(
        BOOL_, [cx.b.fcmp("olt", cx.b.binary(ops.COPYSIGN, cx.b.constant(value.type, 1.0), value), 0.0)]
    )


@_ufunc("sign", 1)
def sign(cx: Context, x: Typed) -> Typed:
    b = cx.b
    type, (value,) = _alike(cx, x)
    if type.kind in "bc":
        raise cx.refuse(f"numpy.sign is not compiled for {type}")
    part, one = value.parts[0], number(type, 1).parts[0]
    if type.rank == 1:
        limited = b.binary(ops.SMAX, b.binary(ops.SMIN, part, one), -1) if type.kind == "i" else None
        return Typed(type, [limited or b.binary(ops.UMIN, part, one)])
    otherwise = b.select(b.fcmp("oeq", part, 0.0), b.constant(part.type, 0.0), part)
    return Typed(type, [b.select(b.fcmp("one", part, 0.0), b.binary(ops.COPYSIGN, one, part), otherwise)])


def _register_extreme(name: str, op: str, keeps_nan: bool) -> None:
    @_ufunc(name, 2)
    def extreme(cx: Context, x: Typed, y: Typed) -> Typed:
        b = cx.b
        type, values = _alike(cx, x, y)
        first, second = values[0].parts[0], values[1].parts[0]
        if type.kind == "b":
            return Typed(type, [b.binary(ops.AND if op == "<" else ops.OR, first, second)])
        if type.rank == 1:
            choices = (ops.SMIN, ops.SMAX) if type.kind == "i" else (ops.UMIN, ops.UMAX)
            return Typed(type, [b.binary(choices[op == ">"], first, second)])
        _as_floats(cx, *values)
        chosen = b.select(floats.compare(cx, op, first, second), first, second)
        tested = first if keeps_nan else second
        return Typed(type, [b.select(b.fcmp("uno", tested, tested), first, chosen)])


for _name, _op, _keeps in (
    ("minimum", "<", True),
    ("maximum", ">", True),
    ("fmin", "<", False),
    ("fmax", ">", False),
):
    _register_extreme(_name, _op, _keeps)


# Functions of integers


def _as_integers(cx: Context, x: Typed, y: Typed) -> list[Typed]:
    type, values = _alike(cx, x, y)
    if type.rank != 1:
        raise cx.refuse(f"integers are needed here, not {type}")
    return values


@_ufunc("gcd", 2)
def common_divisor(cx: Context, x: Typed, y: Typed) -> Typed:
    from jitney.frontend.python.rules.numbers.routines import greatest_common_divisor

    return cx.call(greatest_common_divisor, *_as_integers(cx, x, y))


@_ufunc("lcm", 2)
def common_multiple(cx: Context, x: Typed, y: Typed) -> Typed:
    from jitney.frontend.python.rules.numbers.routines import least_common_multiple

    return cx.call(least_common_multiple, *_as_integers(cx, x, y))


@_ufunc("bitwise_count", 1)
def count_bits(cx: Context, x: Typed) -> Typed:
    return cast(cx, cx.call("Number.bit_count", x), UINT8)


# Functions that are not ufuncs, but act like them on scalars


def rounded(cx: Context, x: Typed, decimals: Typed) -> Typed:
    from jitney.frontend.python.rules.numbers import routines

    type, (value,) = _alike(cx, x)
    if type.kind == "f":
        return (
            apply(cx, "rint", value)
            if known(decimals) == 0
            else cx.call(routines.round_scaled, value, decimals)
        )
    if type.rank != 1:
        raise cx.refuse(f"numpy.round is not compiled for {type}")
    is_kept = cx.b.icmp("sge", as_index(cx, decimals), 0)
    return cx.choose(
        is_kept, lambda: value, lambda: cast(cx, rounded(cx, cast(cx, value, FLOAT64), decimals), type)
    )


@emitter("numpy.round", "numpy.around", "Number.round")
def round_scalar(cx: Context, a: Typed, decimals: Typed = literal(0)) -> Any:  # noqa: B008
    return rounded(cx, a, decimals) if isinstance(a.type, Number) else NotImplemented


@emitter("numpy.angle")
def angle(cx: Context, z: Typed) -> Any:
    if not isinstance(z.type, Number):
        return NotImplemented
    return apply(cx, "arctan2", cx.call("numpy.imag", z), cx.call("numpy.real", z))
