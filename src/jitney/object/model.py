"""A relocatable object in memory: what a streamer makes, the cache stores and the linker loads.

The vocabulary is ELF's. Readers of other formats translate into it, relocation types included, so
that the linker knows one set of relocations for each machine.
"""

from __future__ import annotations

# Section kinds
PROGBITS, NOTE, NOBITS, INIT_ARRAY, FINI_ARRAY, PREINIT_ARRAY = 1, 7, 8, 14, 15, 16
# Section flags
WRITE, ALLOC, EXECUTE, MERGE, STRINGS, THREAD_LOCAL = 0x1, 0x2, 0x4, 0x10, 0x20, 0x400
# Symbol bindings, kinds and visibilities
LOCAL, GLOBAL, WEAK = 0, 1, 2
NO_TYPE, DATA, FUNCTION, SECTION, FILE, TLS, INDIRECT_FUNCTION = 0, 1, 2, 3, 4, 6, 10
DEFAULT, INTERNAL, HIDDEN, PROTECTED = 0, 1, 2, 3


class Section:
    __slots__ = (
        "name", "kind", "flags", "alignment", "data", "zero_size", "entry_size", "group", "address",
        "relocations",
    )  # fmt: skip

    def __init__(self, name: str, kind: int = PROGBITS, flags: int = 0, alignment: int = 1) -> None:
        self.name = name
        self.kind = kind
        self.flags = flags
        self.alignment = alignment
        self.data: bytes | bytearray = b""
        self.zero_size = 0  # the size of a NOBITS section
        self.entry_size = 0
        self.group = ""  # the signature of its comdat group
        self.address = 0  # set only in executables and shared libraries
        self.relocations: list[Relocation] = []

    @property
    def size(self) -> int:
        return self.zero_size if self.kind == NOBITS else len(self.data)


class Symbol:
    """A name for `value` bytes into `section`. With no section it is undefined, absolute or common."""

    __slots__ = ("name", "section", "value", "size", "binding", "kind", "visibility", "absolute", "common")

    def __init__(
        self,
        name: str,
        section: Section | None = None,
        value: int = 0,
        binding: int = LOCAL,
        kind: int = NO_TYPE,
    ) -> None:
        self.name = name
        self.section = section
        self.value = value  # the alignment, for a common symbol
        self.size = 0
        self.binding = binding
        self.kind = kind
        self.visibility = DEFAULT
        self.absolute = False
        self.common = False


class Relocation:
    """A field to patch. `kind` is the machine's ELF type; a SECTION symbol stands for a section's start."""

    __slots__ = ("offset", "kind", "symbol", "addend")

    def __init__(self, offset: int, kind: int, symbol: Symbol, addend: int = 0) -> None:
        self.offset = offset
        self.kind = kind
        self.symbol = symbol
        self.addend = addend


class ObjectFile:
    __slots__ = (
        "arch",
        "name",
        "format",
        "sections",
        "symbols",
        "is_linked",
        "dynamic_symbols",
        "dynamic_relocations",
    )

    def __init__(self, arch: str, name: str = "") -> None:
        self.arch = arch  # "x86_64", "aarch64", "cpu0" or "cpu0el"
        self.name = name
        self.format = "elf"  # what it was read from: "elf", "macho" or "coff"
        self.sections: list[Section] = []
        self.symbols: list[Symbol] = []
        # An executable or a shared library. The offsets of its dynamic relocations are addresses.
        self.is_linked = False
        self.dynamic_symbols: list[Symbol] = []
        self.dynamic_relocations: list[Relocation] = []


def align_up(value: int, alignment: int) -> int:
    return (value + alignment - 1) & -alignment
