"""An object that has been given memory: where each of its sections and symbols is.

Nothing is written until the linker relocates the image. Relocations name sections and external symbols,
never addresses, so up to then a section can still be mapped to another place.
"""

from __future__ import annotations

from _bisect import bisect_right

from jitney.errors import LinkError
from jitney.link.frames import FRAMES, TERMINATOR, tables_of
from jitney.object.model import (
    ALLOC,
    EXECUTE,
    FILE,
    INDIRECT_FUNCTION,
    NOBITS,
    NOTE,
    SECTION,
    THREAD_LOCAL,
    WRITE,
    align_up,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from jitney.link.memory import MemoryManager
    from jitney.object.model import ObjectFile, Section, Symbol
    from jitney.targets.linking import Rule

_LARGEST_THREAD_BLOCK, _LARGEST_THREAD_ALIGNMENT = 1 << 30, 1 << 16


class ThreadLocal:
    """A place in each thread: `offset` bytes after the symbol that the loader knows as `base`."""

    __slots__ = ("base", "offset")

    def __init__(self, base: str, offset: int) -> None:
        self.base = base
        self.offset = offset


Location = int | ThreadLocal


class CallSite:
    """A call to `target`, which can be pointed at other code later."""

    __slots__ = ("target", "address", "rule", "field", "addend")

    def __init__(self, target: int, address: int, rule: Rule, field: bytes, addend: int) -> None:
        self.target = target
        self.address = address
        self.rule = rule
        self.field = field  # as it was first linked
        self.addend = addend

    def aimed_at(self, target: int) -> bytes:
        """The field for a call to `target`; the first one if that is out of reach."""
        field = bytearray(self.field)
        return bytes(field) if self.rule.patch(field, 0, target + self.addend, self.address) else self.field


class Image:
    def __init__(self, obj: ObjectFile, memory: MemoryManager) -> None:
        self.obj = obj
        self.memory = memory
        self.addresses: dict[Section, int] = {}
        self.thread_offsets: dict[Section, int] = {}
        self.thread_block = ""  # the name under which the loader knows the thread-local sections
        self.thread_size = 0
        self.calls: list[CallSite] = []
        self.unwind_tables: dict[Section, list[tuple[int, int]]] = {}  # offsets and sizes
        self.cleanups: list[Callable[[], None]] = []  # run last first, before the memory is freed
        self.symbols = {
            symbol.name: symbol
            for symbol in obj.symbols
            if is_defined(symbol) and symbol.kind not in (SECTION, FILE)
        }
        self._commons: dict[Symbol, int] = {}
        self._blocks: list[tuple[int, int]] = []
        try:
            self._allocate()
        except BaseException:
            self.free()
            raise

    def address(self, name: str) -> int:
        """The address of a symbol that this object defines."""
        location = self.locate(self.symbols[name]) if name in self.symbols else None
        if not isinstance(location, int):
            raise self.error(f"the object defines no function or plain variable named {name!r}")
        return location

    def locate(self, symbol: Symbol) -> Location:
        """Where this object's own definition of a symbol is."""
        section = symbol.section
        if symbol.kind == INDIRECT_FUNCTION:
            raise self.error(f"{symbol.name!r} is an indirect function, which only an engine can link")
        if section in self.addresses:
            return self.addresses[section] + symbol.value
        if section in self.thread_offsets:
            return ThreadLocal(self.thread_block, self.thread_offsets[section] + symbol.value)
        if symbol.common:
            return self._commons[symbol]
        if section is not None:
            raise self.error(f"{symbol.name!r} is in the section {section.name!r}, which is not loaded")
        return symbol.value

    def has_call(self, returns: Sequence[int]) -> bool:
        """Whether one of these return addresses, which are sorted, leads back into the image."""
        return any(
            bisect_right(returns, start) < bisect_right(returns, start + section.size)
            for section, start in self.addresses.items()
        )

    def map_section(self, section: Section, address: int) -> None:
        self.addresses[section] = address
        if section.kind == NOBITS:  # unlike the memory manager's blocks, this place may hold anything
            self.memory.write(address, bytes(section.size))

    def error(self, message: str, hint: str = "") -> LinkError:
        return LinkError(message, file=self.obj.name, hint=hint)

    def free(self) -> None:
        while self.cleanups:
            self.cleanups.pop()()
        while self._blocks:
            self.memory.free(*self._blocks.pop())

    def _allocate(self) -> None:
        sections = [s for s in self.obj.sections if s.flags & ALLOC and s.kind != NOTE]
        frames = [s for s in sections if s.name == FRAMES and s.data and not s.flags & THREAD_LOCAL]
        self.unwind_tables = dict([tables_of(section, self.obj.name) for section in frames])
        sections += [section for section in self.unwind_tables if section not in sections]
        for section in sections:
            if section.flags & THREAD_LOCAL:
                continue
            size = section.size + (len(TERMINATOR) if section.name == FRAMES else 0)
            if section.flags & EXECUTE:
                address = self.memory.allocate_code(size, section.alignment, section.name)
            else:
                read_only = not section.flags & WRITE and section.kind != NOBITS
                address = self.memory.allocate_data(size, section.alignment, section.name, read_only)
            self._blocks.append((address, size))
            self.addresses[section] = address
        for symbol in self.obj.symbols:
            if symbol.common:
                self._commons[symbol] = self.memory.allocate_data(
                    symbol.size, symbol.value or 1, ".bss", False
                )
                self._blocks.append((self._commons[symbol], symbol.size))
        self._lay_out_thread_block([section for section in sections if section.flags & THREAD_LOCAL])

    def _lay_out_thread_block(self, sections: list[Section]) -> None:
        if not sections:
            return
        from jitney.link.thread_locals import unique_name

        self.thread_block = unique_name()
        for section in sorted(sections, key=lambda section: section.kind == NOBITS):
            self.thread_offsets[section] = align_up(self.thread_size, section.alignment)
            self.thread_size = self.thread_offsets[section] + section.size
            if self.thread_size > _LARGEST_THREAD_BLOCK or section.alignment > _LARGEST_THREAD_ALIGNMENT:
                raise self.error("thread-local variables are limited to 1 GB, aligned to at most 64 KB")


def is_defined(symbol: Symbol) -> bool:
    return symbol.section is not None or symbol.absolute or symbol.common
