"""The type of a Python object, as compiled code will see it.

Subclasses of the built-in types have none, because they may change what the operators mean. A container's
type covers all that is in it at the time of the call.
"""

from __future__ import annotations

import _thread
import sys
from itertools import chain

from jitney.frontend.python import types
from jitney.frontend.python.types import BOOL, COMPLEX, DTYPES, FLOAT, INT, NONE, RANGE, STR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from jitney.frontend.python.types import Number, PyType, Record

LOCKS = (_thread.LockType, _thread.RLock)

_DEEPEST = 24
_HEAP_TYPE = 1 << 9
_SLOT = type(vars(types.PyType)["name"])
_BY_CLASS: dict[type, PyType] = {
    bool: BOOL, int: INT, float: FLOAT, complex: COMPLEX, type(None): NONE, str: STR, range: RANGE,
    bytes: types.buffer_type(bytes, types.UINT8, writable=False),
    bytearray: types.buffer_type(bytearray, types.UINT8),
    **{lock: types.opaque_type(lock) for lock in LOCKS},
}  # fmt: skip
_KINDS = {"?": "b", **dict.fromkeys("bhilqn", "i"), **dict.fromkeys("BHILQN", "u"), "f": "f", "d": "f"}


class Unsupported(Exception):
    """A value that cannot cross between Python and native code. The message says why."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


def typeof(value: object) -> PyType | None:
    try:
        return type_of(value)
    except Unsupported:
        return None


def type_of(value: Any, origin: object = None, depth: int = 0) -> PyType:
    """`origin` names the value, so that the empty containers of different arguments stay apart."""
    cls = type(value)
    if cls is int and value >> 63 == 1:
        return types.LARGE
    if cls in _BY_CLASS:
        return _BY_CLASS[cls]
    numpy = sys.modules.get("numpy")
    if numpy is not None and (cls is numpy.ndarray or cls is numpy.memmap):
        return _array(value)
    if _is_compound(cls):
        return _compound(cls, [value], origin, depth)
    if numpy is not None and (found := _from_numpy(numpy, value)):
        return found
    if callable(value) or cls is type(sys) or _is_enum(cls):
        return types.constant_type(value)
    if depth == 0 and _is_plain_class(cls):
        return _plain_instance(value, origin)
    return _buffer(value)


def _is_plain_class(cls: Any) -> bool:
    """Whether its instances are no more than their attributes."""
    defined = {name for base in cls.__mro__[:-1] for name in vars(base)}
    hooks = {"__new__", "__getattr__", "__getattribute__", "__setattr__", "__buffer__"}
    is_ours = str(cls.__module__).startswith("jitney.")
    return bool(cls.__flags__ & _HEAP_TYPE) and not defined & hooks and not is_ours


def _plain_instance(value: Any, origin: object) -> PyType:
    """Such as the `self` of a method. Attributes that have no type are left out, so only using one is refused."""
    cls = type(value)
    slots = [name for base in cls.__mro__ for name, each in vars(base).items() if type(each) is _SLOT]
    fields = {}
    for name in (*slots, *getattr(value, "__dict__", ())):
        try:
            fields[name] = type_of(getattr(value, name), (origin, name), 1)
        except (Unsupported, AttributeError):
            if name not in slots and hasattr(cls, name):  # the class's value would be taken for it
                raise Unsupported(
                    f"a {cls.__name__} whose {name} has no native form", "pass its fields"
                ) from None
    return types.instance_type(cls, fields, fields.values())


def field_names(cls: Any) -> tuple[str, ...]:
    """The fields of a dataclass, without its class variables."""
    return tuple(
        [name for name, each in cls.__dataclass_fields__.items() if each._field_type.name == "_FIELD"]
    )


def _is_enum(cls: type) -> bool:
    enum = sys.modules.get("enum")
    return enum is not None and issubclass(cls, enum.Enum)


def _is_compound(cls: type) -> bool:
    if _is_enum(cls):
        return False
    if issubclass(cls, tuple):
        return cls is tuple or hasattr(cls, "_fields")
    return cls in (list, dict, set) or hasattr(cls, "__dataclass_fields__") or _is_deque(cls)


def _is_deque(cls: type) -> bool:
    return cls is getattr(sys.modules.get("collections"), "deque", None)


def _common(values: Iterable[Any], origin: object, depth: int) -> PyType:
    """The type of a place that holds any of these."""
    listed = values if type(values) is list else list(values)
    classes = set(map(type, listed))
    found: list[PyType] = []
    for cls in sorted(classes, key=lambda cls: cls.__name__):
        if cls in _BY_CLASS:
            found.append(_BY_CLASS[cls])
            if (
                cls is int
                and max(listed if len(classes) == 1 else [v for v in listed if type(v) is int]) >> 63 > 0
            ):
                found.append(types.LARGE)
            continue
        alike: list[Any] = [value for value in listed if type(value) is cls]
        if not _is_compound(cls):
            found += dict.fromkeys([type_of(value, origin, depth) for value in alike])
        elif cls is tuple:
            for length in sorted(set(map(len, alike))):
                found.append(_compound(cls, [each for each in alike if len(each) == length], origin, depth))
        else:
            found.append(_compound(cls, alike, origin, depth))
    if len(found) == 1:
        return found[0]
    return types.union_of(found) if found else types.interned(types.Undecided, origin)


def _compound(cls: Any, values: Sequence[Any], origin: object, depth: int) -> PyType:
    """One type for several objects of one class. Typing them together lets empty ones agree with the rest."""
    if depth > _DEEPEST:
        raise Unsupported(
            f"a {cls.__name__} that is nested too deeply or holds itself", "use indexes as links"
        )
    depth += 1
    if len(values) > 1:
        values = list({id(value): value for value in values}.values())
    if issubclass(cls, tuple):
        columns = [_common(column, (origin, k), depth) for k, column in enumerate(zip(*values))]
        return types.tuple_type(columns, cls)
    if cls in (list, set, dict) or _is_deque(cls):
        item = _common(values[0] if len(values) == 1 else chain(*values), (origin, "item"), depth)
        if cls is dict:
            return types.dict_type(item, _common(chain(*map(dict.values, values)), (origin, "value"), depth))
        return types.interned(types.List if cls is list else types.Set if cls is set else types.Deque, item)
    names = field_names(cls)
    try:
        fields = [_common([getattr(each, name) for each in values], (origin, name), depth) for name in names]
    except AttributeError as error:
        raise Unsupported(
            f"a {cls.__name__} with no value for {error.name}", "give the field a value"
        ) from None
    return types.instance_type(cls, names, fields)


def _from_numpy(numpy: Any, value: Any) -> PyType | None:
    cls = type(value)
    if isinstance(value, numpy.ndarray):
        raise Unsupported(f"a {cls.__name__}, which is not a plain array", "pass np.asarray(...) of it")
    if isinstance(value, numpy.dtype) and value.isnative:
        return types.dtype_type(element_type(value, True))
    if isinstance(value, numpy.generic):
        if cls is not value.dtype.type or (value.dtype.kind, value.dtype.itemsize) not in DTYPES:
            raise Unsupported(f"a numpy.{cls.__name__}", "convert it to an int or a float")
        found = _BY_CLASS[cls] = DTYPES[value.dtype.kind, value.dtype.itemsize]
        return found
    random = sys.modules.get("numpy.random")
    return types.opaque_type(cls) if random is not None and cls is random.Generator else None


def element_type(dtype: Any, writable: bool) -> Number | Record:
    found = DTYPES.get((dtype.kind, dtype.itemsize))
    if found is not None:
        return found
    fields = []
    for name in dtype.names or ():
        inner, offset = dtype.fields[name][:2]
        number = DTYPES.get((inner.kind, inner.itemsize))
        if number is None or not inner.isnative:
            raise Unsupported(
                f"an array whose field {name!r} is of type {inner}", "keep to fields of numbers"
            )
        fields.append((name, number, offset))
    if not fields:
        raise Unsupported(f"an array of {dtype}", "convert it with astype, or take a view as integers")
    return types.record_type(fields, dtype.itemsize, writable)


def dtype_of(dtype: Any) -> Number | Record | None:
    """Our type for a `numpy.dtype` that is used as a value."""
    try:
        return element_type(dtype, True) if dtype.isnative else None
    except Unsupported:
        return None


def numpy_dtype(type: Number | Record, swapped: bool = False) -> Any:
    import numpy

    if isinstance(type, types.Number):
        dtype = numpy.dtype(f"{type.kind}{type.size}")
        return dtype.newbyteorder() if swapped else dtype
    names, members, offsets = zip(*type.fields)
    formats = [numpy_dtype(member) for member in members]
    return numpy.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": type.size})


def _array(array: Any) -> PyType:
    flags, dtype = array.flags, array.dtype
    layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
    element = element_type(dtype, flags.writeable)
    return types.array_type(element, array.ndim, layout, flags.writeable, flags.aligned, not dtype.isnative)


def _buffer(value: Any) -> PyType:
    cls = type(value)
    if not isinstance(value, (int, float, str, list, dict, set, tuple)):
        try:
            view = memoryview(value)
        except (TypeError, ValueError):
            pass
        else:
            with view:
                return _viewed(cls, view)
    raise Unsupported(
        f"a {cls.__name__}", "pass numbers, strings, arrays, tuples, lists, dicts, sets or dataclasses"
    )


def _viewed(cls: type, view: memoryview) -> PyType:
    from jitney.engine.calls.records import VIEW_DATA
    from jitney.engine.calls.routines import field

    dtype = DTYPES.get((_KINDS.get(view.format.lstrip("@=<"), ""), view.itemsize))
    if dtype is None or view.suboffsets or not view.ndim:
        raise Unsupported(f"a buffer of format {view.format!r}", "cast it to a format of plain numbers")
    offsets = (field(id(view), VIEW_DATA).value, *(view.strides or ()))
    aligned = not view.nbytes or not any(offset % dtype.size for offset in offsets)
    layout = "C" if view.c_contiguous else "F" if view.f_contiguous else "A"
    return types.buffer_type(cls, dtype, view.ndim, layout, not view.readonly, aligned)


def fits(found: PyType | None, wanted: PyType) -> bool:
    """Whether an object of the type `found` can be copied in as `wanted`."""
    if found is None:
        return False
    if found is wanted or isinstance(found, types.Undecided):
        return True
    if isinstance(found, types.Union):
        return all(fits(member, wanted) for member in found.members)
    if isinstance(wanted, types.Union):
        return any(fits(found, member) for member in wanted.members)
    if found.__class__ is not wanted.__class__ or getattr(found, "cls", None) is not getattr(
        wanted, "cls", None
    ):
        return False
    if getattr(found, "names", None) != getattr(wanted, "names", None):
        return False
    if isinstance(found, (types.Reference, types.Tuple)):
        first, second = (
            getattr(each, "contents", None) or getattr(each, "members", ()) for each in (found, wanted)
        )
        return len(first) == len(second) and all(map(fits, first, second))
    return types.blend(found, wanted) is wanted
