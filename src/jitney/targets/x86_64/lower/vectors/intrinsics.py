"""The `llvm.x86.*` intrinsics.

Without its family, its width and its dots, an intrinsic's name is nearly always a mnemonic:
`llvm.x86.ssse3.pmadd.ub.sw.128` is `pmaddubsw`. So one table lists mnemonics by the shape of their operands.
"""

from __future__ import annotations

from jitney.codegen.legalize.folding import uniform
from jitney.codegen.legalize.vectors.registers import mask_for
from jitney.ir import ops
from jitney.ir.attributes import UNALIGNED
from jitney.ir.types import I1, I32, I64, PTR, VOID, integer, vector
from jitney.ir.values import constant, undef, zero
from jitney.targets.x86_64.lower import special
from jitney.targets.x86_64.lower.units import RAX, RCX, RDX, XMM0
from jitney.targets.x86_64.lower.vectors.instructions import Emitter, is_mask, suffix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

    Handler = Callable[[Emitter, Value, str], Value]

_FEATURES = {
    "sse": "sse", "sse2": "sse2", "sse3": "sse3", "ssse3": "ssse3", "sse41": "sse4.1", "sse42": "sse4.2",
    "avx": "avx", "avx2": "avx2", "avx512": "avx512f", "aesni": "aes", "fma": "fma", "bmi": "",
}  # fmt: skip
# What the intrinsics that name no family need, by how they start
_OWN_FEATURES = {
    "pclmul": "pclmul", "sha": "sha", "vgf2p8": "gfni", "vcvtps2ph": "f16c", "rdrand": "rdrnd",
    "rdseed": "rdseed", "bextr": "bmi", "bzhi": "bmi2", "pdep": "bmi2", "pext": "bmi2",
}  # fmt: skip
_WIDTHS = ("8", "16", "32", "64", "128", "256", "512")
_USUAL_ROUNDINGS = (4, 8)  # the current mode, and to nearest with no exceptions


def lower(build: Legalizer, value: Value) -> Value | None:
    name = "llvm.x86.rdtsc" if value.aux == "llvm.readcyclecounter" else value.aux
    if not name.startswith("llvm.x86."):
        return None
    words = [
        word
        for word in name.split(".")[2:]
        if word not in _WIDTHS and not (word[0] == "v" and word[1:2].isdigit())
    ]
    feature = _FEATURES[words.pop(0)] if words and words[0] in _FEATURES else ""
    stem, x = "".join(words), Emitter(build)
    feature = feature or next(
        (needs for start, needs in _OWN_FEATURES.items() if stem.startswith(start)), "sse2"
    )
    if stem not in _INTRINSICS:
        raise build.refuse(value, "this intrinsic is not supported; build the program without it")
    if feature not in x.features and not (stem == "crc32" and "crc32" in x.features):
        raise build.refuse(value, f"it needs a processor with {feature}")
    handler, shape, mnemonic = _INTRINSICS[stem]
    args = value.args
    if name.endswith(".512") and len(args) == len(shape) and uniform(args[-1]) in _USUAL_ROUNDINGS:
        value.set_args(args[:-1])
    if not _fits([value, *value.args], shape):
        raise build.refuse(value, "its operands or its result are not of the types that it takes")
    if any(part.type.is_vector and part.type.bits > build.legality.vector_bits for part in (value, *args)):
        raise build.refuse(value, "vectors that wide need AVX2, or AVX-512 with VL, BW and DQ")
    return handler(x, value, mnemonic)


def _fits(values: list[Value], shape: str) -> bool:
    counts = {value.type.count for value in values if value.type.is_vector}
    alike = {value.type for value, letter in zip(values, shape) if letter == "V"}
    agree = len(alike) <= 1 and ("k" not in shape or len(counts) == 1)
    return agree and len(values) == len(shape) and all(map(_has_shape, values, shape.lower()))


