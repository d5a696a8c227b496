"""Link objects in memory: resolve their symbols, patch their fields, and publish the result.

Linking has two steps. `load` gives an object memory, which fixes the address of all that it defines;
`finalize_together` patches and publishes any number of loaded objects, so they may refer to one another.

A name is looked up with the linker's own function, then in the object itself, then in the process, and last
among the helpers that a C toolchain links statically. What a field cannot reach directly goes through a slot
or a far jump. Those are shared by all objects of one linker, and live as long as it does.
"""

from __future__ import annotations

from jitney import targets
from jitney.errors import LinkError
from jitney.link import tools
from jitney.link.frames import FRAMES, TERMINATOR, record_starts
from jitney.link.image import CallSite, Image, ThreadLocal, is_defined
from jitney.link.memory import LOCK, MemoryManager
from jitney.link.tables import TABLE_NAME, Tables
from jitney.object.model import ALLOC, EXECUTE, INDIRECT_FUNCTION, LOCAL, NOBITS, WEAK, WRITE
from jitney.targets.linking import (
    ADDRESS,
    ADDRESS_SLOT,
    ADDRESS_SLOT_IN_PAGES,
    BLOCK_OFFSET,
    CALL,
    DARWIN_SUFFIX,
    MODULE_INDEX_SLOT,
    NOTHING,
    TABLE,
    TABLE_PAGE_SIZE,
    THREAD_OFFSET,
    WINDOWS_SUFFIX,
    Shortfall,
    word,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from jitney.link.image import Location
    from jitney.object.model import ObjectFile, Relocation, Section, Symbol
    from jitney.targets.linking import Rule

_OWN_THREAD_BLOCK = "_TLS_MODULE_BASE_"
_STACK_NOTE = ".note.GNU-stack"
_GCC_BYTECODE_MARK = "__gnu_lto_slim"


class Linker:
    def __init__(
        self, symbols: Callable[[str], Location | None] | None = None, memory: MemoryManager | None = None
    ) -> None:
        self.symbols = symbols or (lambda name: None)
        self.memory = memory or MemoryManager()
        self.arch = targets.host_architecture()
        self.tables = Tables(self.memory, self.arch)
        self.images: dict[Image, None] = {}
        self._process_symbols: dict[str, int] = {}

    def link(self, obj: ObjectFile) -> Image:
        """Make one object ready to run."""
        with LOCK:
            image = self.load(obj)
            try:
                finalize_together([(self, image)], self.memory)
            except BaseException:
                self.unload(image)
                raise
            return image

    def check(self, obj: ObjectFile) -> None:
        """Raise unless this is something to load here."""
        if obj.is_linked:
            raise LinkError(
                "this is an executable or a shared library, not an object file",
                file=obj.name,
                hint="load a library with --load or Engine.load_library",
            )
        if any(symbol.name == _GCC_BYTECODE_MARK for symbol in obj.symbols):
            hint = "compile it without -flto, or add -ffat-lto-objects"
            raise LinkError("the object holds gcc's bytecode and no machine code", file=obj.name, hint=hint)
        if obj.arch != self.arch:
            raise LinkError(f"the object is for {obj.arch}, but this machine is {self.arch}", file=obj.name)
        for section in obj.sections:
            if section.flags & EXECUTE and (section.flags & WRITE or section.name == _STACK_NOTE):
                what = "its stack" if section.name == _STACK_NOTE else f"the section {section.name!r}"
                raise LinkError(
                    f"the object needs {what} to be both writable and executable",
                    file=obj.name,
                    hint="keep code and data apart, and take the address of no nested function",
                )

    def load(self, obj: ObjectFile) -> Image:
        self.check(obj)
        with LOCK:
            image = Image(obj, self.memory)
            self.images[image] = None
            return image

    def install_thread_locals(self, image: Image) -> None:
        """This must come before `relocate` of any image that uses them."""
        if not image.thread_block or self.tables.has_block(image.thread_block):
            return
        relocator = _Relocator(self, image)
        content = b""
        for section, offset in image.thread_offsets.items():
            if section.kind != NOBITS:
                content = content.ljust(offset, b"\0") + relocator.content(section, 0)
        alignment = max(section.alignment for section in image.thread_offsets)
        self.tables.define_block(image.thread_block, content, image.thread_size, alignment)

    def relocate(self, image: Image) -> None:
        """Write the patched sections. If a symbol is missing, none is written, and this can be retried."""
        image.calls.clear()
        relocator = _Relocator(self, image)
        contents = [
            (address, relocator.content(section, address)) for section, address in image.addresses.items()
        ]
        for address, content in contents:
            if content:
                self.memory.write(address, content)

    def announce(self, image: Image) -> None:
        """Tell the unwinder, the debugger and the profiler about an image whose memory is finalized."""
        for section, tables in image.unwind_tables.items():
            for offset, size in tables:
                self._register_frames(image, image.addresses[section] + offset, size)
        tools.announce(image)

    def _register_frames(self, image: Image, address: int, size: int) -> None:
        self.memory.register_frames(address, size)
        image.cleanups.append(lambda: self.memory.deregister_frames(address, size))

    def unload(self, image: Image) -> None:
        with LOCK:
            del self.images[image]
            image.free()

    def free(self) -> None:
        """Release all that this linker linked. None of it may be running."""
        with LOCK:
            for image in reversed(list(self.images)):
                self.unload(image)
            self.tables.free()
            self._process_symbols.clear()

    def find_outside(self, name: str) -> int | None:
        """The address of a name that no object defines."""
        address = self._process_symbols.get(name)
        if address is None:
            address = self.tables.own_symbol(name) or self.memory.find_symbol(name) or self._helper(name)
            if address is not None:
                self._process_symbols[name] = address
        return address

    def find_thread_local(self, name: str) -> ThreadLocal | None:
        """A library's variable. Asking for its address first would rule out the faster ways to reach it."""
        if self.tables.is_thread_local(name) or self.find_outside(name):
            return ThreadLocal(name, 0)
        return None

    def _helper(self, name: str) -> int | None:
        from jitney.link.helpers import make_helper

        return make_helper(name, self.tables)


def finalize_together(images: Sequence[tuple[Linker, Image]], memory: MemoryManager) -> None:
    """Patch and publish loaded images, which may belong to different linkers."""
    for linker, image in images:
        linker.install_thread_locals(image)
    for linker, image in images:
        linker.relocate(image)
    memory.finalize()
    for linker, image in images:
        linker.announce(image)


class _Relocator:
    """Patches the sections of one image."""

    def __init__(self, linker: Linker, image: Image) -> None:
        self.linker = linker
        self.tables = linker.tables
        self.image = image
        self.target = targets.part(linker.arch, "relocations")
        self.locations: dict[Symbol, Location] = {}
        self._local_block = ""
        self._own_slots: dict[tuple[Symbol, int], int] = {}  # by symbol and addend: the offset in the table
        self._own_table_address = 0

    def content(self, section: Section, address: int) -> bytes:
        """What the section holds if it runs at `address`."""
        content = self._patched(section, address) if section.relocations else section.data
        if section in self.image.unwind_tables:
            record_starts(content, self.image.obj.name)  # a relocation may have landed on a length
        return bytes(content) + TERMINATOR if section.name == FRAMES else bytes(content)

    def _patched(self, section: Section, address: int) -> bytearray:
        content = bytearray(section.data)
        rules: dict[int, Rule] = self.target.RULES
        for relocation in section.relocations:
            rule, offset = rules.get(relocation.kind), relocation.offset
            if rule is None:
                raise self.image.error(f"jitney cannot apply relocations of type {relocation.kind}")
            if not 0 <= offset <= len(content) - rule.size:
                raise self.image.error(
                    f"the object file is damaged: a relocation lies outside {section.name}"
                )
            if rule.operand == NOTHING:
                continue
            value = self._value(rule, section, relocation)
            if not rule.patch(content, offset, value, address + offset):
                self._reach_further(rule, section, relocation, content, address + offset)
            if rule.operand == CALL:
                field, addend = bytes(content[offset : offset + rule.size]), relocation.addend
                self.image.calls.append(CallSite(value - addend, address + offset, rule, field, addend))
        return content

    def _value(self, rule: Rule, section: Section, relocation: Relocation) -> int:
        operand, symbol = rule.operand, relocation.symbol
        if operand == TABLE:
            return self.tables.origin() + relocation.addend
        if operand == ADDRESS_SLOT_IN_PAGES:
            return self._own_table() % TABLE_PAGE_SIZE + self._own_slots[symbol, relocation.addend]
        return self._value_of_symbol(rule, operand, section, relocation)

    def _own_table(self) -> int:
        """The address of adjacent slots for the fields that reach only a few pages, or 0 if there are none."""
        if not self._own_table_address:
            rules, content = self.target.RULES, bytearray()
            for section in self.image.addresses:
                for field in section.relocations:
                    rule, key = rules.get(field.kind), (field.symbol, field.addend)
                    if rule and rule.operand == ADDRESS_SLOT_IN_PAGES and key not in self._own_slots:
                        self._own_slots[key] = len(content)
                        content += word(self._value_of_symbol(rule, ADDRESS, section, field))
            self._own_table_address = self.tables.slot(bytes(content)) if content else 0
        return self._own_table_address

    def _value_of_symbol(self, rule: Rule, operand: str, section: Section, relocation: Relocation) -> int:
        symbol = relocation.symbol
        is_thread_local = operand not in (ADDRESS, CALL, ADDRESS_SLOT)
        location = self.locations.get(symbol)
        if location is None:
            location = self._resolve(symbol, is_thread_local)
            if location is None and (is_thread_local or symbol.binding != WEAK):
                raise missing_symbol(symbol.name, self._user(section, relocation.offset), self.image.obj.name)
            location = self.locations[symbol] = location or 0
        if is_thread_local == isinstance(location, int):
            raise self.image.error(f"{symbol.name!r} is thread-local in one place and not in another")
        inside, outside = (relocation.addend, 0) if rule.addend_inside else (0, relocation.addend)
        if not isinstance(location, int):
            variable = ThreadLocal(location.base, location.offset + inside)
            return self._thread_value(operand, variable) + outside
        value = self.tables.slot(word(location + inside)) if operand == ADDRESS_SLOT else location + inside
        return value + outside - (self.tables.origin() if rule.from_table else 0)

    def _thread_value(self, operand: str, variable: ThreadLocal) -> int:
        """Local-dynamic code finds one block, and takes all hidden variables to lie in it. Here each object has
        a block of its own, so the others are reached by their distance, which needs them at fixed places.
        """
        tables = self.tables
        if operand not in (MODULE_INDEX_SLOT, BLOCK_OFFSET) or variable.base == self._block_of_locals():
            return tables.thread_value(operand, variable)
        start = ThreadLocal(self._block_of_locals() or variable.base, 0)
        if operand == MODULE_INDEX_SLOT:
            return tables.thread_value(operand, start)
        distance = tables.thread_value(THREAD_OFFSET, variable) - tables.thread_value(THREAD_OFFSET, start)
        return tables.thread_value(BLOCK_OFFSET, start) + distance

    def _block_of_locals(self) -> str:
        """That of the first variable which the object reaches by its offset in a block."""
        if not self._local_block:
            kinds = [kind for kind, rule in self.target.RULES.items() if rule.operand == BLOCK_OFFSET]
            fields = (field for section in self.image.addresses for field in section.relocations)
            first = next((field.symbol for field in fields if field.kind in kinds), None)
            if first and first.name == _OWN_THREAD_BLOCK:
                first = None
            location = first and self._resolve(first, True)
            self._local_block = (
                location.base if isinstance(location, ThreadLocal) else self.image.thread_block
            )
        return self._local_block

    def _resolve(self, symbol: Symbol, is_thread_local: bool) -> Location | None:
        if symbol.binding == LOCAL and is_defined(symbol) and symbol.kind != INDIRECT_FUNCTION:
            return self.image.locate(symbol)
        if symbol.name == TABLE_NAME and self._own_table():
            return self._own_table()
        location = self.linker.symbols(symbol.name)
        if location is not None:
            return location
        if is_defined(symbol):
            return self.image.locate(symbol)
        if symbol.name == _OWN_THREAD_BLOCK:
            return ThreadLocal(self._block_of_locals(), 0)
        if is_thread_local:
            return self.linker.find_thread_local(symbol.name)
        return self._find_outside(symbol.name)

    def _find_outside(self, name: str) -> int | None:
        address = self.linker.find_outside(name)
        if self.image.obj.format == "macho":
            return self.linker.find_outside(name + DARWIN_SUFFIX) or address
        if self.image.obj.format != "coff":
            return address
        adapter = self.linker.find_outside(name + WINDOWS_SUFFIX)
        if adapter is None and address is not None:
            raise self.image.error(
                f"Windows code cannot call this system's {name!r}, which has another calling convention",
                hint="call it through a function of a module, declared with __attribute__((sysv_abi))",
            )
        return adapter

    def _reach_further(
        self, rule: Rule, section: Section, relocation: Relocation, content: bytearray, place: int
    ) -> None:
        """Patch a field whose symbol is too far away, by way of something near."""
        symbol, offset, tables = relocation.symbol, relocation.offset, self.tables
        address, is_reached = self.locations.get(symbol), False
        if isinstance(address, int) and rule.operand == CALL:
            inside = relocation.addend if rule.addend_inside else 0
            stub = tables.far_jump(address + inside)
            is_reached = rule.patch(content, offset, stub + relocation.addend - inside, place)
        elif isinstance(address, int):
            means = tables.slot, tables.code, tables.memory.read
            is_reached = self.target.reach_data(Shortfall(content, relocation, place, address, *means))
        if not is_reached:
            user = self._user(section, offset)
            raise self.image.error(
                f"{symbol.name!r} is out of reach of the {rule.name} relocation in {user!r}",
                hint="compile the object with -fPIC",
            )

    def _user(self, section: Section, offset: int) -> str:
        """The function or variable that a field is in."""
        before = [s for s in self.image.symbols.values() if s.section is section and s.value <= offset]
        sized = [symbol for symbol in before if offset < symbol.value + symbol.size]
        return max(sized or before, key=lambda symbol: symbol.value).name if before else section.name


def needs_low_addresses(obj: ObjectFile) -> bool:
    """Whether the object has fields too narrow for an address, as code built with `-fno-pic` does."""
    rules: dict[int, Rule] = targets.part(obj.arch, "relocations").RULES
    kinds = {r.kind for section in obj.sections if section.flags & ALLOC for r in section.relocations}
    high = 1 << 40
    return any(
        rule.operand == ADDRESS and not rule.patch(bytearray(rule.size), 0, high, high)
        for kind, rule in rules.items()
        if kind in kinds
    )


def missing_symbol(name: str, user: str, file: str) -> LinkError:
    return LinkError(
        f"undefined symbol {name!r}, used by {user!r}",
        file=file,
        hint="add the module that defines it (--extra-module), load its library (--load), "
        "or bind it with Engine.define",
    )
