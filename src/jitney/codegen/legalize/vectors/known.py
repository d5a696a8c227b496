"""What a target's rules can tell about the lanes of a value by looking at how it was made."""

from __future__ import annotations

from jitney.codegen.legalize.vectors.registers import constant_bits
from jitney.ir import ops
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_BOUNDED = (ops.AND, ops.UMIN, ops.OR, ops.XOR, ops.ADD, ops.MUL, ops.LSHR, ops.SPLAT, ops.SHUFFLE)
_DEPTH = 3  # how far back to look for leading zeros


def is_zero(value: Value) -> bool:
    return value.op is ops.CONST and not constant_bits(value)


def is_all_ones(value: Value) -> bool:
    return value is constant(value.type, -1)


def leading_zeros(build: Legalizer, value: Value, depth: int = _DEPTH) -> int:
    """How many are plain to see in every lane."""
    made, width = build.origin(value), value.type.lane.bits
    op, args = made.op, made.args
    if op is ops.CONST:
        return width - max(_numbers(made)).bit_length()
    if op is ops.ZEXT:
        return width - args[0].type.lane.bits
    if op not in _BOUNDED or not depth or not value.type.lane.is_int:
        return 0
    if op is ops.SHUFFLE and args[1].op is ops.UNDEF:
        args = args[:1]
    zeros = [leading_zeros(build, arg, depth - 1) for arg in args]
    if op is ops.LSHR:
        return min(zeros[0] + min(_numbers(args[1])), width) if args[1].op is ops.CONST else 0
    if op is ops.MUL:
        return max(sum(zeros) - width, 0)
    return max(zeros) if op in (ops.AND, ops.UMIN) else max(min(zeros) - (op is ops.ADD), 0)


def sign_copies(build: Legalizer, value: Value) -> int:
    """How many bits below the sign are plain to see as copies of it, in every lane."""
    made, lane = build.origin(value), value.type.lane
    if made.op is ops.CONST:
        return lane.bits - 1 - max([min(bits, bits ^ lane.mask) for bits in _numbers(made)]).bit_length()
    if made.op is ops.SEXT:
        return lane.bits - made.args[0].type.lane.bits
    if made.op is ops.ASHR and made.args[1].op is ops.CONST:
        return min(_numbers(made.args[1]))
    if made.op is ops.ICMP or made.op is ops.FCMP:
        return lane.bits - 1
    return sign_copies(build, made.args[0]) if made.op is ops.SPLAT else leading_zeros(build, value) - 1


def _numbers(known: Value) -> tuple[int, ...]:
    return known.aux if known.type.is_vector else (known.aux,)


def narrowed(build: Legalizer, value: Value, extension: ops.Op, type: Type) -> Value | None:
    """The value in the narrow type that, extended, gives this one."""
    made = build.origin(value)
    if made.op is extension and made.args[0].type.count == type.count and made.args[0].type.bits <= type.bits:
        return build.resize(made.args[0], type, extension is ops.SEXT)
    if made.op is ops.CONST:
        narrow = build.trunc(made, type)
        return narrow if build.emit(extension, made.type, [narrow]) is made else None
    return None


def averaged(build: Legalizer, shift: Value, type: Type) -> tuple[Value, Value] | None:
    """The unsigned `a` and `b` of the narrow type for which a right shift is `(a + b + 1) >> 1`, in any order."""
    outer, one = build.origin(shift.args[0]), constant(shift.type, 1)
    if shift.args[1] is not one or outer.op is not ops.ADD:
        return None
    for inner, other in (outer.args, outer.args[::-1]):
        inner = build.origin(inner)
        terms = [*inner.args, other] if inner.op is ops.ADD else []
        if one in terms:
            terms.remove(one)
            left, right = (narrowed(build, term, ops.ZEXT, type) for term in terms)
            if left and right:
                return left, right
    return None


def clamped(build: Legalizer, clamp: Value, lane: Type) -> tuple[Value | None, bool]:
    """The signed number that is clamped to the range of a narrower lane, and whether that range is signed."""
    inner = build.origin(clamp.args[0]) if clamp.op in (ops.SMIN, ops.SMAX, ops.UMIN) else clamp
    if (clamp.op, inner.op) in ((ops.SMIN, ops.SMAX), (ops.SMAX, ops.SMIN), (ops.UMIN, ops.SMAX)):
        limits = [step.args[1] for step in ((clamp, inner) if clamp.op is ops.SMAX else (inner, clamp))]
        if limits == [constant(clamp.type, 0), constant(clamp.type, lane.mask)]:
            return inner.args[0], False
        signed_range = [constant(clamp.type, -1 << lane.bits - 1), constant(clamp.type, lane.mask >> 1)]
        if limits == signed_range and clamp.op is not ops.UMIN:
            return inner.args[0], True
    return None, False
