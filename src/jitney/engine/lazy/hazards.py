"""The places where a program must not stop to compile, and what the engine does about each.

A signal handler may have interrupted `malloc`, or the compiler itself. A forked child may have lost the
thread that held Python's lock. The destructor of a thread-local object may run after the engine has closed.
A thread that the program started has no Python caller to take an error. A coroutine's stack, or a small
thread's, has no room for the compiler, and a thread that is cancelled in it would never release its lock.
"""

from __future__ import annotations

from jitney import libc, targets
from jitney.errors import Error
from jitney.ir.module import Function
from jitney.ir.types import I32, PTR, VOID
from jitney.targets.linking import CALL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.engine.lazy.entries import Entry
    from jitney.engine.session import Session
    from jitney.engine.symbols import Definition
    from jitney.engine.units import Unit
    from jitney.link.image import Image

_SIGNAL_SETTERS = frozenset(["signal", "sigaction", "sigset", "bsd_signal", "sysv_signal", "__sysv_signal"])
_HANDLER_PARAMETERS = ((I32,), (I32, PTR, PTR))
_THREAD_STARTERS = ("pthread_create", "thrd_create", "_ZNSt6thread15_M_start_thread")
_THREAD_DESTRUCTOR_SETTERS = ("__cxa_thread_atexit", "__cxa_thread_atexit_impl")
# Once code that calls one of these is linked, all that it can reach is compiled.
_ENEMIES_OF_LAZINESS = frozenset(["makecontext", "pthread_attr_setstack", "clone", "pthread_cancel"])
_HAVE_STAND_INS = ("fork", "pthread_attr_setstacksize")


class Hazards:
    def __init__(self, session: Session) -> None:
        self.session = session
        # The C library holds these units' destructors, and cannot be made to forget them.
        self.immortal: set[Unit] = set()
        self.sets_handlers = False
        self._sets_stack_sizes = False
        self._is_eager = False
        self._starts_threads = False
        self._handlers: list[Entry] = []
        self._thread_bodies: dict[
            Image, list[Entry]
        ] = {}  # for each image that names one, or starts a thread

    def added(self, unit: Unit) -> None:
        names = unit.required_names()
        self.sets_handlers = self.sets_handlers or not _SIGNAL_SETTERS.isdisjoint(names)
        if self.session.host.has_caller and _has_thread_starter(names):
            self._starts_threads = not self.session.interpreter

    def needs_all_code(self, unit: Unit) -> bool:
        """Whether a symbol might be found missing on a thread of the unit's own, with no caller to tell."""
        return self._starts_threads and _has_thread_starter(unit.required_names()) and unit.lacks_symbols()

    def substitute(self, name: str, unit: Unit) -> int | None:
        """The address to use for one of the process's functions, if it is not to be the real one."""
        if name in _THREAD_DESTRUCTOR_SETTERS:
            self.immortal.add(unit)
        self._is_eager |= name in _ENEMIES_OF_LAZINESS and not self.session.interpreter
        self._sets_stack_sizes |= name == "pthread_attr_setstacksize"
        if name not in _HAVE_STAND_INS or self.session.host.is_remote:  # there, nothing is lazy
            return None
        from jitney.engine.lazy.stand_ins import STAND_INS

        return libc.address_of(STAND_INS[name])

    def expect_small_stack(self) -> None:
        """Some code is making a thread with a small stack, and it may be this session's."""
        if self._sets_stack_sizes and not self._is_eager and not self.session.interpreter:
            self._is_eager = True
            self.settle()

    def linked(self, unit: Unit, image: Image) -> None:
        """Note the functions whose address this image takes, if they could be signal handlers or threads."""
        if not (self.sets_handlers or self._starts_threads) or self.session.interpreter:
            return
        rules = targets.part(image.obj.arch, "relocations").RULES
        relocations = [relocation for section in image.addresses for relocation in section.relocations]
        taken = [unit.binding(r.symbol.name) for r in relocations if rules[r.kind].operand != CALL]
        functions = {b.entry: b.chosen.symbol for b in taken if b and b.entry and b.chosen}
        if self.sets_handlers:
            self._handlers += [entry for entry, symbol in functions.items() if _is_like_handler(symbol)]
        bodies = [entry for entry, symbol in functions.items() if _is_like_thread(symbol)]
        if self._starts_threads and (bodies or _has_thread_starter(r.symbol.name for r in relocations)):
            self._thread_bodies[image] = bodies
            image.cleanups.append(lambda: self._forget(image))

    def _forget(self, image: Image) -> None:
        self._thread_bodies.pop(image, None)

    def before_running(self, definition: Definition) -> None:
        """Compile what a function may start as a thread, while there is still a caller to take an error."""
        image = definition.image
        if image is None or image not in self._thread_bodies or image in definition.unit.images:
            return
        own = self._thread_bodies.pop(image)  # the thread may lead back to this function
        in_data = [entry for data in definition.unit.images for entry in self._thread_bodies.get(data, ())]
        try:
            self.complete([entry for entry in (*own, *in_data) if entry.binding.chosen])
        except BaseException:
            self._thread_bodies[image] = own
            raise

    def settle(self) -> None:
        """Compile what must be ready before any more code runs."""
        if self._is_eager:
            self.complete_all()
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


def _has_thread_starter(names: Iterable[str]) -> bool:
    return any(name.startswith(_THREAD_STARTERS) for name in names)


def _is_like_handler(symbol: object) -> bool:
    if not isinstance(symbol, Function):
        return False
    return symbol.signature.result is VOID and symbol.signature.params in _HANDLER_PARAMETERS


def _is_like_thread(symbol: object) -> bool:
    """Whether `pthread_create`, `thrd_create` or `std::thread` could begin with it."""
    if not isinstance(symbol, Function) or symbol.signature.params != (PTR,):
        return False
    return symbol.signature.result in (PTR, I32) or symbol.name.endswith("_M_runEv")
