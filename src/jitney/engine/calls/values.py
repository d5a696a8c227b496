"""Generic values: Python objects for IR values of any type.

Integers and pointers are `int`, `i1` is `bool`, floats are `float`, arrays of `i8` are `bytes`, and other
aggregates and vectors are tuples. Between those and memory stand *bits*, the form that constants have in the
IR: unsigned integers, and tuples of them.
"""

from __future__ import annotations

from jitney.engine.calls.pointers import is_function
from jitney.engine.calls.signatures import as_float, as_integer, call_signature, is_address
from jitney.errors import Error
from jitney.ir.floats import bits_to_float, float_bits
from jitney.ir.types import DOUBLE, I1, I8, VOID
from jitney.ir.values import signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.engine.calls.pointers import Pointers
    from jitney.ir.attributes import Passing, Signature
    from jitney.ir.module import Function
    from jitney.ir.types import Type


def to_bits(value: Any, type: Type, pointers: Pointers | None = None) -> Any:
    """Only with `pointers` may a buffer stand for a pointer: something must keep it in place."""
    if type.is_aggregate or type.is_vector:
        if not hasattr(value, "__len__") or len(value) != type.count:
            raise TypeError(f"expected {type.count} values for {type}, not {value!r:.60}")
        return tuple(to_bits(item, type.member(index), pointers) for index, item in enumerate(value))
    if type.is_float:
        if type.bits <= DOUBLE.bits:
            return float_bits(as_float(value), type)
        return _convert(float_bits(as_float(value), DOUBLE), DOUBLE, type)
    if type.is_ptr and value is None:
        return 0
    if type.is_ptr and pointers and not is_address(value):
        return pointers.address(value)
    if type.is_ptr and is_function(value):
        return value.address
    return as_integer(value, type) & type.mask


def from_bits(bits: Any, type: Type, passing: Passing | None = None) -> Any:
    if type is VOID:
        return None
    if type.is_array and type.element is I8:
        return bytes(bits)
    if type.is_aggregate or type.is_vector:
        return tuple(from_bits(item, type.member(index)) for index, item in enumerate(bits))
    if type.is_float:
        if type.bits <= DOUBLE.bits:
            return bits_to_float(bits, type)
        return bits_to_float(_convert(bits, type, DOUBLE), DOUBLE)
    if type is I1:
        return bool(bits)
    return bits if type.is_ptr or (passing and passing.kind == "zeroext") else signed(bits, type.bits)


def _convert(bits: int, source: Type, target: Type) -> int:
    from jitney.ir.softfloat import convert

    return convert(bits, source, target)


def pack(bits: Any, type: Type) -> bytes:
    """The `type.size` bytes that hold a value in memory."""
    if type.is_aggregate:
        data = bytearray(type.size)
        for index, item in enumerate(bits):
            member, offset = type.member(index), type.offset_of(index)
            data[offset : offset + member.size] = pack(item, member)
        return bytes(data)
    if type.is_vector:
        bits = sum(lane << index * type.lane.bits for index, lane in enumerate(bits))
    return int(bits).to_bytes(type.size, "little")


def unpack(data: bytes | bytearray, type: Type, offset: int = 0) -> Any:
    if type.is_aggregate:
        return tuple(unpack(data, type.member(i), offset + type.offset_of(i)) for i in range(type.count))
    whole = int.from_bytes(data[offset : offset + type.size], "little")
    if type.is_vector:
        return tuple(whole >> index * type.lane.bits & type.lane.mask for index in range(type.count))
    return whole & type.mask


def act_on_bits(function: Function, action: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Call the Python callable that is bound to a declared function. Arguments and result are bits."""
    signature = function.signature
    result = action(*map(from_bits, arguments, signature.params, signature.passing))
    try:
        return None if signature.result is VOID else to_bits(result, signature.result)
    except (TypeError, OverflowError) as error:
        raise error.__class__(f"the result of the callable bound as @{function.name}: {error}") from None


class GenericCaller:
    """A function that Python calls the slow way, with generic values."""

    def __init__(self, function: Function, address: int, make_pointers: Callable[[], Pointers]) -> None:
        self.__name__ = function.name
        self.function = function
        self.address = address
        self.revoked = ""  # why it can no longer be called
        self._make_pointers = make_pointers

    def __repr__(self) -> str:
        return f"<function {self.__name__}({', '.join(map(repr, self.function.signature.params))})>"

    def __call__(self, *arguments: object) -> Any:
        if self.revoked:
            raise Error(self.revoked)
        signature = call_signature(self.function, arguments)
        with self._make_pointers() as pointers:
            bits = []
            for position, (value, type) in enumerate(zip(arguments, signature.params), 1):
                try:
                    bits.append(to_bits(value, type, pointers))
                except (TypeError, OverflowError) as error:
                    raise error.__class__(f"argument {position} of {self.__name__}(): {error}") from None
            return from_bits(self.call(signature, bits), signature.result, signature.result_passing)

    def call(self, signature: Signature, arguments: list[Any]) -> Any:
        """Arguments and result are bits."""
        raise NotImplementedError
