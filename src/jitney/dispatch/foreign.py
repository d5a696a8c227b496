"""Compiling a function for a caller that is not Python: NumPy's ufunc machinery, or a C library.

Such a caller keeps a bare address for as long as it likes, so the code is never freed. It also passes no gate:
globals keep the values that they had when the code was compiled.
"""

from __future__ import annotations

from jitney.collector import PausedCollector
from jitney.dispatch.compiling import compile_program, refusal
from jitney.dispatch.signatures import with_result
from jitney.engine.calls.writer import Writer, outside, word
from jitney.frontend.python import compiler, types
from jitney.frontend.python.runtime.unit import Unit
from jitney.ir.types import PTR, VOID
from jitney.link.memory import LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import FunctionType

    from jitney.dispatch.guards import Guards
    from jitney.dispatch.settings import Settings
    from jitney.frontend.python.compiler import Program
    from jitney.frontend.python.runtime.unit import Compiled
    from jitney.frontend.python.types import Number, PyType
    from jitney.ir.values import Value

_units: list[Unit] = []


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


def link(
    function: FunctionType, settings: Settings, purpose: str, make_program: Callable[[], Program]
) -> int:
    """The address of the program's `jitney.entry`. `purpose` must tell it from all other programs of the function."""

    def compile() -> tuple[Compiled, Guards]:
        return compile_program(make_program(), settings.level)

    with LOCK, PausedCollector():
        store = settings.open_store()
        if store is None:
            compiled, _ = compile()
        else:
            from jitney.dispatch.caching import cached

            compiled, _ = cached(function, (), settings, store, compile, purpose)
        _units.append(Unit(function.__qualname__, compiled, store))
        return _units[-1].entry


def start_body(program: Program) -> Writer:
    """The function that `run_body` runs. Its one parameter is the data that it is given."""
    write = Writer(program.module, "jitney.body", VOID, PTR)
    write.function.linkage = "internal"
    return write


def run_body(write: Writer, data: Value, caller_looks: bool) -> None:
    """`caller_looks` says whether the caller will notice a Python exception that is left set."""
    body, unit = write.module.globals["jitney.body"], outside(write.module, "jitney.unit")
    write.c("jitney.run_foreign", VOID, body, data, unit, word(caller_looks))
