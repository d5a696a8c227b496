"""From IR to an object: optimize each function, then generate code."""

from __future__ import annotations

from jitney.collector import PausedCollector
from jitney.ir.module import Function
from jitney.opt.driver import Optimizer
from jitney.targets.compile import compile_object, machine_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from jitney.ir.module import Global, Module
    from jitney.machine import Machine
    from jitney.object.model import ObjectFile


def compile_definitions(
    module: Module,
    definitions: Iterable[Global],
    machine: Machine,
    level: int,
    *,
    shared_names: bool = False,
    optimizer: Optimizer | None = None,
    watch: Callable[[Function], None] | None = None,
) -> ObjectFile:
    """Compile some of a module's functions and variables. The object refers to all else by name.

    `shared_names` lets other objects refer to the module's private names. An `optimizer` that is kept between
    calls remembers its work on callees. `watch` is told of each function as its turn comes.
    """
    optimizer = optimizer or Optimizer(module, machine, level)

    def optimized(symbol: Global) -> Global:
        if not isinstance(symbol, Function):
            return symbol
        if watch:
            watch(symbol)
        return optimizer.optimized(symbol, machine_for(symbol, machine))

    with PausedCollector():
        return compile_object(module, map(optimized, definitions), machine, level, shared_names=shared_names)
