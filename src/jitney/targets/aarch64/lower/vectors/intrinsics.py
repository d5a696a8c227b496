"""The `llvm.aarch64.*` intrinsics.

Most are named after their instruction, and their types give the views: `llvm.aarch64.neon.umull.v2i64`
on two `<2 x i32>` is `umull v.2d, v.2s, v.2s`.
"""

from __future__ import annotations

from jitney.codegen.legalize.folding import uniform
from jitney.codegen.legalize.legality import INTEGERS, LANES
from jitney.codegen.legalize.vectors.shuffles import take
from jitney.ir import ops
from jitney.ir.types import I8, I64, PTR, VOID, integer, vector
from jitney.ir.values import constant, signed_constant, undef, zero
from jitney.targets.aarch64.lower.vectors import structure_intrinsics as structures
from jitney.targets.aarch64.lower.vectors.instructions import Emitter, letter, view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

    Handler = Callable[[Emitter, Value, str], Value]

_FAMILIES = ("neon", "sisd", "crypto")


def lower(build: Legalizer, value: Value) -> Value | None:
    if not value.aux.startswith("llvm.aarch64."):
        return None
    words = [word for word in value.aux.split(".")[2:] if word not in _FAMILIES and not word[1:2].isdigit()]
    choices = _INTRINSICS.get(".".join(words))
    if choices is None:
        raise build.refuse(value, "this intrinsic is not supported; build the program without it")
    for handler, shape, name in choices:
        if _fits([value, *value.args], shape):
            return handler(Emitter(build), value, name)
    raise build.refuse(value, "its operands or its result are not of the types that it takes")


def _fits(values: list[Value], shape: str) -> bool:
    alike = {each.type for each, code in zip(values, shape) if code == "V"}
    return len(values) == len(shape) and len(alike) <= 1 and all(map(_has_shape, values, shape.lower()))


def _is_register(type: Type) -> bool:
    return type.is_vector and type.bits in (64, 128) and type.lane in LANES


def _has_shape(value: Value, code: str) -> bool:
    type = value.type
    if code == "v":
        return _is_register(type)
    if code == "s":
        return type.is_struct and len(set(type.fields)) == 1 and _is_register(type.fields[0])
    if code == "c":
        return type in INTEGERS and value.op is ops.CONST
    return type in LANES if code == "n" else type is {"p": PTR, "x": I64, "-": VOID}[code]


def _register(neon: Emitter, value: Value) -> Value:
    """A vector of one lane is held as a scalar, so it must first be put in a vector register."""
    if value.type.is_vector and value.type.count == 1:
        value = neon.build.bitcast(value, vector(I8, 8))
    return neon.build.parts(value)[0]


def _emit(
    neon: Emitter, name: str, type: Type, args: Sequence[Value], views: str = "", updates: bool = False
) -> Value:
    """An instruction on vectors of either size. Constant integers among the operands are immediates."""
    build = neon.build
    registers = [arg for arg in args if arg.type.is_vector]
    immediates = [signed_constant(arg) for arg in args if not arg.type.is_vector]
    types = [type, *[arg.type for arg in registers[updates:]]]
    is_scalar_form = all(each.count == 1 for each in types)
    views = views or " ".join([letter(each) if is_scalar_form else view(each) for each in types])
    holder = type if type.count > 1 else vector(I8, 8)
    register, operands = build.part_types(holder)[0], [_register(neon, arg) for arg in registers]
    if updates:
        result = neon.update(name, neon.cast(operands[0], register), *operands[1:], *immediates, views=views)
    else:
        result = neon(name, register, *operands, *immediates, views=views)
    return build.bitcast(
        build.join(holder, [result]) if holder.bits == 128 else take(build, result, 0, holder.count), type
    )


def _instruction(neon: Emitter, value: Value, name: str) -> Value:
    return _emit(neon, name, value.type, value.args)


def _update(neon: Emitter, value: Value, name: str) -> Value:
    return _emit(neon, name, value.type, value.args, updates=True)


def _hash_rounds(neon: Emitter, value: Value, name: str) -> Value:
    return _emit(neon, name, value.type, value.args, f"q q {view(value.type)}", updates=True)


def _sha1_rounds(neon: Emitter, value: Value, name: str) -> Value:
    state, word, schedule = value.args
    return _emit(
        neon, name, value.type, [state, _in_vector_bank(neon, word), schedule], "q s 4s", updates=True
    )


def _on_bytes(neon: Emitter, value: Value, name: str) -> Value:
    return _emit(neon, name, value.type, value.args, "16b")


def _by_lane(neon: Emitter, value: Value, name: str) -> Value:
    left, right, lane = value.args
    if lane.aux >= right.type.count:
        raise neon.build.refuse(value, f"its second vector has no lane {lane.aux}")
    copies = neon.build.shuffle(right, undef(right.type), [lane.aux] * left.type.count)
    return _emit(neon, name, value.type, [left, copies])


