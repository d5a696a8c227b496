"""What the programs of ufuncs and cfuncs share.

Each has a `jitney.entry` with the caller's own signature. That puts its arguments in memory and has the runtime
run `jitney.body` on them, under a call record of its own, so that a failure has somewhere to go.
"""

from __future__ import annotations

from jitney.dispatch.compiling import refusal
from jitney.dispatch.signatures import with_result
from jitney.engine.calls.writer import Writer, outside, word
from jitney.frontend.python import compiler, types
from jitney.ir.types import PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import FunctionType

    from jitney.dispatch.settings import Settings
    from jitney.frontend.python.compiler import Program
    from jitney.frontend.python.types import Number, PyType
    from jitney.ir.values import Value


def translate(
    function: FunctionType, parameters: Sequence[PyType], result: Number | None, settings: Settings
) -> Program:
    code = function.__code__
    if len(parameters) != code.co_argcount or code.co_kwonlyargcount:
        message = f"the signature has {len(parameters)} parameters, and the function has {code.co_argcount}"
        raise refusal(function, message, "give one type for each parameter")
    program = compiler.translate(function, parameters, with_result(settings.options, result))
    if program.runtime.copied:
        message = f"a ufunc or cfunc cannot use a global {program.runtime.copied[0][1]}"
        raise refusal(function, message, "make it a tuple or an array")
    if result is not None and not (isinstance(program.result, types.Number) or program.result is types.NEVER):
        raise refusal(
            function, f"the function gives {program.result}, not {result}", "return a number on every path"
        )
    return program


def start_body(program: Program) -> Writer:
    """The function that `run_body` runs. Its one parameter is the data that it is given."""
    write = Writer(program.module, "jitney.body", VOID, PTR)
    write.function.linkage = "internal"
    return write


def run_body(write: Writer, data: Value, caller_looks: bool) -> None:
    """`caller_looks` says whether the caller will notice a Python exception that is left set."""
    body, unit = write.module.globals["jitney.body"], outside(write.module, "jitney.unit")
    write.c("jitney.run_foreign", VOID, body, data, unit, word(caller_looks))
