"""Globals, closure cells and the attributes of modules: read while compiling, and compiled in.

Every read is noted as a guard, so that the dispatcher compiles again once a name is bound to something else.
"""

from __future__ import annotations

import sys
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType

from jitney.frontend.python.runtime.typeof import dtype_of, typeof
from jitney.frontend.python.source import MISSING
from jitney.frontend.python.types import Constant, Number, dtype_type
from jitney.frontend.python.values import Typed, literal, make_tuple, number, static

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context

_PLAIN = (bool, int, float, complex, str, type(None), type, ModuleType, BuiltinFunctionType, FunctionType)
_LAZY_IMPORT: Any = getattr(sys.modules["types"], "LazyImportType", None)  # from Python 3.15


def look_up(cx: Context, name: str) -> object:
    """What a name that is not local stands for, or MISSING."""
    function = cx.frame.function
    guard = (lambda *read: None) if cx.frame.is_library else cx.program.guard
    cells = function.__code__.co_freevars
    if name in cells and name not in cx.frame.source.scope.globals:
        cell = function.__closure__[cells.index(name)]
        try:
            value = cell.cell_contents
        except ValueError:
            value = MISSING
        guard(cell, None, value)
        return value
    for namespace in (function.__globals__, function.__builtins__):
        value = namespace.get(name, MISSING)
        if type(value) is _LAZY_IMPORT:
            value = namespace[name] = value.resolve()
        guard(namespace, name, value)
        if value is not MISSING:
            break
    return value


def attribute_of(cx: Context, holder: object, name: str) -> object:
    """An attribute of a module, class or other object that is compiled in, or MISSING."""
    value = getattr(holder, name, MISSING)
    is_module = isinstance(holder, ModuleType)
    is_method = getattr(value, "__self__", None) is holder and not is_module
    if cx.frame.is_library:
        return value
    if is_method:
        if isinstance(value, MethodType):  # one that is written in Python can be replaced in its class
            owner = holder if isinstance(holder, type) else type(holder)
            cx.program.guard(owner, name, getattr(owner, name, MISSING))
        return value
    is_property = isinstance(getattr(type(holder), name, None), property)
    if is_module and vars(holder).get(name, MISSING) is value:
        holder = vars(holder)
    elif is_property or getattr(holder, name, MISSING) is not value:
        if type(holder).__module__.partition(".")[0] in ("numpy", "enum", "sys"):
            return value  # made anew for each read, from what never changes
        raise cx.refuse(f"the attribute {name!r} is computed each time it is read", "pass its value in")
    cx.program.guard(holder, name, value)
    return value


def compile_in(cx: Context, value: Any) -> Typed:
    """A Python object as a value of compiled code."""
    if type(value) in _PLAIN or value is Ellipsis:
        return literal(value)
    if type(value) is tuple or (isinstance(value, tuple) and hasattr(value, "_fields")):
        return make_tuple([compile_in(cx, member) for member in value], type(value))
    if type(value) is range:
        return cx.call("builtins.range", *map(literal, (value.start, value.stop, value.step)))
    if type(value) is slice:
        return cx.call("builtins.slice", *map(literal, (value.start, value.stop, value.step)))
    numpy = sys.modules.get("numpy")
    if numpy is not None and isinstance(value, (numpy.generic, numpy.dtype)):
        dtype = dtype_of(value if isinstance(value, numpy.dtype) else value.dtype)
        if dtype is not None and isinstance(value, numpy.dtype):
            return Typed(dtype_type(dtype))
        return number(dtype, value.item()) if isinstance(dtype, Number) else static(value)
    if getattr(value, "is_jitney_type", False) and getattr(value, "numpy_class", None):
        return static(value.numpy_class)
    if callable(value) or _is_frozen(value):
        return static(value)
    found = typeof(value)
    return static(value) if found is None or isinstance(found, Constant) else cx.runtime.captured(cx.b, value)


def _is_frozen(value: object) -> bool:
    is_limits = type(value).__name__ in ("finfo", "iinfo") and type(value).__module__.startswith("numpy")
    return is_limits or bool(getattr(getattr(value, "__dataclass_params__", None), "frozen", False))
