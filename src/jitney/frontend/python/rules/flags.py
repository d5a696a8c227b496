"""`array.flags`. NumPy calls an array contiguous by its strides, passing over axes of length 1."""

from __future__ import annotations

from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules.elements import size_of, type_of
from jitney.frontend.python.types import Compound, interned
from jitney.frontend.python.values import TRUE, Typed, boolean, known, members, shape_of, strides_of
from jitney.ir.types import I64
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import Array
    from jitney.ir.values import Value

_LAYOUTS = {"c_contiguous": "C", "contiguous": "C", "f_contiguous": "F", "fortran": "F"}


class Flags(Compound):
    __slots__ = ()

    def __init__(self, array: Array) -> None:
        super().__init__(f"flags of {array}", (array,))


def flags_of(array: Typed) -> Typed:
    return Typed(interned(Flags, array.type), array.parts)


def _is_contiguous(cx: Context, array: Typed, layout: str) -> Value:
    b, type = cx.b, type_of(array)
    if type.layout == layout or (type.layout == "C" and type.ndim < 2):
        return TRUE
    axes = list(zip(shape_of(array), strides_of(b, array)))
    is_dense, expected = TRUE, constant(I64, type.dtype.size)
    for length, stride in reversed(axes) if layout == "C" else axes:
        is_dense = b.and_(is_dense, b.or_(b.icmp("eq", length, 1), b.icmp("eq", stride, expected)))
        expected = b.mul(expected, length)
    return b.or_(is_dense, b.icmp("eq", size_of(cx, array), 0))


@emitter("Flags.__getattr__")
def get_flag(cx: Context, flags: Typed, name: str) -> Any:
    [array] = members(flags)
    if name == "writeable":
        return boolean(type_of(array).writable)
    return boolean(_is_contiguous(cx, array, _LAYOUTS[name])) if name in _LAYOUTS else NotImplemented


@emitter("Flags.__getitem__")
def get_item(cx: Context, flags: Typed, key: Typed) -> Any:
    name = known(key)
    return get_flag(cx, flags, name.lower()) if isinstance(name, str) and name.isupper() else NotImplemented
