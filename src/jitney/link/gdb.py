"""gdb's JIT interface ("JIT Compilation Interface" in its manual).

gdb looks for a function and a descriptor with agreed names, and sets a breakpoint in the function. For each
image we put an ELF file in memory, add it to the descriptor's list, and call the function. Python has both names
since 3.15, and the list is then shared with its own JIT. Otherwise they come from a tiny shared library.
"""

from __future__ import annotations

import ctypes
import os
from copy import copy
from ctypes import addressof, c_uint32, c_uint64

from jitney import targets
from jitney.libc import PAGE_SIZE
from jitney.link import process
from jitney.object.elf_writer import write_elf
from jitney.object.model import (
    ALLOC,
    DATA,
    EXECUTE,
    FUNCTION,
    GLOBAL,
    NOBITS,
    PROGBITS,
    WRITE,
    ObjectFile,
    Relocation,
    Section,
    Symbol,
)
from jitney.object.shared_writer import write_shared_library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.link.image import Image

_NOTIFIER, _DESCRIPTOR = "__jit_debug_register_code", "__jit_debug_descriptor"
_VERSION = 1
_REGISTER, _UNREGISTER = 1, 2


class _Descriptor(ctypes.Structure):
    _fields_ = (("version", c_uint32), ("action", c_uint32), ("relevant", c_uint64), ("first", c_uint64))


class _Entry(ctypes.Structure):
    _fields_ = (("next", c_uint64), ("previous", c_uint64), ("file", ctypes.c_char_p), ("size", c_uint64))


class _Registry:
    def __init__(self, arch: str) -> None:
        if not (process.find_symbol(_NOTIFIER) and process.find_symbol(_DESCRIPTOR)):
            process.load_image(_interface_library(arch))
        self.notifier = process.find_symbol(_NOTIFIER) or 0
        self.descriptor = _Descriptor.from_address(process.find_symbol(_DESCRIPTOR) or 0)
        self.entries: dict[int, _Entry] = {}

    def add(self, file: bytes) -> _Entry:
        entry = _Entry(self.descriptor.first, 0, file, len(file))
        self.entries[addressof(entry)] = entry
        if entry.next:
            _Entry.from_address(entry.next).previous = addressof(entry)
        self.descriptor.first = addressof(entry)
        self._notify(_REGISTER, entry)
        return entry

    def remove(self, entry: _Entry) -> None:
        if entry.next:
            _Entry.from_address(entry.next).previous = entry.previous
        if entry.previous:
            _Entry.from_address(entry.previous).next = entry.next
        else:
            self.descriptor.first = entry.next
        self._notify(_UNREGISTER, entry)
        del self.entries[addressof(entry)]

    def _notify(self, action: int, entry: _Entry) -> None:
        self.descriptor.action, self.descriptor.relevant = action, addressof(entry)
        process.call(self.notifier)


_registries: dict[str, _Registry] = {}


def register(image: Image) -> None:
    if image.memory.process_id != os.getpid():
        return
    arch = image.obj.arch
    registry = _registries[arch] = _registries.get(arch) or _Registry(arch)
    entry = registry.add(write_elf(_as_loaded(image)))
    image.cleanups.append(lambda: registry.remove(entry))


def _interface_library(arch: str) -> bytes:
    data, text = Section(".data", PROGBITS, ALLOC | WRITE, 8), Section(".text", PROGBITS, ALLOC | EXECUTE, 16)
    data.data, text.data = bytes(_Descriptor(_VERSION)), targets.part(arch, "stubs").RETURN
    obj = ObjectFile(arch)
    obj.sections = [data, text]
    for name, section, kind in ((_DESCRIPTOR, data, DATA), (_NOTIFIER, text, FUNCTION)):
        obj.symbols.append(Symbol(name, section, 0, GLOBAL, kind))
        obj.symbols[-1].size = section.size
    return write_shared_library(obj, PAGE_SIZE)


def _as_loaded(image: Image) -> ObjectFile:
    """A copy of the object with each section at its address. gdb relocates debug sections by itself."""
    sections = {section: copy(section) for section in image.obj.sections}
    symbols: dict[Symbol, Symbol] = {}

    def moved(symbol: Symbol) -> Symbol:
        if symbol not in symbols:
            symbols[symbol] = copy(symbol)
            symbols[symbol].section = symbol.section and sections[symbol.section]
        return symbols[symbol]

    for old, new in sections.items():
        if old in image.addresses:
            new.address, new.relocations = image.addresses[old], []
            if old.flags & WRITE:
                new.kind, new.zero_size = NOBITS, old.size
            else:
                new.data = image.memory.read(new.address, old.size)
        else:
            new.relocations = [
                Relocation(r.offset, r.kind, moved(r.symbol), r.addend) for r in old.relocations
            ]
    obj = ObjectFile(image.obj.arch)
    obj.sections = list(sections.values())
    obj.symbols = [moved(symbol) for symbol in image.obj.symbols]
    return obj
