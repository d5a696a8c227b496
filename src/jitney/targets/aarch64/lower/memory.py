"""Rules for loads, stores, atomics, the stack and thread-locals.

An atomic access that orders anything is an acquire, a release or both. That is also enough for sequential
consistency, since a load-acquire never passes an earlier store-release.
"""

from __future__ import annotations

from jitney.codegen.code import Address, Demands
from jitney.codegen.rules import word_size
from jitney.ir import ops
from jitney.ir.flags import VOLATILE
from jitney.targets.aarch64.isa.registers import Name
from jitney.targets.aarch64.lower.operands import extended
from jitney.targets.aarch64.lower.selector import ALONE, rule
from jitney.targets.aarch64.lower.units import CALL_CLOBBERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.selector import AArch64Selector

SUFFIXES = {1: "b", 2: "h"}
_UNORDERED = ("", "unordered", "monotonic")


def load_from(s: AArch64Selector, result: Virtual, type: Type, address: Address) -> Virtual:
    return s.define("ldr" + SUFFIXES.get(type.size, ""), max(type.size, 4), result, address)


def store_to(s: AArch64Selector, address: Address, value: Value) -> None:
    type = value.type
    source = s.reg(value) if type.is_vector else s.reg_or_zero(value)
    s.effect("str" + SUFFIXES.get(type.size, ""), max(type.size, 4), source, address)


def _place(s: AArch64Selector, access: Value, size: int) -> Address:
    address = s.address(access.args[0], size)
    if access.flags & VOLATILE and not address.index:
        address.mode = ALONE
    return address


def _ordered(
    s: AArch64Selector, name: str, register: Virtual, pointer: Value, type: Type, defines: bool
) -> None:
    operands = (register, Address(type.size, s.reg(pointer)))
    s.emit(name + SUFFIXES.get(type.size, ""), max(type.size, 4), operands, (register,) if defines else ())


@rule(ops.LOAD)
def load(s: AArch64Selector, value: Value) -> None:
    type = value.type
    if value.aux.ordering in _UNORDERED or type.is_float:
        load_from(s, s.reg(value), type, _place(s, value, type.size))
        if value.aux.ordering not in _UNORDERED:
            s.effect("dmb", 0, Name("ish"))
    else:
        _ordered(s, "ldar", s.reg(value), value.args[0], type, True)


@rule(ops.STORE)
def store(s: AArch64Selector, value: Value) -> None:
    pointer, stored = value.args
    if stored.type not in s.plain_types:
        s.select_other(value)
    elif value.aux.ordering in _UNORDERED:
        store_to(s, _place(s, value, stored.type.size), stored)
    elif stored.type.is_float:
        s.effect("dmb", 0, Name("ish"))
        store_to(s, _place(s, value, stored.type.size), stored)
        s.effect("dmb", 0, Name("ish"))
    else:
        _ordered(s, "stlr", s.reg(stored), pointer, stored.type, False)


@rule(ops.FENCE)
def fence(s: AArch64Selector, value: Value) -> None:
    s.effect("dmb", 0, Name("ish"))


@rule(ops.ATOMIC_UPDATE)
def atomic_update(s: AArch64Selector, value: Value) -> None:
    size, (pointer, change) = word_size(value), value.args
    s.define(
        "atomic.update",
        (size, 8, size, 0, 0),
        s.reg(value),
        s.reg(pointer),
        s.reg(change),
        value.aux[0],
        value.type.size,
    )
    s.demand(Demands(early=True))


@rule(ops.COMPARE_EXCHANGE)
def compare_exchange(s: AArch64Selector, value: Value) -> None:
    size, (pointer, expected, new) = word_size(value), value.args
    operands = (s.reg(pointer), extended(s, expected, False), s.reg(new), value.type.size)
    s.define("compare.exchange", (size, 8, size, size, 0), s.reg(value), *operands)
    s.demand(Demands(early=True))


@rule(ops.ALLOCA)
def allocate(s: AArch64Selector, value: Value) -> None:
    s.output.needs_frame_pointer = True
    s.define("allocate", 8, s.reg(value), s.reg(value.args[0]))


@rule(ops.THREAD_ADDRESS)
def thread_address(s: AArch64Selector, value: Value) -> None:
    """Through a descriptor, which a static linker may relax."""
    s.output.has_calls = True
    s.effect("thread.address", 0, s.symbols.label(value.args[0]))
    s.demand(Demands((), [(s.reg(value), 0)], CALL_CLOBBERS, is_call=True))
