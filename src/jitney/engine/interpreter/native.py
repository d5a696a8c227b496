"""The C calling convention of this machine, as far as `ctypes` can be made to follow it.

Every call is made through one prototype: all the integer argument registers, then all the float ones, then
words for the stack. The interpreter deals the real arguments out among those itself, so variadic calls,
`byval` and `long double` need nothing from `ctypes`. The same dealing builds the `va_list` of an interpreted
function.
"""

from __future__ import annotations

import ctypes
import os
import struct
from ctypes import c_double, c_uint64

from jitney.engine.interpreter import memory
from jitney.engine.interpreter.faults import refusal
from jitney.errors import CompileError
from jitney.ir.types import VOID, X86_FP80, align_up
from jitney.ir.values import signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from jitney.ir.attributes import Passing, Signature
    from jitney.ir.types import Type

_IS_X86 = os.uname().machine == "x86_64"
_INTEGER_REGISTERS, _FLOAT_REGISTERS = 6 if _IS_X86 else 8, 8
_REGISTER_TYPES = (c_uint64,) * _INTEGER_REGISTERS + (c_double,) * _FLOAT_REGISTERS
_MOST_STACK_WORDS = 1000  # ctypes takes no more arguments than about this

# The registers are laid out as a variadic function saves them, and the stack follows.
_FLOATS_START = 8 * _INTEGER_REGISTERS
_STACK_START = _FLOATS_START + 16 * _FLOAT_REGISTERS


def _scalars(type: Type, offset: int = 0) -> Iterator[tuple[int, Type]]:
    if type.is_aggregate:
        for index in range(type.count):
            yield from _scalars(type.member(index), offset + type.offset_of(index))
    elif type is not VOID:
        yield offset, type


def _is_integer(type: Type) -> bool:
    return type.is_int or type.is_ptr


class _Places:
    """Deals out registers and stack, as offsets into one block of bytes."""

    __slots__ = ("integer", "float", "stack")

    def __init__(self) -> None:
        self.integer, self.float, self.stack = 0, _FLOATS_START, _STACK_START

    def on_stack(self, size: int, align: int) -> int:
        start = _STACK_START + align_up(self.stack - _STACK_START, max(align, 8))
        self.stack = start + align_up(size, 8)
        return start

    def take(self, type: Type) -> int:
        """The place of the next scalar."""
        if type.size > 16 or (type.is_vector and type.size < 8):
            raise refusal(f"pass {type} by the C calling convention")
        if _is_integer(type):
            size = align_up(type.size, 8)
            start = self.integer if _IS_X86 else align_up(self.integer, size)
            if start + size <= _FLOATS_START:
                self.integer = start + size
                return start
        elif type is not X86_FP80 and self.float < _STACK_START:
            self.float += 16
            return self.float - 16
        return self.on_stack(type.size, type.align)

    def pieces(self, type: Type, passing: Passing) -> list[tuple[int, int, int]]:
        """For each piece of the next argument: its offset in the argument, its size, and its place."""
        if passing.kind == "byval" and passing.pointee is not None:
            return [(0, passing.pointee.size, self.on_stack(passing.pointee.size, passing.align))]
        if passing.kind == "sret" and not _IS_X86:
            raise refusal("pass a result's address to native code on this machine")
        return [(offset, scalar.store_size, self.take(scalar)) for offset, scalar in _scalars(type)]


def _deal(signature: Signature, args: Sequence[Any], fixed: int = 0) -> tuple[bytearray, _Places]:
    """The block of registers and stack for a call, and what was dealt when the named arguments ran out."""
    block = bytearray(_STACK_START)
    places, named = _Places(), _Places()
    for index, (type, passing, bits) in enumerate(zip(signature.params, signature.passing, args)):
        if passing.kind == "byval" and passing.pointee is not None:
            data = memory.read(bits, passing.pointee.size)
        else:
            data = memory.encode(bits, type)
        for offset, size, place in places.pieces(type, passing):
            block += bytes(places.stack - len(block))
            block[place : place + size] = data[offset : offset + size]
            if passing.kind == "signext" and size < 8:
                struct.pack_into("<q", block, place, signed(bits or 0, type.bits))
        if index < fixed:
            named.pieces(type, passing)
    return block, named


def _check_registers(signature: Signature) -> None:
    for member in (signature.result, *signature.params):
        for _, scalar in _scalars(member):
            if not _is_integer(scalar) and scalar is not X86_FP80 and scalar.size > 8:
                raise refusal(f"pass {scalar} to or from native code")


class _LongDouble(ctypes.c_longdouble):
    """ctypes hands back a subclass as it is, where it would round its own class to a Python float."""


_result_types: dict[Type, tuple[Any, list[tuple[int, int]]]] = {}


def _result_type(type: Type) -> tuple[Any, list[tuple[int, int]]]:
    """A C type that comes back in the same registers, and the offset and size of each word in `type`."""
    if type is X86_FP80:
        return _LongDouble, [(0, 8), (8, 2)]
    fields: list[tuple[str, Any]] = []
    words = []
    for offset, scalar in _scalars(type):
        for start in range(0, scalar.store_size, 8):
            fields.append((f"word{len(fields)}", c_uint64 if _is_integer(scalar) else c_double))
            words.append((offset + start, min(scalar.store_size - start, 8)))
        if len(fields) > 2 or scalar is X86_FP80:
            raise refusal(f"take {type} from native code")

    class Result(ctypes.Structure):
        _fields_ = fields

    return Result if fields else None, words


