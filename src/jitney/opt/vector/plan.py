"""Decide whether a loop can be vectorized, with how many lanes, and whether that pays.

Costs are rough counts of instructions. `Machine.has_masks` stands for a complete vector instruction set, and
a width above 128 bits for one that has at least masked moves and comparisons of 64-bit lanes.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import CONTRACT
from jitney.ir.types import I1
from jitney.opt.loops.induction import step_of
from jitney.opt.operations import DIVISIONS
from jitney.opt.ranges import intervals
from jitney.opt.vector.body import Body, NotVectorized
from jitney.opt.vector.memory import Memory
from jitney.opt.vector.reductions import Reduction
from jitney.opt.vector.widths import CONVERSIONS, Widths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.machine import Machine
    from jitney.opt.loops.induction import Counter
    from jitney.opt.vector.memory import Stream

_LOOP_OVERHEAD = 1.5
_WORTHWHILE = 0.85
_SMALL_BODY = 18
_WORTH_A_MASK = 64  # a masked store cannot feed a load that follows it, so cheap remainders stay scalar
_ROUNDING = (ops.FLOOR, ops.CEIL, ops.FTRUNC, ops.RINT, ops.ROUND, ops.FMA)
_FLOAT_CONVERSIONS = (ops.SITOFP, ops.UITOFP, ops.FPTOSI, ops.FPTOUI)
_ORDERINGS = (ops.ICMP, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX, ops.ABS, ops.ASHR)
_LANE_BY_LANE = (
    ops.UMUL_HIGH, ops.SMUL_HIGH, ops.CTLZ, ops.CTTZ, ops.BITREVERSE, ops.FPTOSI_SAT, ops.FPTOUI_SAT,
    ops.UMUL_OVERFLOWS, ops.SMUL_OVERFLOWS,
)  # fmt: skip
_SCALAR_COSTS = {
    ops.FDIV: 4,
    ops.SQRT: 5,
    ops.BRANCH: 3,
    ops.PHI: 0,
    ops.FREEZE: 0,
    ops.PTR_ADD: 0,
} | dict.fromkeys(DIVISIONS, 4)


class Plan:
    __slots__ = (
        "counter", "machine", "body", "inductions", "reductions", "memory", "wanted", "widths",
        "lane_bits", "lanes", "parts", "masks_rest",
    )  # fmt: skip

    def __init__(self, counter: Counter, machine: Machine, is_managed: bool, always: bool) -> None:
        """Raises NotVectorized. With `always`, a loop that can be vectorized is, even if it does not pay."""
        loop = counter.loop
        self.counter = counter
        self.machine = machine
        self.body = body = Body(loop, is_managed)
        self.inductions = [phi for phi in loop.header.phis if step_of(loop, phi)]
        self.reductions = [Reduction(phi, body) for phi in loop.header.phis if phi not in self.inductions]
        self.memory = Memory(body)
        self.wanted = self._find_wanted()  # what is computed in vectors
        self.widths = Widths(body, self.wanted, self.inductions)
        self.lane_bits = max([self._bits(value) for value in self.wanted], default=8)
        most = min(machine.vector_bits // self.lane_bits, self.memory.most_lanes, self._most_iterations())
        if not always:
            if self.memory.smooth_lanes < 2:
                raise NotVectorized(
                    "it reads what it wrote a few iterations before, which is slow in vectors"
                )
            most = min(most, self.memory.smooth_lanes)
        self.lanes = 1 << most.bit_length() - 1
        if self.lanes < 2 or not self.wanted:
            raise NotVectorized("it has too few iterations")
        cost = sum(map(self._vector_cost, self.wanted))
        scalar_cost = sum(
            [_SCALAR_COSTS.get(value.op, 1) for value in self.wanted if value.op not in CONVERSIONS]
        )
        if cost + _LOOP_OVERHEAD > (scalar_cost + _LOOP_OVERHEAD) * self.lanes * _WORTHWHILE and not always:
            culprit = max(self.wanted, key=self._vector_cost)
            what = "reading scattered elements" if culprit.op is ops.LOAD else culprit.op.name.split(".")[-1]
            raise NotVectorized(
                f"it would be no faster, as {what} is slow in vectors on this machine", culprit
            )
        self.parts = self._interleaving(cost)
        self.masks_rest = always or scalar_cost * self.lanes >= _WORTH_A_MASK
        self.masks_rest &= machine.has_masks and self.lanes > 4 and not self.memory.has_spaced_accesses()

    def _find_wanted(self) -> dict[Value, None]:
        body = self.body
        stores = [access for access in self.memory.streams if access.op is ops.STORE]
        pending = [
            *stores,
            *body.guards,
            *body.forks,
            *(reduction.following for reduction in self.reductions),
        ]
        wanted = dict.fromkeys(pending)
        for value in pending:
            for arg in self.vector_operands(value):
                if arg.block in body.blocks and arg not in wanted:
                    wanted[arg] = None
                    pending.append(arg)
        return wanted

    def vector_operands(self, value: Value) -> list[Value]:
        if value.op is ops.PHI:
            return self.body.usual_operands(value)
        if value in self.memory.streams:
            return value.args[0 if self.memory.streams[value].is_gather else 1 :]
        return value.args[: ops.HANDLER_POSITION.get(value.op)]

    def _most_iterations(self) -> int:
        counter = self.counter
        known = counter.constant_trip_count()
        if known or not counter.phi.type.is_int or counter.predicate[0] != "s":
            return known or 1 << 16
        low, high = intervals.subtract(intervals.estimate(counter.limit), intervals.estimate(counter.start))
        return max(
            (high if counter.direction > 0 else -low) // abs(counter.step.offset) + counter.is_inclusive, 1
        )

    def _bits(self, value: Value) -> int:
        """The widest lanes that an instruction works on."""
        operands = [
            self.widths.operand_bits(value, arg) if arg.type.is_int else arg.type.bits
            for arg in self.vector_operands(value)
        ]
        return max(self.widths.result_bits(value), *operands, 8)

    def _vector_cost(self, value: Value) -> float:
        op, machine, bits = value.op, self.machine, self._bits(value)
        one_by_one = 3 * self.lanes
        if value in self.memory.streams:
            return self._access_cost(self.memory.streams[value])
        if op in CONVERSIONS:
            source = value.args[0]
            return source.type is I1 or self.widths.result_bits(value) != self.widths.result_bits(source)
        if op in DIVISIONS:
            return 8 if bits < 64 else 2 * one_by_one
        if value in self.body.guards:
            return 10 if op is ops.CHECKED_MUL else 2 if op in (ops.CHECK, ops.BRANCH) else 5
        if op in _LANE_BY_LANE:
            return 4 if all(user in self.body.guards for user in value.users) else one_by_one
        if op is ops.FDIV or op is ops.SQRT:
            return _SCALAR_COSTS[op] * 1.5
        if op is ops.PHI:
            return len(self.vector_operands(value)) or value in self.inductions
        if machine.has_masks:
            return 3 if bits == 8 and op in (ops.MUL, ops.SHL, ops.LSHR, ops.ASHR) else 1
        basic = machine.vector_bits <= 128 and not machine.has_fma
        if op in _FLOAT_CONVERSIONS:
            integer = value.args[0] if value.type.is_float else value
            wide = self.widths.operand_bits(value, integer) == 64 or op is ops.FPTOUI
            return one_by_one if wide else 1
        if basic and op in _ROUNDING and not value.flags & CONTRACT:
            return one_by_one
        if op in (ops.SHL, ops.LSHR, ops.ASHR, ops.FSHL, ops.FSHR) and value.args[-1].op is not ops.CONST:
            return one_by_one if basic or bits < 32 else 2
        if op is ops.MUL and bits != 16:
            return 7 if bits == 64 else 4 if basic or bits == 8 else 1
        if op in _ORDERINGS and bits == 64:
            return 6 if basic else 2
        return 8 if op is ops.CTPOP else 3 if basic and op is ops.SELECT else 1

    def _access_cost(self, stream: Stream) -> float:
        machine = self.machine
        if stream.is_gather:
            if stream.size < 4:
                return self.lanes * 10
            if stream.stride is not None:
                return self.lanes * 5  # the scalar loop computes no address either
            return self.lanes * (3 if machine.has_masks or not stream.is_masked else 8)
        if stream.spacing:
            shuffle = 1 if machine.has_masks else 3 if stream.size >= 4 else self.lanes
            return (stream.spacing - 1) * shuffle + 1
        cost = 2 if stream.stride != stream.size else 1
        if stream.is_masked and not machine.has_masks:
            cost += 3 if machine.vector_bits > 128 and stream.size >= 4 else 6 * self.lanes
        return cost

    def _interleaving(self, cost: float) -> int:
        """Vectors for each turn: enough to hide the counting and the latency, if the registers hold them."""
        parts = 4 if cost <= _SMALL_BODY else 2 if cost <= 2 * _SMALL_BODY else 1
        most_lanes = min(self._most_iterations(), self.memory.most_lanes)
        shared, each = self._registers()
        while parts > 1 and (
            parts * self.lanes > most_lanes or shared + parts * each > self.machine.vector_registers
        ):
            parts //= 2
        return parts

    def _registers(self) -> tuple[int, int]:
        """How many vectors do not change, and the most others that one part holds at a time."""
        shared = set()
        live = {total.following for total in self.reductions}
        peak = len(live)
        for value in reversed(self.body.values):
            if value in self.wanted:
                live.discard(value)
                for arg in self.vector_operands(value):
                    if arg not in self.wanted:
                        shared.add(arg)
                    elif arg.type is not I1 or not self.machine.has_masks:
                        live.add(arg)
                peak = max(peak, len(live))
        return len(shared), peak
