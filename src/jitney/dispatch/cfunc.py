"""`@cfunc`: a function as a C function pointer."""

from __future__ import annotations

import ctypes

from jitney.dispatch import foreign
from jitney.dispatch.decorator import plain_function
from jitney.dispatch.settings import Settings
from jitney.dispatch.signatures import DeclaredNumber, held_as, parse_signature
from jitney.engine.calls.writer import Writer
from jitney.frontend.python import types, values
from jitney.frontend.python.library.containers.pointers import pointer_type
from jitney.frontend.python.runtime.conversion import convert
from jitney.frontend.python.runtime.entry import call_program
from jitney.frontend.python.values import Typed
from jitney.ir.attributes import PLAIN, SIGN_EXTENDED, ZERO_EXTENDED, Signature
from jitney.ir.module import Function
from jitney.ir.types import VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import FunctionType
    from typing import Any

    from jitney.dispatch.signatures import Declared
    from jitney.frontend.python.compiler import Program
    from jitney.frontend.python.types import Number, PyType
    from jitney.ir.attributes import Passing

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
        address = foreign.link(
            function,
            settings,
            f"cfunc {declared}",
            lambda: _program(function, declared.args, result, settings),
        )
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


def _in_c(declared: Declared) -> PyType:
    if isinstance(declared, DeclaredNumber):
        return declared.number
    return pointer_type(None if declared.name == "voidptr" else _in_c(declared.inner[0]))


def _in_python(type: PyType) -> PyType:
    if not isinstance(type, types.Number):
        return type
    if type.kind in "iu" and type is not types.UINT64:
        return types.INT
    return {types.FLOAT64: types.FLOAT, types.BOOL_: types.BOOL}.get(type, type)


def _passing(type: PyType | None) -> Passing:
    if not isinstance(type, types.Number) or type.kind == "f" or type.size >= 4:
        return PLAIN
    return SIGN_EXTENDED if type.kind == "i" else ZERO_EXTENDED


def _program(
    function: FunctionType, parameters: Sequence[Declared], declared: Declared | None, settings: Settings
) -> Program:
    """The entry puts its arguments in memory, with room for the result, and the body works from there."""
    given = [_in_c(each) for each in parameters]
    result: Number | None = getattr(declared, "number", None)
    program = foreign.translate(function, [*map(_in_python, given)], held_as(declared), settings)
    packed = types.tuple_type(given)
    result_offset = packed.in_memory.size

    write = foreign.start_body(program)
    passed = values.members(values.load(write, packed, write.params[0]))
    answer = call_program(write, program, [convert(write, *pair) for pair in zip(passed, program.parameters)])
    if result is not None and answer.type is not types.NEVER:
        values.store(write, write.ptr_add(write.params[0], result_offset), convert(write, answer, result))
    write.ret()

    returned = result.parts[0] if result else VOID
    signature = Signature(returned, packed.parts, None, map(_passing, given), _passing(result))
    program.module.add(Function(program.module, "jitney.entry", signature))
    write = Writer(program.module, "jitney.entry", returned)
    memory = write.scratch(result_offset + 8)
    values.store(write, memory, Typed(packed, write.params))
    if result is not None:
        write.put(memory, result_offset, write.constant(returned, float("nan") if returned.is_float else 0))
    foreign.run_body(write, memory, caller_looks=False)
    write.ret(write.get(returned, memory, result_offset) if result else None)
    return program


def carray(pointer: Any, shape: int | tuple[int, ...], dtype: Any = None) -> Any:
    """The memory at a pointer that a cfunc is given, as an array in C order."""
    import numpy

    if dtype is not None:
        pointer = ctypes.cast(pointer, ctypes.POINTER(numpy.ctypeslib.as_ctypes_type(numpy.dtype(dtype))))
    return numpy.ctypeslib.as_array(pointer, shape if isinstance(shape, tuple) else (shape,))


def farray(pointer: Any, shape: int | tuple[int, ...], dtype: Any = None) -> Any:
    """As `carray`, in Fortran order."""
    return carray(pointer, shape[::-1] if isinstance(shape, tuple) else shape, dtype).T
