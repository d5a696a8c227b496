"""Vector arithmetic that takes more than looking up one instruction."""

from __future__ import annotations

from jitney.codegen.legalize.folding import uniform
from jitney.codegen.legalize.vectors.known import is_all_ones, is_zero, leading_zeros, sign_copies
from jitney.codegen.legalize.vectors.registers import with_lane_bits
from jitney.ir import ops
from jitney.ir.values import constant, zero
from jitney.targets.aarch64.lower.vectors.instructions import half_view, mnemonic, view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.vectors.instructions import Emitter

_LOGIC = {ops.AND: "and", ops.OR: "orr", ops.XOR: "eor"}
_WITH_COMPLEMENT = {ops.AND: "bic", ops.OR: "orn"}
_SHIFTS = {ops.SHL: "shl", ops.LSHR: "ushr", ops.ASHR: "sshr"}


def inverted(neon: Emitter, value: Value) -> Value | None:
    """What a value is the complement of."""
    return neon.cast(value.args[0], value.type) if mnemonic(value) == "mvn" else None


def invert(neon: Emitter, value: Value) -> Value:
    return inverted(neon, value) or neon("mvn", value.type, value, views="16b")


def logic(neon: Emitter, value: Value) -> Value:
    op, (left, right) = value.op, value.args
    if op is ops.XOR and is_all_ones(right):
        return invert(neon, left)
    for first, second in ((left, right), (right, left)):
        if op in _WITH_COMPLEMENT and (plain := inverted(neon, second)):
            return neon(_WITH_COMPLEMENT[op], value.type, first, plain, views="16b")
    return neon(_LOGIC[op], value.type, left, right, views="16b")


def _extension(neon: Emitter, value: Value) -> tuple[str, str, Value] | None:
    """If a register is half of another, extended: `s` or `u`, `2` or nothing for which half, and that other."""
    name = mnemonic(value)
    if name[1:5] == "shll" and value.aux[2] == (0,) and value.aux[1][0] == view(value.type):
        return (
            name[0],
            name[5:],
            neon.cast(value.args[0], with_lane_bits(value.type, value.type.lane.bits // 2)),
        )
    return None


def long_views(type: Type, upper: str) -> tuple[str, str]:
    """The views of a widening instruction's result and of its narrow operands."""
    narrow = with_lane_bits(type, type.lane.bits // 2)
    return view(type), view(narrow) if upper else half_view(narrow)


def _widening(neon: Emitter, stem: str, left: Value, right: Value) -> Value | None:
    """One instruction for two extensions and an operation."""
    first, second, type = _extension(neon, left), _extension(neon, right), left.type
    if first and uniform(right) is not None:
        narrow, spare = first[2].type, type.lane.bits // 2
        if (leading_zeros if first[0] == "u" else sign_copies)(neon.build, right) >= spare:
            second = (*first[:2], constant(narrow, right.aux[0]))
    if not first or not second or first[:2] != second[:2]:
        return None
    wide, half = long_views(type, first[1])
    return neon(f"{first[0]}{stem}l{first[1]}", type, first[2], second[2], views=f"{wide} {half} {half}")


def add(neon: Emitter, value: Value) -> Value:
    stem, type, (left, right) = value.op.name, value.type, value.args
    if value.op is ops.SUB and is_zero(left):
        return neon("neg", type, right)
    if right.op is not ops.CONST and (result := _widening(neon, stem, left, right)):
        return result
    for whole, other in ((left, right), (right, left))[: 1 + value.op.commutes]:
        if extension := _extension(neon, other):
            sign, upper, narrow = extension
            wide, half = long_views(type, upper)
            return neon(f"{sign}{stem}w{upper}", type, whole, narrow, views=f"{wide} {wide} {half}")
    return neon(stem, type, left, right)


def multiply(neon: Emitter, value: Value) -> Value | None:
    build, type, (left, right) = neon.build, value.type, value.args
    factor = uniform(right)
    if factor and factor.bit_count() == 1:
        return build.shl(left, factor.bit_length() - 1)
    if result := _widening(neon, "mul", left, right):
        return result
    if type.lane.bits < 64:
        return neon("mul", type, left, right)
    for name, spare_bits in (("umull", leading_zeros), ("smull", sign_copies)):
        if min(spare_bits(build, left), spare_bits(build, right)) >= 32:
            upper = "2" * any(mnemonic(arg) in ("ushll2", "sshll2") for arg in value.args)
            wide, half = long_views(type, upper)
            operands = [_narrowed(neon, arg, upper) for arg in value.args]
            return neon(name + upper, type, *operands, views=f"{wide} {half} {half}")
    return None


def _narrowed(neon: Emitter, value: Value, upper: str) -> Value:
    """A register with the low 32 bits of each lane in its lower or its upper half."""
    extension, made = _extension(neon, value), neon.build.origin(value)
    if extension and extension[1] == upper:
        return extension[2]
    if made.op is ops.AND and uniform(made.args[1]) == 0xFFFF_FFFF:
        value = made.args[0]
    return neon("uzp1", with_lane_bits(value.type, 32), value, value, views="4s")


def multiply_high(neon: Emitter, value: Value) -> Value | None:
    type = value.type
    if type.lane.bits == 64:
        return None
    wide, name = with_lane_bits(type, 2 * type.lane.bits), "smull" if value.op is ops.SMUL_HIGH else "umull"
    low = neon(name, wide, *value.args, views=f"{view(wide)} {half_view(type)} {half_view(type)}")
    return neon("uzp2", type, low, neon(name + "2", wide, *value.args), views=view(type))


def fused_multiply_add(neon: Emitter, value: Value) -> Value:
    *factors, addend = value.args
    negated = [mnemonic(factor) == "fneg" for factor in factors]
    plain = [factor.args[0] if is_negated else factor for factor, is_negated in zip(factors, negated)]
    return neon.update("fmls" if negated[0] != negated[1] else "fmla", addend, *plain, views=view(value.type))


def shift(neon: Emitter, value: Value) -> Value:
    """A shift by a register goes left, or right for a negative count."""
    op, type, (data, amounts) = value.op, value.type, value.args
    known = uniform(amounts)
    if known is not None:
        return neon(_SHIFTS[op], type, data, min(known, type.lane.bits - 1)) if known else data
    if op is not ops.SHL:
        amounts = neon.build.sub(zero(type), amounts)
    return neon("sshl" if op is ops.ASHR else "ushl", type, data, amounts)


def funnel_shift(neon: Emitter, value: Value) -> Value | None:
    (high, low, amounts), width = value.args, value.type.lane.bits
    known = uniform(amounts)
    if known is None or not known % width:
        return None
    up = known % width if value.op is ops.FSHL else -known % width
    return neon.update("sri", neon.build.shl(high, up), low, width - up)


def count_ones(neon: Emitter, value: Value) -> Value:
    counts = neon.build.unary(ops.CTPOP, neon.lanes(value.args[0], 8))
    while counts.type is not value.type:
        counts = neon("uaddlp", with_lane_bits(value.type, 2 * counts.type.lane.bits), counts)
    return counts


def reverse_bits(neon: Emitter, value: Value) -> Value:
    return neon("rbit", value.type, neon.build.unary(ops.BSWAP, value.args[0]), views="16b")


def copy_sign(neon: Emitter, value: Value) -> Value:
    size, sign = value.args
    return neon.update("bit", size, sign, neon.build.constant(value.type, -0.0), views="16b")
