"""Rules for float and double."""

from __future__ import annotations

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
# A conversion to an integer can round in these ways too: the letter in its mnemonic
_ROUNDINGS = {ops.FLOOR: "m", ops.CEIL: "p", ops.ROUND: "a", ops.FTRUNC: "z"}
# By whether the product is negated, and whether the addend is
_MULTIPLY_ADDS = {
    (False, False): "fmadd",
    (True, False): "fmsub",
    (True, True): "fnmadd",
    (False, True): "fnmsub",
}


@rule(*_ONE_INSTRUCTION)
def one_instruction(s: AArch64Selector, value: Value) -> None:
    name, args = _ONE_INSTRUCTION[value.op], value.args
    first = args[0]
    if first.type not in s.plain_types:
        s.select_other(value)
        return
    if name.startswith("fcvtz") and first.op in _ROUNDINGS and s.is_local(first):
        name, args = f"fcvt{_ROUNDINGS[first.op]}{name[-1]}", first.args
    elif name == "fabs" and s.is_ours(first, ops.FSUB):
        name, args = "fabd", first.args
    elif name == "fneg" and s.is_ours(first, ops.FMUL):
        name, args = "fnmul", first.args
    s.define(name, tuple([each.type.size for each in (value, *args)]), s.reg(value), *map(s.reg, args))


@rule(ops.FMA, ops.FMULADD)
def multiply_add(s: AArch64Selector, value: Value) -> None:
    negated = [arg.op is ops.FNEG for arg in value.args]
    operands = [s.reg(arg.args[0] if arg.op is ops.FNEG else arg) for arg in value.args]
    s.define(_MULTIPLY_ADDS[negated[0] != negated[1], negated[2]], value.type.size, s.reg(value), *operands)


@rule(ops.COPYSIGN)
def copy_sign(s: AArch64Selector, value: Value) -> None:
    magnitude, sign = map(s.reg, value.args)
    sign_bit = s.from_pool((1 << value.type.bits - 1).to_bytes(value.type.size, "little"))
    s.update("bit", "8b", s.reg(value), magnitude, sign, sign_bit)
