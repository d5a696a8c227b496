"""The state of an engine: its units, their names, and the way from a name to running code.

A unit is finalized when something in it is first needed, together with all units that define a name that it
mentions. Whether a name is ever used does not matter, so constructors run at the same moment in every kind.

Callers hold LOCK, except for `initialize` and `finish`: those run users' code, which may wait for a thread
that needs the compiler.
"""

from __future__ import annotations

from jitney.engine.builds import Monitor
from jitney.engine.entries import EntryTable
from jitney.engine.hazards import Hazards
from jitney.engine.modules import ModuleUnit
from jitney.engine.outside import Outside
from jitney.engine.symbols import PRIVATE, REPLACEMENT, STRONG, Binding
from jitney.engine.units import ADDED, FINALIZED, LOADED, REMOVED
from jitney.errors import LinkError
from jitney.ir.attributes import Signature
from jitney.ir.module import Function
from jitney.ir.types import I64, VOID
from jitney.link.linker import finalize_together, missing_symbol
from jitney.link.memory import LOCK
from jitney.object.model import EXECUTE
from jitney.targets.linking import INDEX_SLOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from jitney.engine.cache import Store
    from jitney.engine.entries import Entry
    from jitney.engine.host import Host
    from jitney.engine.interpreting import Interpreting
    from jitney.engine.symbols import Definition
    from jitney.engine.units import Unit
    from jitney.ir.module import Global
    from jitney.link.image import Image, Location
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
        self.outside = Outside(self)
        self.hazards = Hazards(self)
        self.interpreter: Interpreting | None = None
        self._added = 0
        self._finalizing: set[Unit] = set()
        self._uninitialized: list[Unit] = []
        if kind == "interpreter":
            from jitney.engine import interpreting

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
        self._added += 1
        self.units[unit] = self._added
        self.hazards.added(unit)
        if self.interpreter:
            self.interpreter.added(unit)
        overridden = []
        for name, definition in public.items():
            binding = self.bindings.get(name) or self.bindings.setdefault(name, Binding(name))
            old = binding.chosen
            binding.definitions.append(definition)
            if old and binding.chosen is definition:
                overridden.append(old)
        if replace:
            self._prepare_replacements(unit, overridden)
        self._step_aside(overridden)

    def _prepare_replacements(self, unit: Unit, overridden: list[Definition]) -> None:
        """Compile first, so that a faulty replacement changes nothing."""
        try:
            self.finalize([unit])
            for old in overridden if not self.interpreter else ():
                unit.code_of(unit.definitions[old.symbol.name])
        except BaseException:
            self.remove(unit)
            raise

    def _step_aside(self, overridden: list[Definition]) -> None:
        """Send calls to the new definitions, also from code into which the old ones were inlined."""
        stale = list(overridden)
        for old in overridden:
            if isinstance(old.unit, ModuleUnit) and isinstance(old.symbol, Function):
                stale += old.unit.distrust([old.symbol])
        self.unresolve(stale)

    def unresolve(self, definitions: Iterable[Definition]) -> None:
        """Have the next call of each name look for its code afresh."""
        for definition in definitions:
            name = definition.symbol.name
            binding = (definition.unit.private if definition.strength == PRIVATE else self.bindings).get(name)
            if binding and binding.entry:
                self.entries.point(binding.entry, 0)
        self.memory.finalize()

    def check_removable(self, unit: Unit) -> None:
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
        self.unresolve([definition for binding, definition in public if binding.chosen is definition])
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
        self.outside.forget(unit)
        self._uninitialized = [other for other in self._uninitialized if other is not unit]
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
        self._uninitialized += group
        for unit in group:
            for binding in (*unit.uses, *map(self.bindings.get, unit.definitions)):
                if binding and binding.entry:
                    self._point_if_ready(binding.entry)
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

    def initialize(self) -> None:
        """Run the constructors of the units that were finalized since the last time."""
        with self.host.initializing:
            while self._uninitialized:
                with LOCK:
                    units, self._uninitialized = self._uninitialized, []
                    # Destructors are registered first, and so run after whatever the program registers.
                    endings = [(d, unit.linker.tables.origin()) for unit in units for d in unit.destructors()]
                    constructors = [address for unit in units for address in unit.constructors()]
                    self.memory.finalize()
                for destructor, handle in endings:
                    self.memory.call(self.host.c_function("__cxa_atexit"), destructor, 0, handle)
                for constructor in constructors:
                    self._run(constructor)

    def initialize_if_needed(self) -> None:
        """For use from running code, which must not wait for a constructor that may be waiting for it."""
        if self._uninitialized:
            self.initialize()

    def _run(self, address: int, argument: int = 0) -> None:
        if self.interpreter:
            self.interpreter.call(address, Signature(VOID, [I64]), [argument])
        else:
            self.host.runner(address)(argument)

    def finish(self, units: Iterable[Unit]) -> None:
        """Run these units' destructors and `atexit` handlers."""
        for unit in units:
            if unit.linker.tables.has_origin and self.host.is_alive():
                self._run(self.host.c_function("__cxa_finalize"), unit.linker.tables.origin())

    # From a name to code

    def search(self, name: str) -> Binding:
        """What a name means to the user: as to a module, or else the newest private name of that spelling."""
        if not self.public(name):
            self.outside.extract(name)
        binding = self.public(name)
        for unit in reversed(self.units) if binding is None else ():
            if name in unit.definitions:
                binding = unit.binding(name)
                break
        if binding is None:
            from difflib import get_close_matches

            close = get_close_matches(name, [name for name in self.bindings if self.public(name)], n=1)
            raise LinkError(
                f"no module defines {name!r}", hint=f"did you mean {close[0]!r}?" if close else ""
            )
        return binding

    def declaration(self, name: str) -> Global | None:
        return next(filter(None, (unit.declaration(name) for unit in self.units)), None)

    def make_callable(self, function: Function, binding: Binding) -> Callable[..., Any]:
        address = self.locate(binding)
        assert isinstance(address, int)
        self.memory.finalize()
        if self.interpreter:
            return self.interpreter.make_callable(function, address)
        return self.host.make_callable(function, address)

    def ready_address(self, binding: Binding) -> int:
        """An address for use outside the engine, where a late error would have no one to catch it."""
        definition = binding.chosen
        assert definition is not None
        self.finalize([definition.unit])
        address = self.plain_address(self.locate(binding), definition.unit)
        entry = self.entries.by_address.get(address)
        if entry and not self.interpreter and any(unit.lacks_symbols() for unit in list(self.units)):
            self.hazards.complete([entry])
        elif entry:
            self.resolve(entry)
        self.hazards.settle()
        self.memory.finalize()
        return address

    def plain_address(self, location: Location, unit: Unit) -> int:
        """For a thread-local variable, the address of this thread's copy."""
        if isinstance(location, int):
            return location
        index = unit.linker.tables.thread_value(INDEX_SLOT, location, 0)
        self.memory.finalize()
        return self.memory.call(self.host.c_function("__tls_get_addr"), index)

    def locate(self, binding: Binding) -> Location:
        definition = binding.chosen
        assert definition is not None
        if not definition.is_function:
            self.finalize([definition.unit])
            return definition.unit.locate(definition)
        if binding.entry is None:
            binding.entry = self.entries.make(binding)
            self._point_if_ready(binding.entry)
        return binding.entry.address

    def _point_if_ready(self, entry: Entry) -> None:
        definition = entry.binding.chosen
        if entry.code or definition is None:
            return
        if definition.unit.state == FINALIZED and definition.image in definition.unit.images:
            self.entries.point(entry, definition.unit.code_of(definition))

    def resolve(self, entry: Entry, final: bool = False) -> int:
        """Give an entry its code. If `final`, that is the best there will be."""
        if entry.code and not (entry.is_counting and (final or self.entries.has_run_out(entry))):
            return entry.code
        definition = self._finalized_definition(entry.binding)
        unit = definition.unit
        if isinstance(unit, ModuleUnit) and unit.can_recompile(definition):
            lacks_code = definition.image is None
            if (final and lacks_code) or (definition.is_provisional and (final or entry.is_counting)):
                unit.compile(definition, self.level)
        self.install(entry, definition)
        return entry.code

    def _finalized_definition(self, binding: Binding) -> Definition:
        definition = binding.chosen
        if definition is None:
            user = next(iter(binding.users), None)
            raise missing_symbol(binding.name, user.name if user else "a stale pointer", "")
        self.finalize([definition.unit])
        return definition

    def ready_definition(self, binding: Binding) -> Definition:
        """The definition to run for a name, with its module's constructors done. It takes LOCK if it must."""
        definition = binding.chosen
        if definition is None or definition.unit.state != FINALIZED:
            with LOCK:
                definition = self._finalized_definition(binding)
            self.initialize_if_needed()
        return definition

    def install(self, entry: Entry, definition: Definition) -> None:
        code = definition.unit.code_of(definition)
        self.entries.point(entry, code, self.hot_calls if definition.is_provisional else 0)
        self.memory.finalize()

    def recompile(self, binding: Binding, level: int) -> None:
        unit, definition = self._recompilable(binding)
        self.finalize([unit])
        unit.compile(definition, level)
        definition.is_provisional = False
        self.locate(binding)
        assert binding.entry is not None
        self.install(binding.entry, definition)
        self.hazards.settle()

    def free_code(self, binding: Binding) -> None:
        unit, definition = self._recompilable(binding)
        self.unresolve([definition])
        unit.free_code(definition)

    def _recompilable(self, binding: Binding) -> tuple[ModuleUnit, Definition]:
        definition = binding.chosen
        if (
            definition
            and isinstance(definition.unit, ModuleUnit)
            and definition.unit.can_recompile(definition)
        ):
            return definition.unit, definition
        raise LinkError(
            f"the code of {binding.name!r} cannot change",
            hint="only a compiled function of a module can, and only if it takes no label's address",
        )

    def on_entry(self, address: int) -> int:
        """What the resolver asks: the code for the entry at this address."""
        with LOCK:
            code = self.resolve(self.entries.by_address[address])
            self.hazards.settle()
        self.initialize_if_needed()
        return code
