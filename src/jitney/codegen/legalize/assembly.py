"""Bring each operand of inline assembly into a form that its constraint takes as it is.

Afterwards a constraint has no alternatives, an operand that has to be in memory is there, and any other has
a type that suits its kind of register. `codegen/inline_asm.py` then only has to choose the registers.
"""

from __future__ import annotations

from jitney.codegen.constraints import Constraint, read_constraints
from jitney.codegen.legalize.calls import keep_flat
from jitney.ir import ops
from jitney.ir.attributes import UNALIGNED, InlineAsm
from jitney.ir.types import VOID, struct
from jitney.ir.values import undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

# These letters mean the same on every machine.
_MEMORY_LETTERS = frozenset("moVgX")
_CONSTANT_LETTERS = frozenset("insEFIJKLMNOP")


def lower(build: Legalizer, value: Value) -> Value:
    asm, constraints = value.aux, _choose_alternative(value)
    operands = [constraint for constraint in constraints if not constraint.is_clobber]
    results = [constraint for constraint in operands if constraint.is_result]
    others = [constraint for constraint in operands if not constraint.is_result]
    result_types = () if value.type is VOID else value.type.fields or (value.type,)
    if len(results) != len(result_types) or len(others) != len(value.args):
        raise build.refuse(value, "give it one constraint for each operand and result")
    types, args = dict(zip(results, result_types)), dict(zip(others, value.args))
    ties = {
        each: _tied_output(build, value, operands, each.tied_to)
        for each in others
        if each.tied_to is not None
    }

    # An output that is given by its address, but goes in a register, is a result that is then stored.
    addresses = {}
    for constraint, pointee in zip(others, asm.pointees):
        if (
            pointee
            and constraint.is_output
            and _prefers_register(constraint, pointee, constraint in ties.values())
        ):
            constraint.prefix = constraint.prefix.replace("*", "")
            types[constraint], addresses[constraint] = pointee, args.pop(constraint)

    outputs = [constraint for constraint in operands if constraint.is_result]
    inputs = [_input(build, constraint, ties.get(constraint), args) for constraint in args]
    held = struct([_held_type(build, output, types[output]) for output in outputs]) if outputs else VOID
    text = ",".join(map(str, constraints))
    settled = InlineAsm(asm.template, text, (None,) * len(inputs), asm.intel, asm.side_effects)
    made = keep_flat(build, value, held, inputs, settled)

    found = {
        output: _converted(build, part, types[output])
        for output, part in zip(outputs, build.parts(made) if outputs else ())
    }
    for output, address in addresses.items():
        build.store(address, found[output], UNALIGNED)
    members = [found[result] for result in results]
    if value.type.is_aggregate:
        return build.join(value.type, members)
    return members[0] if members else undef(VOID)


def _tied_output(build: Legalizer, value: Value, operands: list[Constraint], number: int) -> Constraint:
    if number >= len(operands) or not operands[number].is_output:
        raise build.refuse(value, f"operand {number} is not an output, so no input can share its place")
    return operands[number]


def _prefers_register(output: Constraint, type: Type, is_tied: bool) -> bool:
    """As LLVM chooses: code for `+rm` is often written as if for `+r`."""
    letters = set(output.letters)
    return not letters & _MEMORY_LETTERS or (is_tied and _is_word(type) and bool(letters & {"r", "g"}))


def _is_word(type: Type) -> bool:
    return (type.is_int or type.is_ptr) and type.size <= 8


def _input(
    build: Legalizer, constraint: Constraint, tied: Constraint | None, args: dict[Constraint, Value]
) -> Value:
    arg = args[constraint]
    if constraint.is_indirect:
        return arg
    if tied and tied.is_indirect:
        return _put_in_memory(build, constraint, arg, args[tied])
    if _needs_memory(constraint, arg):
        return _put_in_memory(build, constraint, arg, build.alloca(arg.type))
    return _converted(build, arg, _held_type(build, tied or constraint, arg.type))


def _choose_alternative(value: Value) -> list[Constraint]:
    """The first that suits every argument. If none does, selection says what is wrong with the first."""
    alternatives = read_constraints(value.aux.constraints)
    for constraints in alternatives:
        inputs = [each for each in constraints if not each.is_clobber and not each.is_result]
        if all(map(_suits, inputs, value.args)):
            return constraints
    return alternatives[0]


def _suits(constraint: Constraint, arg: Value) -> bool:
    letters = set(constraint.letters)
    if letters & _MEMORY_LETTERS:
        return True
    if constraint.is_indirect or (letters == {"r"} and arg.type.size > 8):
        return False
    return arg.op is ops.CONST or not letters <= _CONSTANT_LETTERS


def _needs_memory(constraint: Constraint, arg: Value) -> bool:
    letters = set(constraint.letters)
    if not letters & _MEMORY_LETTERS - {"X"}:
        return False
    if _is_word(arg.type) and (letters & {"r", "g"} or (arg.op is ops.CONST and letters & _CONSTANT_LETTERS)):
        return False
    return letters <= _MEMORY_LETTERS | _CONSTANT_LETTERS | {"r"}


def _put_in_memory(build: Legalizer, constraint: Constraint, arg: Value, address: Value) -> Value:
    build.store(address, arg, UNALIGNED)
    constraint.prefix, constraint.letters = "*", ["m"]
    return address


def _held_type(build: Legalizer, constraint: Constraint, type: Type) -> Type:
    return build.legality.assembly_type(constraint.letters, type)


def _converted(build: Legalizer, value: Value, type: Type) -> Value:
    if value.type is type:
        return value
    if value.type.bits == type.bits:
        return build.bitcast(value, type)
    return build.fpext(value, type) if value.type.bits < type.bits else build.fptrunc(value, type)
