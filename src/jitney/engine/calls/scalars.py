"""The IR that carries integers, floats and pointers between Python and a native function, either way."""

from __future__ import annotations

from jitney.engine.calls import records
from jitney.engine.calls.records import WORD
from jitney.engine.calls.writer import Writer, int32, outside, word
from jitney.errors import CompileError
from jitney.ir.attributes import PLAIN, UNALIGNED, Signature
from jitney.ir.module import Function, Module
from jitney.ir.types import DOUBLE, I1, I32, I64, PTR, VOID, integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from jitney.ir.attributes import Passing
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_FIRST_SLOT = records.CALL_SLOTS + WORD * records.FIRST_FREE_SLOT


def check_signature(function: Function) -> None:
    signature = function.signature
    for type in (signature.result, *signature.params):
        if not (type.is_int or type.is_float or type.is_ptr or type is VOID):
            raise function.module.error(
                CompileError,
                function.where,
                f"@{function.name} passes {type}, which has no Python counterpart",
                "pass it through a pointer",
            )


def signature_key(signature: Signature) -> object:
    passing = [(how.kind, how.pointee, how.align) for how in (signature.result_passing, *signature.passing)]
    return signature.result, signature.params, signature.fixed, *passing


def integer_range(type: Type) -> tuple[int, int]:
    return -(1 << type.bits - 1), type.mask


def is_unsigned(type: Type, passing: Passing) -> bool:
    return type is I1 or type.is_ptr or passing.kind == "zeroext"


def write_entry(signature: Signature, types: Sequence[Type], ways: Sequence[str], keep_gil: bool) -> Module:
    """The entry that calls the address in the first free slot with the arguments in those after it."""
    write = Writer(Module("entry"), "entry", PTR, PTR)
    [call] = write.params
    arguments = [
        _argument(write, type, way, write.ptr_add(call, _FIRST_SLOT + WORD * (1 + position)))
        for position, (type, way) in enumerate(zip(types, ways))
    ]
    if not keep_gil:
        write.c("jitney.detach", VOID, call)
    passing = signature.passing + (PLAIN,) * (len(types) - len(signature.passing))
    whole = Signature(signature.result, types, signature.fixed, passing, signature.result_passing)
    result = write.call(write.get(PTR, call, _FIRST_SLOT), arguments, whole)
    if not keep_gil:
        write.c("jitney.attach", VOID, call)
    write.ret(_box(write, result, is_unsigned(result.type, signature.result_passing)))
    return write.module


def _argument(write: Writer, type: Type, way: str, slot: Value) -> Value:
    if way == "word":
        return write.load(PTR, slot) if type.is_ptr else _resize_float(write, write.load(DOUBLE, slot), type)
    if way == "bytes":
        data = write.ptr_add(write.load(PTR, slot), records.BYTES_DATA)
        return data if type.is_ptr else write.load(type, data, UNALIGNED)
    value = write.c("jitney.int", I64, write.load(PTR, slot))
    if type.is_ptr:
        return write.inttoptr(value)
    if type.bits < 64:
        lowest, highest = integer_range(type)
        with write.when(write.icmp("ugt", write.sub(value, lowest), highest - lowest), rarely=True):
            write.fail(records.DECLINED)
    return write.trunc(value, type)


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


def write_callback(signature: Signature) -> Module:
    """A function that stores its arguments after room for its result, and calls `jitney.action`."""
    module = Module("callback")
    module.add(Function(module, "callback", signature))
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
