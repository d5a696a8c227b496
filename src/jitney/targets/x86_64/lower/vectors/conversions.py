"""Conversions between lanes of different kinds and widths."""

from __future__ import annotations

from jitney.codegen.legalize.vectors.known import leading_zeros, sign_copies
from jitney.codegen.legalize.vectors.registers import PACK, require, resized, with_lane_bits
from jitney.ir import ops
from jitney.ir.flags import NSW, NUW
from jitney.ir.types import DOUBLE, FLOAT, I16, I32, I64
from jitney.ir.values import constant, undef, zero
from jitney.targets.x86_64.lower.vectors.instructions import (
    AVX512,
    BLEND,
    SSE2,
    SSE41,
    SSSE3,
    is_mask,
    suffix,
)
from jitney.targets.x86_64.lower.vectors.lanes import chunk, with_chunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.vectors.instructions import Emitter

UNPACK_SUFFIXES = {8: "bw", 16: "wd", 32: "dq", 64: "qdq"}
_LANE_NAMES = {FLOAT: "ps", DOUBLE: "pd", I32: "dq", I64: "qq"}
_CURRENT_ROUNDING = 4


def extend(x: Emitter, value: Value) -> Value:
    source, type, is_signed = value.args[0], value.type, value.op is ops.SEXT
    if is_mask(source.type):
        if is_signed:
            return x("vpmovm2" + suffix(type), type, source)
        return x.build.keep(BLEND, type, [source, constant(type, 1), zero(type)])
    if x.level >= SSE41:
        name = f"pmov{'s' if is_signed else 'z'}x{suffix(source.type)}{suffix(type)}"
        return x(name, type, source, last_size=type.count * source.type.lane.size)
    # Interleave with zeros; or with itself, which puts a copy at the top for a shift to bring down.
    build, narrow = x.build, source.type.lane.bits
    is_all_signs = sign_copies(x.build, source) == narrow - 1
    while source.type is not type:
        width = source.type.lane.bits
        upper = source if is_signed else zero(source.type)
        if is_signed and width == 32 and not is_all_signs:
            source = build.ashr(source, 32 - narrow)
            upper = build.ashr(source, 31)
        source = x("punpckl" + UNPACK_SUFFIXES[width], with_lane_bits(type, 2 * width), source, upper)
    must_shift = is_signed and not is_all_signs and type.lane is not I64
    return build.ashr(source, type.lane.bits - narrow) if must_shift else source


def truncate(x: Emitter, value: Value) -> Value:
    build, source, type = x.build, value.args[0], value.type
    if x.level == AVX512:
        return x(f"vpmov{suffix(source.type)}{suffix(type)}", type, source)
    count, step = source.type.count, source.type.lane.bits // type.lane.bits
    if source.type.lane is I64 or (source.type.bits == 128 and x.level >= SSSE3):
        if step > 2 and (source.type.bits > 128 or x.level < SSSE3):
            halved = require(build, ops.TRUNC, with_lane_bits(type, 32), [source], None, value.flags)
            return require(build, ops.TRUNC, type, [halved], None, value.flags)
        narrow = x.lanes(source, type.lane.bits)
        picks = [index * step if index < count else -1 for index in range(type.count)]
        return build.shuffle(narrow, undef(narrow.type), picks)
    halves = [chunk(x, source, index, 128) for index in (0, source.type.bits // 256)]
    flags = value.flags | _fits(x, source, type.lane.bits)
    if step == 2:
        return require(build, PACK, type, halves, None, flags)
    packed = require(build, PACK, with_lane_bits(type, 16), halves, None, NSW if flags & NUW else flags)
    return require(build, PACK, type, [packed, packed], None, flags)


def _fits(x: Emitter, value: Value, bits: int) -> int:
    """The flags that a truncation to this width could have."""
    extra = value.type.lane.bits - bits
    if value.op is ops.UNDEF:
        return NSW | NUW
    return NSW * (sign_copies(x.build, value) >= extra) | NUW * (leading_zeros(x.build, value) >= extra)


def pack(x: Emitter, value: Value) -> Value:
    """The instructions saturate, so lanes must first be made to fit."""
    build, type, (low, high) = x.build, value.type, value.args
    width = type.lane.bits
    if x.level == AVX512:
        if width > 8 or x.has("avx512vbmi"):
            return build.shuffle(x.cast(low, type), x.cast(high, type), range(0, 2 * type.count, 2))
        low, high = (x("vpmovwb", resized(type, type.bits // 2), arg) for arg in value.args)
        return with_chunk(x, x.cast(low, type), high, 1)
    flags = value.flags | _fits(x, low, width) & _fits(x, high, width)
    if width == 32:
        return in_lane_order(x, x("shufps", type, low, high, 0b10_00_10_00))
    if not flags & NSW and (width == 8 or x.level >= SSE41):
        if not flags & NUW:
            low, high = (build.and_(arg, type.lane.mask) for arg in value.args)
        return saturate(x, type, low, high, is_signed=False)
    if not flags & NSW:
        low, high = (build.ashr(build.shl(arg, 16), 16) for arg in value.args)
    return saturate(x, type, low, high, is_signed=True)


def saturate(x: Emitter, type: Type, low: Value, high: Value, is_signed: bool) -> Value:
    """Two registers of signed lanes as one, each lane clamped to the range of half its width."""
    name = f"pack{'s' if is_signed else 'u'}s{suffix(low.type)}{suffix(type)}"
    return in_lane_order(x, x(name, type, low, high))


def in_lane_order(x: Emitter, packed: Value) -> Value:
    """Packing works within each 128 bits, so it leaves the two operands' 64-bit pieces interleaved."""
    pieces = x.lanes(packed, 64)
    order = [*range(0, pieces.type.count, 2), *range(1, pieces.type.count, 2)]
    return x.cast(x.build.shuffle(pieces, undef(pieces.type), order), packed.type)


def convert(x: Emitter, value: Value) -> Value | None:
    op, source, type = value.op, value.args[0], value.type
    before, after = source.type.lane, type.lane
    size = min(source.type.count, type.count) * before.size
    if before is I16:
        return x("vcvtph2ps", type, source, last_size=size)
    if after is I16:
        return x("vcvtps2ph", type, source, _CURRENT_ROUNDING)
    level = AVX512 if I64 in (before, after) or op in (ops.UITOFP, ops.FPTOUI) else SSE2
    if x.level < level:
        is_to_double = before is I64 and after is DOUBLE
        return _quadwords_to_double(x, source, op is ops.SITOFP) if is_to_double else None
    name = f"cvt{'t' * after.is_int}{'u' * (op is ops.UITOFP)}{_LANE_NAMES[before]}"
    name += f"2{'u' * (op is ops.FPTOUI)}{_LANE_NAMES[after]}"
    return x("v" * (level == AVX512) + name, type, source, last_size=size)


def _quadwords_to_double(x: Emitter, number: Value, is_signed: bool) -> Value:
    """Plant each half in the fraction of a large power of two. Only the last addition rounds."""
    build, type = x.build, number.type.with_lane(DOUBLE)
    low_base, high_base = 2.0**52, 2.0**84 + is_signed * 2.0**63  # the 2**63 undoes a flipped sign bit
    low = build.or_(build.and_(number, I32.mask), x.cast(build.constant(type, low_base), number.type))
    high = build.xor(build.lshr(number, 32), x.cast(build.constant(type, high_base), number.type))
    return build.fadd(
        build.fsub(x.cast(high, type), build.constant(type, high_base + low_base)), x.cast(low, type)
    )
