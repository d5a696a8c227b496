"""The labels of one object: those of the module's globals, and those of the constants that code needs."""

from __future__ import annotations

from jitney.ir.module import LOCAL_LINKAGES, Global, Table
from jitney.object import model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.mc.operands import Label
    from jitney.mc.parsing.parser import Parser
    from jitney.mc.streamer import Streamer

_VISIBILITIES = {"hidden": model.HIDDEN, "protected": model.PROTECTED}
_WIDEST_VECTOR = 64


class Symbols:
    """With `shared_names`, the object is a piece of a module, and all its definitions are known by name."""

    def __init__(self, streamer: Streamer, shared_names: bool) -> None:
        self.streamer = streamer
        self.shared_names = shared_names
        self.labels: dict[str, Label] = {}
        self.pool: dict[bytes, Label] = {}
        self.cells: dict[Label, Label] = {}
        self.assemblers: dict[str, Parser] = {}  # for inline assembly, by syntax

    def label(self, symbol: Value) -> Label:
        return self.pooled(symbol.data or b"") if isinstance(symbol, Table) else self._named(symbol)

    def _named(self, symbol: Value) -> Label:
        found = self.labels.get(symbol.name)
        if found is None:
            assert isinstance(symbol, Global)
            name = symbol.name
            if not self.shared_names:
                name = ".L" + name if symbol.linkage == "private" else name.removeprefix("\x01")
            found = self.labels[symbol.name] = self.streamer.symbol(name)
            if symbol.linkage == "extern_weak":
                self.streamer.set_binding(found, model.WEAK)
        return found

    def is_near(self, symbol: Value) -> bool:
        """Whether the symbol is sure to end up within reach of a PC-relative address."""
        assert isinstance(symbol, Global)
        if not symbol.is_defined:
            return symbol.visibility == "hidden" and symbol.linkage != "extern_weak" and not self.shared_names
        if self.shared_names:
            return symbol.linkage == "external" or symbol.linkage in LOCAL_LINKAGES
        return symbol.linkage in LOCAL_LINKAGES or symbol.visibility != "default"

    def declare(self, symbol: Global, kind: int) -> Label:
        """State the binding, visibility and kind of a symbol that this object defines."""
        label, streamer = self._named(symbol), self.streamer
        is_local = symbol.linkage in LOCAL_LINKAGES
        if symbol.linkage.startswith(("weak", "linkonce")):
            streamer.set_binding(label, model.WEAK)
        elif self.shared_names or not is_local:
            streamer.set_binding(label, model.GLOBAL)
        if symbol.visibility in _VISIBILITIES and not self.shared_names:
            streamer.set_visibility(label, _VISIBILITIES[symbol.visibility])
        streamer.set_kind(label, kind)
        return label

    def enter_section(self, usual: str, symbol: Global, flags: int | None = None) -> None:
        """Go to the section for a symbol, or for a table that must be dropped along with it."""
        if symbol.comdat and not self.shared_names:
            self.streamer.section(f"{usual}.{symbol.comdat}", flags=flags, group=symbol.comdat)
        else:
            self.streamer.section(usual, flags=flags)

    def pooled(self, data: bytes) -> Label:
        return self.pool.get(data) or self.pool.setdefault(data, self.streamer.temporary())

    def cell(self, symbol: Value) -> Label:
        """A word that holds the symbol's address, for read-only tables that cannot hold it themselves."""
        label = self.label(symbol)
        return self.cells.get(label) or self.cells.setdefault(label, self.streamer.temporary())

    def finish(self) -> None:
        streamer = self.streamer
        if self.pool:
            streamer.section(".rodata")
            for data in sorted(self.pool, key=len, reverse=True):
                streamer.align(min(1 << (len(data) - 1).bit_length(), _WIDEST_VECTOR))
                streamer.bind(self.pool[data])
                streamer.emit_bytes(data)
        if self.cells:
            streamer.section(".data.rel.ro")
            streamer.align(8)
            for label, cell in self.cells.items():
                streamer.bind(cell)
                streamer.emit_value(label, 8)