def call(address: int, signature: Signature, args: Sequence[Any]) -> Any:
    _check_registers(signature)
    block, _ = _deal(signature, args)
    words = (len(block) - _STACK_START) // 8
    if words > _MOST_STACK_WORDS:
        raise refusal(f"pass more than {8 * _MOST_STACK_WORDS} bytes of arguments to native code")
    result = signature.result
    if result not in _result_types:
        _result_types[result] = _result_type(result)
    c_type, places = _result_types[result]
    function = ctypes.CFUNCTYPE(c_type, *_REGISTER_TYPES, *(c_uint64,) * words)(memory.checked(address))
    returned = function(*struct.unpack(_layout(words), block))
    if result is VOID:
        return None
    data = bytearray(result.size)
    for index, (offset, size) in enumerate(places):
        data[offset : offset + size] = bytes(returned)[8 * index : 8 * index + size]
    return memory.decode(bytes(data[: result.store_size]), result)


def _layout(stack_words: int) -> str:
    return f"<{_INTEGER_REGISTERS}Q{'d8x' * _FLOAT_REGISTERS}{stack_words}Q"


def _check_callable(signature: Signature) -> None:
    """Refuse a function that `callback` cannot let native code call."""
    _check_registers(signature)
    if signature.fixed is not None or signature.result.is_aggregate or signature.result.size > 8:
        raise refusal("let native code call a function that is variadic or has a wide result")


def callback(signature: Signature, run: Callable[[Callable[[memory.Stack], list[Any]]], Any]) -> Any:
    """A C function. It calls `run` with a way to get the arguments, and returns the bits that that gives."""
    places = _Places()
    plan, obstacle = [], None
    try:
        _check_callable(signature)
        plan = [places.pieces(type, passing) for type, passing in zip(signature.params, signature.passing)]
    except CompileError as error:
        obstacle = error  # the address is still good for interpreted code to call
    words = min((places.stack - _STACK_START) // 8, _MOST_STACK_WORDS)
    result = signature.result

    def arguments(block: bytes, stack: memory.Stack) -> list[Any]:
        if obstacle is not None:
            raise obstacle
        args = []
        for type, passing, pieces in zip(signature.params, signature.passing, plan):
            data = bytearray(type.store_size)
            for offset, size, place in pieces:
                data[offset : offset + size] = block[place : place + size]
            byval = passing.kind == "byval"
            args.append(stack.push(bytes(data), 16) if byval else memory.decode(bytes(data), type))
        return args

    def enter(*registers: Any) -> Any:
        bits = run(lambda stack: arguments(struct.pack(_layout(words), *registers), stack))
        if bits is None or _is_integer(result):
            return (
                signed(bits, result.bits)
                if bits and signature.result_passing.kind == "signext"
                else bits or 0
            )
        return struct.unpack("<d", memory.encode(bits, result).ljust(8, b"\0"))[0]

    c_result = c_double if result.is_float or result.is_vector else c_uint64
    return ctypes.CFUNCTYPE(c_result, *_REGISTER_TYPES, *(c_uint64,) * words)(enter)


# A va_list holds how far it has read in the saved registers, their address, and the next place on the stack.
_X86_LIST, _ARM_LIST = struct.Struct("<IIQQ"), struct.Struct("<QQQii")
LIST_BYTES = _X86_LIST.size if _IS_X86 else _ARM_LIST.size


def argument_list(signature: Signature, args: Sequence[Any], stack: memory.Stack, fixed: int) -> bytes:
    """The `va_list` for this call, with what it points to put on the stack."""
    block, named = _deal(signature, args, fixed)
    start = stack.allocate(len(block) + 64, 64) + -_STACK_START % 64
    memory.write(start, bytes(block))
    return _pack_list(start, named)


def _pack_list(start: int, places: _Places) -> bytes:
    if _IS_X86:
        return _X86_LIST.pack(places.integer, places.float, start + places.stack, start)
    tops = (start + _FLOATS_START, start + _STACK_START)
    return _ARM_LIST.pack(
        start + places.stack, *tops, places.integer - _FLOATS_START, places.float - _STACK_START
    )


def next_argument(address: int, type: Type) -> Any:
    """What the `va_arg` instruction does."""
    places = _Places()
    if _IS_X86:
        places.integer, places.float, stack, start = _X86_LIST.unpack(memory.read(address, LIST_BYTES))
    else:
        stack, top, _, integers, floats = _ARM_LIST.unpack(memory.read(address, LIST_BYTES))
        start, places.integer, places.float = (
            top - _FLOATS_START,
            integers + _FLOATS_START,
            floats + _STACK_START,
        )
    if type.is_aggregate:
        raise refusal(f"take {type} with va_arg")
    places.stack = stack - start
    place = places.take(type)
    memory.write(address, _pack_list(start, places))
    return memory.load(start + place, type)
