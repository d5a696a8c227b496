"""Arithmetic on `x86_fp80`.

Between operations a number rests in a vector register, so the register allocator need not know the x87
stack. An expression becomes one value, a small program for that stack: it pushes its operands by way of a
scratch slot, computes, and pops the result. A subexpression with no other user is written into the program.
"""

from __future__ import annotations

from jitney.codegen.code import VECTOR, Address
from jitney.codegen.legalize.floats import power_of_two
from jitney.codegen.legalize.legality import FLOATS, carrier
from jitney.codegen.legalize.scalars import expand
from jitney.codegen.legalize.vectors.registers import constant_bits
from jitney.ir import ops
from jitney.ir.types import I1, I64, I128, VOID, X86_FP80
from jitney.ir.values import Value, zero
from jitney.targets.x86_64.isa.registers import ST
from jitney.targets.x86_64.lower.special import read_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.targets.x86_64.lower.selector import X86Selector

# Its aux is a tuple of mnemonics, where _PUSH takes the next operand. A comparison ends with its condition.
_PROGRAM = ops.Op("x87", "safe")
_PUSH = "push"
_CARRIER = carrier(X86_FP80)
_SCRATCH = Value(ops.ALLOCA, VOID, [])  # the key of each function's scratch slot
_STACK_DEPTH = 8

_UNARY = {ops.FNEG: "fchs", ops.FABS: "fabs", ops.SQRT: "fsqrt", ops.RINT: "frndint"}
_BINARY = {ops.FADD: "faddp", ops.FSUB: "fsubp", ops.FMUL: "fmulp", ops.FDIV: "fdivp"}
_CONDITIONS = {
    "ogt": "a",
    "oge": "ae",
    "ult": "b",
    "ule": "be",
    "one": "ne",
    "ueq": "e",
    "ord": "np",
    "uno": "p",
}


def lower(build: Legalizer, value: Value) -> Value | None:
    op, args, type = value.op, value.args, value.type
    if op in _UNARY or op in _BINARY:
        return _program(build, value, args, _UNARY.get(op) or _BINARY[op])
    if op is ops.FCMP:
        return _compare(build, value, value.aux, *args)
    if (op is ops.FPEXT and args[0].type in FLOATS) or (op is ops.FPTRUNC and type in FLOATS):
        return _program(build, value, args)
    if op in (ops.SITOFP, ops.UITOFP) and args[0].type.bits <= 64:
        number = _program(build, value, [build.resize(args[0], I64, op is ops.SITOFP)])
        if op is ops.SITOFP or args[0].type is not I64:
            return number
        return build.fadd(
            number, build.select(build.icmp("slt", args[0], 0), power_of_two(type, 64), zero(type))
        )
    if op in (ops.FPTOSI, ops.FPTOUI) and type.bits <= 64:
        if type is not I64:
            return build.trunc(build.fptosi(args[0], I64), type)
        if "sse3" not in build.legality.features:  # type: ignore[attr-defined]
            return build.trunc(build.fptosi(args[0], I128), I64)
        return _program(build, value, args) if op is ops.FPTOSI else expand(build, value)
    return None


def _compare(build: Legalizer, value: Value, predicate: str, left: Value, right: Value) -> Value:
    if predicate == "oeq":
        return build.and_(build.fcmp("ueq", left, right), build.fcmp("ord", left, right))
    if predicate == "une":
        return build.not_(build.fcmp("oeq", left, right))
    if predicate not in _CONDITIONS:
        predicate, left, right = ops.FCMP_SWAPPED[predicate], right, left
    return _program(build, value, [right, left], _CONDITIONS[predicate])


def _program(build: Legalizer, value: Value, inputs: list[Value], *last_steps: str) -> Value:
    steps: list[str] = []
    operands: list[Value] = []
    for number in inputs:
        (part,) = build.parts(number)
        is_inner = part.op is _PROGRAM and number.type is X86_FP80 and part.block is build.block
        if is_inner and len(number.users) == 1 and len(operands) + len(part.args) < _STACK_DEPTH:
            steps += part.aux
            operands += part.args
        else:
            steps.append(_PUSH)
            operands.append(part)
    type = _CARRIER if value.type is X86_FP80 else value.type
    return build.join(value.type, [build.keep(_PROGRAM, type, operands, (*steps, *last_steps))])


def _scratch(s: X86Selector, size: int) -> Address:
    if _SCRATCH not in s.slots:
        s.slots[_SCRATCH] = s.output.add_slot(16, 16)
    return Address(size, slot=s.slots[_SCRATCH])


def _move_name(s: X86Selector, type: Type) -> str:
    return "mov" if type is I64 else s.v + {4: "movss", 8: "movsd", 16: "movaps"}[type.size]


def _x87_size(type: Type) -> int:
    return X86_FP80.store_size if type is _CARRIER else type.size


def _push(s: X86Selector, number: Value) -> None:
    type = number.type
    if number.op is ops.CONST:
        memory = s.pooled(constant_bits(number).to_bytes(type.size, "little"))
    else:
        memory = _scratch(s, type.size)
        s.effect(_move_name(s, type), type.size, memory, s.reg(number))
    s.effect("fild" if type is I64 else "fld", 0, memory.part(0, _x87_size(type)))


def select_push(s: X86Selector, value: Value) -> None:
    _push(s, value.args[0])


def select_pop(s: X86Selector, value: Value) -> None:
    type = value.type
    s.effect("fisttp" if type is I64 else "fstp", 0, _scratch(s, _x87_size(type)))
    if type is _CARRIER:  # in the two pieces in which it was written, or the load would stall
        digits = s.define(s.v + "movq", 16, s.temp(VECTOR, 16), _scratch(s, 8))
        s.sse("pinsrw", 16, s.reg(value), digits, _scratch(s, 16).part(8, 2), 4)
    else:
        s.define(_move_name(s, type), type.size, s.reg(value), _scratch(s, type.size))


def select_program(s: X86Selector, value: Value) -> None:
    operands, is_comparison = iter(value.args), value.type is I1
    for step in value.aux[:-1] if is_comparison else value.aux:
        if step == _PUSH:
            _push(s, next(operands))
        else:
            s.effect(step, 0, *((ST[1], ST[0]) if step in _BINARY.values() else ()))
    if is_comparison:
        s.effect("fucomip", 0, ST[0], ST[1])
        s.effect("fstp", 0, ST[0])
        read_flags(s, value.aux[-1], s.reg(value))
    else:
        select_pop(s, value)
