"""Idioms that one instruction does whole: averages, high products, saturation, and sums of several lanes.

They are matched before the wide intermediate values are split into registers, and those are then swept away.
"""

from __future__ import annotations

from jitney.codegen.legalize.folding import uniform
from jitney.codegen.legalize.vectors.known import averaged, clamped, narrowed
from jitney.codegen.legalize.vectors.registers import lane_picks, pick_registers, with_lane_bits
from jitney.ir import ops
from jitney.ir.flags import NUW
from jitney.ir.types import I8, I16, I32, I64
from jitney.ir.values import zero
from jitney.targets.x86_64.lower.vectors.conversions import saturate
from jitney.targets.x86_64.lower.vectors.instructions import AVX512, SSE41, Emitter, mnemonic, suffix
from jitney.targets.x86_64.lower.vectors.lanes import chunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value


_MOST_SUMMING_STEPS = 48


def lower(build: Legalizer, value: Value) -> Value | None:
    return _truncation(build, value) if value.op is ops.TRUNC else _partial_sums(Emitter(build), value)


def _truncation(build: Legalizer, value: Value) -> Value | None:
    source, type = value.args[0], value.type
    if type.lane not in (I8, I16) or source.type.lane not in (I16, I32) or type.count == 1:
        return None
    x, made = Emitter(build), build.origin(source)
    if made.op is ops.LSHR or made.op is ops.ASHR:
        if found := _average(x, made, type) or _high_product(x, made, type):
            return found
    elif found := _saturation(x, made, type):
        return found
    if source.type.lane is I32 and type.lane is I8 and x.level < AVX512 and not value.flags:
        # Clearing the upper bits once is enough for both steps of packing.
        return build.emit(ops.TRUNC, type, [build.and_(source, 0xFF)], None, NUW)
    return None


def _partial_sums(x: Emitter, value: Value) -> Value | None:
    """If only the total of the lanes matters, neighbours may be added early, leaving zeros in other lanes."""
    build, type = x.build, value.type
    if type.lane not in (I32, I64) or type.count < 4 or type.count.bit_count() > 1:
        return None
    made = build.origin(value.args[0]) if value.op is ops.ABS else value
    if value.op is ops.MUL and type.lane is I32:
        name, narrow = "pmaddwd", type.with_lane(I16)
        left, right = (_fitting_word(x, arg, narrow) for arg in value.args)
    elif value.op is ops.ABS and made.op is ops.SUB:
        name, narrow = "psadbw", type.with_lane(I8)
        left, right = (narrowed(x.build, arg, ops.ZEXT, narrow) for arg in made.args)
    elif value.op is ops.ZEXT and value.args[0].type.lane is I8:
        name, left, right = "psadbw", value.args[0], zero(value.args[0].type)
    else:
        return None
    if not left or not right or not _is_only_summed(value):
        return None
    if left.type.bits < 128:
        padded = [min(index, type.count + index % type.count) for index in range(128 // left.type.lane.bits)]
        left, right = (build.shuffle(arg, zero(arg.type), padded) for arg in (left, right))
    # An instruction on a short register clears the rest of the long one.
    registers, pairs = build.part_types(type), zip(build.parts(left), build.parts(right))
    sums = [x(name, registers[0], *pair, size=pair[0].type.size) for pair in pairs]
    return build.join(type, sums + [zero(registers[0])] * (len(registers) - len(sums)))


def _fitting_word(x: Emitter, value: Value, type: Type) -> Value | None:
    """The signed 16-bit lanes that this value extends."""
    made = x.build.origin(value)
    if made.op is ops.ZEXT and made.args[0].type is type.with_lane(I8):
        return x.build.zext(made.args[0], type)
    return narrowed(x.build, value, ops.SEXT, type)


def _is_only_summed(value: Value) -> bool:
    """Whether every use leads, through additions and phis alone, to a sum of all lanes."""
    reached, addition = [value], "padd" + suffix(value.type)
    for term in reached:
        for user in term.users:
            if user.op is ops.ADD or user.op is ops.PHI or mnemonic(user) == addition:
                reached += [user] * (user not in reached)
            elif user.op is not ops.REDUCE or user.aux is not ops.ADD:
                return False
        if len(reached) > _MOST_SUMMING_STEPS:
            return False
    return bool(value.users)


def _average(x: Emitter, shift: Value, type: Type) -> Value | None:
    terms = averaged(x.build, shift, type)
    if terms is None:
        return None
    pairs = zip(*map(x.build.parts, terms))
    return x.build.join(type, [x("pavg" + suffix(type), pair[0].type, *pair) for pair in pairs])


def _high_product(x: Emitter, shift: Value, type: Type) -> Value | None:
    product = x.build.origin(shift.args[0])
    if type.lane is I16 and uniform(shift.args[1]) == 16 and product.op is ops.MUL:
        for extension, op in ((ops.SEXT, ops.SMUL_HIGH), (ops.ZEXT, ops.UMUL_HIGH)):
            left, right = (narrowed(x.build, arg, extension, type) for arg in product.args)
            if left and right:
                return x.build.binary(op, left, right)
    return None


def _saturation(x: Emitter, clamp: Value, type: Type) -> Value | None:
    """A signed number that is clamped to the range of the narrow type, signed or unsigned."""
    build, width = x.build, clamp.type.lane.bits
    source, is_signed = clamped(build, clamp, type.lane)
    if source is None or (not is_signed and type.lane is I16 and x.level < SSE41):
        return None
    parts = list(build.parts(source))
    if x.level == AVX512 and len(parts) == 1:
        lanes = parts[0] if is_signed else build.binary(ops.SMAX, parts[0], 0)
        name = f"vpmov{'s' if is_signed else 'us'}{suffix(lanes.type)}{suffix(type)}"
        return build.join(type, [x(name, build.part_types(type)[0], lanes)])
    while width > type.lane.bits:
        width //= 2
        if len(parts) == 1 and parts[0].type.bits > 128:
            parts = [chunk(x, parts[0], index, parts[0].type.bits // 2) for index in (0, 1)]
        register, keeps_sign = with_lane_bits(parts[0].type, width), is_signed or width > type.lane.bits
        parts = [
            saturate(x, register, *pair, keeps_sign) for pair in zip(parts[::2], [*parts[1::2], parts[-1]])
        ]
    register = build.legality.register(type.lane, type.count)
    return build.join(type, pick_registers(build, register, lane_picks(parts, type.count)))
