"""The address space that compiled code and its data live in.

One range is reserved for the whole process, so that anything in it can reach anything else with a 32-bit
displacement. It is cut into zones, each with fixed permissions and an allocator of its own.

Code and constants are never writable, not even for a moment. To change them, `Zone.rewrite` builds a copy of
the pages elsewhere, seals it, and moves it over the original with `mremap`. The kernel does that in one step,
so other threads may be running in those pages. Many small functions can thus share a page, and since all
pages are private, a forked child simply has its own.
"""

from __future__ import annotations

import ctypes
from _bisect import bisect_left, insort_right  # `bisect` only adds a file to load
from ctypes import c_int, c_size_t, c_ssize_t

from jitney import libc
from jitney.errors import LinkError
from jitney.libc import PAGE_SIZE, PROT_EXEC, PROT_READ, PROT_WRITE
from jitney.object.model import align_up

_MEGABYTE = 1 << 20
_GRAIN = 16  # every block is a multiple of this
_GROWTH = 256 << 10  # a zone is made accessible this much at a time
_LOW_ADDRESS = 0x5000_0000  # above the heap of a Python that is not position-independent
_MAP_POPULATE = 0x8000
_MOVE_TO_FIXED = 0x3
_MADV_DONTNEED = 4

# Lowest first. Code is at the top, where the C library is nearest, and within one AArch64 branch of itself.
_ZONES = (
    ("data", 1280, PROT_READ | PROT_WRITE),
    ("constants", 384, PROT_READ),
    ("cold code", 32, PROT_READ | PROT_EXEC),
    ("code", 96, PROT_READ | PROT_EXEC),
)

_mremap = libc.function("mremap", c_ssize_t, c_size_t, c_size_t, c_size_t, c_int, c_size_t)
_madvise = libc.function("madvise", c_int, c_size_t, c_size_t, c_int)


class Zone:
    """A range with one set of permissions. A block comes from the smallest hole that fits, or the top."""

    def __init__(self, name: str, start: int, size: int, protection: int) -> None:
        self.name = name
        self.start = start
        self.end = start + size
        self.protection = protection
        self.is_sealed = not protection & PROT_WRITE
        self._top = start
        self._accessible_end = start
        self._holes: list[tuple[int, int]] = []  # (size, start), sorted
        self._hole_ends: dict[int, int] = {}
        self._hole_starts: dict[int, int] = {}

    def allocate(self, size: int, alignment: int) -> int:
        size, alignment = align_up(size or 1, _GRAIN), max(alignment, _GRAIN)
        index = bisect_left(self._holes, (size + alignment - _GRAIN, 0))
        if index < len(self._holes):
            start = self._holes[index][1]
            end = self._remove_hole(start)
            address = align_up(start, alignment)
            self._add_hole(address + size, end)
        else:
            start = self._top
            address = align_up(start, alignment)
            self._grow(address + size)
        self._add_hole(start, address)
        return address

    def free(self, address: int, size: int) -> None:
        freed_end = address + align_up(size or 1, _GRAIN)
        start, end = self._hole_starts.get(address, address), freed_end
        if start < address:
            self._remove_hole(start)
        if end in self._hole_ends:
            end = self._remove_hole(end)
        if end == self._top:
            self._top = start
        else:
            self._add_hole(start, end)
        self._erase(address, freed_end)

    def rewrite(self, changes: list[tuple[int, bytes]]) -> None:
        """Store each (address, bytes) in sealed pages. Of changes that overlap, the later one wins."""
        runs: list[tuple[int, int, list[int]]] = []  # adjacent pages, and the changes within them
        for index in sorted(range(len(changes)), key=lambda index: changes[index][0]):
            address, data = changes[index]
            start, end = address & -PAGE_SIZE, align_up(address + len(data), PAGE_SIZE)
            members: list[int] = []
            if runs and start <= runs[-1][1]:
                start, last_end, members = runs.pop()
                end = max(end, last_end)
            members.append(index)
            runs.append((start, end, members))
        for start, end, members in runs:
            self._replace_pages(start, end - start, [changes[index] for index in sorted(members)])

    def _replace_pages(self, start: int, size: int, changes: list[tuple[int, bytes]]) -> None:
        copy = libc.map_pages(
            size, PROT_READ | PROT_WRITE, libc.MAP_PRIVATE | libc.MAP_ANONYMOUS | _MAP_POPULATE
        )
        try:
            ctypes.memmove(copy, start, size)
            for address, data in changes:
                ctypes.memmove(copy + address - start, data, len(data))
            libc.protect_pages(copy, size, self.protection)
            libc.check(_mremap(copy, size, size, _MOVE_TO_FIXED, start))
        except OSError:
            libc.unmap_pages(copy, size)
            raise

    def _grow(self, top: int) -> None:
        if top > self.end:
            raise LinkError(
                f"there is no room for {top - self._top:,} more bytes of {self.name}",
                hint=f"a process can hold {(self.end - self.start) // _MEGABYTE} MB; allocate large arrays "
                "at run time, and close engines that are no longer needed",
            )
        old_end = self._accessible_end
        if top > old_end:
            new_end = min(align_up(top, _GROWTH), self.end)
            libc.protect_pages(old_end, new_end - old_end, self.protection)
            self._accessible_end = new_end
            if self.is_sealed and old_end - _GROWTH >= self.start:
                # Each moved page is a mapping of its own, and the kernel limits those. Join them again.
                self._replace_pages(old_end - _GROWTH, _GROWTH, [])
        self._top = top

    def _erase(self, start: int, end: int) -> None:
        """Give whole pages back to the system, and keep free data zeroed for its next owner."""
        first, last = align_up(start, PAGE_SIZE), end & -PAGE_SIZE
        if first < last:
            _madvise(first, last - first, _MADV_DONTNEED)
        else:
            first = last = end
        if not self.is_sealed:
            ctypes.memset(start, 0, first - start)
            ctypes.memset(last, 0, end - last)

    def _add_hole(self, start: int, end: int) -> None:
        if start < end:
            insort_right(self._holes, (end - start, start))
            self._hole_ends[start] = end
            self._hole_starts[end] = start

    def _remove_hole(self, start: int) -> int:
        end = self._hole_ends.pop(start)
        del self._hole_starts[end]
        del self._holes[bisect_left(self._holes, (end - start, start))]
        return end


class Arena:
    """The reserved range. A `low` one lies in the first 2 GB, for code that is not position-independent."""

    def __init__(self, low: bool) -> None:
        start, unit = _reserve(low)
        self.zones = []
        for name, share, protection in _ZONES:
            self.zones.append(Zone(name, start, share * unit, protection))
            start += share * unit
        self.data, self.constants, self.cold_code, self.code = self.zones

    def zone_of(self, address: int) -> Zone | None:
        for zone in self.zones:
            if zone.start <= address < zone.end:
                return zone
        return None


def _reserve(low: bool) -> tuple[int, int]:
    """The start of the range, and the size of one share of it: less where address space is limited."""
    flags = libc.MAP_PRIVATE | libc.MAP_ANONYMOUS | libc.MAP_NORESERVE
    shares = sum(share for _, share, _ in _ZONES)
    for unit in (_MEGABYTE, _MEGABYTE >> 2, _MEGABYTE >> 4)[low:]:
        try:
            return libc.map_pages(shares * unit, libc.PROT_NONE, flags, _LOW_ADDRESS if low else 0), unit
        except OSError:
            continue
    raise LinkError("there is no address space left for compiled code", hint="raise the limit: ulimit -v")
