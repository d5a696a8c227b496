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
from jitney.opt.morph.bytes import read_bytes, repeat_byte
from jitney.opt.scalar.alias import Aliases

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Block, Value
    from jitney.opt.scalar.alias import Place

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
        self._regions: dict[Block, list[Value] | None] = {}

    def enter(self, block: Block) -> None:
        preds = block.preds
        if len(preds) == 1 and preds[0] in self.at_end:
            self.state = self.at_end[preds[0]]
        elif preds:
            self.state = State(self.at_end[self._parents[block]], None, block)

    def leave(self, block: Block) -> None:
        self.at_end[block] = self.state
        del self._writes[block]

    def record_write(self, write: Value) -> None:
        self.state = State(self.state, write)
        if write.op is MEMCPY or write.op is MEMSET:
            self._filled.add(self.aliases.place(write).base)

    def store(self, store: Value) -> bool:
        """Take note of a plain store. Returns False if memory holds that value already."""
        place, value = self.aliases.place(store), store.args[1]
        notes = self._notes_at(place)
        if notes and notes[-1][0] is value and self._last_write(place, notes[-1][1]) is notes[-1][1]:
            return False
        self.state = State(self.state, store)
        notes.append((value, self.state, store.block))
        return True

    def load(self, build: Builder, load: Value) -> Value | None:
        """The value that a plain load gives, if that is known."""
        place = self.aliases.place(load)
        notes = self._notes_at(place)
        found = None
        if load.type.is_aggregate:
            return None
        if notes or place.base in self._filled or place.base.op is ALLOCA:
            held, since = notes[-1][:2] if notes else (load, None)
            last = since if since and load.flags & INVARIANT else self._last_write(place, since)
            if last is since and since and not held.type.is_aggregate and held.type.store_size >= place.size:
                found = read_bytes(build, held, 0, load.type)
            elif last and last.write:
                found = self._read_through(build, load, place, last, last.write)
        if found is None or not notes or notes[-1][0].type.store_size <= place.size:
            notes.append((found or load, self.state, load.block))
        return found

    def _notes_at(self, place: Place) -> list[tuple[Value, State, Block]]:
        notes = self._notes.setdefault((place.base, place.offset), [])
        while notes and (notes[-1][2] not in self._open_blocks or notes[-1][0].op is DEAD):
            notes.pop()
        return notes

    def _read_through(
        self, build: Builder, load: Value, place: Place, state: State, write: Value
    ) -> Value | None:
        """Get a load's value out of a larger write."""
        if write.op not in (STORE, MEMSET, MEMCPY) or write.flags & VOLATILE:
            return None
        written = self.aliases.place(write)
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

    def remember_writes(self, block: Block) -> list[Value]:
        """Call this before a block's list is taken apart."""
        writes = self._writes.get(block)
        if writes is None:
            writes = self._writes[block] = [
                value for value in block.values if (value.op.writes or value.flags & VOLATILE)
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
                    writes += self.remember_writes(pred)
                    if len(seen) > _LARGEST_REGION or len(writes) > _MOST_QUERIES:
                        return None
        self._regions[join] = writes
        return writes