def _by_uniform_count(neon: Emitter, value: Value, name: str) -> Value:
    """The instruction takes a constant, which the intrinsic has in every lane."""
    count = uniform(value.args[1])
    if count is None:
        raise neon.build.refuse(value, "its count must be one constant for all lanes")
    return _emit(neon, name, value.type, [value.args[0], constant(I64, count)])


def _across(neon: Emitter, value: Value, name: str) -> Value:
    """The result is a scalar, which LLVM extends to 32 bits at least."""
    build, source = neon.build, value.args[0]
    is_long = name.endswith("lv")
    if (
        source.type.lane.is_float != value.type.is_float
        or source.type.count == 1
        or (is_long and source.type.lane.bits > 32)
    ):
        raise build.refuse(value, "its result does not suit its lanes")
    if source.type.count == 2 and (is_long or source.type.lane is not I64) and source.type.lane.is_int:
        pairwise = name[:-1] + "p"
        total = _emit(neon, pairwise, vector(I64, 1) if is_long else source.type, [source] * (2 - is_long))
        return build.resize(build.extract_lane(total, 0), value.type, name[0] == "s")
    lane = integer(2 * source.type.lane.bits) if is_long else source.type.lane
    name = name[:-1] + "p" if source.type.count == 2 else name
    total = neon(
        name,
        vector(lane, 128 // lane.bits),
        _register(neon, source),
        views=f"{letter(lane)} {view(source.type)}",
    )
    result = build.extract_lane(total, 0)
    return result if lane.is_float else build.resize(result, value.type, ".neon.s" in value.aux)


def _add_floats(neon: Emitter, value: Value, name: str) -> Value:
    lanes = value.args[0]
    if lanes.type.count == 4:
        lanes = take(neon.build, _emit(neon, name, lanes.type, [lanes, lanes]), 0, 2)
    return neon(name, value.type, _register(neon, lanes), views=f"{letter(lanes.type)} {view(lanes.type)}")


def _look_up(neon: Emitter, value: Value, name: str) -> Value:
    """One table at a time. The indices of the others are out of its range, so `tbx` leaves their bytes alone."""
    *tables, indices = value.args
    result = tables.pop(0) if name == "tbx" else None
    views = f"{view(value.type)} {{16b}} {view(value.type)}"
    for number, table in enumerate(tables):
        operands = [table, neon.build.sub(indices, 16 * number)]
        result = _emit(
            neon,
            "tbx" if result else "tbl",
            value.type,
            [result, *operands] if result else operands,
            views,
            bool(result),
        )
    return result or zero(value.type)


def _on_scalars(neon: Emitter, value: Value, name: str) -> Value:
    """Integers are in general registers."""
    return neon(name, value.type, *value.args)


def _fixed_point(neon: Emitter, value: Value, name: str) -> Value:
    return neon(name, value.type, value.args[0], value.args[1].aux)


def _in_vector_bank(neon: Emitter, scalar: Value) -> Value:
    if scalar.type.is_float:
        return scalar
    register = vector(scalar.type, 128 // scalar.type.bits)
    return neon("fmov", register, scalar, views="d x" if scalar.type is I64 else "s w")


def _on_one_lane(neon: Emitter, value: Value, name: str, count: int = 0, updates: bool = False) -> Value:
    """Integers too are in vector registers. The last `count` operands are immediates."""
    type, scalars = value.type, value.args[: len(value.args) - count]
    registers = [_in_vector_bank(neon, scalar) for scalar in scalars]
    views = " ".join([letter(each.type) for each in (value, *scalars[updates:])])
    immediates = [arg.aux for arg in value.args[len(scalars) :]]
    holder = type if type.is_float else vector(type, 128 // type.bits)
    if updates:
        result = neon.update(name, *registers, views=views)
    else:
        result = neon(name, holder, *registers, *immediates, views=views)
    return result if type.is_float else neon.build.extract_lane(result, 0)


def _shift_one_lane(neon: Emitter, value: Value, name: str) -> Value:
    return _on_one_lane(neon, value, name, count=1)


def _update_one_lane(neon: Emitter, value: Value, name: str) -> Value:
    return _on_one_lane(neon, value, name, updates=True)


def _multiply_polynomials(neon: Emitter, value: Value, name: str) -> Value:
    if value.type.bits != 128:
        raise neon.build.refuse(value, "its result has 128 bits")
    operands = [neon("fmov", vector(I64, 2), arg, views="d x") for arg in value.args]
    return neon(name, value.type, *operands, views="1q 1d 1d")


# A handler, the result and operands, and the intrinsics, each as its stem or as `stem=what the handler gets`.
# v: vector, V: vectors of one type, n: integer or float, x: i64, c: constant integer, p: pointer,
# s: struct of vectors, -: nothing.
_TABLE: tuple[tuple[Handler, str, str], ...] = (
    (_instruction, "vv", """abs sqabs sqneg cls frecpe frsqrte urecpe ursqrte saddlp uaddlp sqxtn uqxtn sqxtun
        fcvtas fcvtau fcvtms fcvtmu fcvtns fcvtnu fcvtps fcvtpu fcvtzs fcvtzu aesmc aesimc
        fcvtxn vcvtfp2hf=fcvtn vcvthf2fp=fcvtl"""),
    (_instruction, "vvv", """smax smin umax umin smaxp sminp umaxp uminp addp faddp sabd uabd fabd
        fmax fmin fmaxnm fminnm fmaxp fminp fmaxnmp fminnmp fmulx frecps frsqrts facge facgt
        shadd uhadd srhadd urhadd shsub uhsub sqadd uqadd sqsub uqsub sshl ushl srshl urshl sqshl uqshl sqrshl uqrshl
        sqdmulh sqrdmulh pmul smull umull pmull sqdmull addhn raddhn subhn rsubhn rax1"""),
    (_instruction, "vvc", """rshrn sqshrn uqshrn sqshrun sqrshrn uqrshrn sqrshrun
        vcvtfp2fxs=fcvtzs vcvtfp2fxu=fcvtzu vcvtfxs2fp=scvtf vcvtfxu2fp=ucvtf"""),
    (_update, "vvv", "suqadd usqadd aese aesd sha1su1 sha256su0 sha512su0"),
    (_update, "vvvc", "vsli=sli vsri=sri"),
    (_update, "vvvv", "sdot udot usdot smmla ummla usmmla sqrdmlah sqrdmlsh sha1su0 sha256su1 sha512su1"),
    (_hash_rounds, "vvvv", "sha256h sha256h2 sha512h sha512h2"),
    (_sha1_rounds, "vvnv", "sha1c sha1m sha1p"),
    (_on_bytes, "vvvv", "eor3u=eor3 eor3s=eor3 bcaxu=bcax bcaxs=bcax"),
    (_instruction, "vvvc", "xar"),
    (_by_lane, "VVvc", "sqdmulh.lane=sqdmulh sqdmulh.laneq=sqdmulh sqrdmulh.lane=sqrdmulh sqrdmulh.laneq=sqrdmulh"),
    (_by_uniform_count, "VVV", "sqshlu"),
    (_on_one_lane, "nn", """abs sqabs sqneg frecpe frecpx frsqrte fcvtxn sha1h
        scalar.sqxtn=sqxtn scalar.uqxtn=uqxtn scalar.sqxtun=sqxtun"""),
    (_on_one_lane, "nnn", """fabd fmulx frecps frsqrts facge facgt sqadd uqadd sqsub uqsub sqdmulh sqrdmulh
        sshl ushl srshl urshl sqshl uqshl sqrshl uqrshl sqdmulls.scalar=sqdmull"""),
    (_shift_one_lane, "nnc", "sqshlu sqshrn uqshrn sqshrun sqrshrn uqrshrn sqrshrun"),
    (_update_one_lane, "nnn", "suqadd usqadd"),
    (_update_one_lane, "nnnn", "sqrdmlah sqrdmlsh"),
    (_on_scalars, "nn", "fcvtas fcvtau fcvtms fcvtmu fcvtns fcvtnu fcvtps fcvtpu fcvtzs fcvtzu"),
    (_fixed_point, "nnc", "vcvtfp2fxs=fcvtzs vcvtfp2fxu=fcvtzu vcvtfxs2fp=scvtf vcvtfxu2fp=ucvtf"),
    (_across, "nv", "saddv=addv uaddv=addv smaxv sminv umaxv uminv saddlv uaddlv fmaxv fminv fmaxnmv fminnmv"),
    (_add_floats, "nv", "faddv=faddp"),
    *[(_look_up, "v" * (count + 2), f"tbl{count}=tbl") for count in (1, 2, 3, 4)],
    *[(_look_up, "v" * (count + 3), f"tbx{count}=tbx") for count in (1, 2, 3, 4)],
    (structures.load_whole, "sp", "ld2=interleaved ld3=interleaved ld4=interleaved ld1x2 ld1x3 ld1x4"),
    *[(structures.store_whole, f"-{'V' * count}p", f"st{count}=interleaved st1x{count}") for count in (2, 3, 4)],
    (structures.load_repeated, "sp", "ld2r ld3r ld4r"),
    *[(structures.load_lane, f"s{'V' * count}cp", f"ld{count}lane") for count in (2, 3, 4)],
    *[(structures.store_lane, f"-{'V' * count}cp", f"st{count}lane") for count in (2, 3, 4)],
    (_on_scalars, "nnn", "crc32b crc32h crc32w crc32x crc32cb crc32ch crc32cw crc32cx"),
    (_multiply_polynomials, "vxx", "pmull64=pmull"),
)  # fmt: skip
_INTRINSICS: dict[str, list[tuple[Handler, str, str]]] = {}
for _handler, _shape, _entries in _TABLE:
    for _entry in _entries.split():
        _stem, _, _name = _entry.partition("=")
        _INTRINSICS.setdefault(_stem, []).append((_handler, _shape, _name or _stem))
