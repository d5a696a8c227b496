"""The `llvm.x86.*` intrinsics.

Without its family, its width and its dots, an intrinsic's name is nearly always a mnemonic:
`llvm.x86.ssse3.pmadd.ub.sw.128` is `pmaddubsw`. So one table lists mnemonics by the shape of their operands.
"""

from __future__ import annotations

from jitney.codegen.legalize.folding import uniform
from jitney.ir import ops
from jitney.ir.types import I8, I32, I64, PTR, VOID
from jitney.targets.x86_64.lower.vectors import intrinsic_ways as ways
from jitney.targets.x86_64.lower.vectors.instructions import AVX512, Emitter, is_mask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

    Way = Callable[[Emitter, Value, str], Value]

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
    x, (stem, feature) = Emitter(build), _stem_and_feature(name)
    if stem not in _INTRINSICS:
        raise build.refuse(value, "this intrinsic is not supported; build the program without it")
    if feature not in x.features and not (stem == "crc32" and "crc32" in x.features):
        raise build.refuse(value, f"it needs a processor with {feature}")
    if feature == "avx512f" and x.level < AVX512:
        raise build.refuse(value, "jitney uses AVX-512 only together with its VL, BW and DQ extensions")
    way, shape, mnemonic = _INTRINSICS[stem]
    args = value.args
    if feature == "avx512f" and len(args) == len(shape) and args[-1].op is ops.CONST:
        if uniform(args[-1]) not in _USUAL_ROUNDINGS:
            raise build.refuse(
                value, "jitney cannot round one instruction apart; use _MM_FROUND_CUR_DIRECTION"
            )
        value.set_args(args[:-1])
    if not _fits([value, *value.args], shape):
        raise build.refuse(value, "its operands or its result are not of the types that it takes")
    if any(part.type.is_vector and part.type.bits > build.legality.vector_bits for part in (value, *args)):
        raise build.refuse(value, "vectors that wide need AVX2, or AVX-512 with VL, BW and DQ")
    return way(x, value, mnemonic)


def _stem_and_feature(name: str) -> tuple[str, str]:
    """What the table calls an intrinsic, and the feature that it needs."""
    words = [word for word in name.split(".")[2:] if word not in _WIDTHS and not _is_vector_type(word)]
    feature = _FEATURES[words.pop(0)] if words and words[0] in _FEATURES else ""
    stem = "".join(words)
    own = (needs for start, needs in _OWN_FEATURES.items() if stem.startswith(start))
    return stem, feature or next(own, "sse2")


def _is_vector_type(word: str) -> bool:
    return word.startswith("v") and word[1:2].isdigit()


def _fits(values: list[Value], shape: str) -> bool:
    counts = [value.type.count for value in values if value.type.is_vector]
    masks = [value.type.count for value, letter in zip(values, shape) if letter == "m"]
    alike = {value.type for value, letter in zip(values, shape) if letter == "V"}
    agree = (
        len(alike) <= 1
        and ("k" not in shape or len(set(counts)) == 1)
        and set(masks) <= {min(counts, default=0)}
    )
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
    if letter in "km":
        return is_mask(type) and type.count in (2, 4, 8, 16, 32, 64)
    if letter == "s":
        return type.is_struct and type.count == 2 and all(field.is_int for field in type.fields)
    if letter == "b":
        return type is I8
    if letter in "ic":
        return type.is_int and type.bits in (8, 16, 32, 64) and (letter == "i" or value.op is ops.CONST)
    return type is (PTR if letter == "p" else VOID)


def _each(pattern: str, choices: str) -> str:
    return " ".join(pattern.replace("*", choice) for choice in choices.split())


_INDEXED = "dps dpd dpi dpq qps qpd qpi qpq"
_SHORT_INDEXED = _each("*2df *2di *4df *4di *4sf *4si *8sf *8si", "div siv")
_ORDERS = "eq=oeq lt=olt le=ole gt=ogt ge=oge neq=une"

