"""Calls of things that are neither functions nor in the registry: classes, bound methods and C functions."""

from __future__ import annotations

import sys
from types import FunctionType

from jitney.frontend.python import registry
from jitney.frontend.python.calls import hint_for
from jitney.frontend.python.captures import attribute_of, compile_in
from jitney.frontend.python.values import Typed, make_tuple, static

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context


def call_rare(cx: Context, callee: Any, arguments: list[Typed], keywords: dict[str, Typed]) -> Typed:
    if hasattr(callee, "jitney_scalar"):
        return cx.call("Ufunc.__call__", static(callee), *arguments, **keywords)
    if isinstance(callee, type) and issubclass(callee, tuple) and hasattr(callee, "_fields"):
        return _named_tuple(cx, callee, arguments, keywords)
    if isinstance(callee, type) and hasattr(callee, "__dataclass_fields__"):
        return cx.call("Instance.__new__", static(callee), *arguments, **keywords)
    if type(callee).__module__ == "functools" and type(callee).__name__ == "partial":
        fixed = {name: compile_in(cx, value) for name, value in callee.keywords.items()}
        return cx.call(
            callee.func, *[compile_in(cx, value) for value in callee.args], *arguments, **fixed | keywords
        )
    function = getattr(callee, "__func__", None)
    if isinstance(getattr(function, "py_func", function), FunctionType) and function.__module__ != "random":
        return cx.call(function, compile_in(cx, callee.__self__), *arguments, **keywords)
    ctypes = sys.modules.get("_ctypes")
    pointer = getattr(callee, "ctypes", callee)  # a cfunc has one
    if ctypes is not None and isinstance(pointer, ctypes.CFuncPtr) and not keywords:
        from jitney.frontend.python.rules.foreign import call_foreign

        return call_foreign(cx, pointer, arguments)
    if type(callee).__module__.startswith("numba.core.types") and registry.has(f"numpy.{callee}"):
        return cx.call(f"numpy.{callee}", *arguments)
    is_users = type(callee).__module__.partition(".")[0] not in ("numpy", "scipy", "numba")
    if is_users and not isinstance(callee, type) and isinstance(type(callee).__call__, FunctionType):
        return cx.call(attribute_of(cx, type(callee), "__call__"), static(callee), *arguments, **keywords)
    name = _name(callee)
    hint = "make it a dataclass or a named tuple" if isinstance(callee, type) else hint_for(name)
    raise cx.refuse(f"{name} cannot be called from compiled code", hint)


def _name(callee: object) -> str:
    module, name = getattr(callee, "__module__", None), getattr(callee, "__qualname__", None)
    return f"{module}.{name}" if module and name else name or f"a {type(callee).__name__}"


def _named_tuple(cx: Context, cls: Any, arguments: list[Typed], keywords: dict[str, Typed]) -> Typed:
    if cls.__new__.__code__.co_filename != "<string>" or cls.__init__ is not object.__init__:
        raise cx.refuse(f"{cls.__name__} has a constructor of its own", "use a plain named tuple")
    given = dict(zip(cls._fields, arguments))
    defaults = dict(zip(reversed(cls._fields), reversed(cls.__new__.__defaults__ or ())))
    surplus = len(arguments) > len(given) or any(
        name in given or name not in cls._fields for name in keywords
    )
    given |= keywords
    if surplus or any(name not in given and name not in defaults for name in cls._fields):
        raise cx.refuse(
            f"these arguments do not match the fields of {cls.__name__}: {', '.join(cls._fields)}"
        )
    return make_tuple([given.get(name) or compile_in(cx, defaults[name]) for name in cls._fields], cls)