def _has_shape(value: Value, letter: str) -> bool:
    type = value.type
    if letter == "v":
        return (
            type.is_vector
            and type.bits in (128, 256, 512)
            and type.lane.bits in (8, 16, 32, 64)
            and not type.lane.is_ptr
        )
    if letter == "w":
        return _has_shape(value, "v") and type.lane in (I32, I64)
    if letter == "k":
        return is_mask(type) and type.count in (2, 4, 8, 16, 32, 64)
    if letter == "s":
        return type.is_struct and type.count == 2 and all(field.is_int for field in type.fields)
    if letter in "ic":
        return type.is_int and type.bits in (8, 16, 32, 64) and (letter == "i" or value.op is ops.CONST)
    return type is (PTR if letter == "p" else VOID)


def _operands(args: Sequence[Value]) -> list[Value | int]:
    """A last operand that is a constant integer is the immediate."""
    *rest, last = args
    return [*rest, last.aux & 0xFF if last.op is ops.CONST and last.type.is_int else last]


def _instruction(x: Emitter, value: Value, name: str) -> Value:
    return x(name, value.type, *_operands(value.args))


def _on_lowest_lane(x: Emitter, value: Value, name: str) -> Value:
    """The other lanes come from the first operand."""
    operands = _operands(value.args)
    if len(value.args) == 1 and value.type.is_vector:
        operands *= 2
    source = next(arg for arg in reversed(value.args) if arg.type.is_vector)
    return x(name, value.type, *operands, last_size=source.type.lane.size)


def _on_integers(x: Emitter, value: Value, name: str) -> Value:
    return x(name, value.type, *value.args)


def _crc(x: Emitter, value: Value, name: str) -> Value:
    return special.emit(x.build, special.Special(name, tied=True), value.type, value.args)


def _exchanged(x: Emitter, value: Value, name: str) -> Value:
    return x(name, value.type, *value.args[::-1])


def _shift_by_integer(x: Emitter, value: Value, name: str) -> Value:
    data, count = value.args
    if count.op is ops.CONST:
        return x(name, value.type, data, min(count.aux, 0xFF))
    return x(name, value.type, data, x("movd", vector(I32, 4), x.build.resize(count, I32)))


def _signs(x: Emitter, lanes: Value) -> Value:
    return x.build.icmp("slt", x.lanes(lanes, lanes.type.lane.bits), 0)


def _blend_by_signs(x: Emitter, value: Value, name: str) -> Value:
    if_false, if_true, choices = value.args
    if "avx" in x.features:
        return x("v" + name, value.type, *value.args)
    return x.build.select(_signs(x, choices), if_true, if_false)


def _compare_lowest(x: Emitter, value: Value, predicate: str) -> Value:
    left, right = (x.build.extract_lane(arg, 0) for arg in value.args)
    return x.build.zext(x.build.fcmp(predicate, left, right), value.type)


def _test(x: Emitter, value: Value, name: str) -> Value:
    name, _, condition = name.partition("/")
    return special.emit(
        x.build, special.Special(_prefixed(x, name), condition=condition), value.type, value.args
    )


def _prefixed(x: Emitter, name: str) -> str:
    return "v" + name if "avx" in x.features and name[0] != "v" else name


def _compare_strings(x: Emitter, value: Value, name: str) -> Value:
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


def _sha256_rounds(x: Emitter, value: Value, name: str) -> Value:
    return special.emit(x.build, special.Special(name, tied=True, inputs=(XMM0,)), value.type, value.args)


def _effect(x: Emitter, value: Value, name: str) -> Value:
    return special.emit(x.build, special.Special(name), VOID, value.args)


def _read_counter(x: Emitter, value: Value, name: str) -> Value:
    """It comes in edx:eax. rdtscp adds the processor's number, and xgetbv takes a register's."""
    build, has_more = x.build, value.type.is_struct
    form = special.Special(name, inputs=(RCX,)[: len(value.args)], outputs=(RAX, RDX, RCX)[: 2 + has_more])
    low, high, *rest = special.emit_several(build, form, [I64, I64, I32][: 2 + has_more], value.args)
    whole = build.or_(low, build.shl(high, 32))
    return build.join(value.type, [whole, *rest]) if has_more else whole


def _random(x: Emitter, value: Value, name: str) -> Value:
    form = special.Special(name, defines=True, condition="c")
    return x.build.join(value.type, special.emit_several(x.build, form, list(value.type.fields), []))


