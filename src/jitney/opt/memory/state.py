"""What memory is known to hold, for a walk down the dominator tree.

The state of memory is a chain of the writes that led to it. Where paths join, one link stands for every
write between the join and its dominator. Each load and store leaves a note of the value at its address and
the state at the time. A later load from there gives that value if no link in between may write the place.
Links are only examined when there is such a note, so most loads cost one look-up.
"""

from __future__ import annotations

from jitney.ir.attributes import UNALIGNED
from jitney.ir.flags import INVARIANT, NO_MEMORY, READ_ONLY, VOLATILE
from jitney.ir.ops import ALLOCA, CALL, CONST, DEAD, INVOKE, LOAD, MEMCPY, MEMSET, STORE
from jitney.opt.memory.alias import Aliases, split_address
from jitney.opt.morph.bytes import read_bytes, repeat_byte

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Block, Value
    from jitney.opt.memory.alias import Place

_MOST_QUERIES = 100  # for one load
_LARGEST_REGION = 120  # blocks


def changes_memory(value: Value) -> bool:
    op = value.op
    if op is CALL or op is INVOKE:
        return not value.call_flags() & (NO_MEMORY | READ_ONLY)
    return op.writes or (op is LOAD and bool(value.aux.ordering))


class State:
    """Memory after one write, or at the start of a `join`."""

    __slots__ = ("before", "write", "join")

    def __init__(self, before: State | None, write: Value | None, join: Block | None = None) -> None:
        self.before = before
        self.write = write
        self.join = join


class Memory:
    """`open_blocks` is the walk's path from the entry, which it keeps up to date."""

    def __init__(self, parents: dict[Block, Block], open_blocks: dict[Block, None]) -> None:
        self.aliases = Aliases()
        self.state = State(None, None)
        self._parents = parents
        self._open_blocks = open_blocks
        self.at_end: dict[Block, State] = {}
        self._notes: dict[tuple[Value, int], list[tuple[Value, State, Block]]] = {}
        self._filled: set[Value] = set()  # the bases of memcpy and memset destinations
        self._writes: dict[Block, list[Value]] = {}
        self._block: Block | None = None  # the current one, and its list from before the walk took it apart
        self._values: list[Value] = []
        self.made: list[Value] = []  # what rules have put in the current block since, such as a copy's store
        self._regions: dict[Block, list[Value] | None] = {}

    def enter(self, block: Block) -> None:
        self._block, self._values, self.made = block, block.values, []
        preds = block.preds
        if len(preds) == 1 and preds[0] in self.at_end:
            self.state = self.at_end[preds[0]]
        elif preds:
            self.state = State(self.at_end[self._parents[block]], None, block)

    def leave(self, block: Block) -> None:
        self.at_end[block] = self.state
        self._writes.pop(block, None)

    def record_write(self, write: Value) -> None:
        self.state = State(self.state, write)
        if write.op is MEMCPY or write.op is MEMSET:
            self._filled.add(self.aliases.place(write).base)

    def store(self, store: Value) -> bool:
        """Take note of a plain store. Returns False if memory holds that value already."""
        address, value = store.args
        notes = self._notes_at(split_address(address))
        if notes and notes[-1][0] is value:
            since = notes[-1][1]
            # With no tag, since a store of another type in between may have reused the memory.
            place = self.aliases.place_at(address, value.type.store_size)
            if self._last_write(place, since) is since:
                return False
        self.state = State(self.state, store)
        notes.append((value, self.state, store.block))
        return True

    def load(self, build: Builder, load: Value) -> Value | None:
        """The value that a plain load gives, if that is known."""
        if load.type.is_aggregate:
            return None
        key = split_address(load.args[0])
        notes = self._notes_at(key)
        found = None
        if notes:
            held, since, _ = notes[-1]
            is_unchanged = since is self.state or load.flags & INVARIANT
            last = since if is_unchanged else self._last_write(self.aliases.place(load), since)
            if last is not since:
                found = self._read_through(build, load, last)
            elif held.type is load.type:
                found = held
            elif not held.type.is_aggregate and held.type.store_size >= load.type.store_size:
                return read_bytes(build, held, 0, load.type)
        elif key[0] in self._filled or key[0].op is ALLOCA:
            found = self._read_through(build, load, self._last_write(self.aliases.place(load), None))
        notes.append((found or load, self.state, load.block))
        return found

    def _notes_at(self, address: tuple[Value, int]) -> list[tuple[Value, State, Block]]:
        notes = self._notes.get(address)
        if notes is None:
            notes = self._notes[address] = []
        while notes and (notes[-1][2] not in self._open_blocks or notes[-1][0].op is DEAD):
            notes.pop()
        return notes

    def _read_through(self, build: Builder, load: Value, state: State | None) -> Value | None:
        """Get a load's value out of the larger write that led to a state."""
        write = state.write if state else None
        if write is None or write.op not in (STORE, MEMSET, MEMCPY) or write.flags & VOLATILE:
            return None
        place, written = self.aliases.place(load), self.aliases.place(write)
        if not written.covers(place):
            return None
        offset, given = place.offset - written.offset, write.args[1]
        if write.op is STORE:
            return None if given.type.is_aggregate else read_bytes(build, given, offset, load.type)
        if write.op is MEMSET:
            return repeat_byte(build, given, load.type) if given.op is CONST else None
        origin = self.aliases.place_at(given, place.size)
        origin.offset += offset
        if self._last_write(origin, state) is not state:
            return None
        address = build.ptr_add(given, offset)
        return build.load(load.type, address, UNALIGNED)

    def _last_write(self, place: Place, since: State | None) -> State | None:
        """The latest state that may have changed a place, back to `since`. None if that is unknown."""
        may_write = self.aliases.may_write
        state: State | None = self.state
        budget = _MOST_QUERIES
        while state is not since and state is not None:
            if state.write is not None:
                if may_write(state.write, place):
                    break
            elif state.join is not None:
                writes = self._writes_before(state.join)
                if writes is None or len(writes) > budget:
                    return None
                budget -= len(writes)
                for write in writes:
                    if write.op is DEAD or may_write(write, place):  # another may have taken its place
                        return state
            budget -= 1
            if budget <= 0:
                return None
            state = state.before
        return state

    def _writes_in(self, block: Block) -> list[Value]:
        writes = self._writes.get(block)
        if writes is None:
            values = self._values + self.made if block is self._block else block.values
            writes = self._writes[block] = [
                value for value in values if value.op.writes or value.flags & VOLATILE
            ]
        return writes

    def _writes_before(self, join: Block) -> list[Value] | None:
        """The writes on all paths to a join from its dominator, or None if there are too many."""
        if join in self._regions:
            return self._regions[join]
        self._regions[join] = None
        seen = {self._parents[join]}
        writes: list[Value] = []
        pending = [join]
        while pending:
            for pred in pending.pop().preds:
                if pred not in seen:
                    seen.add(pred)
                    pending.append(pred)
                    writes += self._writes_in(pred)
                    if len(seen) > _LARGEST_REGION or len(writes) > _MOST_QUERIES:
                        return None
        self._regions[join] = writes
        return writes
