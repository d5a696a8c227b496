"""Reductions: header phis that only gather the results of all iterations, by one associative operation.

Each lane keeps a partial result, and the lanes are combined after the loop. That changes the order of the
operations, which floats allow only under fast math. A checked sum may be reordered if no order could
overflow: its start, its terms and their number are all tested to be small.

A flag, which the loop only ever sets to one value, is a reduction too: it ends with that value if any lane does.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import NO_NANS, REASSOCIATE
from jitney.ir.types import I1, I64, vector
from jitney.opt.passes import ANY_ORDER, WITHOUT_NANS
from jitney.opt.vector.body import NotVectorized

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value
    from jitney.opt.vector.body import Body

LARGEST_START = 1 << 62
LARGEST_TERM = 1 << 43
MOST_TERMS = (1 << 62) // LARGEST_TERM - 1

_CHECKED = (ops.CHECKED_ADD, ops.CHECKED_SUB, ops.SADD_OVERFLOWS, ops.SSUB_OVERFLOWS)
_SUBTRACTIONS = (ops.SUB, ops.CHECKED_SUB, ops.SSUB_OVERFLOWS, ops.FSUB)
_KINDS = {
    **dict.fromkeys((ops.ADD, ops.SUB, *_CHECKED), ops.ADD),
    **dict.fromkeys((ops.FADD, ops.FSUB, ops.FMULADD, ops.FMA), ops.FADD),
    **{op: op for op in (ops.MUL, ops.AND, ops.OR, ops.XOR, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX)},
    **{op: op for op in (ops.FMUL, ops.MINNUM, ops.MAXNUM)},
}
# For the other kinds, a value that is there twice does no harm.
_IDENTITIES = {ops.ADD: 0, ops.XOR: 0, ops.MUL: 1, ops.FADD: -0.0, ops.FMUL: 1.0}
_CARRIED = "each iteration needs a value that the one before computed"


class Reduction:
    __slots__ = ("phi", "following", "kind", "checked", "raised")

    def __init__(self, phi: Value, body: Body) -> None:
        self.phi = phi
        self.following = body.loop.following(phi)
        self.checked: dict[Value, Value] = {}  # the overflow checks on the way, each with its term
        self.raised: Value | None = None  # for a flag, whose kind is SELECT, the value that it is set to
        chain = {phi}
        kinds = set()
        for value in body.values:
            if chain.isdisjoint(value.args):
                continue
            kind = self._step(value, chain, body)
            if kind:
                kinds.add(kind)
            if value.type is phi.type and value.op is not ops.FCMP:
                chain.add(value)
        shared = any(
            other is not phi and body.loop.following(other) in chain for other in body.loop.header.phis
        )
        if len(kinds) != 1 or self.following not in chain or shared:
            raise NotVectorized(_CARRIED, self.following)
        [self.kind] = kinds

    def _step(self, value: Value, chain: set[Value], body: Body) -> ops.Op | None:
        """The operation by which a user of the partial result extends it, or None if it only passes it on."""
        op = value.op
        carried = [arg in chain for arg in value.args]
        if op is ops.PHI or (op is ops.SELECT and not carried[0]):
            others = {arg for arg in _choices(value, body) if arg not in chain}
            if not others:
                return None
            if self._raises_flag(others, body):
                return ops.SELECT
        if op is ops.SELECT and _float_extreme(value) and carried.count(True) == 1:
            # A NaN must be passed over: one that replaced the partial result would make the order matter.
            test = value.args[0]
            if test.flags & NO_NANS or carried[2] == (test.aux[0] == "o"):
                return _float_extreme(value)
        if op is ops.FCMP and all(_float_extreme(user) for user in value.users):
            return None
        fused = op is ops.FMULADD or op is ops.FMA
        places = [2] if fused else [0] if op in _SUBTRACTIONS else [0, 1]
        if op not in _KINDS or carried.count(True) != 1 or carried.index(True) not in places:
            raise NotVectorized(_CARRIED, value, WITHOUT_NANS if op is ops.FCMP else "")
        if value.type.is_float and not value.flags & REASSOCIATE:
            raise NotVectorized("a float total must keep the order of its terms", value, ANY_ORDER)
        if op in _CHECKED:
            tested = op.fails or all(user in body.guards for user in value.users)
            if value.args[0].type is not I64 or not tested:
                raise NotVectorized(_CARRIED, value)
            self.checked[value] = value.args[carried[0]]
        return _KINDS[op]

    def _raises_flag(self, others: set[Value], body: Body) -> bool:
        """Whether all that a choice gives in place of the partial result is the one fixed value."""
        other = next(iter(others))
        is_fixed = other.type.is_int and other.block not in body.loop.blocks and other.op is not ops.UNDEF
        if len(others) > 1 or not is_fixed or self.raised not in (None, other):
            return False
        self.raised = other
        return True

    def neutral(self, build: Builder, start: Value, lanes: int) -> Value:
        """A vector of partial results that add nothing to `start`."""
        if self.kind in _IDENTITIES:
            return build.constant(vector(self.phi.type, lanes), _IDENTITIES[self.kind])
        return build.splat(start, lanes)

    def merge(self, build: Builder, first: Value, second: Value) -> Value:
        if self.raised:
            return build.select(_lanes_with(build, first, self.raised), first, second)
        return build.binary(self.kind, first, second, self._flags())

    def total(self, build: Builder, start: Value, partial: Value) -> Value:
        if self.raised:
            is_raised = build.emit(ops.REDUCE, I1, [_lanes_with(build, partial, self.raised)], ops.OR)
            return build.select(is_raised, self.raised, start)
        if self.kind in (ops.FADD, ops.FMUL):
            return build.emit(ops.REDUCE, start.type, [start, partial], self.kind, self._flags())
        gathered = build.emit(ops.REDUCE, start.type, [partial], self.kind, self._flags())
        return self.merge(build, start, gathered) if self.kind in _IDENTITIES else gathered

    def _flags(self) -> int:
        return REASSOCIATE if self.phi.type.is_float else 0


def _choices(value: Value, body: Body) -> list[Value]:
    """What a select or a phi chooses from, on the usual paths."""
    return value.args[1:] if value.op is ops.SELECT else body.usual_operands(value)


def _lanes_with(build: Builder, lanes: Value, scalar: Value) -> Value:
    return build.icmp("eq", lanes, build.splat(scalar, lanes.type.count))


def _float_extreme(select: Value) -> ops.Op | None:
    """MINNUM or MAXNUM, if a select is the one or the other and may be reordered."""
    test = select.args[0]
    if select.op is not ops.SELECT or test.op is not ops.FCMP or test.aux[1:] not in ("lt", "le", "gt", "ge"):
        return None
    if not test.flags & REASSOCIATE or set(test.args) != set(select.args[1:]):
        return None
    return ops.MINNUM if (test.aux[1] == "l") == (select.args[1] is test.args[0]) else ops.MAXNUM
