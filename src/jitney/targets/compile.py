"""Generate code for a machine: pick its backend, and run the shared code generator into a streamer."""

from __future__ import annotations

from jitney import targets
from jitney.codegen.emit import emit_definitions
from jitney.ir.module import Function, references
from jitney.mc.object_streamer import ObjectStreamer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from jitney.codegen.backend import Backend
    from jitney.codegen.symbols import Symbols
    from jitney.ir.module import Global, Module
    from jitney.machine import Machine
    from jitney.mc.streamer import Streamer
    from jitney.object.model import ObjectFile
    from jitney.opt.driver import Optimizer

_backends: dict[Machine, Backend] = {}


def backend(machine: Machine) -> Backend:
    if machine not in _backends:
        _backends[machine] = targets.part(machine.arch, "lower.backend").BACKEND(machine)
    return _backends[machine]


def machine_for(function: Function, machine: Machine) -> Machine:
    """The machine with the features that the function was written for added, such as for its intrinsics."""
    wanted = function.attributes.get("target-features")
    if not wanted:
        return machine
    return targets.with_features(machine, ",".join(name for name in wanted.split(",") if name[:1] == "+"))


def optimized_closure(optimizer: Optimizer, roots: Iterable[Global], follow: bool = True) -> Iterator[Global]:
    """The defined roots, functions as optimized copies; and with `follow`, all that these then still use."""
    found = dict.fromkeys(roots)
    pending = list(found)
    for symbol in pending:
        if symbol.is_defined:
            if isinstance(symbol, Function):
                symbol = optimizer.optimized(symbol, machine_for(symbol, optimizer.machine))
            for other in references(symbol) if follow else ():
                if other not in found:
                    found[other] = None
                    pending.append(other)
            yield symbol


def compile_object(
    module: Module,
    definitions: Iterable[Global],
    machine: Machine,
    level: int,
    *,
    shared_names: bool = False,
    assembly: bool = False,
    whole: bool = False,
) -> ObjectFile:
    """An object that defines the given symbols and refers to all others by name.

    `shared_names` makes local symbols global, so that the module can be linked from several objects.
    `assembly` adds the module's own assembly text, and `whole` that and its lists of constructors too.
    """
    streamer = ObjectStreamer(backend(machine).isa, module.name)
    symbols = emit_definitions(streamer, _chooser(machine), definitions, level, shared_names=shared_names)
    _emit_rest(symbols, module, assembly or whole, whole)
    return streamer.finish()


def compile_text(
    module: Module,
    definitions: Iterable[Global],
    machine: Machine,
    level: int,
    *,
    whole: bool = False,
    annotate: bool = False,
    variant: str = "",
) -> str:
    """As `compile_object`, but assembly text. `annotate` adds a `file:line` comment where the line changes."""
    from jitney.mc.text_streamer import TextStreamer

    streamer = TextStreamer(backend(machine).isa, variant)
    symbols = emit_definitions(streamer, _chooser(machine), definitions, level, annotate=annotate)
    _emit_rest(symbols, module, whole, whole)
    return streamer.finish()


def _chooser(machine: Machine) -> Callable[[Function], Backend]:
    return lambda function: backend(machine_for(function, machine))


def _emit_rest(symbols: Symbols, module: Module, assembly: bool, whole: bool) -> None:
    streamer: Streamer = symbols.streamer
    if assembly and module.assembly:
        from jitney.codegen.inline_asm import assemble_into

        streamer.section(".text")
        assemble_into(symbols, module.assembly, module, 0)
    if whole:
        from jitney.codegen.data import write_function_list

        write_function_list(symbols, ".init_array", module.constructors)
        write_function_list(symbols, ".fini_array", module.destructors)
        streamer.section(".note.GNU-stack")
