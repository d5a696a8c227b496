"""Struct promotion: give each field of a local struct, tuple or small array a stack slot of its own.

    %s = alloca 16; memcpy(%s, %p, 16); load i32, %s + 4     becomes     ... %s4 = alloca 4; load i32, %s4

The new slots are only loaded and stored whole, so SSA construction then removes them. `slices.py` chooses
the pieces. A local whose address is exposed stays in memory; `memory/redundant_loads.py` deals with it.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import pairwise

from jitney.ir import ops
from jitney.ir.attributes import UNALIGNED, Access
from jitney.ir.builder import Builder
from jitney.ir.types import I64, PTR, VOID
from jitney.ir.values import Value, constant, zero
from jitney.opt.morph.bytes import integer_of_size, read_bytes, reinterpret, repeat_byte, write_bytes
from jitney.opt.morph.slices import Usage, choose_pieces, find_usage, share_slices
from jitney.opt.operations import accessed_type
from jitney.opt.ssa.construct import fixed_slots, held_type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.types import Type
    from jitney.opt.morph.slices import Slice
    from jitney.opt.passes import Context


class _Piece:
    __slots__ = ("start", "end", "type", "slot", "access")

    def __init__(self, whole: Value, start: int, type: Type) -> None:
        self.start, self.end, self.type = start, start + type.store_size, type
        self.slot = Value(
            ops.ALLOCA, PTR, [constant(I64, type.size)], type.align, 0, whole.block, whole.where
        )
        self.slot.name = whole.name and f"{whole.name}.{start}"
        self.access = Access(type.align)


class _Memory:
    """The bytes from some address on: some in pieces of a promoted slot, and the rest where they were."""

    __slots__ = ("address", "offset", "pieces", "starts")

    def __init__(self, address: Value, offset: int, pieces: list[_Piece], starts: list[int]) -> None:
        self.address = address
        self.offset = offset  # of the address, within the slot
        self.pieces = pieces
        self.starts = starts

    def piece_at(self, distance: int) -> _Piece | None:
        index = bisect_right(self.starts, self.offset + distance) - 1
        return self.pieces[index] if index >= 0 and self.offset + distance < self.pieces[index].end else None

    def cuts(self, size: int) -> set[int]:
        """The distances, up to `size`, at which pieces start or end."""
        first = max(bisect_right(self.starts, self.offset) - 1, 0)
        touched = self.pieces[first : bisect_left(self.starts, self.offset + size)]
        edges = {edge - self.offset for piece in touched for edge in (piece.start, piece.end)}
        return {0, size, *[edge for edge in edges if 0 < edge < size]}

    def read(self, build: Builder, distance: int, type: Type) -> Value:
        """The bytes must lie in one piece, or in none."""
        piece = self.piece_at(distance)
        if piece is None:
            return build.load(type, build.ptr_add(self.address, distance), UNALIGNED)
        whole = build.load(piece.type, piece.slot, piece.access)
        return read_bytes(build, whole, self.offset + distance - piece.start, type)

    def write(self, build: Builder, distance: int, value: Value) -> None:
        piece = self.piece_at(distance)
        if piece is None:
            build.store(build.ptr_add(self.address, distance), value, UNALIGNED)
            return
        if value.type.store_size == piece.end - piece.start:
            value = reinterpret(build, value, piece.type)
        else:
            whole = build.load(piece.type, piece.slot, piece.access)
            value = write_bytes(build, whole, self.offset + distance - piece.start, value)
        build.store(piece.slot, value, piece.access)


def promote_structs(function: Function, context: Context) -> bool:
    usages = {
        slot: usage for slot in fixed_slots(function) if not held_type(slot) and (usage := find_usage(slot))
    }
    share_slices(usages.values(), {address: usage for usage in usages.values() for address in usage.offsets})
    promotion = _Promotion(function)
    for slot, usage in usages.items():
        if pieces := choose_pieces(usage):
            promotion.plan(slot, usage, pieces)
    return promotion.apply()


def _segments(cuts: set[int]) -> list[tuple[int, int]]:
    return [(start, end - start) for start, end in pairwise(sorted(cuts))]


def _part_of(whole: Type, size: int) -> Type:
    if whole.store_size == size:
        return whole
    return whole.lane if whole.lane.bits == 8 * size else integer_of_size(size)


class _Promotion:
    def __init__(self, function: Function) -> None:
        self.entry = function.blocks[0]
        self.build = Builder(self.entry)
        self.memories: dict[Value, _Memory] = {}
        self.new_slots: list[Value] = []
        self.affected: dict[Value, None] = {}

    def plan(self, slot: Value, usage: Usage, slices: list[Slice]) -> None:
        pieces = [_Piece(slot, start, type) for start, type in slices]
        starts = [piece.start for piece in pieces]
        self.new_slots += [piece.slot for piece in pieces]
        for address, offset in usage.offsets.items():
            self.memories[address] = _Memory(address, offset, pieces, starts)
        self.affected.update(dict.fromkeys(usage.accesses + usage.block_operations))

    def apply(self) -> bool:
        for block in dict.fromkeys([value.block for value in self.affected]):
            for value in self.build.rewrite(block):
                if value not in self.affected:
                    continue
                if value.op is ops.LOAD or value.op is ops.STORE:
                    self._rewrite_access(value)
                else:
                    self._rewrite_block_operation(value)
        self.entry.values[:0] = self.new_slots
        return bool(self.affected)

    def _rewrite_access(self, access: Value) -> None:
        build, memory = self.build, self.memories[access.args[0]]
        is_load = access.op is ops.LOAD
        type = accessed_type(access)
        piece = memory.piece_at(0)
        if piece and piece.type is type and piece.start == memory.offset:
            access.set_arg(0, piece.slot)
            access.aux = piece.access
            return
        segments = _segments(memory.cuts(type.store_size))
        if len(segments) == 1 and piece is None:
            return
        if not is_load:
            for start, size in segments:
                part = _part_of(type, size)
                memory.write(build, start, read_bytes(build, access.args[1], start, part))
            access.erase()
        elif len(segments) == 1:
            access.replace(memory.read(build, 0, type))
        else:
            joined = zero(type)
            for start, size in segments:
                joined = write_bytes(build, joined, start, memory.read(build, start, _part_of(type, size)))
            access.replace(joined)

    def _rewrite_block_operation(self, operation: Value) -> None:
        build, (first, second, length) = self.build, operation.args
        target, source = (self.memories.get(arg) or _Memory(arg, 0, [], []) for arg in (first, second))
        is_fill = operation.op is ops.MEMSET
        for start, size in _segments(target.cuts(length.aux) | source.cuts(length.aux)):
            pieces = [piece for piece in (target.piece_at(start), source.piece_at(start)) if piece]
            if not pieces:
                origin = second if is_fill else build.ptr_add(second, start)
                args = [build.ptr_add(first, start), origin, constant(I64, size)]
                build.emit(operation.op, VOID, args, operation.aux)
                continue
            exact = [piece.type for piece in pieces if piece.type.bits == 8 * size]
            type = exact[0] if exact else integer_of_size(size)
            target.write(
                build, start, repeat_byte(build, second, type) if is_fill else source.read(build, start, type)
            )
        operation.erase()
