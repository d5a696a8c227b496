"""Compiling only as much of a module as some of its functions still need once they are optimized."""

from __future__ import annotations

import gc

from jitney import targets
from jitney.ir.module import Function
from jitney.opt.driver import Optimizer
from jitney.targets.compile import compile_object, optimized_closure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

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


def compile_roots(module: Module, roots: Iterable[Global], level: int) -> tuple[ObjectFile, int]:
    """Gives the code, and the size of the largest stack frame in it."""
    machine = targets.machine()
    with PausedCollector():
        definitions = list(optimized_closure(Optimizer(module, machine, level), roots))
        functions = [symbol for symbol in definitions if isinstance(symbol, Function)]
        code = compile_object(module, definitions, machine, level)
    return code, max(int(function.attributes["frame-size"]) for function in functions)
