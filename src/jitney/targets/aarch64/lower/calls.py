"""AAPCS64, as Linux has it.

Eight integers and eight floats or vectors go in registers, and the rest on the stack in eight bytes or more
each. A group (the halves of an i128, or the members of a homogeneous aggregate) goes all in registers or all
on the stack, and once one has gone there, so does everything of its kind that follows. x8 points to a result
that does not fit in registers. Unnamed arguments are passed like any others.
"""

from __future__ import annotations

from jitney.codegen.calls import Assignment, Convention, incoming
from jitney.codegen.code import GENERAL, VECTOR, Address
from jitney.ir import ops
from jitney.ir.types import HALF, align_up
from jitney.targets.aarch64.isa.registers import SP
from jitney.targets.aarch64.lower import units
from jitney.targets.aarch64.lower.memory import SUFFIXES, load_from, store_to
from jitney.targets.aarch64.lower.operands import extended
from jitney.targets.aarch64.lower.selector import rule
from jitney.targets.aarch64.lower.units import INTEGER_ARGUMENTS, VECTOR_ARGUMENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.calls import Pinned
    from jitney.codegen.code import Virtual
    from jitney.ir.attributes import Passing, Signature
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.selector import AArch64Selector

_REGISTERS = 8  # of each kind
_RESULT_POINTER, _CALLEE = 8, 9
_SAVED_INTEGERS = 8 * _REGISTERS
_SAVE_AREA = _SAVED_INTEGERS + 16 * _REGISTERS


def _assign_group(found: Assignment, type: Type, passing: Passing) -> None:
    """Place one value, or all the pieces of the pair or the block that it starts."""
    count, size, align = 1, type.size, min(max(passing.align, type.align, 8), 16)
    if passing.kind == "pair":
        count, align = 2, 16
    elif passing.kind == "block" and passing.pointee:
        count = passing.pointee.count
        if passing.pointee.element is HALF:  # each travels in a float, but memory has them packed
            size = HALF.size
    if type.is_float or type.is_vector:
        first, registers = found.vectors, VECTOR_ARGUMENTS
        found.vectors = min(first + count, _REGISTERS)
    else:
        first, registers = align_up(found.integers, align // 8), INTEGER_ARGUMENTS
        found.integers = min(first + count, _REGISTERS)
    for piece in range(count):
        if first + count <= _REGISTERS:
            found.places.append((registers[first + piece], 0))
        else:
            found.push(size, 1 if piece else align)


class Aapcs64(Convention):
    integer_results = INTEGER_ARGUMENTS
    vector_results = VECTOR_ARGUMENTS
    clobbers = units.CALL_CLOBBERS
    callee_unit, callee_register = _CALLEE, units.NAMES[8][_CALLEE]
    stack_pointer = SP
    load = staticmethod(load_from)
    extend = staticmethod(extended)

    def assign(self, signature: Signature) -> Assignment:
        found = Assignment()
        while len(found.places) < len(signature.params):
            type, passing = signature.params[len(found.places)], signature.passing[len(found.places)]
            if passing.kind == "sret":
                found.places.append((_RESULT_POINTER, 0))
            elif passing.kind == "byval" and passing.pointee:
                found.push(passing.pointee.size, max(passing.align, passing.pointee.align, 8))
            else:
                _assign_group(found, type, passing)
        found.stack_size = align_up(found.stack_size, 8)
        return found

    def store(self, s: AArch64Selector, address: Address, value: Value, passing: Passing) -> None:
        if (address.slot.offset if address.slot else address.displacement) % 4:  # see `_assign_group`
            s.effect("str", 2, s.reg(value), address.part(0, 2))
            return
        if passing.kind != "byval" or not passing.pointee:
            store_to(s, address.part(0, value.type.size), value)
            return
        origin, done = Address(0, s.reg(value)), 0
        while done < passing.pointee.size:
            step = min(1 << (passing.pointee.size - done).bit_length() - 1, 16)
            piece, suffix = s.temp(VECTOR if step == 16 else GENERAL, max(step, 4)), SUFFIXES.get(step, "")
            s.effect(
                "str" + suffix,
                0,
                s.define("ldr" + suffix, 0, piece, origin.part(done, step)),
                address.part(done, step),
            )
            done += step

    def keep_low_bit(self, s: AArch64Selector, result: Virtual, source: Virtual) -> None:
        s.define("and", 4, result, source, 1)

    def take_address(self, s: AArch64Selector, result: Virtual, address: Address) -> None:
        s.define("slot", 8, result, address.slot, address.displacement)

    def save_unnamed(self, s: AArch64Selector, named: Assignment) -> Pinned:
        saved = []
        for bank, size, start, registers, used in (
            (GENERAL, 8, 0, INTEGER_ARGUMENTS, named.integers),
            (VECTOR, 16, _SAVED_INTEGERS, VECTOR_ARGUMENTS, named.vectors),
        ):
            for index in range(used, _REGISTERS):
                saved.append((s.temp(bank, size), registers[index]))
                s.effect(
                    "str",
                    size,
                    saved[-1][0],
                    Address(size, displacement=start + size * index, slot=s.save_area),
                )
        return saved


AAPCS64 = Aapcs64()
rule.update(AAPCS64.rules())


@rule(ops.VA_START)
def start_variadic(s: AArch64Selector, value: Value) -> None:
    """The list has the next stack argument, the top of each save area, and a negative offset from each top."""
    s.save_area = s.save_area or s.output.add_slot(_SAVE_AREA, 16)
    named, fields = AAPCS64.assign(s.function.signature), Address(0, s.reg(value.args[0]))
    pointers = (
        (incoming(named.stack_size, 0).slot, 0),
        (s.save_area, _SAVED_INTEGERS),
        (s.save_area, _SAVE_AREA),
    )
    for index, place in enumerate(pointers):
        s.effect("str", 8, s.define("slot", 8, s.temp(GENERAL, 8), *place), fields.part(8 * index, 8))
    s.effect("str", 4, s.integer(8 * (named.integers - _REGISTERS), 4), fields.part(24, 4))
    s.effect("str", 4, s.integer(16 * (named.vectors - _REGISTERS), 4), fields.part(28, 4))
