"""The names that signatures are written with. They are Numba's."""

from __future__ import annotations

from jitney.dispatch.signatures import NUMBERS as _NUMBERS
from jitney.dispatch.signatures import VOID as _VOID
from jitney.dispatch.signatures import Declared as _Declared
from jitney.dispatch.signatures import DeclaredArray as _DeclaredArray
from jitney.dispatch.signatures import as_declared as _declared
from jitney.frontend.python import types as _types
from jitney.frontend.python.runtime.typeof import typeof as _typeof

boolean = bool_ = b1 = _NUMBERS["bool_"]
int8 = i1 = char = _NUMBERS["int8"]
int16 = i2 = short = _NUMBERS["int16"]
int32 = i4 = intc = _NUMBERS["int32"]
int64 = i8 = intp = int_ = long_ = longlong = ssize_t = _NUMBERS["int64"]
uint8 = u1 = byte = uchar = _NUMBERS["uint8"]
uint16 = u2 = ushort = _NUMBERS["uint16"]
uint32 = u4 = uintc = _NUMBERS["uint32"]
uint64 = u8 = uintp = uint = ulong = ulonglong = size_t = _NUMBERS["uint64"]
float32 = f4 = _NUMBERS["float32"]
float64 = f8 = double = float_ = _NUMBERS["float64"]
complex64 = c8 = _NUMBERS["complex64"]
complex128 = c16 = _NUMBERS["complex128"]
void = none = _VOID
string = unicode_type = _Declared("str", "any")
voidptr = _Declared("voidptr", "pointer", uint8)

Array = _DeclaredArray


def Tuple(members: list[object] | tuple[object, ...]) -> _Declared:
    return _declared(tuple(members))


def UniTuple(dtype: object, count: int) -> _Declared:
    return Tuple([dtype] * count)


def Optional(inner: object) -> _Declared:
    return _Declared(f"Optional({inner})", "optional", _declared(inner))


def List(item: object, reflected: bool = False) -> _Declared:
    return _Declared(f"List({_declared(item)})", "list", _declared(item))


def Set(item: object, reflected: bool = False) -> _Declared:
    return _Declared(f"Set({_declared(item)})", "set", _declared(item))


def DictType(key: object, value: object) -> _Declared:
    inner = _declared(key), _declared(value)
    return _Declared(f"DictType{inner}", "dict", *inner)


def FunctionType(signature: object) -> _Declared:
    return _Declared(f"FunctionType({signature})", "any")


def CPointer(dtype: object) -> _Declared:
    return _Declared(f"CPointer({dtype})", "pointer", _declared(dtype))


def Omitted(default: object) -> _Declared:
    return _Declared(f"Omitted({default!r})", "any")


def typeof(value: object) -> _Declared:
    """The type of a value, for a signature. Any but a number, an array or a tuple stands for every type."""
    if isinstance(value, tuple):
        return _declared(tuple(map(typeof, value)))
    found = _typeof(value)
    if isinstance(found, _types.Number):
        return _NUMBERS[_types.DTYPES[found.kind, found.size].name]
    if isinstance(found, _types.Array) and isinstance(found.dtype, _types.Number):
        return _DeclaredArray(_NUMBERS[found.dtype.name], found.ndim, found.layout)
    return _Declared(type(value).__name__, "any")


optional = Optional
ListType = List
