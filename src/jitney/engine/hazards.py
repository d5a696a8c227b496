"""The places where a program must not stop to compile, and what the engine does about each.

A signal handler may have interrupted `malloc`, or the compiler itself. A forked child may have lost the
thread that held Python's lock. The destructor of a thread-local object may run after the engine has closed.
A thread that the program started has no Python caller to take an error.
"""

from __future__ import annotations

from jitney import targets
from jitney.errors import Error
from jitney.ir.module import Function
from jitney.ir.types import I32, PTR, VOID
from jitney.targets.linking import CALL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.engine.entries import Entry
    from jitney.engine.session import Session
    from jitney.engine.units import Unit
    from jitney.link.image import Image

_SIGNAL_SETTERS = frozenset(["signal", "sigaction", "sigset", "bsd_signal", "sysv_signal", "__sysv_signal"])
_HANDLER_PARAMETERS = ((I32,), (I32, PTR, PTR))
_THREAD_STARTERS = ("pthread_create", "thrd_create", "_ZNSt6thread15_M_start_thread")
_THREAD_DESTRUCTOR_SETTERS = ("__cxa_thread_atexit", "__cxa_thread_atexit_impl")


class Hazards:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.immortal: set[Unit] = (
            set()
        )  # the C library holds their destructors, and cannot be made to forget
        self._sets_handlers = False
        self._handlers: list[Entry] = []

    def added(self, unit: Unit) -> None:
        self._sets_handlers = self._sets_handlers or not _SIGNAL_SETTERS.isdisjoint(unit.required_names())

    def needs_all_code(self, unit: Unit) -> bool:
        """Whether a symbol might be found missing on a thread of the unit's own, with no caller to tell."""
        if not self.session.host.has_caller or self.session.interpreter:
            return False
        return (
            any(name.startswith(_THREAD_STARTERS) for name in unit.required_names()) and unit.lacks_symbols()
        )

    def substitute(self, name: str, unit: Unit) -> int | None:
        """The address to use for one of the process's functions, if it is not to be the real one."""
        if name in _THREAD_DESTRUCTOR_SETTERS:
            self.immortal.add(unit)
        return self.session.host.safe_fork() if name == "fork" else None

    def linked(self, unit: Unit, image: Image) -> None:
        """Note the functions that could be signal handlers, and whose address this image takes."""
        if not self._sets_handlers or self.session.interpreter:
            return
        rules = targets.part(image.obj.arch, "relocations").RULES
        for section in image.addresses:
            for relocation in section.relocations:
                binding = rules[relocation.kind].operand != CALL and unit.binding(relocation.symbol.name)
                if binding and binding.entry and binding.chosen and _is_like_handler(binding.chosen.symbol):
                    self._handlers.append(binding.entry)

    def settle(self) -> None:
        """Compile what must be ready before any more code runs."""
        while self._handlers:
            handlers, self._handlers = self._handlers, []
            self.complete(handlers, tolerant=True)

    def complete(self, entries: Iterable[Entry], tolerant: bool = False) -> None:
        """Give final code to these functions and to all that they call directly."""
        session = self.session
        waiting = list(entries)
        seen = set(waiting)
        for entry in waiting:
            try:
                session.locator.resolve(entry, final=True)
            except Error:
                if not tolerant:
                    raise
                continue  # it is reported if it is ever called
            definition = entry.binding.chosen
            if definition and definition.image and definition.image not in definition.unit.images:
                callees = [session.entries.by_address.get(site.target) for site in definition.image.calls]
                fresh = [callee for callee in dict.fromkeys(callees) if callee and callee not in seen]
                waiting += fresh
                seen.update(fresh)

    def complete_all(self) -> None:
        """Leave no entry that could lead to the compiler."""
        done: set[Entry] = set()
        while waiting := [entry for entry in self.session.entries.by_address.values() if entry not in done]:
            done.update(waiting)
            self.complete(waiting, tolerant=True)


def _is_like_handler(symbol: object) -> bool:
    if not isinstance(symbol, Function):
        return False
    return symbol.signature.result is VOID and symbol.signature.params in _HANDLER_PARAMETERS
