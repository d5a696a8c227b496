"""LLVM's constants, until they are used.

Numbers, and vectors of them, are the IR's own constants from the start. All else is an `Expression`: an
operation on addresses, or one of the forms of aggregate below. In a function it turns into instructions or
a plain constant (`materialize`); in an initializer it turns into bytes and references (`initialize`).
"""

from __future__ import annotations

from jitney.errors import CompileError, ParseError, VerifyError
from jitney.frontend.llvm import limits
from jitney.frontend.llvm.operations import Operations
from jitney.frontend.llvm.types import METADATA
from jitney.ir import ops
from jitney.ir.attributes import Signature
from jitney.ir.module import Global, Reference
from jitney.ir.type_rules import check_types
from jitney.ir.types import I64, PTR
from jitney.ir.values import NOWHERE, Value, constant, signed, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.ir.builder import Builder
    from jitney.ir.module import Variable
    from jitney.ir.types import Type

MEMBERS = ops.Op("aggregate")  # its members are the operands
DATA = ops.Op("data")  # aux: the bytes of an array of numbers
ZEROS = ops.Op("zeroinitializer")
RESOLVED = ops.Op("ifunc")  # its operand is the function that gives its address
INTRINSIC_NAME = ops.Op("intrinsic name")  # aux: the name. It can only be called
ASSEMBLY = ops.Op("inline assembly")  # likewise; aux: template, constraints, is Intel, has side effects


class Expression(Value):
    __slots__ = ("depth",)

    def __init__(self, op: ops.Op, type: Type, args: list[Value], aux: Any = None) -> None:
        if any(arg.block is not NOWHERE for arg in args):
            raise ParseError("a constant cannot be made from the result of an instruction")
        super().__init__(op, type, args, aux)
        self.depth: int = 1 + max([arg.depth for arg in args if isinstance(arg, Expression)], default=0)
        if self.depth > limits.NESTING:
            raise limits.too_large("the nesting of this constant", limits.NESTING)


class Folder(Operations):
    """Builds constant expressions, and works out those that involve no address."""

    __slots__ = ()

    def emit(self, op: ops.Op, type: Type, args: list[Value], aux: Any = None, flags: int = 0) -> Value:
        made = Expression(op, type, args, aux)
        made.flags = flags
        check_types(made)
        if all(arg.op is ops.CONST for arg in args):
            from jitney.ir.evaluate import evaluate

            bits = evaluate(op, type, [arg.type for arg in args], [arg.aux for arg in args], aux)
            if bits is not None:
                return constant(type, bits)
        return made


FOLDER = Folder(NOWHERE)


def intrinsic_name(name: str) -> Value:
    return Expression(INTRINSIC_NAME, PTR, [], name)


def metadata_operand(text: str) -> Value:
    """An argument of an intrinsic. Of all that it may be, only a string is kept."""
    return Value(ops.UNDEF, METADATA, [], text)


def zeros(type: Type) -> Value:
    return Expression(ZEROS, type, []) if type.is_aggregate else constant(type, 0)


def aggregate(type: Type, members: list[Value]) -> Value:
    if type.mask or len(members) != type.count:
        raise VerifyError(f"a constant with {len(members)} members cannot have the type {type}")
    for index, member in enumerate(members):
        if member.type is not type.member(index):
            raise VerifyError(f"member {index} has the type {member.type}, not {type.member(index)}")
    if type.is_vector and all(member.op is ops.CONST for member in members):
        return constant(type, tuple([member.aux for member in members]))
    return Expression(MEMBERS, type, members)


def shuffle_picks(mask: Value) -> tuple[int, ...]:
    if mask.type.is_vector and mask.type.lane.is_int:
        if mask.op is ops.CONST:
            return tuple(mask.aux)
        lanes = mask.args if mask.op is MEMBERS else [mask] * mask.type.count
        if all(lane.op is ops.CONST or lane.op is ops.UNDEF for lane in lanes):
            return tuple([lane.aux if lane.op is ops.CONST else -1 for lane in lanes])
    raise VerifyError("the mask of shufflevector must be a constant vector of integers")


