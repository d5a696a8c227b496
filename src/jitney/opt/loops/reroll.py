"""Roll up a loop that does the same to several neighbouring elements, so that it can be vectorized plainly.

    for (i = 0; i < n; i++) { p[i].x += v[i].x; p[i].y += v[i].y; }

becomes a loop over 2n numbers. So does one that was unrolled by hand. The old loop stays for the last iteration,
which leaves its counters right, and for all of them if its arrays overlap in a way that the new order would show.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.builder import Builder
from jitney.ir.edit import split_block
from jitney.ir.flags import NSW, VOLATILE
from jitney.ir.types import I64
from jitney.ir.values import constant
from jitney.opt.loops.dead import effects_of
from jitney.opt.loops.induction import Evolution, advanced, builder_before, find_counter, step_of
from jitney.opt.loops.shape import RARELY, hot_inner_loops
from jitney.opt.memory.alias import Aliases
from jitney.opt.operations import accessed_type
from jitney.opt.ranges.linear import Linear

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.induction import Counter
    from jitney.opt.passes import Context
    from jitney.opt.ranges.linear import Key

    Copies = tuple[Value, ...]  # one operation, as it is done to each of the neighbours in turn

_LARGEST_LOOP = 200
_FEWEST_ITERATIONS = 8
_MOST_TESTS = 4
_NOT_COPIED = (ops.PHI, ops.MATH)  # the one differs between neighbours, and the other has no vector form


class _Irregular(Exception):
    pass


def reroll_loops(function: Function, context: Context) -> bool:
    changed = False
    for loop in hot_inner_loops(function):
        stores = effects_of(loop) if len(loop.blocks) == 1 and loop.size() <= _LARGEST_LOOP else []
        if len(stores) < 2 or any(store.op is not ops.STORE for store in stores):
            continue
        counter = find_counter(loop)
        if not counter or not counter.has_trip_count():
            continue
        if (counter.constant_trip_count() or _FEWEST_ITERATIONS) < _FEWEST_ITERATIONS:
            continue
        try:
            roller = _Roller(counter, stores)
        except _Irregular:
            continue
        context.remark(
            loop.where, "replaced", f"the loop does the same to {roller.factor} neighbours, and now to one"
        )
        roller.write()
        changed = True
    return changed


class _Roller:
    def __init__(self, counter: Counter, stores: list[Value]) -> None:
        self.counter = counter
        self.loop = loop = counter.loop
        self.steps = {phi: step_of(loop, phi) for phi in loop.header.phis if phi.op is ops.PHI}
        if not all(self.steps.values()):
            raise _Irregular
        self.evolution = Evolution(loop)
        self.factor = self._stride(stores[0]) // max(accessed_type(stores[0]).size, 1)
        if self.factor < 2 or len(stores) % self.factor:
            raise _Irregular
        self.operations: dict[Copies, None] = {}
        arrays: dict[Key, list[Value]] = {}
        for store in sorted(stores, key=lambda store: self._start(store).offset):
            arrays.setdefault(self._start(store).key(), []).append(store)
        for array in arrays.values():
            for first in range(0, len(array), self.factor):
                self._match(tuple(array[first : first + self.factor]))
        self.position = {value: index for index, value in enumerate(loop.header.values)}
        self.order = sorted(self.operations, key=lambda copies: self.position[copies[0]])
        self.hazards = self._find_hazards()

    def _stride(self, access: Value) -> int:
        moves = self.evolution.affine(access.args[0])
        if not moves or moves.stride.terms:
            raise _Irregular
        return moves.stride.offset

    def _start(self, access: Value) -> Linear:
        moves = self.evolution.affine(access.args[0])
        if not moves:
            raise _Irregular
        return moves.start

    def _match(self, copies: Copies) -> None:
        first = copies[0]
        if copies in self.operations or (first.block is not self.loop.header and len(set(copies)) == 1):
            return
        if len(copies) < self.factor or len(self.operations) > _LARGEST_LOOP:
            raise _Irregular
        for copy in copies:
            if copy.block is not self.loop.header or copy.op is not first.op or copy.type is not first.type:
                raise _Irregular
            if copy.flags & VOLATILE or any(
                arg.type.is_vector or arg.type.bits > 64 for arg in (copy, *copy.args)
            ):
                raise _Irregular
        is_access = first.op is ops.LOAD or first.op is ops.STORE
        if is_access:
            self._match_addresses(copies)
        elif not first.op.safe or first.op in _NOT_COPIED or any(copy.aux != first.aux for copy in copies):
            raise _Irregular
        self.operations[copies] = None
        for operands in zip(*[copy.args[is_access:] for copy in copies]):
            self._match(operands)

    def _match_addresses(self, copies: Copies) -> None:
        type, start = accessed_type(copies[0]), self._start(copies[0])
        if type.is_aggregate or type.bits != 8 * type.size:
            raise _Irregular
        for index, copy in enumerate(copies):
            is_next = self._start(copy).minus(start.shifted(index * type.size)).is_zero()
            if not is_next or self._stride(copy) != self.factor * type.size:
                raise _Irregular

    def _find_hazards(self) -> dict[Key, tuple[Linear, int, int]]:
        """Accesses that change places must not meet. For the distance between two arrays, the range where they do."""
        in_turn = [
            copies[index]
            for index in range(self.factor)
            for copies in self.order
            if copies[0].op is ops.LOAD or copies[0].op is ops.STORE
        ]
        aliases = Aliases()
        hazards: dict[Key, tuple[Linear, int, int]] = {}
        for index, later in enumerate(in_turn):
            for earlier in in_turn[:index]:
                if self.position[earlier] <= self.position[later] or ops.STORE not in (earlier.op, later.op):
                    continue
                if not aliases.overlap(aliases.place(earlier), aliases.place(later)):
                    continue
                size = accessed_type(later).size
                if size != accessed_type(earlier).size:
                    raise _Irregular
                store, other = (later, earlier) if later.op is ops.STORE else (earlier, later)
                distance = self._start(store).minus(self._start(other))
                low, high = 1 - size - distance.offset, size - 1 - distance.offset
                if distance.terms:
                    _, lowest, highest = hazards.get(distance.key(), (None, low, high))
                    hazards[distance.key()] = Linear(distance.terms), min(low, lowest), max(high, highest)
                elif low <= 0 <= high:
                    raise _Irregular
        if len(hazards) > _MOST_TESTS:
            raise _Irregular
        return hazards

    def write(self) -> None:
        loop, build = self.loop, builder_before(self.loop)
        skipped = build.add(self.counter.emit_trip_count(build), -1)
        for apart, low, high in self.hazards.values():
            distance = apart.shifted(-low).emit_integer(build)
            skipped = build.select(build.icmp("ule", distance, high - low), constant(I64, 0), skipped)
        starts = {}
        for first, *_ in self.order:
            if first.op is ops.LOAD or first.op is ops.STORE:
                start = self._start(first).emit(build)
                starts[first] = start if start.type.is_ptr else build.inttoptr(start)
        count = build.mul(skipped, self.factor)
        for phi, step in self.steps.items():
            assert step is not None
            loop.set_first(phi, advanced(build, loop.first(phi), step, skipped))
        self._write_loop(starts, count)
        last = loop.latch.values[-1]
        last.aux = RARELY if loop.latch.succs[0] is loop.header else 1 - RARELY

    def _write_loop(self, starts: dict[Value, Value], count: Value) -> None:
        before = self.loop.preheader
        after = split_block(before, len(before.values) - 1)
        body = before.function.add_block("rolled")
        build = Builder(before)
        build.where = self.loop.where
        build.branch(build.icmp("sgt", count, 0), body, after)
        index = build.at_end(body).phi(I64, [constant(I64, 0)])
        made: dict[Copies, Value] = {}
        for copies in self.order:
            first, flags = copies[0], -1
            for copy in copies:
                flags &= copy.flags
            build.where = first.where
            is_access = first in starts
            args = [made.get(each, each[0]) for each in zip(*[copy.args[is_access:] for copy in copies])]
            aux = first.aux
            if is_access:
                type = accessed_type(first)
                args.insert(0, build.element(starts[first], type, index))
                tags = {copy.aux.tag for copy in copies}
                aux = Access(
                    min(type.size, *[copy.aux.align for copy in copies]),
                    tags.pop() if len(tags) == 1 else None,
                )
            made[copies] = build.emit(first.op, first.type, args, aux, flags)
        build.where = self.loop.where
        index.add_arg(build.add(index, 1, NSW))
        build.branch(build.icmp("slt", index.args[1], count), body, after)
