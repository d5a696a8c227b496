"""Giving a foreign caller's code its address, from the cache if that has it."""

from __future__ import annotations

from jitney.collector import PausedCollector
from jitney.frontend.python.runtime.unit import Unit
from jitney.link.memory import LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FunctionType

    from jitney.dispatch.guards import Guards
    from jitney.dispatch.settings import Settings
    from jitney.frontend.python.compiler import Program
    from jitney.frontend.python.runtime.unit import Compiled

_units: list[Unit] = []


def link(
    function: FunctionType, settings: Settings, purpose: str, make_program: Callable[[], Program]
) -> int:
    """The address of the program's `jitney.entry`. `purpose` must tell it from all other programs of the function."""

    def compile() -> tuple[Compiled, Guards]:
        from jitney.dispatch.compiling import compile_program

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
