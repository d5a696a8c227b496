"""Thread-local variables, served by the system's own loader.

An object's thread-local sections become a tiny shared library that holds nothing else. The loader then gives
each thread its copy, frees it when the thread ends, and serves every access model. The words that code needs
(a module number, an offset, a descriptor) are private to the loader, so we ask for them in the one way that
it offers: by loading a second library with a single relocation, and reading what was stored there. That
works just as well for the variables of ordinary libraries.
"""

from __future__ import annotations

import os

from jitney import targets
from jitney.errors import LinkError
from jitney.libc import PAGE_SIZE
from jitney.object.model import (
    ALLOC,
    DATA,
    GLOBAL,
    PROGBITS,
    THREAD_LOCAL,
    TLS,
    WRITE,
    ObjectFile,
    Relocation,
    Section,
    Symbol,
)
from jitney.object.shared_writer import write_shared_library
from jitney.targets.linking import DESCRIPTOR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.link.memory import MemoryManager


def unique_name() -> str:
    return f"jitney.{os.urandom(8).hex()}"


def define_block(
    memory: MemoryManager, arch: str, name: str, content: bytes, size: int, alignment: int
) -> int:
    """Give every thread `size` bytes, named `name`, that begin with `content`. Returns their library."""
    section = Section(".tdata", PROGBITS, ALLOC | WRITE | THREAD_LOCAL, alignment)
    section.data = content
    section.zero_size = max(size, 1) - len(content)
    return _load(memory, arch, section, [Symbol(name, section, 0, GLOBAL, TLS)])


def ask_loader(memory: MemoryManager, arch: str, name: str, operand: str, addend: int) -> bytes:
    """The words that stand for `operand` of the thread-local variable `name`."""
    if addend.bit_length() > 32:
        raise LinkError(
            "the object file is damaged: it refers to a place far outside a thread-local variable"
        )
    section = Section(".data", PROGBITS, ALLOC | WRITE, 8)
    section.data = bytes(16 if operand == DESCRIPTOR else 8)
    answer, variable = Symbol(unique_name(), section, 0, GLOBAL, DATA), Symbol(name, None, 0, GLOBAL, TLS)
    kind = targets.part(arch, "relocations").DYNAMIC_TYPES[operand]
    section.relocations.append(Relocation(0, kind, variable, addend))
    library = _load(memory, arch, section, [answer, variable])
    try:
        address = memory.find_symbol(answer.name)
        if address is None:
            raise LinkError(
                "the memory manager hides the process's symbols, which thread-local variables need"
            )
        return memory.read(address, section.size)
    finally:
        memory.unload_library(library)


def _load(memory: MemoryManager, arch: str, section: Section, symbols: list[Symbol]) -> int:
    obj = ObjectFile(arch)
    obj.sections.append(section)
    obj.symbols = symbols
    try:
        return memory.load_library(write_shared_library(obj, PAGE_SIZE))
    except OSError as error:
        raise LinkError(f"cannot set up thread-local variables: {error.strerror}") from None
    except LinkError as error:
        reason = error.message.rpartition(": ")[2]
        hint = (
            "compile with -fPIC, which needs no room beside the thread pointer" if "static" in reason else ""
        )
        raise LinkError(f"cannot set up thread-local variables: {reason}", hint=hint) from None