def materialize(value: Value, builder: Builder, budget: limits.Budget) -> Value:
    """The constant as an operand, with any instructions that it needs."""
    op, type = value.op, value.type
    if not isinstance(value, Expression):
        if isinstance(value, Global) and value.thread_local:
            return builder.emit(ops.THREAD_ADDRESS, PTR, [value])
        return value
    if op is INTRINSIC_NAME or op is ASSEMBLY:
        raise VerifyError("an intrinsic or inline assembly has no address: it can only be called")
    if op is ZEROS:
        return zero(type)
    if op is DATA:
        size, data = type.element.size, value.aux
        starts = range(0, len(data), size)
        return constant(type, tuple([int.from_bytes(data[at : at + size], "little") for at in starts]))
    budget.spend(len(value.args) * 4)
    args = [materialize(arg, builder, budget) for arg in value.args]
    if op is RESOLVED:
        return builder.call(args[0], [], Signature(PTR, ()))
    if op is not MEMBERS:
        return builder.emit(op, type, args, value.aux, value.flags)
    result = constant(type, tuple([(arg if arg.op is ops.CONST else zero(arg.type)).aux for arg in args]))
    for index, arg in enumerate(args):
        if arg.op is not ops.CONST and arg.op is not ops.UNDEF:
            insert = builder.insert_lane if type.is_vector else builder.insert_value
            result = insert(result, arg, index)
    return result


def address_of(value: Value, budget: limits.Budget) -> tuple[Global, int]:
    """The symbol and offset that a constant pointer stands for."""
    terms: dict[Global, int] = {}
    offset = _sum_terms(value, 1, terms, budget)
    if list(terms.values()) != [1]:
        raise ParseError("expected the address of a function or variable")
    return next(iter(terms)), signed(offset & I64.mask, 64)


def _sum_terms(value: Value, sign: int, terms: dict[Global, int], budget: limits.Budget) -> int:
    """Write a constant as a sum of addresses, counted in `terms`, and a number, which is returned."""
    op = value.op
    budget.spend(1)
    if op is ops.CONST and value.type.mask:
        return sign * int(value.aux)
    if op is ops.UNDEF:
        return 0
    if isinstance(value, Global) and not value.thread_local:
        terms[value] = terms.get(value, 0) + sign
        return 0
    if op in (ops.PTRTOINT, ops.INTTOPTR, ops.TRUNC):
        return _sum_terms(value.args[0], sign, terms, budget)
    if op in (ops.ADD, ops.PTR_ADD, ops.SUB):
        first = _sum_terms(value.args[0], sign, terms, budget)
        return first + _sum_terms(value.args[1], -sign if op is ops.SUB else sign, terms, budget)
    if op is RESOLVED:
        raise CompileError("an initializer cannot hold the address of an ifunc", hint="store it at run time")
    raise _not_linkable()


def _not_linkable() -> CompileError:
    return CompileError(
        "this initializer is not an address plus a number, nor the difference of two addresses",
        hint="compute it at run time",
    )


def initialize(variable: Variable, value: Value, budget: limits.Budget) -> None:
    """Flatten an initializer into the variable's bytes and references."""
    if value.op is DATA:
        variable.data = value.aux
        return
    data = bytearray()
    pending = [(0, value)]
    while pending:
        offset, value = pending.pop()
        op, type = value.op, value.type
        if op is ZEROS or op is ops.UNDEF or not type.size:
            continue
        if op is MEMBERS or op is ops.SPLAT:
            members = value.args if op is MEMBERS else value.args * type.count
            budget.spend(type.count)
            if not type.is_vector or type.lane.bits == type.lane.size * 8:
                placed = [(offset + type.offset_of(index), member) for index, member in enumerate(members)]
                pending += reversed(placed)
                continue
            if any(member.op not in (ops.CONST, ops.UNDEF) for member in members):
                raise _not_linkable()
            value = constant(type, tuple([member.aux or 0 for member in members]))
        piece = value.aux if op is DATA else _scalar_bytes(variable, offset, value, budget)
        budget.spend((offset + len(piece) - len(data)) // limits.BYTES_IN_A_STEP)
        data += bytes(offset - len(data))
        data += piece
    variable.data = bytes(data)


def _scalar_bytes(variable: Variable, offset: int, value: Value, budget: limits.Budget) -> bytes:
    type = value.type
    if value.op is ops.CONST:
        bits: int = value.aux
        if type.is_vector:
            budget.spend(type.count)
            bits = sum([lane << index * type.lane.bits for index, lane in enumerate(value.aux)])
        return bits.to_bytes(type.store_size, "little")
    if not type.mask:
        raise _not_linkable()
    terms: dict[Global, int] = {}
    bits = _sum_terms(value, 1, terms, budget) & type.mask
    used = sorted([symbol for symbol in terms if terms[symbol]], key=terms.__getitem__, reverse=True)
    if not used:
        return bits.to_bytes(type.store_size, "little")
    if [terms[symbol] for symbol in used] not in ([1], [1, -1]) or type.bits not in (8, 16, 32, 64):
        raise _not_linkable()
    variable.references.append(Reference(offset, type.size, used[0], signed(bits, type.bits), *used[1:]))
    return bytes(type.size)