def _with_carry(x: Emitter, value: Value, name: str) -> Value:
    build, (carry, left, right) = x.build, value.args
    op, test = (ops.ADD, ops.UADD_OVERFLOWS) if name == "adc" else (ops.SUB, ops.USUB_OVERFLOWS)
    partial, carry = build.binary(op, left, right), build.zext(build.icmp("ne", carry, 0), left.type)
    out = build.or_(build.emit(test, I1, [left, right]), build.emit(test, I1, [partial, carry]))
    return build.join(value.type, [build.zext(out, value.type.fields[0]), build.binary(op, partial, carry)])


def _load_unaligned(x: Emitter, value: Value, name: str) -> Value:
    return x.build.load(value.type, value.args[0], UNALIGNED)


def _load_masked(x: Emitter, value: Value, name: str) -> Value:
    args = [value.args[0], _signs(x, value.args[1]), zero(value.type)]
    return x.build.emit(ops.MASKED_LOAD, value.type, args, UNALIGNED)


def _store_masked(x: Emitter, value: Value, name: str) -> Value:
    address, signs, data = value.args if value.args[0].type is PTR else value.args[::-1]
    return x.build.emit(ops.MASKED_STORE, VOID, [address, data, _signs(x, signs)], UNALIGNED)


def _gather(x: Emitter, value: Value, name: str) -> Value:
    """Only the lanes that both the indices and the result have are loaded. The rest become zero."""
    build, (others, base, indices, signs, scale) = x.build, value.args
    count = min(indices.type.count, value.type.count)
    others, indices, mask = (
        build.shuffle(arg, undef(arg.type), range(count)) for arg in (others, indices, _signs(x, signs))
    )
    loaded = build.emit(
        ops.GATHER, others.type, [_addresses(x, base, indices, scale), mask, others], UNALIGNED
    )
    return build.shuffle(loaded, zero(loaded.type), [min(index, count) for index in range(value.type.count)])


def _gather_masked(x: Emitter, value: Value, name: str) -> Value:
    others, base, indices, mask, scale = value.args
    return x.build.emit(
        ops.GATHER, value.type, [_addresses(x, base, indices, scale), mask, others], UNALIGNED
    )


def _scatter_masked(x: Emitter, value: Value, name: str) -> Value:
    base, mask, indices, data, scale = value.args
    return x.build.emit(ops.SCATTER, VOID, [_addresses(x, base, indices, scale), data, mask], UNALIGNED)


def _addresses(x: Emitter, base: Value, indices: Value, scale: Value) -> Value:
    offsets = x.build.mul(x.build.sext(indices, indices.type.with_lane(I64)), scale.aux)
    return x.build.ptr_add(x.build.splat(base, indices.type.count), offsets)


def _then_blend(x: Emitter, value: Value, name: str) -> Value:
    """AVX-512's last two operands: what the lanes that are off keep, and an integer with a bit for each lane."""
    build, type, (*operands, others, bits) = x.build, value.type, value.args
    count = min(type.count, operands[0].type.count)
    mask = _as_mask(x, bits, count)
    mask = build.shuffle(mask, constant(mask.type, 1), [min(index, count) for index in range(type.count)])
    used = count * operands[0].type.lane.size if type.lane.bits > operands[0].type.lane.bits else 0
    return build.select(mask, x(name, type, *_operands(operands), last_size=used), others)


