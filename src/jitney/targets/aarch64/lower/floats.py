"""Rules for float and double."""

from __future__ import annotations

from jitney.codegen.code import GENERAL
from jitney.ir import ops
from jitney.targets.aarch64.lower.selector import rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.selector import AArch64Selector

_ONE_INSTRUCTION = {
    ops.FADD: "fadd", ops.FSUB: "fsub", ops.FMUL: "fmul", ops.FDIV: "fdiv", ops.FNEG: "fneg", ops.FABS: "fabs",
    ops.SQRT: "fsqrt", ops.FLOOR: "frintm", ops.CEIL: "frintp", ops.FTRUNC: "frintz", ops.RINT: "frintx",
    ops.ROUND: "frinta", ops.MINNUM: "fminnm", ops.MAXNUM: "fmaxnm", ops.MINIMUM: "fmin", ops.MAXIMUM: "fmax",
    ops.FPEXT: "fcvt", ops.FPTRUNC: "fcvt", ops.SITOFP: "scvtf", ops.UITOFP: "ucvtf", ops.FPTOSI: "fcvtzs",
    ops.FPTOUI: "fcvtzu", ops.FPTOSI_SAT: "fcvtzs", ops.FPTOUI_SAT: "fcvtzu", ops.BITCAST: "fmov",
}  # fmt: skip
# By whether the product is negated, and whether the addend is
_MULTIPLY_ADDS = {
    (False, False): "fmadd",
    (True, False): "fmsub",
    (True, True): "fnmadd",
    (False, True): "fnmsub",
}


@rule(*_ONE_INSTRUCTION)
def one_instruction(s: AArch64Selector, value: Value) -> None:
    if value.args[0].type in s.plain_types:
        sizes = tuple([each.type.size for each in (value, *value.args)])
        s.define(_ONE_INSTRUCTION[value.op], sizes, s.reg(value), *map(s.reg, value.args))
    else:
        s.select_other(value)


@rule(ops.FMA, ops.FMULADD)
def multiply_add(s: AArch64Selector, value: Value) -> None:
    negated = [arg.op is ops.FNEG for arg in value.args]
    operands = [s.reg(arg.args[0] if arg.op is ops.FNEG else arg) for arg in value.args]
    s.define(_MULTIPLY_ADDS[negated[0] != negated[1], negated[2]], value.type.size, s.reg(value), *operands)


@rule(ops.COPYSIGN)
def copy_sign(s: AArch64Selector, value: Value) -> None:
    size = value.type.size
    magnitude, sign = (s.define("fmov", size, s.temp(GENERAL, size), s.reg(arg)) for arg in value.args)
    s.define(
        "fmov",
        size,
        s.reg(value),
        s.update("bfxil", size, s.temp(GENERAL, size), sign, magnitude, 0, 8 * size - 1),
    )
