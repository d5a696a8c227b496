"""Rules for loads, stores, atomics, the stack and thread-locals."""

from __future__ import annotations

from jitney.codegen.code import Address, Demands
from jitney.ir import ops
from jitney.ir.flags import VOLATILE
from jitney.ir.types import X86_FP80
from jitney.mc.operands import Expression
from jitney.targets.x86_64.isa.registers import RSP
from jitney.targets.x86_64.lower.floats import suffix
from jitney.targets.x86_64.lower.selector import rule
from jitney.targets.x86_64.lower.units import CALL_CLOBBERS, RAX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.selector import X86Selector

_UPDATES = {ops.ADD: "add", ops.SUB: "sub", ops.AND: "and", ops.OR: "or", ops.XOR: "xor"}


def _move_name(s: X86Selector, type: Type) -> str:
    if type.is_vector:
        return s.v + "movups"
    return f"{s.v}mov{suffix(type)}" if type.is_float else "mov"


def load_from(s: X86Selector, result: Virtual, type: Type, address: Address) -> Virtual:
    if type is X86_FP80:
        return s.define("x87.move", 0, result, address.part(0, type.store_size))
    if type.size < 4:
        return s.define("movzx", 4, result, address)
    return s.define(_move_name(s, type), type.size, result, address)


def store_to(s: X86Selector, address: Address, value: Value) -> None:
    type = value.type
    if type is X86_FP80:
        s.effect("x87.move", 0, address.part(0, type.store_size), s.reg(value))
        return
    number = s.immediate(value) if type in s.plain_types else None
    if type.is_float and value.op is ops.CONST and value.aux < 1 << 31:
        number = value.aux
    if number is None:
        s.effect(_move_name(s, type), type.size, address, s.reg(value))
    else:
        s.effect("mov", type.size, address, number)


@rule(ops.LOAD)
def load(s: X86Selector, value: Value) -> None:
    load_from(s, s.reg(value), value.type, s.address(value.args[0], value.type.size))


@rule(ops.STORE)
def store(s: X86Selector, value: Value) -> None:
    pointer, stored = value.args
    if stored.type not in s.plain_types:
        s.select_other(value)
        return
    size = stored.type.size
    address = s.address(pointer, size)
    if stored.op in _UPDATES and len(stored.users) == 1 and not value.flags & VOLATILE:
        for old, change in (stored.args, stored.args[::-1])[: 1 + stored.op.commutes]:
            if old.op is ops.LOAD and old.args[0] is pointer and s.can_fold_load(old):
                number = s.immediate(change)
                s.effect(_UPDATES[stored.op], size, address, s.reg(change) if number is None else number)
                return
    store_to(s, address, stored)
    if value.aux.ordering == "seq_cst":
        _full_barrier(s)


def _full_barrier(s: X86Selector) -> None:
    """A locked update that changes nothing orders memory as mfence does, and faster."""
    s.effect("lock or", 4, Address(4, RSP, displacement=-64), 0)


@rule(ops.FENCE)
def fence(s: X86Selector, value: Value) -> None:
    if value.aux == "seq_cst":
        _full_barrier(s)


@rule(ops.ATOMIC_UPDATE)
def atomic_update(s: X86Selector, value: Value) -> None:
    operation, size = value.aux[0], value.type.size
    address, change = s.address(value.args[0], size), s.reg(value.args[1])
    if operation != "xchg" and not value.users:
        s.effect("lock " + operation, size, address, change)
        return
    if operation == "sub":
        change = s.update("neg", max(size, 4), s.temp_for(value.type), change)
    result = s.reg(value)
    s.emit("xchg" if operation == "xchg" else "lock xadd", size, (address, result), (result,)).tied = change


@rule(ops.COMPARE_EXCHANGE)
def compare_exchange(s: X86Selector, value: Value) -> None:
    pointer, expected, new = value.args
    s.effect("lock cmpxchg", value.type.size, s.address(pointer, value.type.size), s.reg(new))
    s.demand(Demands([(s.reg(expected), RAX)], [(s.reg(value), RAX)]))


@rule(ops.ALLOCA)
def allocate(s: X86Selector, value: Value) -> None:
    s.output.needs_frame_pointer = True
    s.update("allocate", 8, s.reg(value), s.reg(value.args[0]))


@rule(ops.THREAD_ADDRESS)
def thread_address(s: X86Selector, value: Value) -> None:
    """The general-dynamic model, which a static linker may relax."""
    s.output.has_calls = True
    s.effect("thread.address", 0, Address(0, symbol=Expression(s.symbols.label(value.args[0]), 0, "TLSGD")))
    s.demand(Demands((), [(s.reg(value), RAX)], CALL_CLOBBERS, is_call=True))
