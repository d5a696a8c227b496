"""Calls, returns and parameters, for values that the legalizer has already cut to register size.

A target subclasses `Convention` to say where each argument goes, and how to do the few loads and stores that
this takes.
"""

from __future__ import annotations

from jitney.codegen.code import EXTENDED, GENERAL, NO_UNIT, VECTOR, Address, Demands, Slot
from jitney.codegen.prepare import call_of_handler
from jitney.ir import ops
from jitney.ir.flags import MUST_TAIL, RETURNS_TWICE, TAIL, WINDOWS
from jitney.ir.types import I1, align_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.codegen.code import Virtual
    from jitney.ir.attributes import Passing, Signature
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.mc.operands import Register

    Pinned = list[tuple[Virtual, int]]


class Assignment:
    """Where the arguments of one signature go: each in a unit, or else at an offset on the stack."""

    __slots__ = ("places", "integers", "vectors", "stack_size", "stack_align")

    def __init__(self) -> None:
        self.places: list[tuple[int, int]] = []
        self.integers = self.vectors = self.stack_size = 0  # how much of each is used up
        self.stack_align = 16

    def push(self, size: int, align: int) -> None:
        offset = align_up(self.stack_size, align)
        self.places.append((NO_UNIT, offset))
        self.stack_size = offset + size
        self.stack_align = max(self.stack_align, align)


def incoming(offset: int, size: int) -> Address:
    """A place among the function's own stack arguments."""
    return Address(size, slot=Slot(size, 8, offset, incoming=True))