# A way, the result and operands, and the intrinsics, each as its stem or as `stem=what the way gets`.
# v: vector, V: vectors of one type, w: vector of indices, k: mask with as many lanes as the vectors,
# m: mask with as many as the shortest, i: integer, b: byte, c: constant integer,
# p: pointer, s: two integers, -: nothing.
_TABLE: tuple[tuple[Way, str, str], ...] = (
    (ways.instruction, "vv", """rcpps rsqrtps sqrtps sqrtpd cvtps2dq cvttps2dq cvtpd2dq cvttpd2dq cvtpd2ps phminposuw
        aesimc conflictd=vpconflictd conflictq=vpconflictq"""),
    (ways.instruction, "vvv", f"""minps minpd maxps maxpd haddps haddpd hsubps hsubpd addsubps addsubpd
        addps addpd subps subpd mulps mulpd divps divpd
        packsswb packssdw packuswb packusdw pavgb pavgw pmaddwd pmaddubsw pmulhw pmulhuw pmulhrsw psadbw
        phaddw phaddd phaddsw phsubw phsubd phsubsw psignb psignw psignd pshufb
        psllw pslld psllq psrlw psrld psrlq psraw psrad psraq=vpsraq
        {_each("psllv*=vpsllv* psrlv*=vpsrlv* psrav*=vpsrav*", "w d q")}
        vpermilvarps=vpermilps vpermilvarpd=vpermilpd aesenc aesenclast aesdec aesdeclast
        sha1nexte sha1msg1 sha1msg2 sha256msg1 sha256msg2 vgf2p8mulb=gf2p8mulb
        pmultishiftqb=vpmultishiftqb"""),
    (ways.instruction, "vvc", "roundps roundpd aeskeygenassist vcvtps2ph"),
    (ways.instruction, "vvvc", """cmpps cmppd dpps dppd insertps mpsadbw pclmulqdq sha1rnds4 dbpsadbw=vdbpsadbw
        vgf2p8affineqb=gf2p8affineqb vgf2p8affineinvqb=gf2p8affineinvqb"""),
    (ways.instruction, "vvvv", """vpdpbusd vpdpbusds vpdpwssd vpdpwssds vpmadd52luq vpmadd52huq
        vfmaddsubps vfmaddsubpd vfmaddps vfmaddpd"""),
    (ways.instruction, "vvvvc", "pternlogd=vpternlogd pternlogq=vpternlogq"),
    (ways.instruction, "iv", "movmskps movmskpd pmovmskb"),
    (ways.on_lowest_lane, "vv", "rcpss rsqrtss"),
    (ways.on_lowest_lane, "vvv", "minss minsd maxss maxsd cvtsd2ss"),
    (ways.on_lowest_lane, "vvvc", "cmpss cmpsd roundss roundsd"),
    (ways.on_lowest_lane, "iv", _each("* *64=*", "cvtss2si cvttss2si cvtsd2si cvttsd2si")),
    (ways.on_lowest_lane, "iv", _each("v*32=* v*64=*", "cvtss2si cvtsd2si")),
    (ways.on_lowest_lane, "iv", _each("vcvt*2usi32=vcvt*2usi vcvt*2usi64=vcvt*2usi", "ss sd")),
    (ways.on_lowest_lane, "iv", _each("cvtt*2usi=vcvtt*2usi cvtt*2usi64=vcvtt*2usi", "ss sd")),
    (ways.on_integers, "VVi", _each("cvtsi2*32=cvtsi2* cvtsi2*64=cvtsi2*", "ss sd")),
    (ways.on_integers, "VVi", _each("cvtusi2*=vcvtusi2* cvtusi642*=vcvtusi2*", "ss sd")),
    (ways.to_float, "vw", "sitofpround=signed uitofpround=unsigned"),
    (ways.on_integers, "iii", "pdep pext bextr bzhi"),
    (ways.crc, "iii", "crc32"),
    (ways.exchanged, "vvv", """permd=vpermd permps=vpermps permvarsi=vpermd permvarsf=vpermps permvardi=vpermq
        permvardf=vpermpd permvarhi=vpermw permvarqi=vpermb"""),
    (ways.instruction, "vvvv", _each("vpermi2var*=vpermt2*", "d q ps pd")),
    (ways.instruction, "vvvv", "vpermi2varhi=vpermt2w vpermi2varqi=vpermt2b"),
    (ways.shift_by_integer, "vvi", _each("pslli*=psll* psrli*=psrl*", "w d q")),
    (ways.shift_by_integer, "vvi", "psraiw=psraw psraid=psrad psraiq=vpsraq"),
    (ways.blend_by_signs, "VVVV", "blendvps blendvpd pblendvb"),
    (ways.compare_lowest, "iVV", " ".join(
        f"{start}{order.replace('=', lane + '=')}"
        for start in ("comi", "ucomi") for lane in ("ss", "sd") for order in _ORDERS.split()
    )),
    (ways.test, "ivv", "ptestz=ptest/z ptestc=ptest/c ptestnzc=ptest/a "
        + _each("vtestz*=vtest*/z vtestc*=vtest*/c vtestnzc*=vtest*/a", "ps pd")),
    (ways.compare_strings, "ivvc", _each("pcmpistri*128=pcmpistri/*", "a c o s z") + " pcmpistri128=pcmpistri"),
    (ways.compare_strings, "ivivic", _each("pcmpestri*128=pcmpestri/*", "a c o s z") + " pcmpestri128=pcmpestri"),
    (ways.compare_strings, "vvvc", "pcmpistrm128=pcmpistrm"),
    (ways.compare_strings, "vvivic", "pcmpestrm128=pcmpestrm"),
    (ways.sha256_rounds, "vvvv", "sha256rnds2"),
    (ways.effect, "-", "pause lfence sfence mfence serialize"),
    (ways.effect, "-p", "clflush clflushopt clwb ldmxcsr stmxcsr"),
    (ways.nothing, "-", "vzeroupper vzeroall"),
    (ways.read_counter, "i", "rdtsc"),
    (ways.read_counter, "s", "rdtscp"),
    (ways.read_counter, "ii", "xgetbv rdpmc"),
    (ways.random, "s", "rdrand rdseed"),
    (ways.with_carry, "siii", "addcarry=adc subborrow=sbb"),
    (ways.load_unaligned, "vp", "ldudq"),
    (ways.load_masked, "vpv", _each("maskload*", "ps pd d q")),
    (ways.store_masked, "-pvv", _each("maskstore*", "ps pd d q")),
    (ways.store_masked, "-vvp", "maskmovdqu"),
    (ways.gather, "VVpwmc", _each("maskgather*", _INDEXED) + " " + _each("maskgather3*", _SHORT_INDEXED)),
    (ways.scatter, "-pmwvc", _each("maskscatter*", f"{_INDEXED} {_SHORT_INDEXED}")),
    (ways.then_blend, "VvVi", " ".join([
        _each("maskpmov*=vpmov* maskpmovs*=vpmovs* maskpmovus*=vpmovus*", "wb db dw qb qw qd"),
        _each("maskcvt*=cvt* maskcvtt*=cvtt*", "ps2dq pd2dq"),
        _each("maskcvt*=vcvt* maskcvtt*=vcvtt*", "ps2udq pd2udq ps2qq pd2qq ps2uqq pd2uqq"),
        _each("rcp14*=vrcp14* rsqrt14*=vrsqrt14* maskgetexp*=vgetexp*", "ps pd"),
        "maskcvtpd2ps=cvtpd2ps maskcvtps2pd=cvtps2pd maskcvtqq2ps=vcvtqq2ps maskcvtuqq2ps=vcvtuqq2ps",
        "maskvcvtph2ps=vcvtph2ps",
    ])),
    (ways.then_blend, "VVcVi", _each("maskrndscale*=vrndscale* maskgetmant*=vgetmant* maskreduce*=vreduce*", "ps pd")),
    (ways.then_blend, "VvcVi", "maskvcvtps2ph=vcvtps2ph"),
    (ways.then_blend, "VVVcVi", _each("maskrange*=vrange*", "ps pd")),
    (ways.fix_up, "VVVwci", _each("maskfixupimm*=vfixupimm* maskzfixupimm*=vfixupimm*/z", "ps pd")),
    (ways.lowest_then_blend, "VVvVb", " ".join([
        _each("mask*ssround=*ss mask*sdround=*sd", "add sub mul div min max"),
        _each("masksqrt*=sqrt* maskscalef*=vscalef* maskgetexp*=vgetexp* rcp14*=vrcp14* rsqrt14*=vrsqrt14*", "ss sd"),
        _each("mask*round=*", "cvtsd2ss cvtss2sd"),
    ])),
    (ways.lowest_then_blend, "VVVVbc", _each("mask*ss=v*ss mask*sd=v*sd", "range reduce rndscale")),
    (ways.lowest_then_blend, "VVVcVb", _each("maskgetmant*=vgetmant*", "ss sd")),
    (ways.into_mask, "kvc", _each("fpclass*=vfpclass*", "ps pd")),
    (ways.into_mask, "kVV", "vpshufbitqmb"),
    (ways.then_blend, "VVVVi", _each("maskscalef*=vscalef*", "ps pd")),
    (ways.store_narrowed, "-pvi",
        _each("maskpmov*mem=vpmov* maskpmovs*mem=vpmovs* maskpmovus*mem=vpmovus*", "wb db dw qb qw qd")),
    (ways.on_masks, "kkk", _each("kadd*=add", "b w d q")),
    (ways.on_masks, "ikk", _each("ktestz*=disjoint ktestc*=contains", "b w d q")),
    (ways.compare_masked, "kVVck", "maskcmpps=cmpps maskcmppd=cmppd"),
    (ways.move_by_mask, "VVVk", "maskcompress=compress maskexpand=expand"),
    (ways.gather, "VVpwVc", _each("gatherd* gatherq*", "ps pd d q")),
)  # fmt: skip
_INTRINSICS = {
    entry.partition("=")[0]: (way, shape, entry.rpartition("=")[2])
    for way, shape, entries in _TABLE
    for entry in entries.split()
}
