"""The IR that carries integers, floats and pointers between Python and a native function, either way."""

from __future__ import annotations

import sys

from jitney.engine.calls import records
from jitney.engine.calls.records import WORD
from jitney.engine.calls.signatures import CLOSED, OPEN, convention, integer_range, is_unsigned
from jitney.engine.calls.writer import Writer, int32, outside, word
from jitney.ir.attributes import UNALIGNED, Signature
from jitney.ir.module import Function, Module
from jitney.ir.types import DOUBLE, I1, I32, I64, PTR, VOID, integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from jitney.ir.types import Type
    from jitney.ir.values import Value

_FIRST_SLOT = records.CALL_SLOTS + WORD * records.FIRST_FREE_SLOT


def write_entry(signature: Signature, call_flags: int, ways: Sequence[str], behaviour: str) -> Module:
    """The entry that calls the address in the first free slot with the arguments in those after it."""
    write = Writer(Module("entry"), "entry", PTR, PTR)
    [call] = write.params
    arguments = [
        _argument(write, type, way, write.ptr_add(call, _FIRST_SLOT + WORD * (1 + position)))
        for position, (type, way) in enumerate(zip(signature.params, ways))
    ]
    if behaviour == OPEN:
        write.c("jitney.detach", VOID, call)
    elif behaviour == CLOSED:
        with write.when(_has_company(write)):
            write.c("jitney.detach", VOID, call)
    result = write.call(write.get(PTR, call, _FIRST_SLOT), arguments, signature, call_flags)
    if behaviour in (CLOSED, OPEN):
        write.c("jitney.attach", VOID, call)
    write.ret(_box(write, result, is_unsigned(result.type, signature.result_passing)))
    return write.module


def _has_company(write: Writer) -> Value:
    """Whether Python has another thread. Python code cannot start one while this one keeps the GIL."""
    state = write.c("PyThreadState_Get", PTR)
    before, after = write.get(I64, state, records.STATE_PREVIOUS), write.get(I64, state, records.STATE_NEXT)
    return write.is_set(write.or_(before, after))


def _argument(write: Writer, type: Type, way: str, slot: Value) -> Value:
    if way == "word":
        return write.load(PTR, slot) if type.is_ptr else _resize_float(write, write.load(DOUBLE, slot), type)
    if way == "bytes":
        data = write.ptr_add(write.load(PTR, slot), records.BYTES_DATA)
        return data if type.is_ptr else write.load(type, data, UNALIGNED)
    value = _integer(write, write.load(PTR, slot))
    if type.is_ptr:
        return write.inttoptr(value)
    if type.bits < 64:
        lowest, highest = integer_range(type)
        with write.when(write.icmp("ugt", write.sub(value, lowest), highest - lowest), rarely=True):
            write.fail(records.DECLINED)
    return write.trunc(value, type)


def _integer(write: Writer, number: Value) -> Value:
    """The value of an int. One of a single digit is read in place, as CPython's own headers do."""
    tag = write.get(I64, number, records.INT_TAG)
    if sys.version_info >= (3, 12):
        is_small, sign = write.icmp("ult", tag, 16), write.sub(word(1), write.and_(tag, 3))
    else:
        is_small, sign = write.icmp("ult", write.add(tag, 1), 3), tag
    done = write.label(I64)
    with write.when(write.not_(is_small), rarely=True):
        write.goto(done, write.c("jitney.int", I64, number))
    digit = write.get(integer(8 * sys.int_info.sizeof_digit), number, records.INT_DIGITS)
    write.goto(done, write.mul(sign, write.zext(digit, I64)))
    return write.place(done)[0]


def _resize_float(write: Writer, value: Value, type: Type) -> Value:
    return write.fptrunc(value, type) if type.bits < value.type.bits else write.fpext(value, type)


def _box(write: Writer, value: Value, unsigned: bool) -> Value:
    type = value.type
    if type is VOID:
        return write.c("Py_NewRef", PTR, outside(write.module, "_Py_NoneStruct"))
    if type.is_float:
        return write.c("PyFloat_FromDouble", PTR, _resize_float(write, value, DOUBLE))
    if type.is_ptr:
        return write.c("PyLong_FromVoidPtr", PTR, value)
    if type.bits > 64:
        memory = write.scratch(type.size)
        write.store(memory, write.resize(value, integer(8 * type.size), not unsigned))
        return write.c("_PyLong_FromByteArray", PTR, memory, word(type.size), int32(1), int32(not unsigned))
    maker = "PyBool_FromLong" if type is I1 else "PyLong_FromUnsignedLong" if unsigned else "PyLong_FromLong"
    return write.c(maker, PTR, write.resize(value, I64, not unsigned))


def stored_size(type: Type) -> int:
    """The bytes that a value takes among a callback's arguments. Floats go as doubles."""
    return max(type.size, WORD) if type.is_int else WORD


def write_callback(function: Function) -> Module:
    """A function that stores its arguments after room for its result, and calls `jitney.action`."""
    module, signature = Module("callback"), function.signature
    module.add(Function(module, "callback", signature)).flags = convention(function)
    write = Writer(module, "callback", signature.result)
    result = signature.result
    memory = write.scratch(sum(map(stored_size, signature.params)) + stored_size(result))
    offset = stored_size(result)
    for value, passing in zip(write.params, signature.passing):
        type = value.type
        if type.is_float:
            value = _resize_float(write, value, DOUBLE)
        elif type.is_int:
            value = write.resize(value, integer(8 * stored_size(type)), not is_unsigned(type, passing))
        write.store(write.ptr_add(memory, offset), value, UNALIGNED)
        offset += stored_size(type)
    for offset in range(0, stored_size(result), WORD):  # the result, if the action fails with nobody to tell
        write.put(memory, offset, 0)
    status = write.c("jitney.python", I32, outside(module, "jitney.action"), memory)
    with write.when(write.is_set(status), rarely=True):
        write.fail(records.HELD)
    if result is VOID:
        write.ret()
    elif result.is_float:
        write.ret(_resize_float(write, write.load(DOUBLE, memory), result))
    else:
        write.ret(write.load(result, memory))
    return module
