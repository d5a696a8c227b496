"""From a function and its argument types to a version."""

from __future__ import annotations

from jitney import targets
from jitney.dispatch.guards import MISSING, ArrayGuard, Guard, function_guards
from jitney.dispatch.version import Version
from jitney.engine.compiler import compile_definitions
from jitney.errors import CompileError
from jitney.frontend.python import compiler, source
from jitney.frontend.python.runtime.entry import Entry
from jitney.frontend.python.runtime.unit import Compiled, Unit
from jitney.ir import flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import FunctionType

    from jitney.dispatch.settings import Settings
    from jitney.engine.cache import Store
    from jitney.frontend.python.compiler import Program
    from jitney.frontend.python.types import PyType


def refusal(function: FunctionType, message: str, hint: str) -> CompileError:
    found = source.source_of(function)
    return found.error(found.node, message, hint)


def translate(function: FunctionType, types: tuple[PyType, ...], settings: Settings) -> Program:
    options = settings.options
    if settings.signatures:
        from jitney.dispatch.signatures import choose

        types, options = choose(function, settings.signatures, types, options)
    return compiler.translate(function, types, options)


def guards_of(program: Program) -> list[Guard | ArrayGuard]:
    guards: list[Guard | ArrayGuard] = [
        Guard(holder, name, MISSING if value is source.MISSING else value)
        for holder, name, value in program.guards
        if not (isinstance(holder, dict) and _is_ours(holder))
    ]
    for function in program.functions:
        if not _is_ours(function.__globals__):
            guards += function_guards(function)
    return guards + [ArrayGuard(array) for array in program.runtime.shared]


def _is_ours(namespace: dict[str, object]) -> bool:
    """Nobody rebinds the globals of the routines that jitney has written in Python."""
    return str(namespace.get("__name__")).startswith("jitney.")


def compile_program(program: Program, level: int) -> Compiled:
    """Compile a program that has been given its `jitney.entry`."""
    module, sites = program.module, program.sites
    code = compile_definitions(module, [module.globals["jitney.entry"]], targets.machine(), level)
    compiled = Compiled(code, program.runtime.objects, lambda: sites)
    compiled.frame_size = 1024
    compiled.copied = program.runtime.copied
    return compiled


def compile_version(
    function: FunctionType, types: tuple[PyType, ...], settings: Settings, store: Store | None
) -> Version:
    program = translate(function, types, settings)
    entry = Entry(program, types, settings.nogil)
    compiled = compile_program(program, settings.level)
    compiled.views, compiled.packing = entry.views, entry.packing
    return Version(types, Unit(function.__qualname__, compiled, store), guards_of(program), store)
