"""Vector shifts and rotations. No generation shifts bytes, and only AVX2 gives each lane its own count."""

from __future__ import annotations

from jitney.codegen.legalize.folding import uniform
from jitney.codegen.legalize.scalars import promote
from jitney.ir import ops
from jitney.ir.types import I32, integer, vector
from jitney.ir.values import constant, undef, zero
from jitney.targets.x86_64.lower.vectors.instructions import AVX2, AVX512, SSSE3, suffix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.vectors.instructions import Emitter

_STEMS = {ops.SHL: "psll", ops.LSHR: "psrl", ops.ASHR: "psra"}


def shift(x: Emitter, value: Value) -> Value | None:
    build, op, type, (data, amounts) = x.build, value.op, value.type, value.args
    width, known = type.lane.bits, uniform(amounts)
    if op is ops.ASHR and (width == 8 or (width == 64 and x.level < AVX512)):
        return _shift_in_signs(x, data, amounts)
    name = "v" * (op is ops.ASHR and width == 64) + _STEMS[op] + suffix(type)
    if known is not None:
        if op is ops.SHL and known == 1:
            return build.add(data, data)
        if width > 8:
            return x(name, type, data, min(known, width))
        kept = build.binary(op, constant(type, -1), amounts)
        return build.and_(x(_STEMS[op] + "w", type, data, min(known, width)), kept)
    if (width >= 32 and x.level >= AVX2) or (width == 16 and x.level == AVX512):
        return x(f"v{_STEMS[op]}v{suffix(type)}", type, data, amounts)
    made = build.origin(amounts)
    if made.op is ops.SPLAT and width > 8:
        return x(name, type, data, x("movd", vector(I32, 4), build.resize(made.args[0], I32)))
    if op is ops.SHL and amounts.op is ops.CONST and width < 64:
        return build.mul(data, build.shl(constant(type, 1), amounts))
    if width == 8 or (width == 16 and x.level >= AVX2):
        return promote(build, value, type.with_lane(integer(2 * width)))
    return None


def _shift_in_signs(x: Emitter, data: Value, amounts: Value) -> Value:
    """An arithmetic shift from a logical one: flip the bit where the sign landed, and subtract it."""
    build, type = x.build, data.type
    if uniform(amounts) == type.lane.bits - 1:
        return build.sext(build.icmp("slt", data, 0), type)
    sign = build.lshr(constant(type, 1 << type.lane.bits - 1), amounts)
    return build.sub(build.xor(build.lshr(data, amounts), sign), sign)


def funnel_shift(x: Emitter, value: Value) -> Value | None:
    type, (high, low, amounts) = value.type, value.args
    width, known, is_left = type.lane.bits, uniform(amounts), value.op is ops.FSHL
    count = amounts if known is None else known % width
    variable = "v" * (known is None)
    if high is low and width >= 32 and x.level == AVX512:
        return x(f"vpro{'l' if is_left else 'r'}{variable}{suffix(type)}", type, high, count)
    if width >= 16 and x.has("avx512vbmi2"):
        name = f"vpsh{'l' if is_left else 'r'}d{variable}{suffix(type)}"
        return x(name, type, *((high, low) if is_left else (low, high)), count)
    if high is low and known is not None and known % (8 if x.level >= SSSE3 else 16) == 0:
        data, size = x.lanes(high, 8), type.lane.size
        step = -known // 8 if is_left else known // 8
        picks = [index - index % size + (index + step) % size for index in range(data.type.count)]
        return x.cast(x.build.shuffle(data, undef(data.type), picks), type)
    return None


def swap_bytes(x: Emitter, value: Value) -> Value | None:
    """Without a byte shuffle: reverse the words of each lane, and rotate each word."""
    if x.level >= SSSE3:
        return None
    build, words = x.build, x.lanes(value.args[0], 16)
    words = build.shuffle(
        words, zero(words.type), [index ^ value.type.lane.size // 2 - 1 for index in range(8)]
    )
    return x.cast(build.or_(build.shl(words, 8), build.lshr(words, 8)), value.type)
