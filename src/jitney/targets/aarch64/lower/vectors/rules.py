"""The rule for each operation on whole registers. Where one instruction does it, a table says which."""

from __future__ import annotations

from jitney.codegen.legalize.vectors.registers import MASK_BITS, PACK
from jitney.ir import ops
from jitney.targets.aarch64.lower.vectors import arithmetic, comparisons, conversions, shuffles
from jitney.targets.aarch64.lower.vectors.instructions import Emitter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

# Each mnemonic, with the widest lanes that it takes
_INSTRUCTIONS = {
    ops.SMIN: ("smin", 32), ops.SMAX: ("smax", 32), ops.UMIN: ("umin", 32), ops.UMAX: ("umax", 32),
    ops.ABS: ("abs", 64), ops.CTLZ: ("clz", 32), ops.CTPOP: ("cnt", 8), ops.BITREVERSE: ("rbit", 8),
    ops.SADD_SAT: ("sqadd", 64), ops.UADD_SAT: ("uqadd", 64), ops.SSUB_SAT: ("sqsub", 64), ops.USUB_SAT: ("uqsub", 64),
    ops.FADD: ("fadd", 64), ops.FSUB: ("fsub", 64), ops.FMUL: ("fmul", 64), ops.FDIV: ("fdiv", 64),
    ops.FNEG: ("fneg", 64), ops.FABS: ("fabs", 64), ops.SQRT: ("fsqrt", 64),
    ops.FLOOR: ("frintm", 64), ops.CEIL: ("frintp", 64), ops.FTRUNC: ("frintz", 64),
    ops.RINT: ("frinti", 64), ops.ROUND: ("frinta", 64),
    ops.MINNUM: ("fminnm", 64), ops.MAXNUM: ("fmaxnm", 64), ops.MINIMUM: ("fmin", 64), ops.MAXIMUM: ("fmax", 64),
}  # fmt: skip


def lower(build: Legalizer, value: Value) -> Value | None:
    neon = Emitter(build)
    name, widest = _INSTRUCTIONS.get(value.op, ("", -1))
    if value.type.lane.bits <= widest:
        return neon(name, value.type, *value.args)
    rule = _RULES.get(value.op)
    return rule(neon, value) if rule else None


_RULES: dict[ops.Op, Callable[[Emitter, Value], Value | None]] = {
    **dict.fromkeys((ops.AND, ops.OR, ops.XOR), arithmetic.logic),
    **dict.fromkeys((ops.ADD, ops.SUB), arithmetic.add),
    **dict.fromkeys((ops.SMUL_HIGH, ops.UMUL_HIGH), arithmetic.multiply_high),
    **dict.fromkeys((ops.FMA, ops.FMULADD), arithmetic.fused_multiply_add),
    **dict.fromkeys((ops.SHL, ops.LSHR, ops.ASHR), arithmetic.shift),
    **dict.fromkeys((ops.FSHL, ops.FSHR), arithmetic.funnel_shift),
    **dict.fromkeys((ops.ZEXT, ops.SEXT), conversions.extend),
    **dict.fromkeys((ops.FPEXT, ops.FPTRUNC), conversions.change_format),
    **dict.fromkeys(conversions.NUMERIC, conversions.convert),
    ops.MUL: arithmetic.multiply,
    ops.CTPOP: arithmetic.count_ones,
    ops.BITREVERSE: arithmetic.reverse_bits,
    ops.COPYSIGN: arithmetic.copy_sign,
    ops.ICMP: comparisons.compare_integers,
    ops.FCMP: comparisons.compare_floats,
    ops.SELECT: comparisons.select,
    MASK_BITS: comparisons.mask_bits,
    ops.TRUNC: conversions.truncate,
    PACK: conversions.pack,
    ops.SPLAT: shuffles.splat,
    ops.EXTRACT_LANE: shuffles.extract_lane,
    ops.INSERT_LANE: shuffles.insert_lane,
    ops.SHUFFLE: shuffles.shuffle,
}
