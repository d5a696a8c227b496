"""Write one turn of a planned loop: each wanted instruction, for all lanes at once.

A turn may have several parts, each a vector wide. They go through the body in step, so that the processor
sees their independent instructions side by side, and so that one branch tests the guards of them all.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.flags import FAST
from jitney.ir.types import I1, VOID, integer, vector
from jitney.ir.values import constant, zero
from jitney.opt.loops.shape import rare_successor
from jitney.opt.operations import SIGNED_OVERFLOWS, UNCHECKED
from jitney.opt.ranges import intervals
from jitney.opt.ranges.linear import Linear
from jitney.opt.vector.reductions import LARGEST_TERM
from jitney.opt.vector.widths import CONVERSIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.ir.values import Block, Value
    from jitney.opt.loops.prefix import Prefix, State
    from jitney.opt.vector.memory import Stream
    from jitney.opt.vector.plan import Plan

    Mask = Value | None  # None for all lanes

_UNSIGNED_FORMS = {ops.SMIN: ops.UMIN, ops.SMAX: ops.UMAX, ops.ASHR: ops.LSHR}


class Turn:
    """What the parts share: the guards that have been computed but not yet acted on."""

    __slots__ = ("plan", "prefix", "resume", "failed", "protects")

    def __init__(self, plan: Plan, prefix: Prefix, resume: Callable[[], State]) -> None:
        """`resume` builds the state in which the scalar loop does the turn again."""
        self.plan = plan
        self.prefix = prefix
        self.resume = resume
        self.failed: Mask = None
        self.protects = False  # whether one of those guards may be what keeps an access in bounds

    def emit(self, inductions: State, partials: list[State], active: Mask) -> list[State]:
        """Each part has its own vector of every reduction. Returns their next values."""
        plan, build = self.plan, self.prefix.build
        parts = [
            _Part(self, inductions | partial, index * plan.lanes, active)
            for index, partial in enumerate(partials)
        ]
        for value in plan.body.values:
            build.where = value.where
            for part in parts:
                part.add(value)
        self.act_on_guards()
        for index in range(len(parts[0].stores)):
            for part in parts:
                part.store(*part.stores[index])
        build.where = plan.body.loop.where
        return [part.results() for part in parts]

    def act_on_guards(self) -> None:
        if self.failed is not None:
            self.prefix.leave_if(self.prefix.build.emit(ops.REDUCE, I1, [self.failed], ops.OR), self.resume)
            self.failed, self.protects = None, False


class _Part:
    """Covers the scalar iterations from `skipped` after the one in which the inductions are as in `state`."""

    __slots__ = (
        "turn", "plan", "build", "lanes", "state", "skipped", "active", "stores",
        "_block", "_mask", "_vectors", "_edges", "_terms",
    )  # fmt: skip

    def __init__(self, turn: Turn, state: State, skipped: int, active: Mask) -> None:
        self.turn = turn
        self.plan = plan = turn.plan
        self.build = turn.prefix.build
        self.lanes = plan.lanes
        self.state = state
        self.skipped = skipped
        self.active = active
        self.stores: list[tuple[Value, Value, Mask]] = []  # those that wait for the guards
        self._block, self._mask = plan.body.loop.header, active
        self._vectors: dict[tuple[Value, int], Value] = {}  # by scalar and lane width
        self._edges: dict[tuple[Block, Block], Mask] = {}
        self._terms = {check: term for total in plan.reductions for check, term in total.checked.items()}
        for phi in self._block.phis:
            if phi in plan.wanted:
                self._define(phi, self._induction(phi) if phi in plan.inductions else state[phi])

    def add(self, value: Value) -> None:
        if value.block is not self._block:
            self._block, self._mask = value.block, self._block_mask(value.block)
        if value.op.ends_block:
            self._leave_block(value, self._mask)
        elif value in self.plan.wanted and (result := self._translate(value, self._mask)):
            self._define(value, result)

    def results(self) -> State:
        results = {total.phi: self.get(total.following) for total in self.plan.reductions}
        if self.active is None:
            return results
        return {
            phi: self.build.select(self.active, result, self.state[phi]) for phi, result in results.items()
        }

    # Values

    def _define(self, value: Value, result: Value) -> None:
        self._vectors[value, result.type.lane.bits] = result

    def get(self, value: Value, bits: int = 0) -> Value:
        """The vector of a scalar, in lanes of its own type or of just its low `bits`."""
        bits = bits or value.type.bits
        found = self._vectors.get((value, bits))
        if found is None:
            build, widths = self.build, self.plan.widths
            if value in self.plan.wanted:
                computed = self._vectors[value, widths.result_bits(value)]
                found = self._resize(computed, bits, widths.interval(value)[0] < 0)
            else:
                narrow = build.trunc(value, integer(bits)) if value.type.is_int else value
                found = build.splat(narrow, self.lanes)
            self._vectors[value, bits] = found
        return found

    def _resize(self, lanes: Value, bits: int, signed: bool) -> Value:
        return self.build.resize(lanes, vector(integer(bits), self.lanes), signed)

    def _operand(self, user: Value, operand: Value) -> Value:
        return self.get(operand, self.plan.widths.operand_bits(user, operand) if operand.type.is_int else 0)

    def _induction(self, phi: Value) -> Value:
        build, step = self.build, self.turn.prefix.steps[phi]
        lane = integer(self.plan.widths.result_bits(phi))
        numbers = constant(
            vector(lane, self.lanes), tuple((self.skipped + k) & lane.mask for k in range(self.lanes))
        )
        offsets = build.mul(build.splat(build.trunc(step.emit(build), lane), self.lanes), numbers)
        if phi.type.is_ptr:
            return build.ptr_add(build.splat(self.state[phi], self.lanes), offsets)
        return build.add(build.splat(build.trunc(self.state[phi], lane), self.lanes), offsets)

    def _translate(self, value: Value, mask: Mask) -> Value | None:
        op, build, widths = value.op, self.build, self.plan.widths
        if op is ops.LOAD:
            return self._load(self.plan.memory.streams[value], mask)
        if op is ops.STORE:
            self.stores.append((value, self.get(value.args[1]), mask))
            if not self.plan.memory.defers_stores:
                self.store(*self.stores.pop())
            return None
        if op is ops.PHI:
            return self._merge(value)
        if op is ops.CHECK:
            self._fail_if(value.args[0], False, mask)
            return None
        if op in SIGNED_OVERFLOWS and all(user in self.plan.body.guards for user in value.users):
            return self._may_overflow(value, SIGNED_OVERFLOWS[op])
        if op in UNCHECKED:
            self._add_failure(self._may_overflow(value, UNCHECKED[op]), mask)
            return build.binary(UNCHECKED[op], self.get(value.args[0]), self.get(value.args[1]))
        if op is ops.CHECKED_INDEX or op is ops.WRAP_INDEX:
            return self._index(value, mask)
        args = [self._operand(value, arg) for arg in value.args]
        bits = widths.result_bits(value)
        if op in CONVERSIONS:
            return self._resize(args[0], bits, op is ops.SEXT)
        aux = value.aux
        if value in widths.unsigned:
            op = _UNSIGNED_FORMS.get(op, op)
            aux = "u" + aux[1:] if op is ops.ICMP and aux[0] == "s" else aux
        elif op is ops.UITOFP and value in widths.bits:
            op = ops.SITOFP
        lane = integer(bits) if value.type.is_int else value.type
        return build.emit(op, vector(lane, self.lanes), args, aux, value.flags & FAST)

    # Branches

    def _both(self, mask: Mask, condition: Value) -> Value:
        return condition if mask is None else self.build.and_(mask, condition)

    def _block_mask(self, block: Block) -> Mask:
        if block not in self.plan.body.conditional:
            return self.active
        first, *others = (self._edges[pred, block] for pred in self.plan.body.blocks[block])
        for other in others:
            first = first and other and self.build.or_(first, other)
        return first

    def _leave_block(self, last: Value, mask: Mask) -> None:
        block = last.block
        self._edges.update(((block, succ), mask) for succ in block.succs)
        if last in self.plan.body.guards:
            self._fail_if(last.args[0], rare_successor(block) is block.succs[0], mask)
        elif last in self.plan.wanted:
            condition = self.get(last.args[0])
            self._edges[block, block.succs[0]] = self._both(mask, condition)
            self._edges[block, block.succs[1]] = self._both(mask, self.build.not_(condition))

    def _merge(self, phi: Value) -> Value:
        block = phi.block
        preds = self.plan.body.blocks[block]
        choices = [self._operand(phi, phi.args[block.preds.index(pred)]) for pred in preds]
        result = choices[-1]
        for pred, choice in zip(preds[-2::-1], choices[-2::-1]):
            taken = self._edges[pred, block]
            result = choice if taken is None else self.build.select(taken, choice, result)
        return result

    # Guards

    def _fail_if(self, condition: Value, truth: bool, mask: Mask) -> None:
        lanes = self.get(condition)
        self._add_failure(lanes if truth else self.build.not_(lanes), mask)
        self.turn.protects |= condition.op is not ops.FCMP and condition.op not in SIGNED_OVERFLOWS

    def _add_failure(self, lanes: Value, mask: Mask) -> None:
        turn, failed = self.turn, self._both(mask, lanes)
        turn.failed = failed if turn.failed is None else self.build.or_(turn.failed, failed)

    def _may_overflow(self, value: Value, plain: ops.Op) -> Value:
        """Lanes in which it does, and perhaps some more: the scalar loop finds out which."""
        build = self.build
        if value in self._terms:
            return self._outside(self._terms[value], LARGEST_TERM)
        if plain is ops.MUL:
            return self._product_may_overflow(*value.args[:2])
        left, right = self.get(value.args[0]), self.get(value.args[1])
        result = build.binary(plain, left, right)
        other = build.xor(right, result) if plain is ops.ADD else build.xor(left, right)
        return build.icmp("slt", build.and_(build.xor(left, result), other), 0)

    def _product_may_overflow(self, left: Value, right: Value) -> Value:
        """The operands share the bits evenly, unless one is known to be small or is a constant."""
        room = left.type.bits - 2
        sizes = [max(high, ~low).bit_length() for low, high in map(self.plan.widths.interval, (left, right))]
        if right.op is ops.CONST or sizes[1] < room // 2:
            share = min(sizes[1], room)
        else:
            share = room - min(sizes[0], room // 2)
        return self.build.or_(self._outside(left, 1 << room - share), self._outside(right, 1 << share))

    def _outside(self, value: Value, bound: int) -> Value:
        """The lanes in which a value is not from `-bound` to `bound - 1`, a power of two."""
        if intervals.fits(self.plan.widths.interval(value), bound.bit_length()):
            return zero(vector(I1, self.lanes))
        return self.build.icmp("ugt", self.build.add(self.get(value), bound), 2 * bound - 1)

    def _index(self, value: Value, mask: Mask) -> Value:
        build = self.build
        index, length = self.get(value.args[0]), self.get(value.args[1])
        if self.plan.widths.interval(value.args[0])[0] < 0:
            index = build.select(build.icmp("slt", index, 0), build.add(index, length), index)
        if value.op is ops.CHECKED_INDEX:
            self._add_failure(build.icmp("uge", index, length), mask)
            self.turn.protects = True
        return index

    # Memory

    def _address(self, stream: Stream, element: int) -> Value:
        """Where the access is in the iteration of lane `element`."""
        build, form, loop = self.build, stream.form, self.plan.body.loop
        fixed = Linear({term: count for term, count in form.terms.items() if term.block not in loop.blocks})
        moving = {self.state[term]: count for term, count in form.terms.items() if term.block in loop.blocks}
        offset = form.offset + (self.skipped + element) * (stream.stride or 0)
        start = fixed.emit(build)
        address = Linear(moving).plus(Linear({start: 1} if fixed.terms else {}, offset)).emit(build)
        return address if address.type.is_ptr else build.inttoptr(address)

    def _reversed(self, lanes: Value) -> Value:
        return self.build.shuffle(lanes, lanes, reversed(range(self.lanes)))

    def _load(self, stream: Stream, mask: Mask) -> Value:
        if self.turn.protects:
            self.turn.act_on_guards()
        build, load = self.build, stream.access
        type, access = vector(load.type, self.lanes), _lane_access(stream)
        mask = mask if stream.is_masked else self.active
        if stream.is_gather:
            self.turn.act_on_guards()
            everywhere = constant(vector(I1, self.lanes), 1)
            return build.emit(
                ops.GATHER, type, [self.get(load.args[0]), mask or everywhere, zero(type)], access
            )
        if not stream.stride:
            return build.splat(build.load(load.type, self._address(stream, 0), load.aux), self.lanes)
        if stream.spacing:
            return self._load_spaced(stream)
        falls = stream.stride < 0
        address = self._address(stream, self.lanes - 1 if falls else 0)
        if mask is None:
            lanes = build.load(type, address, access)
        else:
            lanes = build.emit(
                ops.MASKED_LOAD, type, [address, self._reversed(mask) if falls else mask, zero(type)], access
            )
        return self._reversed(lanes) if falls else lanes

    def _load_spaced(self, stream: Stream) -> Value:
        """Load the elements in between too, but none past the last of its group, and pick from those."""
        build, count, leader = self.build, self.lanes, stream.group[0]
        type, address = vector(stream.access.type, count), self._address(leader, 0)
        span = (count - 1) * stream.spacing + len(stream.group)
        starts = [min(start, span - count) for start in range(0, span, count)]
        access = Access(_lane_access(leader).align)
        pieces = [build.load(type, build.ptr_add(address, start * stream.size), access) for start in starts]
        positions = range(stream.group.index(stream), span, stream.spacing)
        return self._pick(pieces, [(at // count, at - starts[at // count]) for at in positions])

    def _pick(self, vectors: list[Value], sources: list[tuple[int, int]]) -> Value:
        """Make a vector from the given lanes of the given vectors, taking in one vector at a time."""
        result = vectors[0]
        picks = [lane if which == 0 else -1 for which, lane in sources]
        for index, other in enumerate(vectors[1:], 1):
            picks = [
                self.lanes + lane if which == index else pick for pick, (which, lane) in zip(picks, sources)
            ]
            result = self.build.shuffle(result, other, picks)
            picks = [lane if pick >= 0 else -1 for lane, pick in enumerate(picks)]
        return result

    def _store_group(self, group: list[Stream]) -> None:
        build, count = self.build, self.lanes
        fields = [self.get(stream.access.args[1]) for stream in group]
        address, access = self._address(group[0], 0), Access(_lane_access(group[0]).align)
        for start in range(0, count * len(group), count):
            sources = [(at % len(group), at // len(group)) for at in range(start, start + count)]
            build.store(build.ptr_add(address, start * group[0].size), self._pick(fields, sources), access)

    def store(self, store: Value, lanes: Value, mask: Mask) -> None:
        build, stream = self.build, self.plan.memory.streams[store]
        build.where = store.where
        if stream.spacing:
            if stream is stream.group[-1]:
                self._store_group(stream.group)
            return
        falls = stream.stride != stream.size
        address = self._address(stream, self.lanes - 1 if falls else 0)
        if falls:
            lanes, mask = self._reversed(lanes), mask and self._reversed(mask)
        if mask is None:
            build.store(address, lanes, _lane_access(stream))
        else:
            build.emit(ops.MASKED_STORE, VOID, [address, lanes, mask], _lane_access(stream))


def _lane_access(stream: Stream) -> Access:
    return Access(min(stream.access.aux.align, stream.size), stream.access.aux.tag)
