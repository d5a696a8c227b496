"""How a loop's accesses move, and whether several iterations of them may happen at once.

A vector iteration makes one access for all its lanes before it makes the next. That goes wrong only if a
later access, in an early lane, touches what an earlier access touches in a later lane. For two accesses with
one stride this is a matter of the distance between them: a constant may limit the number of lanes, and any
other distance is tested before the loop. Accesses with different strides are tested not to overlap at all.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.types import I1
from jitney.ir.values import constant
from jitney.opt.loops.induction import Evolution
from jitney.opt.memory.alias import Aliases, can_load_early
from jitney.opt.operations import accessed_type
from jitney.opt.ranges.linear import Linear, number
from jitney.opt.vector.body import NotVectorized

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value
    from jitney.opt.ranges.linear import Key
    from jitney.opt.vector.body import Body

_MOST_TESTS = 16
_MOST_ACCESSES = 48
_LONGEST_STRIDE = 1 << 16
_WIDEST_GROUP = 4
_RECENT_ITERATIONS = 64


class Stream:
    """One load or store. `stride` is in bytes, and None if the address does not move by a constant."""

    __slots__ = ("access", "size", "form", "start", "stride", "is_masked", "group")

    def __init__(self, access: Value, evolution: Evolution) -> None:
        self.access = access
        self.size = accessed_type(access).size
        self.form = evolution.linear(access.args[0])
        moves = evolution.affine(access.args[0])
        self.start = moves.start if moves else self.form
        self.stride: int | None = None
        self.is_masked = False
        self.group = [self]  # with the accesses to the other fields of the same record, by rising address
        simple = all(
            term.op is ops.PHI or term.block not in evolution.loop.blocks for term in self.form.terms
        )
        if moves and simple and not moves.stride.terms and abs(moves.stride.offset) <= _LONGEST_STRIDE:
            self.stride = moves.stride.offset

    @property
    def is_consecutive(self) -> bool:
        return self.stride in (self.size, -self.size)

    @property
    def spacing(self) -> int:
        """For an access to every second, third or fourth element, which of these. Otherwise 0."""
        spacing, rest = divmod(self.stride or 0, self.size)
        return spacing if 2 <= spacing <= _WIDEST_GROUP and not rest and not self.is_masked else 0

    @property
    def is_gather(self) -> bool:
        return not (self.is_consecutive or self.spacing or (self.stride == 0 and not self.is_masked))


class _Extent:
    """The bytes that some accesses of one stride touch in their first iteration."""

    __slots__ = ("base", "stride", "low", "high")

    def __init__(self, stream: Stream) -> None:
        self.base = Linear(stream.start.terms)
        self.stride = stream.stride or 0
        self.low = self.high = stream.start.offset

    def emit(self, build: Builder, count: Value) -> tuple[Value, Value]:
        """The first address of all iterations, and the one past the last."""
        base, travel = self.base.emit_integer(build), build.mul(build.add(count, -1), self.stride)
        low, high = build.add(base, self.low), build.add(base, self.high)
        return (low, build.add(high, travel)) if self.stride >= 0 else (build.add(low, travel), high)


class Memory:
    __slots__ = (
        "streams",
        "unit_strides",
        "most_lanes",
        "smooth_lanes",
        "defers_stores",
        "_distances",
        "_extents",
        "_apart",
    )

    def __init__(self, body: Body) -> None:
        accesses = [value for value in body.values if value.op is ops.LOAD or value.op is ops.STORE]
        if len(accesses) > _MOST_ACCESSES:
            raise NotVectorized("it has too many loads and stores")
        self.unit_strides = _variable_strides(accesses, Evolution(body.loop))
        evolution = Evolution(body.loop)
        evolution.forms.update((stride, number(size)) for stride, size in self.unit_strides.items())
        self.streams = {access: Stream(access, evolution) for access in accesses}
        self.most_lanes = 1 << 16  # that give the right answer
        self.smooth_lanes = 1 << 16  # that let each load take its data straight from an earlier store
        self.defers_stores = bool(body.guards)  # until every guard of the iteration has passed
        self._distances: dict[tuple[Key, int], tuple[Linear, int, int]] = {}
        self._extents: dict[tuple[Key, int | None], _Extent] = {}
        self._apart: dict[tuple[_Extent, _Extent], None] = {}
        self._find_masks(body)
        self._find_groups(body)
        aliases = Aliases()
        places = [aliases.place_at(access.args[0], tag=access.aux.tag) for access in accesses]
        for index, later in enumerate(accesses):
            for earlier, place in zip(accesses[:index], places):
                if ops.STORE in (earlier.op, later.op) and aliases.overlap(place, places[index]):
                    self._separate(self.streams[earlier], self.streams[later])
        if self.test_count() > _MOST_TESTS:
            raise NotVectorized("too many of its arrays might overlap")

    def _find_masks(self, body: Body) -> None:
        touched = {
            (access.args[0], stream.size)
            for access, stream in self.streams.items()
            if access.block not in body.conditional
        }
        for access, stream in self.streams.items():
            if accessed_type(access) is I1:
                raise NotVectorized("it keeps single bits in memory", access)
            if access.block in body.conditional:
                safe = access.op is ops.LOAD and (
                    (access.args[0], stream.size) in touched or can_load_early(access)
                )
                stream.is_masked = not safe

    def _find_groups(self, body: Body) -> None:
        """Fields of records, such as complex numbers or pixels, are loaded and stored as whole vectors."""
        records: dict[object, list[Stream]] = {}
        for access, stream in sorted(self.streams.items(), key=lambda item: item[1].start.offset):
            # A load that comes after a guard may not be made early for the sake of its neighbour.
            if stream.spacing and (access.op is ops.STORE or not body.guards):
                key = access.op, accessed_type(access), stream.start.key(), stream.stride
                group = records.get(key)
                is_next = group and stream.start.offset - group[0].start.offset == len(group) * stream.size
                if not group or not is_next or len(group) == stream.spacing:
                    group = records[key] = []
                group.append(stream)
                stream.group = group
        for access, stream in self.streams.items():
            if access.op is ops.STORE and not stream.is_consecutive:
                if len(stream.group) != stream.spacing:
                    raise NotVectorized("it does not write to consecutive elements", access)
                self.defers_stores = True

    def _separate(self, first: Stream, second: Stream) -> None:
        if first.group is second.group:
            return
        if first.stride is None or second.stride is None:
            raise NotVectorized(
                "what it writes may be read again through an index that is not known", second.access
            )
        in_step = first.stride == second.stride and first.size == second.size
        if not (
            in_step and (first.is_consecutive or (first.spacing and first.access.op is not second.access.op))
        ):
            if first.start.terms == second.start.terms and abs(first.start.offset - second.start.offset) < 64:
                raise NotVectorized("its accesses to one array overlap in an uneven way", second.access)
            self._apart[self._extent(first), self._extent(second)] = None
            return
        self._note_forwarding(first, second)
        step = abs(first.stride)
        nearest = step - first.size + 1
        if self.defers_stores and first.access.op is ops.STORE and second.access.op is ops.LOAD:
            first, second, nearest = second, first, 1 - first.size
        # Distances from `nearest` up to the size of a vector are the harmful ones.
        distance = second.start.minus(first.start).times(1 if step == first.stride else -1)
        if distance.terms:
            key = distance.key(), step
            _, low, high = self._distances.get(key, (None, nearest - distance.offset, -distance.offset))
            self._distances[key] = (
                Linear(distance.terms),
                min(low, nearest - distance.offset),
                max(high, -distance.offset),
            )
        elif distance.offset >= nearest:
            self.most_lanes = min(self.most_lanes, distance.offset // step)
            if self.most_lanes < 2:
                raise NotVectorized(
                    "an iteration reads or overwrites what was written just before", second.access
                )

    def _note_forwarding(self, first: Stream, second: Stream) -> None:
        """A load that straddles two recent stores must wait for both to reach the cache."""
        if first.access.op is not second.access.op and first.start.terms == second.start.terms:
            store, load = (first, second) if first.access.op is ops.STORE else (second, first)
            iterations = (store.start.offset - load.start.offset) // (first.stride or 1)
            if 0 < iterations < _RECENT_ITERATIONS:
                self.smooth_lanes = min(self.smooth_lanes, iterations & -iterations)

    def _extent(self, stream: Stream) -> _Extent:
        extent = self._extents.setdefault((stream.start.key(), stream.stride), _Extent(stream))
        extent.low = min(extent.low, stream.start.offset)
        extent.high = max(extent.high, stream.start.offset + stream.size)
        return extent

    def has_spaced_accesses(self) -> bool:
        return any(stream.spacing for stream in self.streams.values())

    def test_count(self) -> int:
        return len(self._distances) + len(self._apart)

    def emit_conflict(self, build: Builder, lanes: int, count: Value) -> Value:
        """Whether the vector loop must not run, for `count` iterations that start at the loop's first."""
        conflict = constant(I1, 0)
        for stride, size in self.unit_strides.items():
            conflict = build.or_(conflict, build.icmp("ne", stride, size))
        for (_, size), (distance, low, high) in self._distances.items():
            beyond = distance.shifted(-low).emit_integer(build)
            conflict = build.or_(conflict, build.icmp("ult", beyond, high + lanes * size - low))
        ends = {extent: extent.emit(build, count) for extent in self._extents.values()}
        for first, second in self._apart:
            (start, end), (other_start, other_end) = ends[first], ends[second]
            meet = build.and_(build.icmp("ult", start, other_end), build.icmp("ult", other_start, end))
            conflict = build.or_(conflict, meet)
        return conflict


def _variable_strides(accesses: list[Value], evolution: Evolution) -> dict[Value, int]:
    """The strides in bytes that are known only at run time, each with the value that makes it consecutive."""
    found: dict[Value, int] = {}
    for access in accesses:
        moves = evolution.affine(access.args[0])
        if moves and not moves.stride.offset and list(moves.stride.terms.values()) == [1]:
            [stride] = moves.stride.terms
            # One that was computed, such as the length of a row, is hardly ever one element.
            if not stride.op.pure:
                found.setdefault(stride, accessed_type(access).size)
    return found
