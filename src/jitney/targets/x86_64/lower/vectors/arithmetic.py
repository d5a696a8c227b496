"""Vector arithmetic that takes more than looking up one instruction."""

from __future__ import annotations

from jitney.codegen.legalize.folding import uniform
from jitney.codegen.legalize.vectors.known import is_all_ones, leading_zeros, sign_copies
from jitney.codegen.legalize.vectors.registers import with_lane_bits
from jitney.ir import ops
from jitney.ir.values import constant, zero
from jitney.targets.x86_64.lower.floats import ROUNDING_MODES
from jitney.targets.x86_64.lower.vectors.instructions import (
    AVX512,
    SSE41,
    SSSE3,
    is_mask,
    mask_suffix,
    mnemonic,
    suffix,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.vectors.instructions import Emitter

_LOW_HALF = (1 << 32) - 1


def bitwise(x: Emitter, stem: str, type: Type, left: Value, right: Value) -> Value:
    """`and`, `andn`, `or` or `xor`, on vector or mask registers."""
    left, right = x.cast(left, type), x.cast(right, type)
    if is_mask(type):
        return x(f"k{stem}{mask_suffix(type)}", type, left, right)
    if x.level == AVX512:
        return x(f"vp{stem}{'q' if type.lane.bits == 64 else 'd'}", type, left, right)
    return x("p" + stem, type, left, right)


def inverted(x: Emitter, value: Value) -> Value | None:
    """What a value is the complement of."""
    name = mnemonic(value)
    if name.startswith("knot") or ("xor" in name and is_all_ones(value.args[1])):
        return x.cast(value.args[0], value.type)
    return None


def invert(x: Emitter, value: Value) -> Value:
    type = value.type
    if is_mask(type):
        return inverted(x, value) or x("knot" + mask_suffix(type), type, value)
    return inverted(x, value) or bitwise(x, "xor", type, value, constant(type, -1))


def logic(x: Emitter, value: Value) -> Value:
    left, right = value.args
    if value.op is ops.XOR and is_all_ones(right):
        return invert(x, left)
    if value.op is ops.AND:
        if is_all_ones(left) or is_all_ones(right):
            return right if is_all_ones(left) else left
        for first, second in ((left, right), (right, left)):
            if plain := inverted(x, first):
                return bitwise(x, "andn", value.type, plain, second)
    return bitwise(x, value.op.name, value.type, left, right)


def _low_half(x: Emitter, value: Value) -> Value:
    """For an instruction that reads only the low 32 bits of each lane: skip what only sets the others."""
    origin = x.build.origin
    made = origin(value)
    if made.op is ops.AND and uniform(made.args[1]) == _LOW_HALF:
        return made.args[0]
    if made.op is ops.ASHR and uniform(made.args[1]) == 32:
        inner = origin(made.args[0])
        if inner.op is ops.SHL and uniform(inner.args[1]) == 32:
            return inner.args[0]
    return value


def multiply(x: Emitter, value: Value) -> Value:
    build, type, (left, right) = x.build, value.type, value.args
    factor = uniform(right)
    if factor and factor.bit_count() == 1:
        return build.shl(left, factor.bit_length() - 1)
    if type.lane.bits == 32 and (product := _multiply_short_numbers(x, left, right)):
        return product
    if type.lane.bits == 32 and x.level >= SSE41:
        return x("pmulld", type, left, right)
    for op, step in ((ops.ADD, -1), (ops.SUB, 1)) if factor else ():
        if (power := (factor or 0) + step).bit_count() == 1 and power <= type.lane.mask:
            return build.binary(op, build.shl(left, power.bit_length() - 1), left)
    if type.lane.bits == 64:
        return _multiply_quadwords(x, left, right)
    if type.lane.bits == 32:
        return _multiply_doublewords(x, left, right)
    left, right = x.lanes(left, 16), x.lanes(right, 16)
    even = build.and_(build.mul(left, right), 0xFF)
    odd = build.mul(build.lshr(left, 8), build.and_(right, 0xFF00))
    return x.cast(build.or_(even, odd), type)


def _multiply_short_numbers(x: Emitter, left: Value, right: Value) -> Value | None:
    """pmaddwd multiplies the low words, signed, and adds the product of the high ones, which can be made zero."""
    if min(sign_copies(x.build, left), sign_copies(x.build, right)) < 16:
        return None
    if max(leading_zeros(x.build, left), leading_zeros(x.build, right)) < 16:
        if x.level >= SSE41 and right.op is not ops.CONST:
            return None
        right = x.build.and_(right, 0xFFFF)
    return x("pmaddwd", left.type, left, right)


def _multiply_doublewords(x: Emitter, left: Value, right: Value) -> Value:
    return _interleave(x, *_products_of_doublewords(x, "pmuludq", left, right), left.type, half=0)


def _multiply_quadwords(x: Emitter, left: Value, right: Value) -> Value:
    build, type = x.build, left.type
    if x.level >= SSE41 and min(sign_copies(x.build, left), sign_copies(x.build, right)) >= 32:
        return x("pmuldq", type, _low_half(x, left), _low_half(x, right))
    crossings = [pair for pair in ((left, right), (right, left)) if leading_zeros(x.build, pair[0]) < 32]
    if crossings and x.level == AVX512:
        return x("vpmullq", type, left, right)
    upper = zero(type)
    for wide, other in crossings:
        upper = build.add(upper, x("pmuludq", type, build.lshr(wide, 32), _low_half(x, other)))
    return build.add(x("pmuludq", type, _low_half(x, left), _low_half(x, right)), build.shl(upper, 32))


def _products_of_doublewords(x: Emitter, name: str, left: Value, right: Value) -> tuple[Value, Value]:
    """The 64-bit products of the even lanes, and of the odd ones."""
    left, right = x.lanes(left, 64), x.lanes(right, 64)
    odd_right = right if uniform(x.lanes(right, 32)) is not None else x.build.lshr(right, 32)
    return x(name, left.type, left, right), x(name, left.type, x.build.lshr(left, 32), odd_right)


def _interleave(x: Emitter, even: Value, odd: Value, type: Type, half: int) -> Value:
    """The low or high half of each product, back in the order of the lanes."""
    picks = [index - index % 2 + half + index % 2 * type.count for index in range(type.count)]
    return x.build.shuffle(x.cast(even, type), x.cast(odd, type), picks)


def multiply_high(x: Emitter, value: Value) -> Value | None:
    build, type, (left, right) = x.build, value.type, value.args
    if type.lane.bits != 32:
        return None
    is_signed = value.op is ops.SMUL_HIGH
    name = "pmuldq" if is_signed and x.level >= SSE41 else "pmuludq"
    high = _interleave(x, *_products_of_doublewords(x, name, left, right), type, half=1)
    if is_signed and x.level < SSE41:
        high = build.sub(high, build.and_(build.ashr(left, 31), right))
        high = build.sub(high, build.and_(build.ashr(right, 31), left))
    return high


def count_ones(x: Emitter, value: Value) -> Value | None:
    """Look each nibble up in a table, then add the bytes of each lane."""
    build, type = x.build, value.type
    data = x.lanes(value.args[0], 8)
    if x.level < SSSE3:
        is_long = type.lane.bits == 64
        return x("psadbw", type, build.unary(ops.CTPOP, data), zero(data.type)) if is_long else None
    table = constant(data.type, tuple([(index % 16).bit_count() for index in range(data.type.count)]))
    low, high = (x("pshufb", data.type, table, part) for part in (build.and_(data, 15), build.lshr(data, 4)))
    counts = build.add(low, high)
    if type.lane.bits == 64:
        return x("psadbw", type, counts, zero(data.type))
    if type.lane.bits >= 16:
        counts = x("pmaddubsw", with_lane_bits(type, 16), counts, constant(data.type, 1))
    return x("pmaddwd", type, counts, constant(counts.type, 1)) if type.lane.bits == 32 else counts


def fused_multiply_add(x: Emitter, value: Value) -> Value | None:
    """The mnemonic lacks the digits that say which operand is overwritten: selection chooses those."""
    if "fma" not in x.features:
        return None
    origins = [x.build.origin(arg) for arg in value.args]
    negated = [made.op is ops.FNEG for made in origins]
    args = [made.args[0] if made.op is ops.FNEG else arg for made, arg in zip(origins, value.args)]
    name = f"vf{'n' * (negated[0] != negated[1])}m{'sub' if negated[2] else 'add'}{suffix(value.type)}"
    return x(name, value.type, *args)


def round_to_integer(x: Emitter, value: Value) -> Value | None:
    if x.level < SSE41:
        return None
    name = ("vrndscale" if x.level == AVX512 else "round") + suffix(value.type)
    return x(name, value.type, value.args[0], ROUNDING_MODES[value.op])