def _store_narrowed(x: Emitter, value: Value, name: str) -> Value:
    build, (address, data, bits) = x.build, value.args
    count, lane = data.type.count, integer({"b": 8, "w": 16, "d": 32}[name[-1]])
    register = x(name, vector(lane, max(count, 128 // lane.bits)), data)
    narrow = build.shuffle(register, undef(register.type), range(count))
    return build.emit(ops.MASKED_STORE, VOID, [address, narrow, _as_mask(x, bits, count)], UNALIGNED)


def _as_mask(x: Emitter, bits: Value, count: int) -> Value:
    return x.build.bitcast(x.build.resize(bits, integer(count)), vector(I1, count))


def _on_masks(x: Emitter, value: Value, name: str) -> Value:
    build = x.build
    left, right = (build.bitcast(arg, integer(arg.type.count)) for arg in value.args)
    if name == "add":
        return build.bitcast(build.add(left, right), value.type)
    if name == "contains":
        left = build.xor(left, left.type.mask)
    return build.zext(build.icmp("eq", build.and_(left, right), 0), value.type)


def _compare_masked(x: Emitter, value: Value, name: str) -> Value:
    *operands, mask = value.args
    return x.build.and_(x.build.join(value.type, [x(name, value.type, *_operands(operands))]), mask)


def _move_by_mask(x: Emitter, value: Value, name: str) -> Value:
    data, others, mask = value.args
    form = special.Special(
        f"v{'p' * value.type.lane.is_int}{name}{suffix(value.type)}", tied=True, masked=True
    )
    return special.emit(x.build, form, value.type, [others, data, *mask_for(x.build, mask, value.type)])


def _nothing(x: Emitter, value: Value, name: str) -> Value:
    return undef(VOID)


def _each(pattern: str, choices: str) -> str:
    return " ".join(pattern.replace("*", choice) for choice in choices.split())


_INDEXED = "dps dpd dpi dpq qps qpd qpi qpq"
_ORDERS = "eq=oeq lt=olt le=ole gt=ogt ge=oge neq=une"

# A handler, the result and operands, and the intrinsics, each as its stem or as `stem=what the handler gets`.
# v: vector, V: vectors of one type, w: vector of indices, k: mask with as many lanes as the vectors,
# i: integer, c: constant integer, p: pointer, s: two integers, -: nothing.
_TABLE: tuple[tuple[Handler, str, str], ...] = (
    (_instruction, "vv", """rcpps rsqrtps sqrtps sqrtpd cvtps2dq cvttps2dq cvtpd2dq cvttpd2dq cvtpd2ps phminposuw aesimc
        conflictd=vpconflictd conflictq=vpconflictq"""),
    (_instruction, "vvv", f"""minps minpd maxps maxpd haddps haddpd hsubps hsubpd addsubps addsubpd
        addps addpd subps subpd mulps mulpd divps divpd
        packsswb packssdw packuswb packusdw pavgb pavgw pmaddwd pmaddubsw pmulhw pmulhuw pmulhrsw psadbw
        phaddw phaddd phaddsw phsubw phsubd phsubsw psignb psignw psignd pshufb
        psllw pslld psllq psrlw psrld psrlq psraw psrad psraq=vpsraq
        {_each("psllv*=vpsllv* psrlv*=vpsrlv* psrav*=vpsrav*", "w d q")}
        vpermilvarps=vpermilps vpermilvarpd=vpermilpd aesenc aesenclast aesdec aesdeclast
        sha1nexte sha1msg1 sha1msg2 sha256msg1 sha256msg2 vgf2p8mulb=gf2p8mulb"""),
    (_instruction, "vvc", "roundps roundpd aeskeygenassist vcvtps2ph"),
    (_instruction, "vvvc", """cmpps cmppd dpps dppd insertps mpsadbw pclmulqdq sha1rnds4 dbpsadbw=vdbpsadbw
        vgf2p8affineqb=gf2p8affineqb vgf2p8affineinvqb=gf2p8affineinvqb"""),
    (_instruction, "vvvv", """vpdpbusd vpdpbusds vpdpwssd vpdpwssds vpmadd52luq vpmadd52huq
        vfmaddsubps vfmaddsubpd"""),
    (_instruction, "vvvvc", "pternlogd=vpternlogd pternlogq=vpternlogq"),
    (_instruction, "iv", "movmskps movmskpd pmovmskb"),
    (_on_lowest_lane, "vv", "rcpss rsqrtss"),
    (_on_lowest_lane, "vvv", "minss minsd maxss maxsd cvtsd2ss"),
    (_on_lowest_lane, "vvvc", "cmpss cmpsd roundss roundsd"),
    (_on_lowest_lane, "iv", _each("* *64=*", "cvtss2si cvttss2si cvtsd2si cvttsd2si")),
    (_on_integers, "iii", "pdep pext bextr bzhi"),
    (_crc, "iii", "crc32"),
    (_exchanged, "vvv", """permd=vpermd permps=vpermps permvarsi=vpermd permvarsf=vpermps permvardi=vpermq
        permvardf=vpermpd permvarhi=vpermw permvarqi=vpermb"""),
    (_instruction, "vvvv", _each("vpermi2var*=vpermt2*", "d q ps pd")),
    (_instruction, "vvvv", "vpermi2varhi=vpermt2w vpermi2varqi=vpermt2b"),
    (_shift_by_integer, "vvi", _each("pslli*=psll* psrli*=psrl*", "w d q")),
    (_shift_by_integer, "vvi", "psraiw=psraw psraid=psrad psraiq=vpsraq"),
    (_blend_by_signs, "VVVV", "blendvps blendvpd pblendvb"),
    (_compare_lowest, "iVV", " ".join(
        f"{start}{order.replace('=', lane + '=')}"
        for start in ("comi", "ucomi") for lane in ("ss", "sd") for order in _ORDERS.split()
    )),
    (_test, "ivv", "ptestz=ptest/z ptestc=ptest/c ptestnzc=ptest/a "
        + _each("vtestz*=vtest*/z vtestc*=vtest*/c vtestnzc*=vtest*/a", "ps pd")),
    (_compare_strings, "ivvc", _each("pcmpistri*128=pcmpistri/*", "a c o s z") + " pcmpistri128=pcmpistri"),
    (_compare_strings, "ivivic", _each("pcmpestri*128=pcmpestri/*", "a c o s z") + " pcmpestri128=pcmpestri"),
    (_compare_strings, "vvvc", "pcmpistrm128=pcmpistrm"),
    (_compare_strings, "vvivic", "pcmpestrm128=pcmpestrm"),
    (_sha256_rounds, "vvvv", "sha256rnds2"),
    (_effect, "-", "pause lfence sfence mfence"),
    (_effect, "-p", "clflush clflushopt clwb ldmxcsr stmxcsr"),
    (_nothing, "-", "vzeroupper vzeroall"),
    (_read_counter, "i", "rdtsc"),
    (_read_counter, "s", "rdtscp"),
    (_read_counter, "ii", "xgetbv"),
    (_random, "s", "rdrand rdseed"),
    (_with_carry, "siii", "addcarry=adc subborrow=sbb"),
    (_load_unaligned, "vp", "ldudq"),
    (_load_masked, "vpv", _each("maskload*", "ps pd d q")),
    (_store_masked, "-pvv", _each("maskstore*", "ps pd d q")),
    (_store_masked, "-vvp", "maskmovdqu"),
    (_gather_masked, "VVpwkc", _each("maskgather*", _INDEXED)),
    (_scatter_masked, "-pkwvc", _each("maskscatter*", _INDEXED)),
    (_then_blend, "VvVi", " ".join([
        _each("maskpmov*=vpmov* maskpmovs*=vpmovs* maskpmovus*=vpmovus*", "wb db dw qb qw qd"),
        _each("maskcvt*=cvt* maskcvtt*=cvtt*", "ps2dq pd2dq"),
        _each("maskcvt*=vcvt* maskcvtt*=vcvtt*", "ps2udq pd2udq ps2qq pd2qq ps2uqq pd2uqq"),
        _each("rcp14*=vrcp14* rsqrt14*=vrsqrt14* maskgetexp*=vgetexp*", "ps pd"),
        "maskcvtpd2ps=cvtpd2ps",
    ])),
    (_then_blend, "VVcVi", _each("maskrndscale*=vrndscale* maskgetmant*=vgetmant*", "ps pd")),
    (_then_blend, "VVVVi", _each("maskscalef*=vscalef*", "ps pd")),
    (_store_narrowed, "-pvi",
        _each("maskpmov*mem=vpmov* maskpmovs*mem=vpmovs* maskpmovus*mem=vpmovus*", "wb db dw qb qw qd")),
    (_on_masks, "kkk", _each("kadd*=add", "b w d q")),
    (_on_masks, "ikk", _each("ktestz*=disjoint ktestc*=contains", "b w d q")),
    (_compare_masked, "kVVck", "maskcmpps=cmpps maskcmppd=cmppd"),
    (_move_by_mask, "VVVk", "maskcompress=compress maskexpand=expand"),
    (_gather, "VVpwVc", _each("gatherd* gatherq*", "ps pd d q")),
)  # fmt: skip
_INTRINSICS = {
    entry.partition("=")[0]: (handler, shape, entry.rpartition("=")[2])
    for handler, shape, entries in _TABLE
    for entry in entries.split()
}
