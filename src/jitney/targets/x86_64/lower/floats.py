"""Rules for float and double."""

from __future__ import annotations

from jitney.codegen.code import GENERAL, VECTOR
from jitney.ir import ops
from jitney.targets.x86_64.lower.selector import rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.selector import X86Selector

_ARITHMETIC = {ops.FADD: "add", ops.FSUB: "sub", ops.FMUL: "mul", ops.FDIV: "div"}
ROUNDING_MODES = {ops.FLOOR: 9, ops.CEIL: 10, ops.FTRUNC: 11, ops.RINT: 12}  # with 8: never signal inexact
# The predicates of cmpsd and cmppd. Those that SSE2 lacks are these with the operands exchanged, or need AVX.
SSE_PREDICATES = {"oeq": 0, "olt": 1, "ole": 2, "uno": 3, "une": 4, "uge": 5, "ugt": 6, "ord": 7}
AVX_PREDICATES = SSE_PREDICATES | {"ueq": 8, "ult": 9, "ule": 10, "one": 12, "oge": 13, "ogt": 14}


def suffix(type: Type) -> str:
    return "sd" if type.size == 8 else "ss"


def _sign_mask(s: X86Selector, type: Type, inverted: bool = False) -> Virtual:
    bits = 1 << type.bits - 1
    return s.from_pool((bits - inverted).to_bytes(type.size, "little") * (16 // type.size))


@rule(*_ARITHMETIC)
def arithmetic(s: X86Selector, value: Value) -> None:
    left, right = value.args
    commutes = value.op.commutes
    if commutes and (left.op is ops.CONST or (right.op is not ops.CONST and s.can_fold_load(left))):
        left, right = right, left
    name = _ARITHMETIC[value.op] + suffix(value.type)
    s.sse(name, value.type.size, s.reg(value), s.reg(left), s.operand(right), commutes=commutes)


@rule(ops.FMA, ops.FMULADD)
def multiply_add(s: X86Selector, value: Value) -> None:
    negated = [arg.op is ops.FNEG for arg in value.args]
    left, right, addend = (arg.args[0] if arg.op is ops.FNEG else arg for arg in value.args)
    if not negated[0] and (left.op is ops.CONST or s.can_fold_load(left)):
        left, right = right, left
    second = s.operand(right) if right in value.args else s.reg(right)
    name = f"vf{'n' * (negated[0] != negated[1])}m{'sub' if negated[2] else 'add'}231{suffix(value.type)}"
    s.update(name, value.type.size, s.reg(value), s.reg(addend), s.reg(left), second, commutes=True)


@rule(ops.FNEG, ops.FABS)
def change_sign(s: X86Selector, value: Value) -> None:
    is_abs = value.op is ops.FABS
    s.sse(
        "andps" if is_abs else "xorps",
        16,
        s.reg(value),
        s.reg(value.args[0]),
        _sign_mask(s, value.type, is_abs),
    )


@rule(ops.COPYSIGN)
def copy_sign(s: X86Selector, value: Value) -> None:
    magnitude = s.sse(
        "andps", 16, s.temp_for(value.type), s.reg(value.args[0]), _sign_mask(s, value.type, True)
    )
    sign = s.sse("andps", 16, s.temp_for(value.type), s.reg(value.args[1]), _sign_mask(s, value.type))
    s.sse("orps", 16, s.reg(value), magnitude, sign, commutes=True)


def _in_place(s: X86Selector, name: str, value: Value, *extra: int) -> None:
    """These keep the rest of their first operand. Naming the source there avoids a false dependence."""
    source = s.reg(value.args[0])
    s.sse(name, 16, s.reg(value), source, source, *extra)


@rule(ops.SQRT)
def square_root(s: X86Selector, value: Value) -> None:
    _in_place(s, "sqrt" + suffix(value.type), value)


@rule(*ROUNDING_MODES)
def round_to_integer(s: X86Selector, value: Value) -> None:
    _in_place(s, "round" + suffix(value.type), value, ROUNDING_MODES[value.op])


@rule(ops.FPEXT, ops.FPTRUNC)
def change_precision(s: X86Selector, value: Value) -> None:
    _in_place(s, f"cvt{suffix(value.args[0].type)}2{suffix(value.type)}", value)


@rule(ops.SITOFP)
def from_integer(s: X86Selector, value: Value) -> None:
    source = value.args[0]
    s.sse(
        "cvtsi2" + suffix(value.type),
        (16, 16, source.type.size),
        s.reg(value),
        s.vector_zero(),
        s.operand(source),
    )


@rule(ops.FPTOSI)
def to_integer(s: X86Selector, value: Value) -> None:
    if value in s.absorbed:
        return
    source = value.args[0]
    name = f"{s.v}cvtt{suffix(source.type)}2si"
    s.define(name, (value.type.size, source.type.size), s.reg(value), s.operand(source))


@rule(ops.BITCAST)
def reinterpret(s: X86Selector, value: Value) -> None:
    if value.args[0].type in s.plain_types:
        size = value.type.size
        s.define(s.v + ("movq" if size == 8 else "movd"), size, s.reg(value), s.reg(value.args[0]))
    else:
        s.select_other(value)


def select_float(s: X86Selector, value: Value) -> None:
    condition, if_true, if_false = value.args
    type, result = value.type, s.reg(value)
    if condition.op is ops.FCMP and {*condition.args} == {if_true, if_false}:
        # minsd is `a < b ? a : b` to the letter, NaNs and zeros included.
        predicate = condition.aux if condition.args[0] is if_true else ops.FCMP_SWAPPED[condition.aux]
        if predicate in ("olt", "ogt", "ule", "uge"):
            first, second = (if_true, if_false) if predicate[0] == "o" else (if_false, if_true)
            name = "min" if predicate[1] == "l" else "max"
            s.sse(name + suffix(type), type.size, result, s.reg(first), s.reg(second))
            return
    mask = _mask(s, condition, type)
    if if_false.op is ops.CONST and not if_false.aux:
        s.sse("andps", 16, result, mask, s.reg(if_true), commutes=True)
    elif if_true.op is ops.CONST and not if_true.aux:
        s.sse("andnps", 16, result, mask, s.reg(if_false))
    elif s.avx:
        s.define("vblendvp" + suffix(type)[1], 16, result, s.reg(if_false), s.reg(if_true), mask)
    else:
        taken = s.sse("andps", 16, s.temp_for(type), s.reg(if_true), mask)
        others = s.sse("andnps", 16, s.temp_for(type), mask, s.reg(if_false))
        s.sse("orps", 16, result, taken, others, commutes=True)


def _mask(s: X86Selector, condition: Value, type: Type) -> Virtual:
    """All ones where the condition holds, in the low lane of a vector register."""
    if condition.op is ops.FCMP and condition.args[0].type is type and s.is_local(condition):
        known = AVX_PREDICATES if s.avx else SSE_PREDICATES
        predicate, (left, right) = condition.aux, condition.args
        if predicate not in known:
            predicate, left, right = ops.FCMP_SWAPPED[predicate], right, left
        if predicate in known:
            name, mask = "cmp" + suffix(type), s.temp_for(type)
            return s.sse(name, type.size, mask, s.reg(left), s.reg(right), known[predicate])
    ones = s.update("neg", 8, s.temp(GENERAL, 8), s.reg(condition))
    return s.define(s.v + "movq", 8, s.temp(VECTOR, 8), ones)
