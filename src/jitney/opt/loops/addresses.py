"""Strength reduction: give the addresses in an inner loop the shape `base + index * scale + constant`.

    p + (row + j + 1) * 8        becomes        (p + row * 8) + j * 8 + 8, with the first part before the loop

Addresses that move by 1, 2, 4 or 8 bytes for each unit of the counter use it as their index. For any other
stride there is one new induction variable, a byte offset, which all addresses of that stride share. In an
address that does not move evenly, the parts that stay the same are still gathered before the loop.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.types import I64
from jitney.ir.values import constant
from jitney.opt.loops.induction import Evolution, builder_before, find_counter
from jitney.opt.loops.shape import hot_inner_loops
from jitney.opt.memory.alias import split_address
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.operations import constant_factor
from jitney.opt.ranges.linear import Linear

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context
    from jitney.opt.ranges.linear import Key

_ACCESSES = (ops.LOAD, ops.STORE, ops.MASKED_LOAD, ops.MASKED_STORE)
_SCALES = (1, 2, 4, 8)
_MOST_NEW_COUNTERS = 4


def reduce_addresses(function: Function, context: Context) -> bool:
    changed = False
    for loop in hot_inner_loops(function):
        accesses = {
            value
            for value in loop.instructions()
            if value.op in _ACCESSES and not _is_plain(loop, value.args[0])
        }
        if accesses:
            changed |= _Reducer(loop).run(accesses)
    return changed


def _is_plain(loop: SimpleLoop, address: Value) -> bool:
    """Whether one addressing mode computes it already, from values that the loop needs anyway."""
    base, _ = split_address(address)
    if base.op is not ops.PTR_ADD or base.block not in loop.blocks:
        return True
    pointer, index = base.args
    if constant_factor(index) in _SCALES:
        index = index.args[0]
    return pointer.block not in loop.blocks and index.op in (ops.PHI, ops.LOAD, ops.CHECKED_INDEX, ops.AND)


class _Reducer:
    __slots__ = ("loop", "evolution", "counter", "bases", "offsets", "moving")

    def __init__(self, loop: SimpleLoop) -> None:
        self.loop = loop
        self.evolution = Evolution(loop)
        counter = find_counter(loop)
        self.counter = counter if counter and counter.phi.type is I64 and not counter.step.terms else None
        self.bases: dict[Key, Value] = {}
        self.offsets: dict[tuple[Key, int], Value] = {}  # by stride
        self.moving: dict[tuple[Value, Value, int], Value] = {}  # base + index * scale

    def run(self, accesses: set[Value]) -> bool:
        changed = False
        build = FoldingBuilder(self.loop.header)
        # What goes in the header and the latch comes first, since a block cannot be added to as it is rewritten.
        plans = {access: self._follow(access) for access in self.loop.instructions() if access in accesses}
        for block in self.loop.blocks:
            for access in build.rewrite(block):
                if access in plans:
                    found = plans[access]
                    address = build.ptr_add(*found) if found else self._gather_invariants(access, build)
                    changed |= address is not access.args[0]
                    access.set_arg(0, address)
        return changed

    def _base(self, fixed: Linear) -> Value:
        """The expression without its constant, computed before the loop."""
        key = fixed.key()
        if key not in self.bases:
            self.bases[key] = Linear(fixed.terms).emit(builder_before(self.loop))
        return self.bases[key]

    def _follow(self, access: Value) -> tuple[Value, int] | None:
        """For an address that moves evenly, a pointer that moves with it, and the distance from that."""
        moves = self.evolution.affine(access.args[0])
        if moves is None or moves.stride.is_zero():
            return None
        counter, stride = self.counter, moves.stride
        scale, rest = divmod(stride.offset, counter.step.offset) if counter and not stride.terms else (0, 0)
        if counter and scale in _SCALES and not rest:
            index, fixed = counter.phi, moves.start.plus(self.evolution.linear(counter.start), -scale)
        else:
            offset = self._offset(stride)
            if offset is None:
                return None
            index, fixed, scale = offset, moves.start, 1
        base = self._base(fixed)
        if not base.type.is_ptr:
            return None
        if (base, index, scale) not in self.moving:
            build = Builder(self.loop.header).at_start(self.loop.header)
            scaled = index if scale == 1 else build.shl(index, scale.bit_length() - 1)
            self.moving[base, index, scale] = build.ptr_add(base, scaled)
        return self.moving[base, index, scale], fixed.offset

    def _offset(self, stride: Linear) -> Value | None:
        key = stride.key(), stride.offset
        if key not in self.offsets and len(self.offsets) < _MOST_NEW_COUNTERS:
            loop = self.loop
            phi = self.offsets[key] = loop.add_phi(constant(I64, 0))
            step = stride.emit(builder_before(loop))
            test = loop.latch.values[-1].args[:1]
            # The comparison stays beside its branch.
            last = test[0] if test and loop.latch.values[-2:-1] == test else loop.latch.values[-1]
            loop.set_following(phi, Builder(loop.latch).before(last).add(phi, step))
        return self.offsets.get(key)

    def _gather_invariants(self, access: Value, build: Builder) -> Value:
        form = self.evolution.linear(access.args[0])
        blocks = self.loop.blocks
        fixed = Linear({term: count for term, count in form.terms.items() if term.block not in blocks})
        varying = Linear({term: count for term, count in form.terms.items() if term.block in blocks})
        if len(fixed.terms) < 2 or len(varying.terms) != 1 or not self._base(fixed).type.is_ptr:
            return access.args[0]
        return build.ptr_add(build.ptr_add(self._base(fixed), varying.emit_integer(build)), form.offset)
