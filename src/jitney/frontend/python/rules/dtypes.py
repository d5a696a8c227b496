"""Dtypes as values, NumPy's scalar types as conversions, and the attributes of numbers."""

from __future__ import annotations

import sys

from jitney.frontend.python.captures import compile_in
from jitney.frontend.python.registry import attribute, emitter
from jitney.frontend.python.rules.creation import as_dtype
from jitney.frontend.python.rules.elements import load_raw
from jitney.frontend.python.rules.numbers import floats
from jitney.frontend.python.rules.numbers.conversions import AS_PYTHON, cast, convert, is_numeric
from jitney.frontend.python.types import (
    BOOL,
    DTYPES,
    FLOAT,
    INT,
    INT64,
    NONE,
    STR,
    UINT64,
    Array,
    Constant,
    DType,
    Number,
    Reference,
    Tuple,
    dtype_type,
)
from jitney.frontend.python.values import Typed, boolean, integer, known, literal, static
from jitney.ir import ops
from jitney.ir.types import I64
from jitney.ir.values import zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context

_ZERO = literal(0)


def _register_scalar_type(name: str, dtype: Number) -> None:
    @emitter(f"numpy.{name}", unions=True)
    def construct(cx: Context, value: Typed = _ZERO, /) -> Any:
        if isinstance(value.type, Array):
            converted = cx.call("Array.astype", value, Typed(dtype_type(dtype)))
            return converted if value.type.ndim else load_raw(cx, converted, converted.parts[1])
        is_scalar = isinstance(value.type, Constant) or any(
            map(is_numeric, getattr(value.type, "members", ()))
        )
        return convert(cx, value, dtype) if is_scalar or is_numeric(value.type) else NotImplemented


for _dtype in DTYPES.values():
    _register_scalar_type(_dtype.name.rstrip("_"), _dtype)
_register_scalar_type("longlong", INT64)
_register_scalar_type("ulonglong", UINT64)


# Dtypes


def _in_numpy(value: Typed) -> Any:
    """What NumPy's functions on types can be given in place of a value."""
    from jitney.frontend.python.runtime.typeof import numpy_dtype

    type = value.type
    if isinstance(type, Number):
        return numpy_dtype(type) if type.is_numpy else numpy_dtype(type).type(0).item()
    return numpy_dtype(type.dtype) if isinstance(type, (DType, Array)) else known(value)


@emitter("numpy.dtype")
def make_dtype(cx: Context, dtype: Typed) -> Typed:
    return Typed(dtype_type(as_dtype(cx, dtype)))


def _register_question(name: str) -> None:
    @emitter(f"numpy.{name}")
    def ask(cx: Context, *arguments: Typed) -> Any:
        """NumPy answers while compiling."""
        if not all(isinstance(value.type, (Number, DType, Array, Constant)) for value in arguments):
            return NotImplemented
        try:
            return compile_in(cx, getattr(sys.modules["numpy"], name)(*map(_in_numpy, arguments)))
        except (TypeError, ValueError) as error:
            raise cx.refuse(f"numpy.{name}: {error}") from None


for _name in ("finfo", "iinfo", "result_type", "promote_types", "issubdtype", "can_cast"):
    _register_question(_name)


@attribute("DType.type")
def scalar_type(cx: Context, dtype: Typed) -> Typed:
    return static(_in_numpy(dtype).type)


@emitter("DType.__getattr__")
def dtype_attribute(cx: Context, dtype: Typed, name: str) -> Any:
    is_plain = name in ("kind", "itemsize", "name", "char", "names")
    return literal(getattr(_in_numpy(dtype), name)) if is_plain else NotImplemented


@emitter("DType.__binary__")
def compare_dtypes(cx: Context, left: Typed, right: Typed, op: str) -> Any:
    if op in ("==", "!=") and all(isinstance(value.type, (DType, Constant)) for value in (left, right)):
        return boolean((as_dtype(cx, left) is as_dtype(cx, right)) == (op == "=="))
    return NotImplemented


