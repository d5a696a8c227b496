"""Constructors and destructors.

Destructors are handed to the C library's `__cxa_atexit`, under their unit's own handle. It then keeps them in
the right order with the program's `atexit` handlers, whether the process exits or one unit is removed.
Constructors get `argc`, `argv` and `envp`, as from glibc.

These methods run users' code, which may wait for a thread that needs the compiler. Call them without LOCK.
"""

from __future__ import annotations

import os
import sys

from jitney import targets
from jitney.ir.attributes import Signature
from jitney.ir.types import I32, I64, PTR, VOID
from jitney.link.memory import LOCK
from jitney.object.model import FINI_ARRAY, INIT_ARRAY, PREINIT_ARRAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.engine.session import Session
    from jitney.engine.units import Unit

_CONSTRUCTOR = Signature(VOID, [I32, PTR, PTR])


class Lifetimes:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.host = session.host
        self.memory = session.memory
        self.arguments = [os.fsencode(argument) for argument in sys.orig_argv]  # the program's
        self._argument_vector = 0
        self.waiting: list[Unit] = []  # finalized, but their constructors have not run
        self._started: dict[Unit, None] = {}  # in the order of their constructors
        self._unfinished: list[tuple[Unit, int]] = []  # a constructor that raised, and those after it

    def initialize(self) -> None:
        """Run the constructors of the units that were finalized since the last time.

        If one raises, the next time begins with it, so that no code runs on half-made variables.
        """
        with self.host.initializing:
            if self._unfinished:
                constructors, self._unfinished = self._unfinished, []
                self._construct(constructors)
            while self.waiting:
                with LOCK:
                    units, self.waiting = self.waiting, []
                    listed = [(unit, *function) for unit in units for function in unit.listed_functions()]
                    constructors = _in_order(listed, PREINIT_ARRAY) + _in_order(listed, INIT_ARRAY)
                    constructors = [(unit, self._starter(unit, address)) for unit, address in constructors]
                    endings = [
                        (_from_this_system(unit, address), unit.linker.tables.origin())
                        for unit, address in _in_order(listed, FINI_ARRAY)
                    ]
                    self._started.update(dict.fromkeys(units))
                    self.memory.finalize()
                # Destructors are registered first, and so run after whatever the program registers.
                for destructor, handle in endings:
                    self.memory.call(self.host.c_function("__cxa_atexit"), destructor, 0, handle)
                self._construct(constructors)

    def _starter(self, unit: Unit, constructor: int) -> int:
        """What to run for a constructor. Compiled code is run with one integer, so a stub brings the three."""
        if unit.is_for_windows or self.session.interpreter:
            return _from_this_system(unit, constructor)
        stubs = targets.part(unit.linker.arch, "stubs")
        return unit.linker.tables.code(stubs.forwarder(constructor, 0, after=self._start_arguments()))

    def _start_arguments(self) -> list[int]:
        self._argument_vector = self._argument_vector or self.host.argument_vector(self.arguments)
        environment = int.from_bytes(self.memory.read(self.host.c_function("environ"), 8), "little")
        return [len(self.arguments), self._argument_vector, environment]

    def _construct(self, constructors: list[tuple[Unit, int]]) -> None:
        for index, (_, address) in enumerate(constructors):
            try:
                if self.session.interpreter:
                    self.session.interpreter.call(address, _CONSTRUCTOR, self._start_arguments())
                else:
                    self.host.runner(address)(0)
            except BaseException:
                self._unfinished += constructors[index:]
                raise

    def forget(self, unit: Unit) -> None:
        self._started.pop(unit, None)
        self.waiting = [other for other in self.waiting if other is not unit]
        self._unfinished = [constructor for constructor in self._unfinished if constructor[0] is not unit]

    def initialize_if_needed(self) -> None:
        """For use from running code, which must not wait for a constructor that may be waiting for it."""
        if self.waiting:
            self.initialize()

    def finish_all(self) -> None:
        """Finish the units, last started first."""
        self.finish(reversed(list(self._started)))
        # A destructor may have called a unit that was done, and so given that more to do.
        self.finish(reversed(list(self.session.units)))

    def finish(self, units: Iterable[Unit]) -> None:
        """Run these units' destructors and `atexit` handlers."""
        for unit in units:
            if unit.linker.tables.has_origin and self.host.is_alive():
                self._run(self.host.c_function("__cxa_finalize"), unit.linker.tables.origin())

    def _run(self, address: int, argument: int) -> None:
        if self.session.interpreter:
            self.session.interpreter.call(address, Signature(VOID, [I64]), [argument])
        else:
            self.host.runner(address)(argument)


def _from_this_system(unit: Unit, function: int) -> int:
    """Where System V code can call one of the unit's functions that take no arguments."""
    if not unit.is_for_windows:
        return function
    return unit.linker.tables.code(targets.part(unit.linker.arch, "foreign").windows_caller(function))


def _in_order(listed: list[tuple[Unit, int, int, int]], wanted: int) -> list[tuple[Unit, int]]:
    """The functions of one kind of array. As in a static linker, priorities count across units."""
    by_priority = sorted(listed, key=lambda function: function[2])
    return [(unit, address) for unit, kind, _, address in by_priority if kind == wanted]
