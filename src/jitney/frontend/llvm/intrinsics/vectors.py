"""The rarer intrinsics on vectors, as shuffles, reductions and gathers."""

from __future__ import annotations

from jitney.frontend.llvm.types import vector
from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.types import I1, I16, I64, PTR
from jitney.ir.values import constant, signed_constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.llvm.body import Body
    from jitney.frontend.llvm.intrinsics.common import Call, Expander
    from jitney.ir.types import Type
    from jitney.ir.values import Value


def _pick(body: Body, lanes: Value, picks: range | list[int]) -> Value:
    return body.shuffle(lanes, undef(lanes.type), picks)


def _lane_numbers(type: Type) -> Value:
    return constant(type, tuple([lane & type.lane.mask for lane in range(type.count)]))


def _reverse(body: Body, call: Call) -> Value:
    return _pick(body, call.args[0], range(call.result.count - 1, -1, -1))


def _extract(body: Body, call: Call) -> Value:
    lanes, start = call.args
    return _pick(body, lanes, range(start.aux, start.aux + call.result.count))


def _insert(body: Body, call: Call) -> Value:
    whole, part, start = call.args
    count, span = whole.type.count, range(start.aux, start.aux + part.type.count)
    widened = _pick(body, part, [lane - start.aux if lane in span else -1 for lane in range(count)])
    return body.shuffle(whole, widened, [lane + count * (lane in span) for lane in range(count)])


def _splice(body: Body, call: Call) -> Value:
    first, second, offset = call.args
    start = signed_constant(offset) % first.type.count
    return body.shuffle(first, second, range(start, start + first.type.count))


def _interleave(body: Body, call: Call) -> Value:
    first, second = call.args
    count = first.type.count
    return body.shuffle(first, second, [lane // 2 + lane % 2 * count for lane in range(2 * count)])


def _deinterleave(body: Body, call: Call) -> Value | None:
    lanes = call.args[0]
    if lanes.type.count % 2:
        return None
    return body.pair(*[_pick(body, lanes, range(start, lanes.type.count, 2)) for start in (0, 1)])


def _active_lanes(body: Body, call: Call) -> Value | None:
    first, limit = call.args
    if not first.type.is_int or limit.type is not first.type:
        return None
    remaining = body.splat(body.binary(ops.USUB_SAT, limit, first), call.result.count)
    return body.icmp("ult", _lane_numbers(remaining.type), remaining)


def _chosen_lane(body: Body, mask: Value, op: ops.Op, if_none: int) -> Value:
    """The least or greatest number of a lane that is set."""
    numbers = _lane_numbers(vector(I16, mask.type.count))
    return body.emit(ops.REDUCE, I16, [body.select(mask, numbers, constant(numbers.type, if_none))], op)


def _leading_clear_lanes(body: Body, call: Call) -> Value | None:
    lanes = call.args[0]
    if not lanes.type.lane.is_int:
        return None
    mask = lanes if lanes.type.lane is I1 else body.icmp("ne", lanes, 0)
    return body.resize(_chosen_lane(body, mask, ops.SMIN, mask.type.count), call.result)


def _last_active(body: Body, call: Call) -> Value:
    lanes, mask, otherwise = call.args
    last = _chosen_lane(body, mask, ops.SMAX, -1)
    found = body.emit(
        ops.EXTRACT_LANE, lanes.type.lane, [lanes, body.zext(body.binary(ops.SMAX, last, 0), I64)]
    )
    return body.select(body.icmp("slt", last, 0), otherwise, found)


def _partial_sum(body: Body, call: Call) -> Value:
    total, lanes = call.args
    for start in range(0, lanes.type.count, total.type.count):
        total = body.add(total, _pick(body, lanes, range(start, start + total.type.count)))
    return total


def _packed_access(op: ops.Op) -> Expander:
    """expandload and compressstore: each chosen lane has the next place in memory."""

    def expand(body: Body, call: Call) -> Value | None:
        pointer, mask, lanes = call.args if op is ops.GATHER else (*call.args[1:], call.args[0])
        if not pointer.type.is_ptr or mask.type is not lanes.type.with_lane(I1):
            return None
        body.symbols.budget.spend(lanes.type.count * 32)
        addresses = undef(lanes.type.with_lane(PTR))
        for lane in range(lanes.type.count):
            addresses = body.insert_lane(addresses, pointer, lane)
            pointer = body.element(pointer, lanes.type.lane, body.zext(body.extract_lane(mask, lane), I64))
        args = [addresses, mask, lanes] if op is ops.GATHER else [addresses, lanes, mask]
        return body.emit(op, call.result, args, Access())

    return expand


# Most of these began as llvm.experimental.NAME.
_ROWS: dict[str, tuple[str, Expander]] = {
    "vector.reverse": ("V V", _reverse),
    "vector.extract": ("V Vc", _extract),
    "vector.insert": ("V VVc", _insert),
    "vector.splice": ("V VVc", _splice),
    "vector.interleave2": ("V VV", _interleave),
    "vector.deinterleave2": ("? V", _deinterleave),
    "vector.extract.last.active": ("? VV?", _last_active),
    "vector.partial.reduce.add": ("V VV", _partial_sum),
    "stepvector": ("V ", lambda body, call: _lane_numbers(call.result)),
    "get.active.lane.mask": ("V ii", _active_lanes),
    "cttz.elts": ("i Vc", _leading_clear_lanes),
    "masked.expandload": ("V pVV", _packed_access(ops.GATHER)),
    "masked.compressstore": ("v VpV", _packed_access(ops.SCATTER)),
}
VECTOR_EXPANSIONS = {
    prefix + name: row for name, row in _ROWS.items() for prefix in ("llvm.", "llvm.experimental.")
}
