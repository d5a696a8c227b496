"""The rule for each operation on whole registers. Where one instruction does it, a table says which."""

from __future__ import annotations

from jitney.codegen.legalize.vectors.known import is_zero
from jitney.codegen.legalize.vectors.registers import BITS_MASK, MASK_BITS, PACK
from jitney.ir import ops
from jitney.targets.x86_64.lower.vectors.instructions import AVX2, AVX512, SSE2, SSE41, SSSE3, Emitter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

# For lanes of 8, 16, 32 and 64 bits. After a slash comes the least level or the feature that has it.
_INSTRUCTIONS = {
    ops.ADD: "paddb paddw paddd paddq",
    ops.SUB: "psubb psubw psubd psubq",
    ops.MUL: "- pmullw - -",
    ops.SMUL_HIGH: "- pmulhw - -",
    ops.UMUL_HIGH: "- pmulhuw - -",
    ops.SMIN: "pminsb/sse4.1 pminsw pminsd/sse4.1 vpminsq/avx512",
    ops.SMAX: "pmaxsb/sse4.1 pmaxsw pmaxsd/sse4.1 vpmaxsq/avx512",
    ops.UMIN: "pminub pminuw/sse4.1 pminud/sse4.1 vpminuq/avx512",
    ops.UMAX: "pmaxub pmaxuw/sse4.1 pmaxud/sse4.1 vpmaxuq/avx512",
    ops.ABS: "pabsb/ssse3 pabsw/ssse3 pabsd/ssse3 vpabsq/avx512",
    ops.SADD_SAT: "paddsb paddsw - -",
    ops.UADD_SAT: "paddusb paddusw - -",
    ops.SSUB_SAT: "psubsb psubsw - -",
    ops.USUB_SAT: "psubusb psubusw - -",
    ops.CTPOP: "vpopcntb/avx512bitalg vpopcntw/avx512bitalg "
    "vpopcntd/avx512vpopcntdq vpopcntq/avx512vpopcntdq",
    ops.CTLZ: "- - vplzcntd/avx512cd vplzcntq/avx512cd",
    ops.FADD: "- - addps addpd",
    ops.FSUB: "- - subps subpd",
    ops.FMUL: "- - mulps mulpd",
    ops.FDIV: "- - divps divpd",
    ops.SQRT: "- - sqrtps sqrtpd",
}
_LEVELS = {"": SSE2, "ssse3": SSSE3, "sse4.1": SSE41, "avx2": AVX2, "avx512": AVX512}


def lower(build: Legalizer, value: Value) -> Value | None:
    x, op = Emitter(build), value.op
    if op is ops.ADD and (is_zero(value.args[0]) or is_zero(value.args[1])):
        return value.args[is_zero(value.args[0])]
    if op in _INSTRUCTIONS:
        name, _, needs = _INSTRUCTIONS[op].split()[value.type.lane.size.bit_length() - 1].partition("/")
        if name != "-" and (x.level >= _LEVELS[needs] if needs in _LEVELS else x.has(needs)):
            return x(name, value.type, *value.args)
    return _rule(_RULES[op])(x, value) if op in _RULES else None


def _rule(place: str) -> Callable[[Emitter, Value], Value | None]:
    """Most loops need few of these modules, so each is imported on first use."""
    module, name = place.split(".")
    return getattr(__import__(f"{__package__}.{module}", fromlist=[name]), name)  # type: ignore[no-any-return]


# The module and the function for each other operation
_RULES = {
    **dict.fromkeys((ops.AND, ops.OR, ops.XOR), "arithmetic.logic"),
    **dict.fromkeys((ops.SMUL_HIGH, ops.UMUL_HIGH), "arithmetic.multiply_high"),
    **dict.fromkeys((ops.FMA, ops.FMULADD), "arithmetic.fused_multiply_add"),
    **dict.fromkeys((ops.RINT, ops.FLOOR, ops.CEIL, ops.FTRUNC), "arithmetic.round_to_integer"),
    **dict.fromkeys((ops.SHL, ops.LSHR, ops.ASHR), "shifts.shift"),
    **dict.fromkeys((ops.FSHL, ops.FSHR), "shifts.funnel_shift"),
    **dict.fromkeys((ops.ZEXT, ops.SEXT), "conversions.extend"),
    **dict.fromkeys(
        (ops.SITOFP, ops.UITOFP, ops.FPTOSI, ops.FPTOUI, ops.FPEXT, ops.FPTRUNC), "conversions.convert"
    ),
    **dict.fromkeys(
        (ops.MASKED_LOAD, ops.MASKED_STORE, ops.GATHER, ops.SCATTER), "masked_memory.lower_access"
    ),
    ops.MUL: "arithmetic.multiply",
    ops.CTPOP: "arithmetic.count_ones",
    ops.BSWAP: "shifts.swap_bytes",
    ops.ICMP: "comparisons.compare_integers",
    ops.FCMP: "comparisons.compare_floats",
    ops.SELECT: "comparisons.select",
    MASK_BITS: "comparisons.mask_bits",
    BITS_MASK: "comparisons.bits_mask",
    ops.TRUNC: "conversions.truncate",
    PACK: "conversions.pack",
    ops.SPLAT: "lanes.splat",
    ops.EXTRACT_LANE: "lanes.extract_lane",
    ops.INSERT_LANE: "lanes.insert_lane",
    ops.SHUFFLE: "shuffles.shuffle",
}
