"""The System V calling convention.

Six integers and eight floats or vectors go in registers and the rest on the stack, in order, each in at
least eight bytes. An `x86_fp80` always goes on the stack, and comes back in an x87 register.

The two halves of an i128 go both in registers or both on the stack. A register that they pass over serves a
later argument, as the ABI and gcc have it; LLVM 19 leaves it unused.
"""

from __future__ import annotations

from jitney.codegen.calls import Assignment, Convention, incoming
from jitney.codegen.code import GENERAL, NO_UNIT, VECTOR, Address, Demands
from jitney.ir import ops
from jitney.ir.types import X86_FP80, align_up
from jitney.targets.x86_64.isa import registers
from jitney.targets.x86_64.lower import units
from jitney.targets.x86_64.lower.integers import extended
from jitney.targets.x86_64.lower.memory import load_from, store_to
from jitney.targets.x86_64.lower.selector import rule
from jitney.targets.x86_64.lower.units import INTEGER_ARGUMENTS, RAX, RCX, RDI, RSI, VECTOR_ARGUMENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.calls import Pinned
    from jitney.codegen.code import Virtual
    from jitney.ir.attributes import Passing, Signature
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.selector import X86Selector

_LONGEST_UNROLLED_COPY = 256
_SAVED_INTEGERS = 8 * len(INTEGER_ARGUMENTS)
_SAVE_AREA = _SAVED_INTEGERS + 16 * len(VECTOR_ARGUMENTS)


class SystemV(Convention):
    integer_results = (RAX, units.RDX, RCX)
    vector_results = VECTOR_ARGUMENTS
    extended_results = (units.ST0, units.ST0 + 1)
    clobbers = units.CALL_CLOBBERS
    callee_unit, callee_register = units.R11, registers.R11
    stack_pointer = registers.RSP
    returned_pointer = RAX
    load = staticmethod(load_from)
    extend = staticmethod(extended)

    def other(self, s: X86Selector) -> Convention:
        from jitney.targets.x86_64.lower.windows import WINDOWS_X64

        return WINDOWS_X64

    def must_be_taken(self, result: Type) -> bool:
        return result is X86_FP80 or X86_FP80 in result.fields

    def assign(self, signature: Signature) -> Assignment:
        found = Assignment()
        follows_half = False
        for index, (type, passing) in enumerate(zip(signature.params, signature.passing)):
            is_pair = passing.kind == "pair"
            if passing.kind == "byval" and passing.pointee:
                found.push(align_up(passing.pointee.size, 8), max(passing.align or passing.pointee.align, 8))
            elif type is X86_FP80:
                found.push(type.size, type.align)
            elif type.is_float or type.is_vector:
                is_unnamed = signature.fixed is not None and index >= signature.fixed
                if found.vectors < len(VECTOR_ARGUMENTS) and not (is_unnamed and type.size > 16):
                    found.places.append((VECTOR_ARGUMENTS[found.vectors], 0))
                    found.vectors += 1
                else:
                    found.push(max(type.size, 8), max(type.size, 8))
            elif found.integers + is_pair < len(INTEGER_ARGUMENTS) and not follows_half:
                found.places.append((INTEGER_ARGUMENTS[found.integers], 0))
                found.integers += 1
            else:
                found.push(8, 16 if is_pair else 8)
            follows_half = is_pair and found.places[-1][0] == NO_UNIT
        return found

    def store(self, s: X86Selector, address: Address, value: Value, passing: Passing) -> None:
        if passing.kind == "byval" and passing.pointee:
            _copy_bytes(s, address, value, passing.pointee.size)
        elif value.type.size < 4:
            s.effect("mov", 4, address.part(0, 4), self.outgoing(s, value, passing))
        else:
            store_to(s, address.part(0, value.type.size), value)

    def keep_low_bit(self, s: X86Selector, result: Virtual, source: Virtual) -> None:
        s.update("and", 4, result, source, 1)

    def take_address(self, s: X86Selector, result: Virtual, address: Address) -> None:
        s.define("lea", 8, result, address)

    def save_unnamed(self, s: X86Selector, named: Assignment) -> Pinned:
        saved = []
        for index in range(named.integers, len(INTEGER_ARGUMENTS)):
            saved.append((s.temp(GENERAL, 8), INTEGER_ARGUMENTS[index]))
            s.effect("mov", 8, Address(8, displacement=8 * index, slot=s.save_area), saved[-1][0])
        for index in range(named.vectors, len(VECTOR_ARGUMENTS)):
            saved.append((s.temp(VECTOR, 16), VECTOR_ARGUMENTS[index]))
            address = Address(16, displacement=_SAVED_INTEGERS + 16 * index, slot=s.save_area)
            s.effect(s.v + "movups", 16, address, saved[-1][0])
        return saved

    def variadic_inputs(self, s: X86Selector, assignment: Assignment, args: list[Value]) -> Pinned:
        return [(s.integer(assignment.vectors), RAX)]


SYSTEM_V = SystemV()
rule.update(SYSTEM_V.rules())


@rule(ops.VA_START)
def start_variadic(s: X86Selector, value: Value) -> None:
    s.save_area = s.save_area or s.output.add_slot(_SAVE_AREA, 16)
    named, fields = SYSTEM_V.assign(s.function.signature), s.address(value.args[0], 0)
    s.effect("mov", 4, fields.part(0, 4), 8 * named.integers)
    s.effect("mov", 4, fields.part(4, 4), _SAVED_INTEGERS + 16 * named.vectors)
    for offset, area in ((8, incoming(named.stack_size, 0)), (16, Address(0, slot=s.save_area))):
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
