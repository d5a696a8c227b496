"""The state of an engine: its units and their names.

A unit is finalized when something in it is first needed, together with all units that define a name that it
mentions. Whether a name is ever used does not matter, so constructors run at the same moment in every kind.

Callers hold LOCK.
"""

from __future__ import annotations

from jitney.engine.builds import Monitor
from jitney.engine.callables import Callables
from jitney.engine.lazy.entries import EntryTable
from jitney.engine.lazy.hazards import Hazards
from jitney.engine.lazy.locator import Locator
from jitney.engine.lifetimes import Lifetimes
from jitney.engine.modules import ModuleUnit
from jitney.engine.outside import Outside
from jitney.engine.symbols import PRIVATE, REPLACEMENT, STRONG, Binding
from jitney.engine.units import ADDED, FINALIZED, LOADED, REMOVED
from jitney.errors import Error, LinkError
from jitney.ir.module import Function
from jitney.link.linker import finalize_together
from jitney.object.model import EXECUTE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from jitney.engine.cache import Store
    from jitney.engine.host import Host
    from jitney.engine.interpreter.interpreting import Interpreting
    from jitney.engine.symbols import Definition
    from jitney.engine.units import Unit
    from jitney.ir.module import Global
    from jitney.link.image import Image
    from jitney.machine import Machine

HOT_CALLS = 50_000  # about where compiling a function again has paid for itself


