"""The objects for one module: from the cache if they are there, and else from the compiler.

Nothing here imports the compiler until the cache has missed.
"""

from __future__ import annotations

import os
from time import perf_counter

from jitney.ir.module import Function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from jitney.engine.session import Session
    from jitney.ir.module import Global, Module
    from jitney.object.model import ObjectFile
    from jitney.opt.driver import Optimizer

_COMPILER_SETTINGS = ("JITNEY_SKIP_PASSES", "JITNEY_STRESS")


class Monitor:
    """Counts an engine's work. A subclass can show it as it goes."""

    def __init__(self) -> None:
        self.functions_compiled = 0
        self.cache_hits = 0
        self.cache_misses = 0
        self.code_bytes = 0
        self.compile_seconds = 0.0

    def compiling(self, function: Function, waiting: int) -> None:
        """A function's turn has come, and `waiting` more belong to the same object."""
        self.functions_compiled += 1

    def compiled(self, seconds: float) -> None:
        """An object is complete, or has failed."""
        self.compile_seconds += seconds


class Builds:
    def __init__(self, session: Session, module: Module, source: bytes | None) -> None:
        self.session = session
        self.module = module
        self._source = source
        self._module_key = ""
        self._opaque: set[Function] = set()
        self._optimizers: dict[int, Optimizer] = {}

    def compile(self, definitions: Sequence[Global], level: int) -> ObjectFile:
        opaque = sorted(function.name for function in self._opaque)
        description = repr((level, [symbol.name for symbol in definitions], opaque))
        return self._cached(description, lambda: self._compile(definitions, level))

    def assembly(self) -> ObjectFile:
        """The module's own assembly text, assembled."""

        def assemble() -> ObjectFile:
            from jitney.targets.compile import compile_object

            return compile_object(self.module, [], self.session.machine, 0, assembly=True)

        return self._cached("assembly", assemble)

    def make_opaque(self, function: Function) -> bool:
        """Keep the optimizer from looking into a function from now on. Returns whether that is news."""
        if function in self._opaque:
            return False
        self._opaque.add(function)
        self._optimizers.clear()
        return True

    def _cached(self, description: str, build: Callable[[], ObjectFile]) -> ObjectFile:
        cache, monitor = self.session.cache, self.session.monitor
        if cache is None:
            return build()
        from jitney.object.packing import pack_object, unpack_object

        key = self._key(description)
        data = cache.get(key)
        if data is None:
            monitor.cache_misses += 1
            obj = build()
            cache.put(key, pack_object(obj))
        else:
            monitor.cache_hits += 1
            obj = unpack_object(data)
            obj.name = self.module.name
        return obj

    def _key(self, description: str) -> str:
        from jitney.engine.cache import machine_key, make_key

        if not self._module_key:
            settings = [os.environ.get(name, "") for name in _COMPILER_SETTINGS]
            content = str(self.module) if self._source is None else self._source
            self._module_key = make_key(content, machine_key(self.session.machine), *settings)
        return make_key(self._module_key, description)

    def _compile(self, definitions: Sequence[Global], level: int) -> ObjectFile:
        from jitney.engine.compiler import compile_definitions
        from jitney.opt.driver import Optimizer

        machine, monitor = self.session.machine, self.session.monitor
        if level not in self._optimizers:
            self._optimizers[level] = Optimizer(self.module, machine, level)
            self._optimizers[level].opaque.update(self._opaque)
        waiting = sum(isinstance(symbol, Function) for symbol in definitions)

        def watch(function: Function) -> None:
            nonlocal waiting
            waiting -= 1
            monitor.compiling(function, waiting)

        started = perf_counter()
        try:
            return compile_definitions(
                self.module,
                definitions,
                machine,
                level,
                shared_names=True,
                optimizer=self._optimizers[level],
                watch=watch,
            )
        finally:
            monitor.compiled(perf_counter() - started)
