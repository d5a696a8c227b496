"""The memory manager: all that the linker asks of the process in which the code will run."""

from __future__ import annotations

import ctypes
import os
from _thread import RLock

from jitney import libc, targets
from jitney.errors import LinkError
from jitney.link import process
from jitney.link.arena import Arena, Zone

# One lock for all compiling and linking. Both run in Python, so finer locks would gain nothing.
LOCK = RLock()
os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)

_WORD = 8
_arenas: dict[bool, Arena] = {}


class MemoryManager:
    """Gives the linker memory and symbols. Subclass it to watch, limit or replace any step.

    The linker allocates a block for each section, writes to the blocks, calls `finalize`, and registers the
    unwind frames. It may go through these steps many times. Its calls never overlap.

    Blocks that a subclass allocates by itself must be zeroed, writable until `finalize`, and within 2 GB of
    all other blocks. That subclass's `finalize` sets their permissions, and its `free` releases them.
    """

    def __init__(self, *, low_addresses: bool = False) -> None:
        """`low_addresses` keeps everything in the first 2 GB, which objects built with `-fno-pic` need."""
        self._cpu = targets.part(targets.host_architecture(), "cpu")
        with LOCK:
            if low_addresses not in _arenas:
                _arenas[low_addresses] = Arena(low_addresses)
        self._arena = _arenas[low_addresses]
        self._unpublished: dict[Zone, list[tuple[int, bytes]]] = {}

    @property
    def process_id(self) -> int:
        """The process in which the code runs."""
        return os.getpid()

    def allocate_code(self, size: int, alignment: int, name: str) -> int:
        """The address of a block for the section `name`, executable once finalized."""
        is_cold = name.startswith((".text.cold", ".text.unlikely"))
        return _allocate(self._arena.cold_code if is_cold else self._arena.code, size, alignment)

    def allocate_data(self, size: int, alignment: int, name: str, read_only: bool) -> int:
        """The address of a block of data. A writable one is zeroed."""
        return _allocate(self._arena.constants if read_only else self._arena.data, size, alignment)

    def free(self, address: int, size: int) -> None:
        """Release a block. This may be called from a finalizer, in the middle of any other call."""
        zone = self._arena.zone_of(address)
        if zone is not None:
            changes = self._unpublished.get(zone, [])  # left by a link that failed
            changes[:] = [change for change in changes if not address <= change[0] < address + size]
            _free(zone, address, size)

    def write(self, address: int, data: bytes) -> None:
        """Store bytes. Code and constants need not change until `finalize`."""
        zone = self._arena.zone_of(address)
        if zone is not None and zone.is_sealed:
            self._unpublished.setdefault(zone, []).append((address, data))
        elif len(data) == _WORD:  # in one store, because other threads may be jumping through this word
            ctypes.c_uint64.from_address(address).value = ctypes.c_uint64.from_buffer_copy(data).value
        else:
            ctypes.memmove(address, data, len(data))

    def read(self, address: int, size: int) -> bytes:
        return ctypes.string_at(address, size)

    def finalize(self) -> None:
        """Make all that was written ready to run."""
        with LOCK:
            while self._unpublished:
                zone, changes = next(iter(self._unpublished.items()))
                try:
                    zone.rewrite(changes.copy())  # a finalizer may free a block meanwhile
                except OSError as error:
                    raise _refusal(zone, error) from None
                if zone.protection & libc.PROT_EXEC:
                    self._cpu.code_changed()
                del self._unpublished[zone]  # only now, so that an interrupt loses nothing

    def can_patch(self, address: int) -> bool:
        """Whether `write` and `finalize` can change finalized code at this address while it runs."""
        return self._arena.zone_of(address) is not None

    def find_symbol(self, name: str) -> int | None:
        """The address of a name that no module defines."""
        return process.find_symbol(name)

    def load_library(self, library: str | bytes) -> int:
        """Load a shared library from a path or from its bytes, and return a handle.

        The linker makes tiny libraries of its own, to have the system's loader serve thread-local variables.
        """
        return process.load_library(library) if isinstance(library, str) else process.load_image(library)

    def unload_library(self, handle: int) -> None:
        process.unload_library(handle)

    def call(self, address: int, *arguments: int) -> int:
        """Run a function of integers and pointers where the code lives."""
        return process.call(address, *arguments)

    def register_frames(self, address: int, size: int) -> None:
        """Tell the unwinder about a finalized table of `.eh_frame` records. Each section of code has its own."""
        process.register_frames(address)

    def deregister_frames(self, address: int, size: int) -> None:
        process.deregister_frames(address)


def _refusal(zone: Zone, error: OSError) -> LinkError:
    return LinkError(f"the system refused memory for {zone.name}: {error.strerror}")


# The garbage collector can run a finalizer that frees code while this thread is inside an allocator.
# Such blocks wait here until the allocator is done.
_waiting_blocks: list[tuple[Zone, int, int]] = []
_allocator_is_busy = False


def _allocate(zone: Zone, size: int, alignment: int) -> int:
    global _allocator_is_busy
    with LOCK:
        _allocator_is_busy = True
        try:
            return zone.allocate(size, alignment)
        except OSError as error:
            raise _refusal(zone, error) from None
        finally:
            _allocator_is_busy = False


def _free(zone: Zone, address: int, size: int) -> None:
    global _allocator_is_busy
    with LOCK:
        _waiting_blocks.append((zone, address, size))
        if _allocator_is_busy:
            return
        _allocator_is_busy = True
        try:
            while _waiting_blocks:
                zone, address, size = _waiting_blocks.pop()
                zone.free(address, size)
        finally:
            _allocator_is_busy = False
