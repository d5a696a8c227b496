"""The ways in which an intrinsic becomes instructions. The table in `intrinsics.py` gives each its way.

A way gets the call, whose types have been checked, and a word from the table, which is mostly the mnemonic.
"""

from __future__ import annotations

from jitney.codegen.legalize.vectors.registers import mask_for
from jitney.codegen.legalize.vectors.shuffles import take
from jitney.ir import ops
from jitney.ir.attributes import UNALIGNED
from jitney.ir.types import I1, I8, I32, I64, PTR, VOID, integer, vector
from jitney.ir.values import constant, undef, zero
from jitney.targets.x86_64.lower import special
from jitney.targets.x86_64.lower.units import RAX, RCX, RDX, XMM0
from jitney.targets.x86_64.lower.vectors.instructions import Emitter, is_mask, suffix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from jitney.ir.values import Value


def _operands(args: Sequence[Value]) -> list[Value | int]:
    """A last operand that is a constant integer is the immediate."""
    *rest, last = args
    return [*rest, last.aux & 0xFF if last.op is ops.CONST and last.type.is_int else last]


def instruction(x: Emitter, value: Value, name: str) -> Value:
    return x(name, value.type, *_operands(value.args))


def on_lowest_lane(x: Emitter, value: Value, name: str) -> Value:
    """The other lanes come from the first operand."""
    operands = _operands(value.args)
    if len(value.args) == 1 and value.type.is_vector:
        operands *= 2
    source = next(arg for arg in reversed(value.args) if arg.type.is_vector)
    return x(name, value.type, *operands, last_size=source.type.lane.size)


def on_integers(x: Emitter, value: Value, name: str) -> Value:
    return x(name, value.type, *value.args)


def crc(x: Emitter, value: Value, name: str) -> Value:
    return special.emit(x.build, special.Special(name, tied=True), value.type, value.args)


def to_float(x: Emitter, value: Value, name: str) -> Value:
    return (x.build.sitofp if name == "signed" else x.build.uitofp)(value.args[0], value.type)


def exchanged(x: Emitter, value: Value, name: str) -> Value:
    return x(name, value.type, *value.args[::-1])


def shift_by_integer(x: Emitter, value: Value, name: str) -> Value:
    data, count = value.args
    if count.op is ops.CONST:
        return x(name, value.type, data, min(count.aux, 0xFF))
    return x(name, value.type, data, x("movd", vector(I32, 4), x.build.resize(count, I32)))


def _signs(x: Emitter, lanes: Value) -> Value:
    return x.build.icmp("slt", x.lanes(lanes, lanes.type.lane.bits), 0)


def blend_by_signs(x: Emitter, value: Value, name: str) -> Value:
    if_false, if_true, choices = value.args
    if "avx" in x.features:
        return x("v" + name, value.type, *value.args)
    return x.build.select(_signs(x, choices), if_true, if_false)


def compare_lowest(x: Emitter, value: Value, predicate: str) -> Value:
    left, right = (x.build.extract_lane(arg, 0) for arg in value.args)
    return x.build.zext(x.build.fcmp(predicate, left, right), value.type)


def test(x: Emitter, value: Value, name: str) -> Value:
    name, _, condition = name.partition("/")
    return special.emit(
        x.build, special.Special(_prefixed(x, name), condition=condition), value.type, value.args
    )


def _prefixed(x: Emitter, name: str) -> str:
    return "v" + name if "avx" in x.features and name[0] != "v" else name


def compare_strings(x: Emitter, value: Value, name: str) -> Value:
    name, _, condition = name.partition("/")
    *args, mode = value.args
    strings = [arg for arg in args if arg.type.is_vector]
    lengths = [arg for arg in args if not arg.type.is_vector]
    unit = XMM0 if name[-1] == "m" else RCX
    form = special.Special(
        _prefixed(x, name), inputs=(RAX, RDX)[: len(lengths)], outputs=() if condition else (unit,),
        clobbers=1 << unit, immediates=(mode.aux & 0xFF,), condition=condition,
    )  # fmt: skip
    return special.emit(x.build, form, value.type, [*strings, *lengths])


def sha256_rounds(x: Emitter, value: Value, name: str) -> Value:
    return special.emit(x.build, special.Special(name, tied=True, inputs=(XMM0,)), value.type, value.args)


def effect(x: Emitter, value: Value, name: str) -> Value:
    return special.emit(x.build, special.Special(name), VOID, value.args)


def read_counter(x: Emitter, value: Value, name: str) -> Value:
    """It comes in edx:eax. rdtscp adds the processor's number, and xgetbv takes a register's."""
    build, has_more = x.build, value.type.is_struct
    form = special.Special(name, inputs=(RCX,)[: len(value.args)], outputs=(RAX, RDX, RCX)[: 2 + has_more])
    low, high, *rest = special.emit_several(build, form, [I64, I64, I32][: 2 + has_more], value.args)
    whole = build.or_(low, build.shl(high, 32))
    return build.join(value.type, [whole, *rest]) if has_more else whole


def random(x: Emitter, value: Value, name: str) -> Value:
    form = special.Special(name, defines=True, condition="c")
    return x.build.join(value.type, special.emit_several(x.build, form, list(value.type.fields), []))


def with_carry(x: Emitter, value: Value, name: str) -> Value:
    build, (carry, left, right) = x.build, value.args
    op, test = (ops.ADD, ops.UADD_OVERFLOWS) if name == "adc" else (ops.SUB, ops.USUB_OVERFLOWS)
    partial, carry = build.binary(op, left, right), build.zext(build.icmp("ne", carry, 0), left.type)
    out = build.or_(build.emit(test, I1, [left, right]), build.emit(test, I1, [partial, carry]))
    return build.join(value.type, [build.zext(out, value.type.fields[0]), build.binary(op, partial, carry)])


