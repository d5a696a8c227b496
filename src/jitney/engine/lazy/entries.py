"""The permanent address of each function, and the calls that bypass it.

An entry is a stub that jumps through a word of data. At first that word leads to the resolver, which compiles
the function and stores its address there. Replacing or freeing the code is again one store, so it is safe
while other threads call. For tiering, the word leads to a countdown that goes to the resolver at zero.

Function pointers always hold the entry, so they stay equal and valid. Direct calls need not pay for it: each
is recorded, and is patched whenever the function's code moves.
"""

from __future__ import annotations

from jitney import targets
from jitney.targets.linking import word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.engine.symbols import Binding
    from jitney.link.image import CallSite, Image
    from jitney.link.memory import MemoryManager

_FIRST_BLOCK, _LARGEST_BLOCK = 16, 1024  # entries are made this many at a time
_TARGET, _COUNTDOWN, _GUARDED_CODE = 0, 8, 16  # offsets in a cell; the resolver's address is last


class Entry:
    __slots__ = ("address", "cell", "binding", "code", "is_counting", "calls")

    def __init__(self, address: int, cell: int, binding: Binding) -> None:
        self.address = address
        self.cell = cell
        self.binding = binding
        self.code = 0  # until it is resolved
        self.is_counting = False
        self.calls: dict[Image, list[CallSite]] = {}

    @property
    def call_target(self) -> int:
        return self.code if self.code and not self.is_counting else self.address


class EntryTable:
    """Patches to calls take effect at the memory manager's next `finalize`."""

    def __init__(self, memory: MemoryManager, arch: str, resolver: Callable[[], int]) -> None:
        self.memory = memory
        self.stubs = targets.part(arch, "stubs")
        self.by_address: dict[int, Entry] = {}
        self._resolver = resolver
        self._unused: list[tuple[int, int]] = []
        self._blocks: list[tuple[int, int]] = []

    def make(self, binding: Binding) -> Entry:
        if not self._unused:
            self._add_block(min(max(len(self.by_address), _FIRST_BLOCK), _LARGEST_BLOCK))
        entry = Entry(*self._unused.pop(), binding)
        self.by_address[entry.address] = entry
        self.memory.write(entry.cell + _TARGET, word(entry.address + self.stubs.RESOLVING_OFFSET))
        self.memory.write(entry.cell + _GUARDED_CODE, word(0))
        return entry

    def release(self, entry: Entry) -> None:
        del self.by_address[entry.address]
        self._unused.append((entry.address, entry.cell))

    def point(self, entry: Entry, code: int, countdown: int = 0) -> None:
        """Send calls to `code`, or to the resolver if it is 0 or once `countdown` calls have been made."""
        old_target = entry.call_target
        entry.code, entry.is_counting = code, bool(countdown)
        target = code or entry.address + self.stubs.RESOLVING_OFFSET
        if countdown:
            self.memory.write(entry.cell + _COUNTDOWN, word(countdown))
            self.memory.write(entry.cell + _GUARDED_CODE, word(code))
            target = entry.address + self.stubs.COUNTING_OFFSET
        self.memory.write(entry.cell + _TARGET, word(target))
        if entry.call_target != old_target:
            for sites in entry.calls.values():
                for site in sites:
                    self.memory.write(site.address, site.aimed_at(entry.call_target))

    def has_run_out(self, entry: Entry) -> bool:
        left = int.from_bytes(self.memory.read(entry.cell + _COUNTDOWN, 8), "little", signed=True)
        return entry.is_counting and left <= 0

    def adopt_calls(self, image: Image) -> None:
        """Keep a finalized image's calls aimed straight at their functions, for as long as it lives."""
        callees: dict[Entry, None] = {}
        for site in image.calls:
            entry = self.by_address.get(site.target)
            if entry and self.memory.can_patch(site.address):
                callees[entry] = None
                entry.calls.setdefault(image, []).append(site)
                if entry.call_target != entry.address:
                    self.memory.write(site.address, site.aimed_at(entry.call_target))

        def forget() -> None:
            for entry in callees:
                del entry.calls[image]

        image.cleanups.append(forget)

    def free(self) -> None:
        self.by_address.clear()
        self._unused.clear()
        while self._blocks:
            self.memory.free(*self._blocks.pop())

    def _add_block(self, count: int) -> None:
        stride = self.stubs.ENTRY_SIZE
        size = count * stride
        code = self.memory.allocate_code(size, stride, ".plt")
        cells = self.memory.allocate_data(size, stride, ".got.plt", False)
        self._blocks += [(code, size), (cells, size)]
        self.memory.write(code, self.stubs.entries(code, cells, count))
        self.memory.write(cells, (bytes(3 * 8) + word(self._resolver())).ljust(stride, b"\0") * count)
        self._unused += [(code + offset, cells + offset) for offset in reversed(range(0, size, stride))]
