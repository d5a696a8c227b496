"""The C calling convention of this machine, as far as `ctypes` can be made to follow it.

Every call is made through one prototype: all the integer argument registers, then all the float ones, then
words for the stack. The interpreter deals the real arguments out among those itself, so variadic calls,
`byval` and `long double` need nothing from `ctypes`. The same dealing builds the `va_list` of an interpreted
function. Calls that do not fit this prototype are left to `guarded.py`.
"""

from __future__ import annotations

import ctypes
import struct
from ctypes import c_double, c_uint64

from jitney import libc, targets
from jitney.engine.calls.values import unpack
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

_RULES = targets.part(targets.host_architecture(), "arguments")
LIST_SIZE: int = _RULES.LIST_SIZE
_INTEGER_REGISTERS: int = _RULES.INTEGER_REGISTERS
_FLOAT_REGISTERS: int = _RULES.FLOAT_REGISTERS
_REGISTER_TYPES = (c_uint64,) * _INTEGER_REGISTERS + (c_double,) * _FLOAT_REGISTERS
_MOST_STACK_WORDS = 1000  # ctypes takes no more arguments than about this

# The registers are laid out as a variadic function saves them, and the stack follows.
_FLOATS_START = 8 * _INTEGER_REGISTERS
_STACK_START = _FLOATS_START + 16 * _FLOAT_REGISTERS


_errno_address = libc.AnyFunction(libc.address_of(libc.quick["__errno_location"]))


class KeptErrno:
    """The program's `errno` is the real one, which importing and compiling would change."""

    def __enter__(self) -> None:
        self._errno = ctypes.c_int.from_address(_errno_address())
        self._saved = self._errno.value

    def __exit__(self, *error: object) -> None:
        self._errno.value = self._saved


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
            start = align_up(self.integer, size) if _RULES.ALIGNS_PAIRS else self.integer
            if start + size <= _FLOATS_START:
                self.integer = start + size
                return start
            self._use_up(type)
        elif type is not X86_FP80 and self.float < _STACK_START:
            self.float += 16
            return self.float - 16
        return self.on_stack(type.size, type.align)

    def _has_room(self, type: Type) -> bool:
        trial = _Places()
        trial.integer, trial.float = self.integer, self.float
        return all(trial.take(scalar) < _STACK_START for _, scalar in _scalars(type))

    def _use_up(self, scalar: Type) -> None:
        """Note that an argument found too few registers of this scalar's kind."""
        if _RULES.KEEPS_ORDER and _is_integer(scalar):
            self.integer = _FLOATS_START
        elif _RULES.KEEPS_ORDER:
            self.float = _STACK_START

    def pieces(self, type: Type, passing: Passing) -> list[tuple[int, int, int]]:
        """For each piece of the next argument: its offset in the argument, its size, and its place."""
        if passing.kind == "byval" and passing.pointee is not None:
            return [(0, passing.pointee.size, self.on_stack(passing.pointee.size, passing.align))]
        if passing.kind == "sret" and _RULES.HAS_RESULT_REGISTER:
            raise refusal("pass a result's address to or from native code on this machine")
        if type.is_array and _RULES.KEEPS_ARRAYS_WHOLE and not self._has_room(type):
            self._use_up(next(_scalars(type))[1])
            return [(0, type.size, self.on_stack(type.size, type.align))]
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
    """Refuse what does not fit the part of a register that `ctypes` passes."""
    if signature.result.is_aggregate or signature.result.size > 8:
        raise refusal(f"return {signature.result} to native code")
    for parameter in signature.params:
        for _, scalar in _scalars(parameter):
            if not _is_integer(scalar) and scalar is not X86_FP80 and scalar.size > 8:
                raise refusal(f"take {scalar} from native code")


def _prototype(result: Type, stack_words: int) -> Any:
    c_result = c_double if result.is_float or result.is_vector else c_uint64
    return ctypes.CFUNCTYPE(c_result, *_REGISTER_TYPES, *(c_uint64,) * stack_words)


def call(address: int, signature: Signature, args: Sequence[Any]) -> Any:
    """If `ctypes` cannot make this call, it is refused before anything has run."""
    _check_registers(signature)
    block, _ = _deal(signature, args)
    words = (len(block) - _STACK_START) // 8
    if words > _MOST_STACK_WORDS:
        raise refusal(f"pass more than {8 * _MOST_STACK_WORDS} bytes of arguments to native code")
    result = signature.result
    returned = _prototype(result, words)(memory.checked(address))(*struct.unpack(_layout(words), block))
    if result is VOID:
        return None
    return unpack(struct.pack("<Q" if _is_integer(result) else "<d", returned), result)


def _layout(stack_words: int) -> str:
    return f"<{_INTEGER_REGISTERS}Q{'d8x' * _FLOAT_REGISTERS}{stack_words}Q"


def callback(signature: Signature, run: Callable[[Callable[[memory.Stack], list[Any]]], Any]) -> Any:
    """A C function. It calls `run` with a way to get the arguments, and returns the bits that that gives."""
    places = _Places()
    plan, obstacle = [], None
    try:
        _check_registers(signature)
        if signature.fixed is not None:
            raise refusal("let native code call a variadic function")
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
            args.append(stack.push(bytes(data), 16) if byval else unpack(data, type))
        return args

    def enter(*registers: Any) -> Any:
        bits = run(lambda stack: arguments(struct.pack(_layout(words), *registers), stack))
        if bits is None or _is_integer(result):
            is_extended = bits and signature.result_passing.kind == "signext"
            return signed(bits, result.bits) if is_extended else bits or 0
        return struct.unpack("<d", memory.encode(bits, result).ljust(8, b"\0"))[0]

    return _prototype(result, words)(enter)


def argument_list(signature: Signature, args: Sequence[Any], stack: memory.Stack, fixed: int) -> bytes:
    """The `va_list` for this call, with what it points to put on the stack."""
    block, named = _deal(signature, args, fixed)
    start = stack.allocate(len(block) + 64, 64) + -_STACK_START % 64
    memory.write(start, bytes(block))
    return _pack_list(start, named)


def _pack_list(start: int, places: _Places) -> bytes:
    packed: bytes = _RULES.pack_list(start, places.integer, places.float, start + places.stack)
    return packed


def next_argument(address: int, type: Type) -> Any:
    """What the `va_arg` instruction does."""
    if type.is_aggregate:
        raise refusal(f"take {type} with va_arg")
    places = _Places()
    start, places.integer, places.float, stack = _RULES.unpack_list(memory.read(address, LIST_SIZE))
    places.stack = stack - start
    place = places.take(type)
    memory.write(address, _pack_list(start, places))
    return memory.load(start + place, type)
