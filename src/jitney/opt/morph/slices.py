"""Decide how to cut a stack slot into pieces, from the way that it is used. `structs.py` then does it.

The IR has no struct types left in it, only loads and stores at byte offsets. Accesses that overlap share one
piece. Copies between slots carry the layout of each over to the other, so a struct that is only ever copied
is still cut along its fields. What remains is cut into words if it is short, or else stays in memory.
"""

from __future__ import annotations

from itertools import pairwise

from jitney.ir import ops
from jitney.ir.flags import VOLATILE
from jitney.ir.ops import CONST, LOAD, PTR_ADD, STORE
from jitney.ir.types import FLOAT, vector
from jitney.ir.values import signed_constant
from jitney.opt.morph.bytes import integer_of_size, is_lane_of
from jitney.opt.operations import accessed_type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from jitney.ir.types import Type
    from jitney.ir.values import Value

    Slice = tuple[int, Type]  # an offset, and what is loaded or stored there

_WIDEST_MIXED_PIECE = 16  # bytes; parts of a piece are reached by shifting and masking
_LONGEST_GAP = 32
_MOST_BORROWED_SLICES = 48


class Usage:
    """How one slot is used."""

    __slots__ = ("size", "offsets", "slices", "accesses", "block_operations")

    def __init__(self, slot: Value) -> None:
        self.size: int = slot.args[0].aux
        self.offsets = {slot: 0}  # every address within it
        self.slices: dict[Slice, int] = {}  # with the number of accesses to each
        self.accesses: list[Value] = []
        self.block_operations: list[Value] = []  # memcpy, memmove and memset

    def spans(self) -> Iterator[tuple[int, int]]:
        """The bytes that each block operation touches."""
        for operation in self.block_operations:
            for address in operation.args[:2]:
                if address in self.offsets:
                    yield self.offsets[address], self.offsets[address] + operation.args[2].aux


def find_usage(slot: Value) -> Usage | None:
    """None if the address is exposed: it escapes, or is used with an offset that is not a constant."""
    usage = Usage(slot)
    offsets, slices = usage.offsets, usage.slices
    addresses = [slot]
    for address in addresses:
        offset = offsets[address]
        for user in address.users:
            op, args = user.op, user.args
            if op is PTR_ADD and args[1].op is CONST and user.type.is_ptr:
                offsets[user] = offset + signed_constant(args[1])
                addresses.append(user)
                continue
            if op is LOAD or (op is STORE and args[1] is not address):
                type = accessed_type(user)
                if type.is_aggregate:
                    return None
                size = type.store_size
                slices[offset, type] = slices.get((offset, type), 0) + 1
                usage.accesses.append(user)
            elif (op is ops.MEMCPY or op is ops.MEMMOVE or op is ops.MEMSET) and args[2].op is CONST:
                size = args[2].aux
                usage.block_operations.append(user)
            elif op.pure and not user.users:
                continue
            else:
                return None
            if user.flags & VOLATILE or not 0 <= offset <= usage.size - size:
                return None
    copies_itself = any(
        each.args[0] in offsets and each.args[1] in offsets for each in usage.block_operations
    )
    return None if copies_itself else usage


def share_slices(usages: Iterable[Usage], owners: dict[Value, Usage]) -> None:
    """Give both sides of each copy the slices that either has there."""
    pending = {usage: None for usage in usages if usage.block_operations and usage.slices}
    while pending:
        usage, _ = pending.popitem()
        for copy in usage.block_operations:
            here, there = copy.args[:2] if copy.args[0] in usage.offsets else copy.args[1::-1]
            other = owners.get(there)
            if other is None or len(other.slices) >= _MOST_BORROWED_SLICES:
                continue
            start = usage.offsets[here]
            shift = other.offsets[there] - start
            for offset, type in usage.slices:
                within = start <= offset <= start + copy.args[2].aux - type.store_size
                if within and (offset + shift, type) not in other.slices:
                    other.slices[offset + shift, type] = usage.slices[offset, type]
                    pending[other] = None


def _clusters(slices: Iterable[Slice]) -> Iterator[tuple[int, int, list[Slice]]]:
    """Runs of slices that overlap, each with its start and end."""
    members: list[Slice] = []
    start = end = 0
    for offset, type in sorted(slices, key=lambda each: each[0]):
        if offset >= end:
            if members:
                yield start, end, members
            start, members = offset, []
        members.append((offset, type))
        end = max(end, offset + type.store_size)
    if members:
        yield start, end, members


def _piece_type(start: int, end: int, members: list[Slice], counts: dict[Slice, int]) -> Type | None:
    whole = [member for member in members if member[1].store_size == end - start]
    if not whole:
        return integer_of_size(end - start) if end - start <= _WIDEST_MIXED_PIECE else None
    type = max(whole, key=lambda member: (member[1].bits, not member[1].is_int, counts[member]))[1]
    if end - start <= _WIDEST_MIXED_PIECE:
        return type
    parts = [member for member in members if member not in whole]
    return type if all(is_lane_of(type, offset - start, part) for offset, part in parts) else None


def choose_pieces(usage: Usage) -> list[Slice]:
    """The parts of the slot that become slots of their own, by rising offset."""
    counts = usage.slices
    pieces: list[Slice] = []
    taken: list[tuple[int, int]] = []  # with what must stay in memory
    spans = list(usage.spans())
    for start, end, members in _clusters(counts):
        clusters = [(start, end, members)]
        # What only carries several fields in or out, as calling conventions ask, is cut up too.
        carriers = [(start, integer_of_size(end - start))]
        if end - start == 8 and all(type is FLOAT for _, type in members if type.store_size < 8):
            carriers.append((start, vector(FLOAT, 2)))
        fields = [member for member in members if member not in carriers]
        carried = sum([counts.get(carrier, 0) for carrier in carriers])
        if 0 < carried <= 2 * sum([counts[field] for field in fields]):
            clusters = list(_clusters(fields))
            spans.append((start, end))
        for low, high, inside in clusters:
            taken.append((low, high))
            if type := _piece_type(low, high, inside, counts):
                pieces.append((low, type))
    if spans:
        pieces += _fill_gaps(spans, taken)
        pieces.sort(key=lambda piece: piece[0])
    return pieces


def _fill_gaps(spans: list[tuple[int, int]], taken: list[tuple[int, int]]) -> Iterator[Slice]:
    """Words for the short runs of bytes that are copied but have no slice."""
    taken_starts = dict(taken)
    edges = sorted({edge for span in (*spans, *taken) for edge in span})
    busy_until = 0
    for start, end in pairwise(edges):
        busy_until = taken_starts.get(start, busy_until)
        if start >= busy_until and end - start <= _LONGEST_GAP:
            while start < end:
                size = min(start & -start or 8, 8, 1 << (end - start).bit_length() - 1)
                yield start, integer_of_size(size)
                start += size
