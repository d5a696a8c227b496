"""The pointers that a `cfunc` is given. As in C, nothing checks an index."""

from __future__ import annotations

from jitney.engine.calls.writer import NULL
from jitney.frontend.python import operators, values
from jitney.frontend.python.library.containers.storage import as_position
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.types import NONE, Number, PyType, Tuple, array_type, interned
from jitney.frontend.python.values import NO_VALUE, Typed, integer
from jitney.ir.types import I64, PTR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context


class Pointer(PyType):
    __slots__ = ("target",)

    def __init__(self, target: PyType | None) -> None:
        super().__init__(f"CPointer({target})" if target else "voidptr", (PTR,))
        self.target = target


def pointer_type(target: PyType | None) -> Pointer:
    return interned(Pointer, target)


def _one_element(cx: Context, pointer: Typed, index: Typed) -> Typed | None:
    """The element as an array of one, so that reading and storing follow the rules for arrays."""
    target, position = getattr(pointer.type, "target", None), as_position(cx, index)
    if position is None or not isinstance(target, Number):
        return None
    address = cx.b.ptr_add(pointer.parts[0], cx.b.mul(position, target.size))
    return values.make_array(array_type(target, 1), NULL, address, [cx.b.constant(I64, 1)])


@emitter("Pointer.__getitem__")
def get_item(cx: Context, pointer: Typed, index: Typed) -> Any:
    element = _one_element(cx, pointer, index)
    return NotImplemented if element is None else operators.get_item(cx, element, integer(0))


@emitter("Pointer.__setitem__")
def set_item(cx: Context, pointer: Typed, index: Typed, value: Typed) -> Any:
    element = _one_element(cx, pointer, index)
    return NotImplemented if element is None else operators.set_item(cx, element, integer(0), value)


def _as_array(cx: Context, pointer: Typed, shape: Typed, dtype: Typed, layout: str) -> Any:
    sizes = [
        as_position(cx, size)
        for size in (values.members(shape) if isinstance(shape.type, Tuple) else [shape])
    ]
    lengths = [size for size in sizes if size is not None]
    if not isinstance(pointer.type, Pointer) or len(lengths) < len(sizes):
        return NotImplemented
    target = pointer.type.target if dtype.type is NONE else cx.call("numpy.dtype", dtype).type.dtype  # type: ignore[attr-defined]
    if not isinstance(target, Number):
        raise cx.refuse(f"what {pointer.type} points to is not known", "give a dtype as the third argument")
    for length in lengths:
        cx.require(cx.b.icmp("sge", length, 0), ValueError, "negative dimensions are not allowed")
    return values.make_array(array_type(target, len(lengths), layout), NULL, pointer.parts[0], lengths)


@emitter("jitney.carray", "numba.carray")
def c_array(cx: Context, pointer: Typed, shape: Typed, dtype: Typed = NO_VALUE) -> Any:
    return _as_array(cx, pointer, shape, dtype, "C")


@emitter("jitney.farray", "numba.farray")
def fortran_array(cx: Context, pointer: Typed, shape: Typed, dtype: Typed = NO_VALUE) -> Any:
    return _as_array(cx, pointer, shape, dtype, "F")
