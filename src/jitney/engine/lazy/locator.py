"""From a name to an address, and from a function's entry to its code.

Locating a function only gives it an entry. *Resolving* the entry finalizes the function's unit and compiles the
function if it has no code, or only hasty code that has proved hot. Callers hold LOCK, unless a method says not.
"""

from __future__ import annotations

from jitney.engine.modules import ModuleUnit
from jitney.engine.symbols import PRIVATE
from jitney.engine.units import FINALIZED
from jitney.errors import LinkError
from jitney.link.linker import missing_symbol
from jitney.link.memory import LOCK
from jitney.targets.linking import INDEX_SLOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.engine.lazy.entries import Entry
    from jitney.engine.session import Session
    from jitney.engine.symbols import Binding, Definition
    from jitney.engine.units import Unit
    from jitney.link.image import Location


class Locator:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.entries = session.entries
        self.memory = session.memory

    def locate(self, binding: Binding) -> Location:
        definition = binding.chosen
        assert definition is not None
        if not definition.is_function:
            self.session.finalize([definition.unit])
            return definition.unit.locate(definition)
        if binding.entry is None:
            binding.entry = self.entries.make(binding)
            self.point_if_ready(binding.entry)
        return binding.entry.address

    def point_if_ready(self, entry: Entry) -> None:
        definition = entry.binding.chosen
        if entry.code or definition is None or definition.is_indirect:
            return
        if definition.unit.state == FINALIZED and definition.image in definition.unit.images:
            self.entries.point(entry, definition.unit.code_of(definition))

    def plain_address(self, location: Location, unit: Unit) -> int:
        """For a thread-local variable, the address of this thread's copy."""
        if isinstance(location, int):
            return location
        index = unit.linker.tables.thread_value(INDEX_SLOT, location)
        self.memory.finalize()
        return self.memory.call(self.session.host.c_function("__tls_get_addr"), index)

    def ready_address(self, binding: Binding) -> int:
        """An address for use outside the engine, where a late error would have no one to catch it."""
        definition = binding.chosen
        assert definition is not None
        self.session.finalize([definition.unit])
        address = self.plain_address(self.locate(binding), definition.unit)
        entry = self.entries.by_address.get(address)
        units = [] if self.session.interpreter else list(self.session.units)
        if entry and any(unit.lacks_symbols() for unit in units):
            self.session.hazards.complete([entry])
        elif entry:
            self.resolve(entry)
        self.session.hazards.settle()
        self.memory.finalize()
        return address

    def imported_address(self, name: str, importer: ModuleUnit) -> int:
        """Where a name from outside the engine is, as the module that declares it would find it."""
        location = importer.address_of(importer.module.globals[name], importer.name)
        address = self.plain_address(location, importer)
        self.memory.finalize()
        return address

    def on_entry(self, address: int) -> int:
        """What the resolver asks: the code for the entry at this address. It takes LOCK."""
        with LOCK:
            code = self.resolve(self.entries.by_address[address])
            self.session.hazards.settle()
        self.session.lifetimes.initialize_if_needed()
        return code

    def resolve(self, entry: Entry, final: bool = False) -> int:
        """Give an entry its code. If `final`, that is the best there will be."""
        if entry.code and not (entry.is_counting and (final or self.entries.has_run_out(entry))):
            return entry.code
        definition = self._finalized_definition(entry.binding)
        unit = definition.unit
        if isinstance(unit, ModuleUnit) and unit.can_recompile(definition):
            lacks_code = definition.image is None
            if (final and lacks_code) or (definition.is_provisional and (final or entry.is_counting)):
                unit.compile(definition, self.session.level)
        self._install(entry, definition)
        return entry.code

    def ready_definition(self, binding: Binding) -> Definition:
        """The definition to run for a name, with its module's constructors done. It takes LOCK if it must."""
        definition = binding.chosen
        if definition is None or definition.unit.state != FINALIZED:
            with LOCK:
                definition = self._finalized_definition(binding)
            self.session.lifetimes.initialize_if_needed()
        return definition

    def _finalized_definition(self, binding: Binding) -> Definition:
        definition = binding.chosen
        if definition is None:
            user = next(iter(binding.users), None)
            raise missing_symbol(binding.name, user.name if user else "a stale pointer", "")
        self.session.finalize([definition.unit])
        return definition

    def _install(self, entry: Entry, definition: Definition) -> None:
        code = definition.unit.code_of(definition)
        self.session.hazards.before_running(definition)
        self.entries.point(entry, code, self.session.hot_calls if definition.is_provisional else 0)
        self.memory.finalize()

    def unresolve(self, definitions: Iterable[Definition]) -> None:
        """Have the next call of each name look for its code afresh."""
        for definition in definitions:
            names = definition.unit.private if definition.strength == PRIVATE else self.session.bindings
            binding = names.get(definition.symbol.name)
            if binding:
                self.session.callables.unresolved(binding)
            if binding and binding.entry:
                self.entries.point(binding.entry, 0)
        self.memory.finalize()

    def recompile(self, binding: Binding, level: int) -> None:
        unit, definition = self._recompilable(binding)
        self.session.finalize([unit])
        unit.compile(definition, level)
        definition.is_provisional = False
        self.locate(binding)
        assert binding.entry is not None
        self._install(binding.entry, definition)
        self.session.hazards.settle()

    def free_code(self, binding: Binding) -> None:
        unit, definition = self._recompilable(binding)
        self.session.check_idle((), unit.versions(definition), "free a function")
        self.unresolve([definition])
        unit.free_code(definition)

    def _recompilable(self, binding: Binding) -> tuple[ModuleUnit, Definition]:
        definition = binding.chosen
        unit = definition.unit if definition else None
        if definition and isinstance(unit, ModuleUnit) and unit.can_recompile(definition):
            return unit, definition
        raise LinkError(
            f"the code of {binding.name!r} cannot change",
            hint="only a compiled function of a module can, and only if it takes no label's address",
        )