@emitter("DType.__bool__")
def is_true(cx: Context, dtype: Typed) -> Typed:
    return boolean(True)


# Attributes of numbers


def _type(value: Typed) -> Number:
    assert isinstance(value.type, Number)
    return value.type


def _component(type: Number) -> Number:
    if type.kind != "c":
        return INT if type is BOOL else type
    return DTYPES["f", type.size // 2] if type.is_numpy else FLOAT


@attribute("Number.real")
@emitter("numpy.real")
def real(cx: Context, value: Typed) -> Any:
    if not isinstance(value.type, Number):
        return NotImplemented
    return cast(cx, value, _component(value.type))


@attribute("Number.imag")
@emitter("numpy.imag")
def imaginary(cx: Context, value: Typed) -> Any:
    if not isinstance(value.type, Number):
        return NotImplemented
    type = _component(value.type)
    return Typed(type, [value.parts[1] if value.type.kind == "c" else zero(type.parts[0])])


@emitter("Number.conjugate")
def conjugate(cx: Context, value: Typed) -> Any:
    if _type(value).kind != "c":
        return real(cx, value)
    return Typed(value.type, [value.parts[0], cx.b.unary(ops.FNEG, value.parts[1])])


@emitter("Number.item")
def item(cx: Context, value: Typed) -> Any:
    type = _type(value)
    if type in (UINT64, INT):
        return cx.call("builtins.int", value)
    return convert(cx, value, AS_PYTHON[type.kind]) if type.is_numpy else NotImplemented


@emitter("Number.astype")
def as_type(cx: Context, value: Typed, dtype: Typed) -> Any:
    wanted = as_dtype(cx, dtype)
    return cast(cx, value, wanted) if isinstance(wanted, Number) else NotImplemented


@emitter("Number.view")
def reinterpret(cx: Context, value: Typed, dtype: Typed) -> Any:
    old, new = _type(value), as_dtype(cx, dtype)
    if not isinstance(new, Number) or new.size != old.size or {old.kind, new.kind} & set("bc"):
        return NotImplemented
    return Typed(new, [cx.b.bitcast(value.parts[0], new.parts[0])])


@emitter("Number.__getattr__")
def scalar_attribute(cx: Context, value: Typed, name: str) -> Any:
    type = _type(value)
    if not type.is_numpy:
        return NotImplemented
    if name == "dtype":
        return Typed(dtype_type(type))
    found = {"ndim": 0, "size": 1, "shape": (), "itemsize": type.size}.get(name)
    return NotImplemented if found is None else literal(found)


@emitter("Number.is_integer")
def is_whole(cx: Context, value: Typed) -> Any:
    if _type(value).kind != "f":
        return NotImplemented
    x = value.parts[0]
    return boolean(cx.b.and_(floats.is_finite(cx, x), cx.b.fcmp("oeq", cx.b.unary(ops.FTRUNC, x), x)))


def _count_bits(cx: Context, value: Typed, op: ops.Op) -> Any:
    if _type(value).rank > 1:
        return NotImplemented
    whole = cast(cx, value, INT).parts[0]
    counted = cx.b.unary(op, whole if _type(value).kind == "u" else cx.b.unary(ops.ABS, whole))
    return integer(counted if op is ops.CTPOP else cx.b.sub(cx.b.constant(I64, 64), counted))


@emitter("Number.bit_length")
def bit_length(cx: Context, value: Typed) -> Any:
    return _count_bits(cx, value, ops.CTLZ)


@emitter("Number.bit_count")
def bit_count(cx: Context, value: Typed) -> Any:
    return _count_bits(cx, value, ops.CTPOP)


@emitter("numpy.isscalar")
def is_scalar(cx: Context, value: Typed) -> Any:
    if isinstance(value.type, Constant):
        return boolean(bool(sys.modules["numpy"].isscalar(value.type.value)))
    if isinstance(value.type, (Number, Array, Tuple, Reference)) or value.type in (STR, NONE):
        return boolean(isinstance(value.type, Number) or value.type is STR)
    return NotImplemented
