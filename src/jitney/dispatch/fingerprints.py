"""Fingerprints: plain data that is equal, in any process, for objects that compile to the same code.

A fingerprint covers what the compiler takes from the object itself. What it reads *through* the object, such
as a function's globals or a module's attributes, has guards and so fingerprints of its own.
"""

from __future__ import annotations

import marshal
import sys

from jitney.dispatch.guards import MISSING
from jitney.frontend.python.runtime.typeof import typeof
from jitney.frontend.python.types import Array, Buffer, Constant, Opaque, Reference, Undecided

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from jitney.frontend.python.types import PyType

_FUNCTION, _MODULE = type(lambda: None), type(sys)
_CODE = type((lambda: None).__code__)
_HEAP_TYPE = 1 << 9
_ADDED_ON_USE = {
    "__slotnames__",
    "__annotations__",
    "__annotations_cache__",
    "__annotate_func__",
}  # to a class
_NO_BACK_REFERENCES = 2  # the last version of `marshal` whose output does not depend on reference counts


class Uncacheable(Exception):
    """The message names what cannot be recognized in another process."""


def as_bytes(data: Any) -> bytes:
    return marshal.dumps(data, _NO_BACK_REFERENCES)


def fingerprint(value: Any) -> object:
    cls = type(value)
    if value is None or value is Ellipsis or cls in (bool, int, float, complex, str, bytes):
        return value
    if cls is _CODE:  # from Python 3.14 a constant may be a slice, which that version of `marshal` refuses
        return value.replace(co_consts=()), *map(fingerprint, value.co_consts)
    if value is MISSING:
        return ("missing",)
    if cls is _FUNCTION:
        options = getattr(getattr(value, "options", None), "key", None)
        return "function", value.__module__, value.__qualname__, fingerprint(value.__code__), options
    if cls is _MODULE:
        return "module", value.__name__, str(vars(value).get("__version__"))
    if isinstance(value, type):
        return _of_class(value)
    if cls in (range, slice):
        return cls.__name__, *map(fingerprint, (value.start, value.stop, value.step))
    if isinstance(value, tuple):
        return _of_class(cls), *map(fingerprint, value)
    if cls is frozenset:
        return "frozenset", *sorted([as_bytes(fingerprint(member)) for member in value])
    if hasattr(value, "jitney_scalar"):
        return "ufunc", fingerprint(value.jitney_scalar), getattr(value, "types", None), value.signature
    if hasattr(value, "py_func") and hasattr(value, "options"):
        return "jitted", fingerprint(value.py_func), value.options.key, repr(getattr(value, "argtypes", ""))
    return _of_class(cls), _of_instance(value)


def types_within(types: Iterable[PyType]) -> list[Any]:
    """These types, and all that they are made of."""
    found: list[Any] = list(types)
    for each in found:
        found += getattr(each, "contents", None) or getattr(each, "members", ())
        if hasattr(each, "dtype"):
            found.append(each.dtype)
    return found


def of_types(types: Iterable[PyType]) -> object:
    """A name leaves out the size of a record, the fields of a class, and which empty containers are one."""
    undecided: dict[PyType, int] = {}
    return [
        (
            each.name,
            getattr(each, "size", None),
            getattr(each, "names", None),
            _of_class(each.cls) if hasattr(each, "cls") else None,
            undecided.setdefault(each, len(undecided)) if isinstance(each, Undecided) else None,
        )
        for each in types_within(types)
    ]


def _of_class(cls: Any) -> object:
    if not cls.__flags__ & _HEAP_TYPE:
        return cls.__module__, cls.__qualname__
    marks: list[object] = [
        (base.__module__, base.__qualname__, sorted(vars(base).keys() - _ADDED_ON_USE))
        for base in cls.__mro__
    ]
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        marks += fingerprint(cls._fields), fingerprint(getattr(cls.__new__, "__defaults__", None))
    if hasattr(cls, "__dataclass_fields__"):
        marks += repr(cls.__dataclass_params__), *map(_of_field, cls.__dataclass_fields__.values())
    return marks


def _of_field(field: Any) -> object:
    missing = sys.modules["dataclasses"].MISSING
    defaults = [MISSING if each is missing else each for each in (field.default, field.default_factory)]
    return field.name, field.init, field.kw_only is True, field.compare, *map(fingerprint, defaults)


def _of_instance(value: Any) -> object:
    cls = type(value)
    package, own_name = cls.__module__.partition(".")[0], str(getattr(value, "__name__", ""))
    if getattr(getattr(value, "__dataclass_params__", None), "frozen", False):
        return [fingerprint(getattr(value, name, MISSING)) for name in value.__dataclass_fields__]
    if hasattr(value, "_value_") and hasattr(value, "_name_"):  # a member of an enum
        return value._name_, fingerprint(value._value_)
    if hasattr(value, "argtypes") and hasattr(value, "restype"):  # its address is bound when linking
        return repr((value.argtypes, value.restype, value._flags_))
    for home in ("random", "numpy.random"):
        if callable(value) and getattr(sys.modules.get(home), own_name, None) is value:
            return home, own_name  # a method of that module's hidden generator, which is found when linking
    if hasattr(value, "__func__"):
        return fingerprint(value.__func__), fingerprint(getattr(value, "__self__", None))
    if cls is property:
        return fingerprint(value.fget), fingerprint(value.fset)
    found = typeof(value)
    if isinstance(found, Array):
        return of_types([found]), value.shape, value.strides
    if isinstance(found, (Reference, Buffer, Opaque)):  # these are passed to each call
        return of_types([found])
    if package in ("numpy", "jitney") and not isinstance(found, Constant):  # scalars and dtypes
        return value.tobytes() if hasattr(value, "tobytes") else repr(value)
    if package in ("numpy", "jitney", "builtins") and callable(value):
        return getattr(value, "__module__", None), getattr(value, "__name__", None) or repr(value)
    if cls is dict:
        return [fingerprint(item) for item in value.items()]
    raise Uncacheable(f"it depends on a {cls.__name__}")
