"""The instructions that touch memory or may fail, each as a function of its operands.

`EFFECTS` maps an opcode to a function that takes the instruction, the running thread and the operands.
"""

from __future__ import annotations

import ctypes
import threading

from jitney.engine.interpreter import memory, native
from jitney.engine.interpreter.faults import Fault, refusal
from jitney.engine.interpreter.pure import is_poison
from jitney.ir import ops
from jitney.ir.attributes import Signature
from jitney.ir.evaluate import evaluate
from jitney.ir.types import I1, I32, I64, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, NoReturn

    from jitney.engine.interpreter.machine import Thread
    from jitney.ir.values import Value

_atomic = threading.RLock()
_UPDATES = {**ops.PLAIN_UPDATES, "nand": ops.AND}
_OTHER_UPDATES: dict[str, Callable[[int, int], int]] = {
    "xchg": lambda old, operand: operand,
    "uinc_wrap": lambda old, operand: 0 if old >= operand else old + 1,
    "udec_wrap": lambda old, operand: operand if old == 0 or old > operand else old - 1,
    "usub_cond": lambda old, operand: old - operand if old >= operand else old,
}
_CHECKED = {
    ops.CHECKED_ADD: (ops.ADD, ops.SADD_OVERFLOWS),
    ops.CHECKED_SUB: (ops.SUB, ops.SSUB_OVERFLOWS),
    ops.CHECKED_MUL: (ops.MUL, ops.SMUL_OVERFLOWS),
}


def decided(bits: Any) -> Any:
    """A value that the course of the program depends on."""
    if is_poison(bits):
        raise Fault("this depends on poison: an earlier operation overflowed or broke another promise")
    return bits


def _store(value: Value, thread: Thread, address: int, bits: Any) -> None:
    if value.aux.ordering:
        with _atomic:
            memory.store(address, bits, value.args[1].type)
    else:
        memory.store(address, bits, value.args[1].type)


def _lane_addresses(address: Any, mask: Sequence[int], size: int) -> list[int]:
    if isinstance(address, tuple):
        return list(address)
    return [address + lane * size for lane in range(len(mask))]


def _masked_load(value: Value, thread: Thread, address: Any, mask: Sequence[int], others: Any) -> Any:
    lane = value.type.lane
    lanes = zip(_lane_addresses(address, decided(mask), lane.size), mask, others)
    return tuple([memory.load(place, lane) if chosen else other for place, chosen, other in lanes])


def _masked_store(value: Value, thread: Thread, address: Any, lanes: Any, mask: Sequence[int]) -> None:
    lane = value.args[1].type.lane
    for place, chosen, bits in zip(_lane_addresses(address, decided(mask), lane.size), mask, lanes):
        if chosen:
            memory.store(place, bits, lane)


def _copy(value: Value, thread: Thread, destination: int, source: int, size: int) -> None:
    if decided(size):
        ctypes.memmove(memory.checked(destination), memory.checked(source), size)


def _fill(value: Value, thread: Thread, destination: int, byte: int, size: int) -> None:
    if decided(size):
        ctypes.memset(memory.checked(destination), byte or 0, size)


def _atomic_update(value: Value, thread: Thread, address: int, bits: int) -> Any:
    kind, type = value.aux[0], value.type
    with _atomic:
        old = memory.load(address, type)
        operands = old, bits or 0
        new = (
            evaluate(_UPDATES[kind], type, (type, type), operands)
            if kind in _UPDATES
            else _OTHER_UPDATES[kind](*operands)
        )
        memory.store(address, new ^ type.mask if kind == "nand" else new, type)
    return old


def _compare_exchange(value: Value, thread: Thread, address: int, expected: int, new: int) -> Any:
    with _atomic:
        old = memory.load(address, value.type)
        if old == expected:
            memory.store(address, new, value.type)
    return old


def _restore_stack(value: Value, thread: Thread, top: int) -> None:
    thread.stack.top = top


