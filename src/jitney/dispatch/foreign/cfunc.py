"""`@cfunc`: a function as a C function pointer."""

from __future__ import annotations

import ctypes

from jitney.dispatch.decorator import plain_function
from jitney.dispatch.foreign.linking import link
from jitney.dispatch.settings import Settings
from jitney.dispatch.signatures import DeclaredNumber, parse_signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.dispatch.signatures import Declared
    from jitney.frontend.python.compiler import Program

_C_NAMES = {"bool_": "c_bool", "float32": "c_float", "float64": "c_double"}


def cfunc(signature: object, /, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function for C to call, with a signature such as "float64(float64, voidptr)".

    The result is a `ctypes` function pointer, with `address`, `ctypes` and `py_func`. Called from Python it
    runs the plain function. C cannot take an exception: one is reported as unraisable, and the caller
    gets NaN, or 0 if the result is no float.
    """
    declared, settings = parse_signature(signature), Settings(None, options)
    result = declared.return_type if declared.return_type and declared.return_type.kind != "none" else None
    if result is not None and result.kind != "number":
        raise TypeError(f"a cfunc can return a real number or nothing, not {result}")
    prototype = ctypes.CFUNCTYPE(_c_type(result) if result else None, *map(_c_type, declared.args))

    def decorate(plain: Callable[..., Any]) -> Any:
        function = plain_function(plain)

        def make_program() -> Program:
            from jitney.dispatch.foreign.cfunc_entry import cfunc_program

            return cfunc_program(function, declared.args, result, settings)

        address = link(function, settings, f"cfunc {declared}", make_program)
        members = {name: getattr(prototype, name) for name in ("_argtypes_", "_restype_", "_flags_")}
        members |= {name: getattr(function, name) for name in ("__module__", "__doc__")}
        members |= {"address": address, "ctypes": prototype(address), "options": settings.options}
        members |= dict.fromkeys(("py_func", "__wrapped__", "__call__"), staticmethod(function))
        pointer = type(function.__name__, (prototype,), members)(address)
        pointer.__name__ = function.__name__
        return pointer

    return decorate


def _c_type(declared: Declared) -> Any:
    if declared.kind == "pointer":
        return ctypes.c_void_p if declared.name == "voidptr" else ctypes.POINTER(_c_type(declared.inner[0]))
    if not isinstance(declared, DeclaredNumber) or declared.number.kind == "c":
        raise TypeError(f"a cfunc takes real numbers and pointers, not {declared}")
    return getattr(ctypes, _C_NAMES.get(declared.name, f"c_{declared.name}"))


def carray(pointer: Any, shape: int | tuple[int, ...], dtype: Any = None) -> Any:
    """The memory at a pointer that a cfunc is given, as an array in C order."""
    import numpy

    if dtype is not None:
        pointer = ctypes.cast(pointer, ctypes.POINTER(numpy.ctypeslib.as_ctypes_type(numpy.dtype(dtype))))
    return numpy.ctypeslib.as_array(pointer, shape if isinstance(shape, tuple) else (shape,))


def farray(pointer: Any, shape: int | tuple[int, ...], dtype: Any = None) -> Any:
    """As `carray`, in Fortran order."""
    return carray(pointer, shape[::-1] if isinstance(shape, tuple) else shape, dtype).T
