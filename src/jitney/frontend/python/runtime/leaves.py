"""The parts of the values that hold no others, worked out in Python: numbers, strings, arrays and buffers."""

from __future__ import annotations

import ctypes
from ctypes import c_int, c_size_t, c_void_p, py_object

from jitney.engine.calls import records as r
from jitney.engine.calls import routines
from jitney.frontend.python import types
from jitney.frontend.python.runtime.passing import array_flags, text_parts
from jitney.frontend.python.runtime.typeof import numpy_dtype
from jitney.frontend.python.types import NONE, RANGE, STR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.frontend.python.types import PyType

_BoxArray = ctypes.PYFUNCTYPE(py_object, c_size_t, c_size_t, py_object, c_int, c_void_p, c_void_p, c_int)
_new_text = ctypes.PYFUNCTYPE(py_object, c_int, c_size_t, c_size_t)(
    ("PyUnicode_FromKindAndData", ctypes.pythonapi)
)


def too_large() -> OverflowError:
    return OverflowError(
        "an int that was passed to compiled code does not fit in 64 bits; pass a float, or call py_func"
    )


def parts_of(type: PyType, value: Any, kept: dict[int, object]) -> Sequence[object]:
    """Whatever the parts point into is added to `kept`."""
    if isinstance(type, types.Number):
        if type.kind == "c":
            return value.real, value.imag
        wraps = type.kind == "u" and int(value) >> 8 * type.size - 1  # the parts of all integers are signed
        return (int(value) - (1 << 8 * type.size) if wraps else value,)
    kept[id(value)] = value
    if isinstance(type, types.Strided):
        owner, offset = value, r.ARRAY_DATA
        if isinstance(type, types.Buffer):
            value, offset = memoryview(value), r.VIEW_DATA
            owner = owner if type.cls is memoryview else value
            kept[id(value)] = value
        strides = value.strides if type.layout == "A" else ()
        return id(owner) + r.BORROWED, routines.field(id(value), offset).value, *value.shape, *strides
    if type is STR:
        return text_parts(value)
    if type is RANGE:
        return value.start, value.stop, value.step
    return (id(value),) if isinstance(type, types.Opaque) else ()


def object_of(type: PyType, parts: Sequence[Any], copies: bool) -> object:
    if isinstance(type, types.Number):
        value: Any = complex(*parts) if type.kind == "c" else parts[0]
        if type.kind == "u":
            value &= type.parts[0].mask
        return numpy_dtype(type).type(value) if type.is_numpy else value
    if isinstance(type, types.Array):
        return _array(type, parts, copies)
    if isinstance(type, types.Record):
        return _array(types.array_type(type, 1, writable=type.writable), (*parts, 1), copies)[0]
    if isinstance(type, types.Buffer):
        return _buffer(type, parts)
    if isinstance(type, types.Constant):
        return type.value
    if isinstance(type, types.DType):
        return numpy_dtype(type.dtype)
    if type is STR:
        return _new_text(parts[2], parts[0], parts[1])
    if type is RANGE:
        return range(*parts)
    if type is NONE:
        return None
    raise TypeError(f"a {type} cannot leave compiled code")


def _array(type: types.Array, parts: Sequence[int], copies: bool) -> Any:
    owner, data, *sizes = parts
    copies = copies and not owner & r.BORROWED
    shape = (ctypes.c_int64 * len(sizes))(*sizes)
    strides = ctypes.addressof(shape) + r.WORD * type.ndim if type.layout == "A" else None
    dtype, box = numpy_dtype(type.dtype, type.swapped), _BoxArray(routines.address("box_array"))
    array = box(0 if copies else owner, data, dtype, type.ndim, shape, strides, array_flags(type))
    return array.copy("K") if copies else array


def _buffer(type: types.Buffer, parts: Sequence[int]) -> object:
    """The object itself, or the slice of it that the parts describe."""
    owner, data, length, *rest = parts
    whole: Any = routines.object_at(owner - r.BORROWED) if owner & r.BORROWED else None
    if isinstance(whole, memoryview) and type.cls is not memoryview:
        whole = whole.obj
    if whole is not None:
        view = memoryview(whole)
        start = routines.field(id(view), r.VIEW_DATA).value
        if (data, length, *rest) == (start, *view.shape, *(view.strides if type.layout == "A" else ())):  # type: ignore[misc]
            return whole
        if view.ndim == type.ndim == 1:
            stride = view.strides[0]  # type: ignore[index]
            first, step = (data - start) // stride, (rest[0] if rest else view.itemsize) // stride
            return whole[first :: step or 1][:length]
    if type.cls in (bytes, bytearray) and type.layout == "C":
        return type.cls(ctypes.string_at(data, length))
    raise TypeError(f"this part of a {type.cls.__name__} cannot leave compiled code")
