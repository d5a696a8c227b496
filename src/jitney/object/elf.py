"""The records and numbers of ELF, shared by its reader and its writer (System V gABI, chapter 4)."""

from __future__ import annotations

from struct import Struct

MAGIC = b"\x7fELF"
IDENTITY_SIZE = 16
RELOCATABLE = 1

# Kinds of section that hold the file's own structure, which the object model spells out instead.
SYMTAB, STRTAB, RELA, REL, DYNSYM, GROUP, SYMTAB_SHNDX = 2, 3, 4, 9, 11, 17, 18
CREL = 0x4000_0014  # LLVM's compact relocations
INFO_LINK, LINK_ORDER, IN_GROUP = 0x40, 0x80, 0x200
COMDAT = 1
# Section indices with special meanings
UNDEFINED, FIRST_RESERVED, ABSOLUTE, COMMON, EXTENDED_INDEX = 0, 0xFF00, 0xFFF1, 0xFFF2, 0xFFFF
LARGE_COMMON = 0xFF02  # on x86-64, in the medium code model
GNU_UNIQUE = 10

# architecture: e_machine, address bits, byte order
MACHINES = {
    "x86_64": (62, 64, "<"),
    "aarch64": (183, 64, "<"),
    "cpu0": (999, 32, ">"),
    "cpu0el": (999, 32, "<"),
}


class Records:
    """The layouts for one word size and byte order. 64-bit files use RELA, and 32-bit files REL."""

    def __init__(self, bits: int, order: str) -> None:
        self.is_wide = bits == 64
        self.order = order
        address = "Q" if self.is_wide else "I"
        self.header = Struct(f"{order}HHI3{address}I6H")
        self.section = Struct(f"{order}II4{address}II2{address}")
        self.symbol = Struct(order + ("IBBHQQ" if self.is_wide else "IIIBBH"))
        self.rel = Struct(f"{order}2{address}")
        self.rela = Struct(f"{order}2{address}{address.lower()}")
        self.word = Struct(order + "I")
        self.symbol_shift = 32 if self.is_wide else 8  # r_info is the symbol, then the type


class SectionHeader:
    __slots__ = (
        "name",
        "kind",
        "flags",
        "address",
        "offset",
        "size",
        "link",
        "info",
        "alignment",
        "entry_size",
    )

    def __init__(
        self,
        name: int = 0,
        kind: int = 0,
        flags: int = 0,
        address: int = 0,
        offset: int = 0,
        size: int = 0,
        link: int = 0,
        info: int = 0,
        alignment: int = 0,
        entry_size: int = 0,
    ) -> None:
        self.name = name
        self.kind = kind
        self.flags = flags
        self.address = address
        self.offset = offset
        self.size = size
        self.link = link
        self.info = info
        self.alignment = alignment
        self.entry_size = entry_size

    def pack(self, records: Records) -> bytes:
        return records.section.pack(*(getattr(self, field) for field in self.__slots__))
