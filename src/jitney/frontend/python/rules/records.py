"""The fields of structured arrays and of their elements."""

from __future__ import annotations

from jitney.frontend.python import operators
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules import elements
from jitney.frontend.python.rules.numbers.conversions import as_element, for_storing
from jitney.frontend.python.types import INT, Array, Record, array_type
from jitney.frontend.python.values import Typed, integer, known, literal, make_array, shape_of, strides_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import Number


def _field(record: object, key: object) -> tuple[Number, int] | None:
    """The dtype and offset of the field with this name."""
    if isinstance(record, Record):
        for name, dtype, offset in record.fields:
            if name == key:
                return dtype, offset
    return None


def _key(record: Typed, index: Typed) -> object:
    assert isinstance(record.type, Record)
    names, key = [field[0] for field in record.type.fields], known(index)
    return names[key] if index.type is INT and key is not None and -len(names) <= key < len(names) else key


@emitter("Record.__getattr__")
def read_field(cx: Context, record: Typed, name: object) -> Any:
    field = _field(record.type, name)
    if field is None:
        return NotImplemented
    address = cx.b.ptr_add(record.parts[1], field[1])
    return as_element(cx, elements.load_number(cx, field[0], address, aligned=False))


@emitter("Record.__setattr__", unions=True)
def write_field(cx: Context, record: Typed, name: object, item: Typed) -> Any:
    field = _field(record.type, name)
    if field is None:
        return NotImplemented
    if not getattr(record.type, "writable", True):
        cx.throw(ValueError, "assignment destination is read-only")
    address = cx.b.ptr_add(record.parts[1], field[1])
    return elements.store_number(cx, address, for_storing(cx, item, field[0]), aligned=False)


@emitter("Record.__getitem__")
def get_item(cx: Context, record: Typed, index: Typed) -> Any:
    return read_field(cx, record, _key(record, index))


@emitter("Record.__setitem__", unions=True)
def set_item(cx: Context, record: Typed, index: Typed, item: Typed) -> Any:
    return write_field(cx, record, _key(record, index), item)


@emitter("Record.__len__")
def count_fields(cx: Context, record: Typed) -> Typed:
    assert isinstance(record.type, Record)
    return integer(len(record.type.fields))


@emitter("Record.__bool__")
def is_true(cx: Context, record: Typed) -> Typed:
    raise cx.refuse("the truth of a record cannot be tested", "test its fields")


@emitter("Array.__getattr__")
def column(cx: Context, array: Typed, name: object) -> Any:
    type = array.type
    assert isinstance(type, Array)
    field = _field(type.dtype, name)
    if field is None:
        return NotImplemented
    view = array_type(field[0], type.ndim, "A", type.writable, aligned=field[0].size == 1)
    data = cx.b.ptr_add(array.parts[1], field[1])
    return make_array(view, array.parts[0], data, shape_of(array), strides_of(cx.b, array))


@emitter("Array.__getitem__")
def get_column(cx: Context, array: Typed, index: Typed) -> Any:
    return column(cx, array, known(index))


@emitter("Array.__setitem__", unions=True)
def set_column(cx: Context, array: Typed, index: Typed, item: Typed) -> Any:
    view = column(cx, array, known(index))
    return view if view is NotImplemented else operators.set_item(cx, view, literal(...), item)
