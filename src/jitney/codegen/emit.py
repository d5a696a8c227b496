"""The way from IR to a streamer: legalize, prepare, select, allocate, lay out, write."""

from __future__ import annotations

import os

from jitney.codegen.layout import lay_out
from jitney.codegen.legalize.driver import legalize
from jitney.codegen.prepare import prepare
from jitney.codegen.regalloc.allocator import allocate_registers
from jitney.codegen.symbols import Symbols
from jitney.ir.clone import copy_function
from jitney.ir.module import Alias, Function, Variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from jitney.codegen.backend import Backend
    from jitney.ir.module import Global
    from jitney.mc.streamer import Streamer


def emit_definitions(
    streamer: Streamer,
    backend_for: Callable[[Function], Backend],
    definitions: Iterable[Global],
    level: int,
    *,
    shared_names: bool = False,
    annotate: bool = False,
) -> Symbols:
    """A function that is a private copy is used up. With `annotate`, comments give the source lines."""
    symbols = Symbols(streamer, shared_names)
    for symbol in definitions:
        if isinstance(symbol, Function):
            is_original = symbol.module.globals.get(symbol.name) is symbol
            _emit_function(
                symbols,
                backend_for(symbol),
                copy_function(symbol) if is_original else symbol,
                level,
                annotate,
            )
        elif isinstance(symbol, Variable | Alias):
            from jitney.codegen import data

            if isinstance(symbol, Variable):
                data.write_variable(symbols, symbol)
            else:
                data.write_alias(symbols, symbol)
    symbols.finish()
    return symbols


def _emit_function(
    symbols: Symbols, backend: Backend, function: Function, level: int, annotate: bool
) -> None:
    stress = os.environ.get("JITNEY_STRESS", "")
    legalize(function, backend.legality)
    prepare(function, level)
    code = backend.selector(function, symbols).run()
    if "registers" in stress:
        code.units = backend.few_units
    allocate_registers(code, backend)
    if "verify" in stress:
        from jitney.codegen.regalloc.checker import check_allocation

        check_allocation(code, backend)
    lay_out(code, backend, level)
    backend.writer(code, symbols).write(level, annotate)