class Session:
    def __init__(
        self,
        host: Host,
        machine: Machine,
        kind: str,
        level: int,
        *,
        cache: Store | None = None,
        hot_calls: int = 0,
        monitor: Monitor | None = None,
    ) -> None:
        self.host = host
        self.memory = host.memory
        self.machine = machine
        self.level = level
        self.cache = cache
        self.hot_calls = hot_calls  # after this many, a function is compiled again; 0 turns tiering off
        self.monitor = monitor or Monitor()
        self.compiles_whole_modules = kind == "module" or host.is_remote
        self.units: dict[Unit, int] = {}  # each with its place in the order of adding
        self.bindings: dict[str, Binding] = {}
        self.entries = EntryTable(self.memory, machine.arch, host.resolver)
        self.locator = Locator(self)
        self.lifetimes = Lifetimes(self)
        self.callables = Callables(self)
        self.outside = Outside(self)
        self.hazards = Hazards(self)
        self.interpreter: Interpreting | None = None
        self._added = 0
        self._finalizing: set[Unit] = set()
        if kind == "interpreter":
            from jitney.engine.interpreter import interpreting

            self.interpreter = interpreting.Interpreting(self)
        host.attach(self)

    # Adding and removing

    def add(self, unit: Unit, replace: bool = False) -> None:
        public = {name: d for name, d in unit.definitions.items() if d.strength != PRIVATE}
        for name, definition in public.items():
            if replace and definition.is_function and definition.strength == STRONG:
                definition.strength = REPLACEMENT
            if name in self.bindings:
                self.bindings[name].check(definition)
        if self.interpreter:
            self.interpreter.added(unit)
        self._added += 1
        self.units[unit] = self._added
        self.hazards.added(unit)
        overridden = []
        for name, definition in public.items():
            binding = self.bindings.get(name) or self.bindings.setdefault(name, Binding(name))
            old = binding.chosen
            binding.definitions.append(definition)
            if old and binding.chosen is definition:
                overridden.append(old)
        if replace:
            self._prepare_replacements(unit, overridden)
        self._step_aside(overridden, replace)
        self.callables.update(map(self.bindings.get, public))

    def _prepare_replacements(self, unit: Unit, overridden: list[Definition]) -> None:
        """Compile first, so that a faulty replacement changes nothing."""
        try:
            self.finalize([unit])
            for old in overridden if not self.interpreter else ():
                unit.code_of(unit.definitions[old.symbol.name])
        except BaseException:
            self.remove(unit)
            raise

    def _step_aside(self, overridden: list[Definition], were_replaced: bool) -> None:
        """Send calls to the new definitions, also from code into which the old ones were inlined."""
        stale = list(overridden)
        for definition in overridden if were_replaced else ():
            for old in self.bindings[definition.symbol.name].definitions[:-1]:
                if isinstance(old.unit, ModuleUnit) and isinstance(old.symbol, Function):
                    stale += old.unit.distrust(old.symbol)
        self.locator.unresolve(stale)

    def check_idle(self, units: Iterable[Unit], images: Iterable[Image], action: str) -> None:
        """Refuse to free code that this thread will return to, as when a callback closes its own engine."""
        code, interpreted = list(images), self.interpreter.running_units() if self.interpreter else []
        is_running = False
        for unit in units:
            code += (*unit.linker.images, *self.outside.callback_images(unit))
            is_running |= unit in interpreted
        returns = sorted(self.host.return_addresses()) if code else []
        if is_running or any(image.has_call(returns) for image in code):
            raise Error(
                f"cannot {action} while its code is running", hint="do it after the call has returned"
            )

    def check_removable(self, unit: Unit) -> None:
        self.check_idle([unit], (), "remove a module")
        if unit in self.hazards.immortal:
            problem = "has thread-local objects with destructors, which the C library will call"
            raise LinkError(f"the module {problem}", file=unit.name, hint="keep it until the engine closes")
        for name, definition in unit.definitions.items():
            binding = self.bindings.get(name)
            if binding and binding.chosen is definition and not definition.is_function:
                for user in binding.users:
                    if user is not unit:
                        message = f"{user.name} still uses {name!r}"
                        raise LinkError(message, file=unit.name, hint="remove that module first")

    def remove(self, unit: Unit) -> None:
        """Other units' calls to its functions go to the next best definition, or raise if there is none."""
        public = [(self.bindings[name], d) for name, d in unit.definitions.items() if d.strength != PRIVATE]
        self.locator.unresolve([definition for binding, definition in public if binding.chosen is definition])
        unit.linker.free()
        for binding, definition in public:
            binding.definitions.remove(definition)
        for binding in unit.uses:
            del binding.users[unit]
        own = [*unit.private.values(), *unit.callbacks.values()]
        for binding in own:
            binding.definitions.clear()
        for binding in dict.fromkeys([*unit.uses, *own, *(binding for binding, _ in public)]):
            if not binding.definitions and not binding.users:
                self._drop(binding)
        self.callables.update([*own, *(binding for binding, _ in public)])
        self.outside.forget(unit)
        self.lifetimes.forget(unit)
        del self.units[unit]
        unit.state = REMOVED
        if self.interpreter:
            self.interpreter.removed(unit)

    def _drop(self, binding: Binding) -> None:
        if binding.entry:
            self.entries.release(binding.entry)
        if self.bindings.get(binding.name) is binding:
            del self.bindings[binding.name]

    def close(self) -> None:
        self.callables.close()
        if self.hazards.immortal and not self.host.is_remote:
            self.hazards.complete_all()
        else:
            for unit in reversed(self.units):
                unit.linker.free()
            self.entries.free()
            self.host.close()
        for unit in self.units:
            unit.state = REMOVED

    # From added to finalized

    def public(self, name: str) -> Binding | None:
        binding = self.bindings.get(name)
        return binding if binding and binding.definitions else None

    def load(self, unit: Unit) -> None:
        if unit.state == ADDED:
            unit.load()
            unit.state = LOADED

    def finalize(self, roots: Iterable[Unit]) -> None:
        group = self._with_suppliers(roots)
        if not group:
            return
        for unit in group:
            self.load(unit)
        self._finalizing.update(group)
        try:
            self.link([(unit, image) for unit in group for image in unit.images])
            for unit in group:
                unit.complete_data()
        finally:
            self._finalizing.difference_update(group)
        for unit in group:
            unit.state = FINALIZED
        self.lifetimes.waiting += group
        for unit in group:
            for binding in (*unit.uses, *map(self.bindings.get, unit.definitions)):
                if binding and binding.entry:
                    self.locator.point_if_ready(binding.entry)
        self.memory.finalize()
        self.hazards.settle()

    def _with_suppliers(self, roots: Iterable[Unit]) -> list[Unit]:
        group = [unit for unit in roots if unit.state != FINALIZED and unit not in self._finalizing]
        seen = set(group)
        for unit in group:
            for name in unit.required_names():
                if not self.public(name):
                    self.outside.extract(name)
            for name in unit.mentioned_names():
                definition = self.bindings[name].chosen if name in self.bindings else None
                supplier = definition and definition.unit
                if supplier and supplier not in seen and supplier.state != FINALIZED:
                    seen.add(supplier)
                    if supplier not in self._finalizing:
                        group.append(supplier)
        return sorted(group, key=self.units.__getitem__)

    def link(self, images: Sequence[tuple[Unit, Image]]) -> None:
        finalize_together([(unit.linker, image) for unit, image in images], self.memory)
        for unit, image in images:
            self.entries.adopt_calls(image)
            self.hazards.linked(unit, image)
            self.monitor.code_bytes += sum(s.size for s in image.addresses if s.flags & EXECUTE)

    # Names as the user gives them

    def lookup(self, name: str) -> Binding | None:
        """What a name means to the user: as to a module, or else the newest private name of that spelling."""
        if not self.public(name):
            self.outside.extract(name)
        owners = (unit.binding(name) for unit in reversed(self.units) if name in unit.definitions)
        return self.public(name) or next(owners, None)

    def search(self, name: str) -> Binding:
        binding = self.lookup(name)
        if binding is None:
            from difflib import get_close_matches

            close = get_close_matches(name, [name for name in self.bindings if self.public(name)], n=1)
            hint = f"did you mean {close[0]!r}?" if close else ""
            raise LinkError(f"no module defines {name!r}", hint=hint)
        return binding

    def importer(self, name: str) -> ModuleUnit | None:
        """A module that declares a name which no unit defines: one from `define`, a library or the process."""
        if self.lookup(name):
            return None
        return next((u for u in self.units if isinstance(u, ModuleUnit) and u.declaration(name)), None)

    def declaration(self, name: str) -> Global | None:
        return next(filter(None, (unit.declaration(name) for unit in self.units)), None)
