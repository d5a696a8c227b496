"""What `Engine.add_module` and `Engine.add_object` return."""

from __future__ import annotations

from jitney.engine.units import FINALIZED, REMOVED
from jitney.errors import Error, LinkError
from jitney.link.memory import LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.engine.units import Unit
    from jitney.link.image import Image
    from jitney.object.model import Section


class ModuleHandle:
    """A module or object in an engine. The engine takes it through its states when it is first needed."""

    __slots__ = ("_unit",)

    def __init__(self, unit: Unit) -> None:
        self._unit = unit

    def __repr__(self) -> str:
        return f"<module {self.name!r}, {self.state}>"

    @property
    def name(self) -> str:
        return self._unit.name

    @property
    def state(self) -> str:
        """One of "added", "loaded", "finalized" and "removed"."""
        return self._unit.state

    def load(self) -> None:
        """Compile the module and give it memory, but resolve no symbol yet."""
        unit = self._live_unit()
        with unit.session.host.lock, LOCK:
            unit.session.load(unit)

    def finalize(self) -> None:
        """Link the module and those that it needs, and run their constructors."""
        unit = self._live_unit()
        with unit.session.host.lock, LOCK:
            unit.session.finalize([unit])
        unit.session.lifetimes.initialize()

    def sections(self) -> dict[str, tuple[int, int]]:
        """The address and size of each section, once the module is loaded."""
        self.load()
        return {
            name: (image.addresses[section], section.size) for name, (image, section) in self._named().items()
        }

    def map_section(self, name: str, address: int) -> None:
        """Have a section run at another address. Finalizing writes it there, through the memory manager."""
        self.load()
        if self.state == FINALIZED:
            raise LinkError(
                "a finalized module's sections cannot move", file=self.name, hint="map them earlier"
            )
        named = self._named()
        if name not in named:
            raise LinkError(
                f"there is no section {name!r}", file=self.name, hint=f"it has {', '.join(named)}"
            )
        image, section = named[name]
        if address <= 0 or address % section.alignment:
            raise LinkError(
                f"{name} needs an address that is a multiple of {section.alignment}", file=self.name
            )
        image.map_section(section, address)

    def _named(self) -> dict[str, tuple[Image, Section]]:
        """Sections that share a name are told apart by a number."""
        named: dict[str, tuple[Image, Section]] = {}
        for image in self._unit.images:
            for section in image.addresses:
                name = section.name if section.name not in named else f"{section.name}#{len(named)}"
                named[name] = image, section
        return named

    def _live_unit(self) -> Unit:
        if self.state == REMOVED:
            raise Error("the module has been removed from its engine", file=self.name)
        return self._unit