def load_unaligned(x: Emitter, value: Value, name: str) -> Value:
    return x.build.load(value.type, value.args[0], UNALIGNED)


def load_masked(x: Emitter, value: Value, name: str) -> Value:
    args = [value.args[0], _signs(x, value.args[1]), zero(value.type)]
    return x.build.emit(ops.MASKED_LOAD, value.type, args, UNALIGNED)


def store_masked(x: Emitter, value: Value, name: str) -> Value:
    address, signs, data = value.args if value.args[0].type is PTR else value.args[::-1]
    return x.build.emit(ops.MASKED_STORE, VOID, [address, data, _signs(x, signs)], UNALIGNED)


def gather(x: Emitter, value: Value, name: str) -> Value:
    """Only the lanes that both the indices and the result have are loaded. The rest become zero."""
    build, (others, base, indices, mask, scale) = x.build, value.args
    count = min(indices.type.count, value.type.count)
    mask = mask if is_mask(mask.type) else _signs(x, mask)
    others, indices, mask = (take(build, arg, 0, count) for arg in (others, indices, mask))
    addresses = _addresses(x, base, indices, scale)
    loaded = build.emit(ops.GATHER, others.type, [addresses, mask, others], UNALIGNED)
    return build.shuffle(loaded, zero(loaded.type), [min(index, count) for index in range(value.type.count)])


def scatter(x: Emitter, value: Value, name: str) -> Value:
    base, mask, indices, data, scale = value.args
    indices, data = (take(x.build, arg, 0, mask.type.count) for arg in (indices, data))
    return x.build.emit(ops.SCATTER, VOID, [_addresses(x, base, indices, scale), data, mask], UNALIGNED)


def _addresses(x: Emitter, base: Value, indices: Value, scale: Value) -> Value:
    offsets = x.build.mul(x.build.sext(indices, indices.type.with_lane(I64)), scale.aux)
    return x.build.ptr_add(x.build.splat(base, indices.type.count), offsets)


def then_blend(x: Emitter, value: Value, name: str) -> Value:
    """AVX-512's last two operands: what the lanes that are off keep, and an integer with a bit for each lane."""
    build, type, (*operands, others, bits) = x.build, value.type, value.args
    count = min(type.count, operands[0].type.count)
    mask = _as_mask(x, bits, count)
    mask = build.shuffle(mask, constant(mask.type, 1), [min(index, count) for index in range(type.count)])
    used = count * operands[0].type.lane.size if type.lane.bits > operands[0].type.lane.bits else 0
    return build.select(mask, x(name, type, *_operands(operands), last_size=used), others)


def lowest_then_blend(x: Emitter, value: Value, name: str) -> Value:
    """As `then_blend`, for the lowest lane alone. An immediate may stand before or after the mask."""
    first, second, others = (arg for arg in value.args if arg.type.is_vector)
    immediates = [arg.aux & 0xFF for arg in value.args if arg.type is I32]
    bits = next(arg for arg in value.args if arg.type is I8)
    result = x(name, value.type, first, second, *immediates, last_size=second.type.lane.size)
    return x.build.select(_as_mask(x, x.build.or_(bits, -2), value.type.count), result, others)


def fix_up(x: Emitter, value: Value, name: str) -> Value:
    *operands, bits = value.args
    name, _, clears = name.partition("/")
    result = x(name, value.type, *_operands(operands))
    return x.build.select(
        _as_mask(x, bits, value.type.count), result, zero(value.type) if clears else operands[0]
    )


def store_narrowed(x: Emitter, value: Value, name: str) -> Value:
    build, (address, data, bits) = x.build, value.args
    count, lane = data.type.count, integer({"b": 8, "w": 16, "d": 32}[name[-1]])
    register = x(name, vector(lane, max(count, 128 // lane.bits)), data)
    narrow = build.shuffle(register, undef(register.type), range(count))
    return build.emit(ops.MASKED_STORE, VOID, [address, narrow, _as_mask(x, bits, count)], UNALIGNED)


def _as_mask(x: Emitter, bits: Value, count: int) -> Value:
    return x.build.bitcast(x.build.resize(bits, integer(count)), vector(I1, count))


def on_masks(x: Emitter, value: Value, name: str) -> Value:
    build = x.build
    left, right = (build.bitcast(arg, integer(arg.type.count)) for arg in value.args)
    if name == "add":
        return build.bitcast(build.add(left, right), value.type)
    if name == "contains":
        left = build.xor(left, left.type.mask)
    return build.zext(build.icmp("eq", build.and_(left, right), 0), value.type)


def into_mask(x: Emitter, value: Value, name: str) -> Value:
    return x.build.join(value.type, [instruction(x, value, name)])


def compare_masked(x: Emitter, value: Value, name: str) -> Value:
    *operands, mask = value.args
    return x.build.and_(x.build.join(value.type, [x(name, value.type, *_operands(operands))]), mask)


def move_by_mask(x: Emitter, value: Value, name: str) -> Value:
    data, others, mask = value.args
    form = special.Special(
        f"v{'p' * value.type.lane.is_int}{name}{suffix(value.type)}", tied=True, masked=True
    )
    return special.emit(x.build, form, value.type, [others, data, *mask_for(x.build, mask, value.type)])


def nothing(x: Emitter, value: Value, name: str) -> Value:
    return undef(VOID)
