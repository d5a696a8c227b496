"""The System V calling convention, for values that the legalizer has already cut to register size.

Six integers and eight floats or vectors go in registers and the rest on the stack, in order, each in at
least eight bytes. The two halves of an i128 go both in registers or both on the stack. A register that they
pass over serves a later argument, as the ABI and gcc have it; LLVM 19 leaves it unused.
"""

from __future__ import annotations

from jitney.codegen.code import GENERAL, NO_UNIT, VECTOR, Address, Demands, Slot
from jitney.codegen.prepare import call_of_handler
from jitney.ir import ops
from jitney.ir.flags import MUST_TAIL, RETURNS_TWICE
from jitney.ir.types import I1, align_up
from jitney.targets.x86_64.isa.registers import RSP
from jitney.targets.x86_64.lower.integers import extended
from jitney.targets.x86_64.lower.memory import load_from, store_to
from jitney.targets.x86_64.lower.selector import RULES, X86Selector, rule
from jitney.targets.x86_64.lower.units import (
    CALL_CLOBBERS,
    INTEGER_ARGUMENTS,
    NAMES,
    R11,
    RAX,
    RCX,
    RDI,
    RDX,
    RSI,
    VECTOR_ARGUMENTS,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from jitney.codegen.code import Virtual
    from jitney.ir.attributes import Passing, Signature
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_LONGEST_UNROLLED_COPY = 256
_SAVED_INTEGERS = 8 * len(INTEGER_ARGUMENTS)
_SAVE_AREA = _SAVED_INTEGERS + 16 * len(VECTOR_ARGUMENTS)

RULES[ops.INVOKE] = X86Selector.invoke


class Assignment:
    """Where the arguments of one signature go: each in a unit, or else at an offset on the stack."""

    __slots__ = ("places", "integers", "vectors", "stack_size", "stack_align")

    def __init__(self, signature: Signature) -> None:
        self.places: list[tuple[int, int]] = []
        self.integers = self.vectors = self.stack_size = 0
        self.stack_align = 16
        follows_half = False
        for index, (type, passing) in enumerate(zip(signature.params, signature.passing)):
            is_pair = passing.kind == "pair"
            if passing.kind == "byval":
                assert passing.pointee
                self._push(passing.pointee.size, passing.align or passing.pointee.align)
            elif type.is_float or type.is_vector:
                is_unnamed = signature.fixed is not None and index >= signature.fixed
                if self.vectors < len(VECTOR_ARGUMENTS) and not (is_unnamed and type.size > 16):
                    self.places.append((VECTOR_ARGUMENTS[self.vectors], 0))
                    self.vectors += 1
                else:
                    self._push(type.size, type.size)
            elif self.integers + is_pair < len(INTEGER_ARGUMENTS) and not follows_half:
                self.places.append((INTEGER_ARGUMENTS[self.integers], 0))
                self.integers += 1
            else:
                self._push(8, 16 if is_pair else 8)
            follows_half = is_pair and self.places[-1][0] == NO_UNIT

    def _push(self, size: int, align: int) -> None:
        offset = align_up(self.stack_size, max(align, 8))
        self.places.append((NO_UNIT, offset))
        self.stack_size = offset + align_up(size, 8)
        self.stack_align = max(self.stack_align, align)


def _result_units(types: Sequence[Type]) -> list[int]:
    integers, vectors = iter((RAX, RDX, RCX)), iter(VECTOR_ARGUMENTS)
    return [next(vectors if type.is_float or type.is_vector else integers) for type in types]


def _incoming(offset: int, size: int) -> Address:
    return Address(size, slot=Slot(size, 8, offset, incoming=True))


def _outgoing(s: X86Selector, value: Value, passing: Passing) -> Virtual:
    if value.type.size >= 4 or passing.kind not in ("zeroext", "signext"):
        return s.loose(value)
    return extended(s, value, passing.kind == "signext")


def _receive(s: X86Selector, arrivals: Sequence[tuple[Virtual, Type, int]]) -> list[tuple[Virtual, int]]:
    """Define values that the instruction just added leaves in given units. Of an i1 only one bit is sure."""
    outputs = []
    for value, type, unit in arrivals:
        raw = s.temp(GENERAL, 4) if type is I1 else value
        outputs.append((raw, unit))
        if type is I1:
            s.update("and", 4, value, raw, 1)
    return outputs


def select_entry(s: X86Selector) -> None:
    function = s.function
    assignment = Assignment(function.signature)
    wanted = [
        (s.virtuals[param], param.type, function.signature.passing[param.aux], *assignment.places[param.aux])
        for param in function.params
        if param in s.virtuals
    ]
    entry = s.effect("", 0)
    outputs = _receive(s, [(value, type, unit) for value, type, _, unit, _ in wanted if unit != NO_UNIT])
    entry.demands = Demands((), outputs)
    if s.save_area:
        for index in range(assignment.integers, len(INTEGER_ARGUMENTS)):
            outputs.append((s.temp(GENERAL, 8), INTEGER_ARGUMENTS[index]))
            s.effect("mov", 8, Address(8, displacement=8 * index, slot=s.save_area), outputs[-1][0])
        for index in range(assignment.vectors, len(VECTOR_ARGUMENTS)):
            outputs.append((s.temp(VECTOR, 16), VECTOR_ARGUMENTS[index]))
            address = Address(16, displacement=_SAVED_INTEGERS + 16 * index, slot=s.save_area)
            s.effect(s.v + "movups", 16, address, outputs[-1][0])
    for value, type, passing, unit, offset in wanted:
        if passing.kind == "byval":
            s.define("lea", 8, value, _incoming(offset, 0))
        elif unit == NO_UNIT and type is I1:
            s.update("and", 4, value, load_from(s, s.temp(GENERAL, 4), type, _incoming(offset, 1)), 1)
        elif unit == NO_UNIT:
            load_from(s, value, type, _incoming(offset, type.size))


@rule(ops.VA_START)
def start_variadic(s: X86Selector, value: Value) -> None:
    s.save_area = s.save_area or s.output.add_slot(_SAVE_AREA, 16)
    named, fields = Assignment(s.function.signature), s.address(value.args[0], 0)
    s.effect("mov", 4, fields.part(0, 4), 8 * named.integers)
    s.effect("mov", 4, fields.part(4, 4), _SAVED_INTEGERS + 16 * named.vectors)
    for offset, area in ((8, _incoming(named.stack_size, 0)), (16, Address(0, slot=s.save_area))):
        s.effect("mov", 8, fields.part(offset, 8), s.define("lea", 8, s.temp(GENERAL, 8), area))


def _copy_bytes(s: X86Selector, target: Address, source: Value, size: int) -> None:
    if size > _LONGEST_UNROLLED_COPY:
        start = s.define("lea", 8, s.temp(GENERAL, 8), target)
        s.effect("rep movsb", 0)
        inputs = [(start, RDI), (s.loose(source), RSI), (s.integer(size), RCX)]
        s.demand(Demands(inputs, (), 1 << RDI | 1 << RSI | 1 << RCX))
        return
    origin, done = s.address(source, 0), 0
    while done < size:
        step = min(1 << (size - done).bit_length() - 1, 16)
        name, piece = (s.v + "movups", s.temp(VECTOR, 16)) if step == 16 else ("mov", s.temp(GENERAL, 8))
        s.effect(name, step, target.part(done, step), s.define(name, step, piece, origin.part(done, step)))
        done += step


def _pass_arguments(
    s: X86Selector, args: list[Value], signature: Signature, is_tail: bool
) -> list[tuple[Virtual, int]]:
    """Store the stack arguments, and return what must be in which register."""
    assignment = Assignment(signature)
    if not is_tail:
        s.output.has_calls = True
        s.output.outgoing_size = max(s.output.outgoing_size, assignment.stack_size)
        s.output.outgoing_align = max(s.output.outgoing_align, assignment.stack_align)
        s.output.needs_frame_pointer |= assignment.stack_align > 16
    inputs = []
    for index, (arg, passing, (unit, offset)) in enumerate(zip(args, signature.passing, assignment.places)):
        if unit != NO_UNIT:
            inputs.append((_outgoing(s, arg, passing), unit))
            continue
        address = _incoming(offset, 0) if is_tail else Address(0, RSP, displacement=offset)
        if passing.kind == "byval" and passing.pointee:
            if not is_tail:
                _copy_bytes(s, address, arg, passing.pointee.size)
            elif arg is not s.function.params[index]:
                raise s.refuse("a musttail call can pass on a byval argument only in its own position")
        elif arg.type.size < 4:
            s.effect("mov", 4, address.part(0, 4), _outgoing(s, arg, passing))
        else:
            store_to(s, address.part(0, arg.type.size), arg)
    if signature.fixed is not None:
        inputs.append((s.integer(assignment.vectors), RAX))
    return inputs


def _emit_call(s: X86Selector, name: str, args: list[Value], signature: Signature) -> Demands:
    callee = args[0]
    inputs = _pass_arguments(s, args[1:], signature, name == "tail.call")
    if callee.op is not ops.GLOBAL:
        inputs.append((s.loose(callee), R11))
        s.effect(name, 8, NAMES[8][R11])
    else:
        s.effect(name, 8, s.output.start if s.is_itself(callee) else s.symbols.label(callee))
    demands = Demands(inputs) if name == "tail.call" else Demands(inputs, (), CALL_CLOBBERS, is_call=True)
    s.demand(demands)
    return demands


@rule(ops.CALL)
def call(s: X86Selector, value: Value) -> None:
    if value is s.tail_call:
        _emit_call(s, "tail.call", value.args, value.aux)
        return
    if value.flags & MUST_TAIL:
        raise s.refuse("jitney cannot make this musttail call a jump", "remove the musttail attribute")
    s.output.calls_returns_twice |= bool(value.call_flags() & RETURNS_TWICE)
    demands = _emit_call(s, "call", value.args, value.aux)
    if value.users:
        types = value.type.fields or (value.type,)
        demands.outputs = _receive(s, list(zip(s.results(value), types, _result_units(types))))


@rule(ops.THROW)
def throw(s: X86Selector, value: Value) -> None:
    _emit_call(s, "call", value.args, call_of_handler(value.args))
    s.terminate("ud2", 0)


@rule(ops.RETURN)
def return_(s: X86Selector, value: Value) -> None:
    signature = s.function.signature
    call = s.tail_candidate(value)
    if call and (call.flags & MUST_TAIL or not Assignment(call.aux).stack_size):
        s.tail_call = call
        s.blocks[s.block].has_terminator = True
        return
    results = [_outgoing(s, arg, signature.result_passing) for arg in value.args]
    inputs = list(zip(results, _result_units([arg.type for arg in value.args])))
    for param, passing in zip(s.function.params, signature.passing):
        if passing.kind == "sret":
            inputs.append((s.reg(param), RAX))
    s.terminate("return", 0)
    s.demand(Demands(inputs))
