"""Compiling only as much of a module as some of its functions still need once they are optimized."""

from __future__ import annotations

import gc

from jitney import targets
from jitney.ir import ops
from jitney.ir.module import Function, Variable
from jitney.opt.driver import Optimizer
from jitney.targets.compile import compile_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from jitney.ir.module import Global, Module
    from jitney.object.model import ObjectFile


class PausedCollector:
    """The IR is full of cycles, which the garbage collector would scan again and again as it grows."""

    def __enter__(self) -> None:
        self.was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *error: object) -> None:
        if self.was_enabled:
            gc.enable()


def reachable(optimizer: Optimizer, roots: Iterable[Global]) -> Iterator[Global]:
    """The roots and all that they use, functions as optimized copies."""
    found = dict.fromkeys(roots)
    pending = list(found)
    for symbol in pending:
        used: list[Global] = []
        if isinstance(symbol, Function):
            symbol = optimizer.optimized(symbol)
            instructions = [value for block in symbol.blocks for value in (*block.phis, *block.values)]
            used = [arg for value in instructions for arg in value.args if arg.op is ops.GLOBAL]  # type: ignore[misc]
        elif isinstance(symbol, Variable):
            used = [reference.target for reference in symbol.references]
        for other in used:
            if other not in found and other.is_defined:
                found[other] = None
                pending.append(other)
        yield symbol


def compile_roots(module: Module, roots: Iterable[Global], level: int) -> tuple[ObjectFile, int]:
    """Gives the code, and the size of the largest stack frame in it."""
    machine = targets.machine()
    with PausedCollector():
        definitions = list(reachable(Optimizer(module, machine, level), roots))
        functions = [symbol for symbol in definitions if isinstance(symbol, Function)]
        code = compile_object(module, definitions, machine, level)
    return code, max(int(function.attributes.get("frame-size", 1024)) for function in functions)
