"""The interpreter's place in an engine.

Variables are linked and functions have entries as in the other kinds, so names, pointers and lifetimes behave
alike. The interpreter asks which function is behind an entry instead of jumping to it; only native code, such
as `qsort`, ever goes through one.
"""

from __future__ import annotations

from jitney.engine.calls.signatures import convention
from jitney.engine.calls.values import GenericCaller, act_on_bits
from jitney.engine.interpreter.machine import Interpreter
from jitney.engine.modules import ModuleUnit
from jitney.errors import LinkError
from jitney.ir.module import Function
from jitney.link.memory import LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.engine.session import Session
    from jitney.engine.units import Unit
    from jitney.ir.attributes import Signature
    from jitney.ir.module import Global, Module


class Interpreting:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.machine = Interpreter(self, fused=session.machine.has_fma)
        self._units: dict[Module, ModuleUnit] = {}

    def added(self, unit: Unit) -> None:
        if isinstance(unit, ModuleUnit):
            if unit.module in self._units:
                hint = "remove it first, or parse it again"
                raise LinkError("the interpreter has this module already", file=unit.name, hint=hint)
            self._units[unit.module] = unit

    def removed(self, unit: Unit) -> None:
        if isinstance(unit, ModuleUnit):
            del self._units[unit.module]
            self.machine.forget(unit.module.functions())

    def running_units(self) -> list[Unit]:
        """Those with a function under way on this thread."""
        return [self._units[module] for module in self.machine.running_modules()]

    def address(self, symbol: Global, user: Function) -> int:
        unit = self._units[user.module]
        with LOCK:
            address = self.session.locator.plain_address(unit.address_of(symbol, user.name), unit)
            self.session.memory.finalize()
        self.session.lifetimes.initialize_if_needed()
        return address

    def function_at(self, address: int) -> Function | Callable[..., Any] | None:
        entry = self.session.entries.by_address.get(address)
        if entry is None:
            return None
        if not entry.binding.definitions and entry.binding in self.session.outside.actions:
            declaration, action = self.session.outside.actions[entry.binding]
            return lambda *arguments: act_on_bits(declaration, action, arguments)
        definition = self.session.locator.ready_definition(entry.binding)
        return definition.symbol if isinstance(definition.symbol, Function) else None

    def make_callable(self, function: Function, address: int) -> Callable[..., Any]:
        return _InterpretedCaller(self, function, address)

    def call(self, address: int, signature: Signature, arguments: list[Any], convention: int = 0) -> Any:
        """Call whatever is at an address. Arguments and result are bits."""
        return self.machine.call_address(address, signature, arguments, convention)


class _InterpretedCaller(GenericCaller):
    def __init__(self, interpreting: Interpreting, function: Function, address: int) -> None:
        super().__init__(function, address, interpreting.session.host.pointers)
        self._interpreting = interpreting

    def call(self, signature: Signature, arguments: list[Any]) -> Any:
        return self._interpreting.call(self.address, signature, arguments, convention(self.function))
