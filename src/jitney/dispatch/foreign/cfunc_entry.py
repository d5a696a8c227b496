"""The program of a cfunc: an entry with a C signature, and a body that converts its arguments and result."""

from __future__ import annotations

from jitney.dispatch.foreign import programs
from jitney.dispatch.signatures import DeclaredNumber, held_as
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
    from collections.abc import Sequence
    from types import FunctionType

    from jitney.dispatch.settings import Settings
    from jitney.dispatch.signatures import Declared
    from jitney.frontend.python.compiler import Program
    from jitney.frontend.python.types import Number, PyType
    from jitney.ir.attributes import Passing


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


def cfunc_program(
    function: FunctionType, parameters: Sequence[Declared], declared: Declared | None, settings: Settings
) -> Program:
    """The result has its place in memory right after the arguments."""
    given = [_in_c(each) for each in parameters]
    result: Number | None = getattr(declared, "number", None)
    program = programs.translate(function, [*map(_in_python, given)], held_as(declared), settings)
    packed = types.tuple_type(given)
    result_offset = packed.in_memory.size

    write = programs.start_body(program)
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
    programs.run_body(write, memory, caller_looks=False)
    write.ret(write.get(returned, memory, result_offset) if result else None)
    return program