class Convention:
    """The `s` of each method is the target's own selector."""

    integer_results: Sequence[int]
    vector_results: Sequence[int]
    extended_results: Sequence[int] = ()
    clobbers: int
    callee_unit: int  # holds the target of an indirect call; no argument goes there
    callee_register: Register
    stack_pointer: Register
    returned_pointer = NO_UNIT  # where a function leaves its sret argument, if it must
    # What a callee keeps beyond the usual: bank, size and unit
    also_kept: Sequence[tuple[int, int, int]] = ()

    def other(self, s: Any) -> Convention:
        """The convention of calls and functions that are marked WINDOWS."""
        raise s.refuse("win64cc is a convention of x86-64 alone", "use the C convention")

    def check(self, s: Any, signature: Signature) -> None:
        """Refuse a signature that the convention cannot pass."""

    def must_be_taken(self, result: Type) -> bool:
        """Whether the caller has to know that such a result is in its register, even if nothing uses it."""
        return False

    def assign(self, signature: Signature) -> Assignment:
        raise NotImplementedError

    def load(self, s: Any, result: Virtual, type: Type, address: Address) -> Virtual:
        raise NotImplementedError

    def store(self, s: Any, address: Address, value: Value, passing: Passing) -> None:
        """Put one argument on the stack: the bytes that it points to, if it is byval."""
        raise NotImplementedError

    def extend(self, s: Any, value: Value, signed: bool) -> Virtual:
        raise NotImplementedError

    def keep_low_bit(self, s: Any, result: Virtual, source: Virtual) -> None:
        raise NotImplementedError

    def take_address(self, s: Any, result: Virtual, address: Address) -> None:
        raise NotImplementedError

    def save_unnamed(self, s: Any, named: Assignment) -> Pinned:
        """Store the argument registers that the named parameters leave in `s.save_area`, and return them."""
        raise NotImplementedError

    def variadic_inputs(self, s: Any, assignment: Assignment, args: list[Value]) -> Pinned:
        """What a variadic callee needs besides its arguments."""
        return []

    def rules(self) -> dict[ops.Op, Callable[[Any, Value], None]]:
        return {ops.CALL: self.call, ops.INVOKE: self.invoke, ops.THROW: self.throw, ops.RETURN: self.return_}

    def outgoing(self, s: Any, value: Value, passing: Passing) -> Virtual:
        if value.type.size < 4 and passing.kind in ("zeroext", "signext"):
            return self.extend(s, value, passing.kind == "signext")
        register: Virtual = s.loose(value)
        return register

    def _result_units(self, results: Sequence[Virtual]) -> list[int]:
        units = {
            GENERAL: iter(self.integer_results),
            VECTOR: iter(self.vector_results),
            EXTENDED: iter(self.extended_results),
        }
        return [next(units[result.bank]) for result in results]

    def _receive(self, s: Any, arrivals: Sequence[tuple[Virtual, Type, int]]) -> Pinned:
        """Define values that the instruction just added leaves in given units. Of an i1 only one bit is sure."""
        outputs = []
        for value, type, unit in arrivals:
            raw = s.temp(GENERAL, 4) if type is I1 else value
            outputs.append((raw, unit))
            if type is I1:
                self.keep_low_bit(s, value, raw)
        return outputs

    def enter(self, s: Any) -> None:
        """Define the parameters that are used."""
        signature = s.function.signature
        self.check(s, signature)
        assignment = self.assign(signature)
        wanted = [
            (s.virtuals[param], param.type, signature.passing[param.aux], *assignment.places[param.aux])
            for param in s.function.params
            if param in s.virtuals
        ]
        entry = s.effect("", 0)
        outputs = self.save_unnamed(s, assignment) if s.save_area else []
        outputs += self._receive(
            s, [(value, type, unit) for value, type, _, unit, _ in wanted if unit != NO_UNIT]
        )
        entry.demands = Demands((), outputs + s.kept)
        for value, type, passing, unit, offset in wanted:
            if passing.kind == "byval":
                self.take_address(s, value, incoming(offset, 0))
            elif unit == NO_UNIT and type is I1:
                self.keep_low_bit(s, value, self.load(s, s.temp(GENERAL, 4), type, incoming(offset, 1)))
            elif unit == NO_UNIT:
                self.load(s, value, type, incoming(offset, type.size))

    def _pass_arguments(self, s: Any, args: list[Value], signature: Signature, is_tail: bool) -> Pinned:
        """Store the stack arguments, and return what must be in which register."""
        self.check(s, signature)
        assignment, output = self.assign(signature), s.output
        if not is_tail:
            output.has_calls = True
            output.outgoing_size = max(output.outgoing_size, assignment.stack_size)
            output.outgoing_align = max(output.outgoing_align, assignment.stack_align)
            output.needs_frame_pointer |= assignment.stack_align > 16
        inputs = []
        for index, (arg, passing, (unit, offset)) in enumerate(
            zip(args, signature.passing, assignment.places)
        ):
            if unit != NO_UNIT:
                inputs.append((self.outgoing(s, arg, passing), unit))
            elif not is_tail:
                self.store(s, Address(0, self.stack_pointer, displacement=offset), arg, passing)
            elif passing.kind != "byval":
                self.store(s, incoming(offset, 0), arg, passing)
            elif arg is not s.function.params[index]:
                raise s.refuse("a musttail call can pass on a byval argument only in its own position")
        return inputs if signature.fixed is None else inputs + self.variadic_inputs(s, assignment, args)

    def _emit_call(self, s: Any, name: str, args: list[Value], signature: Signature) -> Demands:
        callee, is_tail = args[0], name == "tail.call"
        inputs = self._pass_arguments(s, args[1:], signature, is_tail)
        if callee.op is not ops.GLOBAL:
            inputs.append((s.loose(callee), self.callee_unit))
            s.effect(name, 8, self.callee_register)
        else:
            s.effect(name, 8, s.output.start if s.is_itself(callee) else s.symbols.label(callee))
        demands = Demands(inputs) if is_tail else Demands(inputs, (), self.clobbers, is_call=True)
        s.demand(demands)
        return demands

    def call(self, s: Any, value: Value) -> None:
        if value.flags & WINDOWS and self is not self.other(s):
            self.other(s).call(s, value)
            return
        if value is s.tail_call:
            self._emit_call(s, "tail.call", value.args, value.aux)
            return
        if value.flags & MUST_TAIL:
            raise s.refuse("jitney cannot make this musttail call a jump", "remove the musttail attribute")
        s.output.calls_returns_twice |= bool(value.call_flags() & RETURNS_TWICE)
        demands = self._emit_call(s, "call", value.args, value.aux)
        if value.users or self.must_be_taken(value.type):
            results, types = s.results(value), value.type.fields or (value.type,)
            demands.outputs = self._receive(s, list(zip(results, types, self._result_units(results))))

    def invoke(self, s: Any, value: Value) -> None:
        """A call between two marks for the exception table."""
        s.effect("invoke.begin", 0)
        self.call(s, value)
        s.effect("invoke.end", 0, s.block.succs[1].values[0])

    def throw(self, s: Any, value: Value) -> None:
        self._emit_call(s, "call", value.args, call_of_handler(value.args))
        s.rules[ops.UNREACHABLE](s, value)

    def return_(self, s: Any, value: Value) -> None:
        if self is not s.convention:
            s.convention.return_(s, value)
            return
        signature = s.function.signature
        call = None if s.kept else _tail_candidate(s.block.values, signature)
        if call and call.type is not signature.result and self.must_be_taken(call.type):
            call = None
        if call and (call.flags & MUST_TAIL or not self.assign(call.aux).stack_size):
            s.tail_call = call
            s.blocks[s.block].has_terminator = True
            return
        results = [self.outgoing(s, arg, signature.result_passing) for arg in value.args]
        inputs = list(zip(results, self._result_units(results)))
        for param, passing in zip(s.function.params, signature.passing):
            if passing.kind == "sret" and self.returned_pointer != NO_UNIT:
                inputs.append((s.reg(param), self.returned_pointer))
        s.terminate("return", 0)
        s.demand(Demands(inputs + s.kept))


def _tail_candidate(values: list[Value], ours: Signature) -> Value | None:
    """The call whose result the block's return only hands on, if it may reuse the frame."""
    ending = values[-1]
    call = next((value for value in reversed(values[:-1]) if value.op is not ops.EXTRACT_VALUE), ending)
    if call.op is not ops.CALL or not call.flags & (TAIL | MUST_TAIL) or call.flags & WINDOWS:
        return None
    pieces = [(arg.args[0], arg.aux) for arg in ending.args if arg.op is ops.EXTRACT_VALUE]
    if ending.args != [call] and pieces != [(call, index) for index in range(len(ending.args))]:
        return None
    if ours.result_passing.kind not in ("", call.aux.result_passing.kind):
        return None
    if call.flags & MUST_TAIL:
        return call if ours.fixed is None else None
    return None if any(passing.kind == "sret" for passing in ours.passing) else call
