"""Read an object file of any format, told by its first bytes."""

from __future__ import annotations

from jitney.errors import LinkError
from jitney.object import elf
from jitney.object.elf_reader import read_elf
from jitney.object.model import ObjectFile
from jitney.object.source import Source


def read_object(data: bytes, name: str = "") -> ObjectFile:
    source = Source(data, name)
    if data.startswith(elf.MAGIC):
        return read_elf(source)
    raise LinkError("this is not an object file" if data else "the file is empty", file=name)
