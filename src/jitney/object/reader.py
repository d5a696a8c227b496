"""Read an object file of any format, told by its first bytes."""

from __future__ import annotations

from jitney.errors import LinkError
from jitney.object import archive, coff_reader, elf, macho_reader
from jitney.object.elf_reader import read_elf
from jitney.object.model import ObjectFile
from jitney.object.source import Source

_BITCODE = b"BC\xc0\xde"
_READERS = {
    elf.MAGIC: read_elf,
    macho_reader.MAGIC: macho_reader.read_macho,
    coff_reader.MAGIC: coff_reader.read_coff,
}
# What else people pass for an object, and what to tell them.
_MISTAKES = {
    _BITCODE: ("this is LLVM bitcode, not an object file", "add it as a module, or build without -flto"),
    archive.MAGIC: (
        "this is an archive, not a single object file",
        "add it as an archive, or unpack it with `ar x`",
    ),
    b"MZ": ("this is a Windows program or DLL, not an object file", "compile with -c"),
    b"\xca\xfe\xba\xbe": ("this is a universal Mach-O file", "take one machine's part out with `lipo -thin`"),
    b"\xce\xfa\xed\xfe": ("jitney cannot read 32-bit Mach-O files", "compile for x86-64 or arm64"),
    b"\x4c\x01": ("jitney cannot read 32-bit COFF objects", "compile for x86-64"),
    b"\x64\xaa": ("jitney cannot read arm64 COFF objects", "compile for Linux"),
    archive.THIN_MAGIC: ("this is a thin archive, which only points at other files", "add those objects"),
    b"\0\0\xff\xff": ("jitney cannot read COFF import stubs or big objects", "compile without /bigobj"),
}


def read_objects(data: bytes, name: str = "") -> list[ObjectFile]:
    """The members of an archive, or else the one object. Members that are not objects are passed over."""
    if not archive.is_archive(data):
        return [read_object(data, name)]
    return [
        read_object(content, f"{name}({member})")
        for member, content in archive.read_archive(data, name)
        if content.startswith((*_READERS, _BITCODE))
    ]


def read_object(data: bytes, name: str = "") -> ObjectFile:
    for magic, read in _READERS.items():
        if data.startswith(magic):
            return read(Source(data, name))
    for magic, (message, hint) in _MISTAKES.items():
        if data.startswith(magic):
            raise LinkError(message, file=name, hint=hint)
    raise LinkError(
        "this is not an object file" if data else "the file is empty",
        file=name,
        hint="jitney reads ELF, Mach-O and x86-64 COFF",
    )