def _assembly(value: Value, thread: Thread, *args: Any) -> Any:
    """An empty template is only a barrier. It gives back the inputs that are tied to its outputs."""
    constraints = value.aux.constraints.split(",")
    inputs = [text for text in constraints if text[:1] not in ("=", "~") or text.startswith("=*")]
    tied = dict(zip(inputs, args))
    numbers = [str(number) for number, text in enumerate(constraints) if text[:1] == "=" and "*" not in text]
    if value.aux.template.strip() or not all(number in tied for number in numbers):
        raise refusal("run inline assembly")
    results = tuple([tied[number] for number in numbers])
    return results[0] if len(results) == 1 else results


def _intrinsic(value: Value, thread: Thread, *args: Any) -> None:
    if value.aux in ("llvm.trap", "llvm.debugtrap"):
        raise Fault(f"the program called {value.aux}")
    if not value.aux.startswith("llvm.prefetch"):
        raise refusal(f"run @{value.aux}")


def _unreachable(value: Value, thread: Thread) -> None:
    raise Fault("the program reached 'unreachable'")


# Managed operations


def _fail(value: Value, thread: Thread, handler: int, *args: Any) -> NoReturn:
    types = [arg.type for arg in value.args[ops.HANDLER_POSITION[value.op] + 1 :]]
    types += [I64] * (len(args) - len(types))
    thread.call_address(handler, Signature(VOID, types), args)
    raise Fault(f"the handler of {value.op} returned")


def _check(value: Value, thread: Thread, holds: int, *failure: Any) -> None:
    if not decided(holds):
        _fail(value, thread, *failure)


def _checked_arithmetic(value: Value, thread: Thread, left: int, right: int, *failure: Any) -> Any:
    op, test = _CHECKED[value.op]
    types, operands = (value.type, value.type), decided((left, right))
    if evaluate(test, I1, types, operands):
        _fail(value, thread, *failure)
    return evaluate(op, value.type, types, operands)


def _checked_index(value: Value, thread: Thread, index: int, length: int, *failure: Any) -> Any:
    wrapped = evaluate(ops.WRAP_INDEX, I64, (I64, I64), decided((index, length)))
    if wrapped >= length:
        _fail(value, thread, *failure, index, length)
    return wrapped


def _poll(value: Value, thread: Thread, flag: int, handler: int, *args: Any) -> int:
    if not memory.load(flag, I32):
        return 0
    signature = Signature(I32, [arg.type for arg in value.args[2:]])
    return int(bool(thread.call_address(handler, signature, args)))


EFFECTS: dict[ops.Op, Callable[..., Any]] = {
    ops.ALLOCA: lambda value, thread, size: thread.stack.allocate(decided(size), value.aux),
    ops.LOAD: lambda value, thread, address: memory.load(address, value.type),
    ops.STORE: _store,
    ops.MASKED_LOAD: _masked_load,
    ops.GATHER: _masked_load,
    ops.MASKED_STORE: _masked_store,
    ops.SCATTER: _masked_store,
    ops.MEMCPY: _copy,
    ops.MEMMOVE: _copy,
    ops.MEMSET: _fill,
    ops.ATOMIC_UPDATE: _atomic_update,
    ops.COMPARE_EXCHANGE: _compare_exchange,
    ops.FENCE: lambda value, thread: None,
    ops.THREAD_ADDRESS: lambda value, thread, _: thread.host.address(value.args[0], value.block.function),
    ops.STACK_SAVE: lambda value, thread: thread.stack.top,
    ops.STACK_RESTORE: _restore_stack,
    ops.VA_START: lambda value, thread, address: memory.write(address, thread.frames[-1].argument_list),
    ops.VA_COPY: lambda value, thread, to, source: memory.write(to, memory.read(source, native.LIST_SIZE)),
    ops.VA_ARG: lambda value, thread, address: native.next_argument(address, value.type),
    ops.ASM: _assembly,
    ops.INTRINSIC: _intrinsic,
    ops.LANDING_PAD: lambda value, thread, *types: thread.landing,
    ops.TYPE_ID: lambda value, thread, type: thread.interpreter.type_number(type),
    ops.UNREACHABLE: _unreachable,
    ops.CHECK: _check,
    **dict.fromkeys(_CHECKED, _checked_arithmetic),
    ops.CHECKED_INDEX: _checked_index,
    ops.POLL: _poll,
    ops.THROW: _fail,
}
