"""From a function and its argument types to native code."""

from __future__ import annotations

from jitney import targets
from jitney.dispatch.guards import MISSING, ArrayGuard, Guard, function_guards
from jitney.frontend.python import compiler, source
from jitney.frontend.python.runtime.counts import cancel_counts
from jitney.frontend.python.runtime.entry import Entry
from jitney.frontend.python.runtime.unit import Compiled
from jitney.ir.module import Function
from jitney.opt.driver import Optimizer
from jitney.targets.compile import compile_object, optimized_closure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FunctionType

    from jitney.dispatch.guards import Guards
    from jitney.dispatch.settings import Settings
    from jitney.errors import CompileError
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
    program = compiler.translate(function, types, options)
    cancel_counts(program.module)
    return program


def compile_program(program: Program, level: int) -> tuple[Compiled, Guards]:
    """Compile a program that has been given its `jitney.entry`."""
    module, sites = program.module, program.sites
    machine = targets.machine()
    definitions = list(optimized_closure(Optimizer(module, machine, level), [module.globals["jitney.entry"]]))
    code = compile_object(module, definitions, machine, level)
    frame_size = max(int(each.attributes["frame-size"]) for each in definitions if isinstance(each, Function))
    compiled = Compiled(code, program.runtime.objects, lambda: sites, frame_size)
    compiled.copied = program.runtime.copied
    guards: Guards = [
        Guard(holder, name, MISSING if value is source.MISSING else value)
        for holder, name, value in program.guards
    ]
    for function in program.functions:
        guards += function_guards(function)
    return compiled, guards + [ArrayGuard(array) for array in program.runtime.shared]


def compile_call(
    function: FunctionType, types: tuple[PyType, ...], settings: Settings
) -> tuple[Compiled, Guards]:
    """Compile a function to be called through a gate."""
    program = translate(function, types, settings)
    entry = Entry(program, types, settings.nogil)
    compiled, guards = compile_program(program, settings.level)
    compiled.views, compiled.packing = entry.views, entry.packing
    return compiled, guards
