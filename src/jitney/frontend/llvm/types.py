"""LLVM's types as jitney's: pointers lose their pointee, structs their name, and sizes are checked."""

from __future__ import annotations

from jitney.errors import CompileError, ParseError
from jitney.frontend.llvm import limits
from jitney.ir import types
from jitney.ir.types import VOID, Type

LABEL = Type("label", "label", 0, 0, 1)
METADATA = Type("metadata", "metadata", 0, 0, 1)
OPAQUE = types.struct(())  # a struct whose fields are not given


class FunctionType(Type):
    __slots__ = ("result", "params", "variadic")

    def __init__(self, result: Type, params: list[Type], variadic: bool) -> None:
        super().__init__("function", "a function type", 0, 0, 1)
        if result is not VOID:
            storable(result)
        self.result = result
        self.params = tuple(params)
        self.variadic = variadic


def storable(type: Type) -> Type:
    """The type, which must be one that a value can have."""
    if not type.bits and not type.is_aggregate:
        raise ParseError(f"expected the type of a value, found {type}")
    return type


def unsupported_type(name: str) -> CompileError:
    return CompileError(f"jitney does not support the type {name}", hint="docs/llvm-ir.md lists the types")


def check_address_space(number: int) -> None:
    if number:
        raise unsupported_type(f"ptr addrspace({number})")


def integer(bits: int) -> Type:
    if bits > limits.INTEGER_BITS:
        raise limits.too_large("the width of this integer type", limits.INTEGER_BITS)
    if bits < 1:
        raise ParseError("an integer type needs at least one bit")
    return types.integer(bits)


def vector(lane: Type, count: int) -> Type:
    if count > limits.VECTOR_LANES:
        raise limits.too_large("the number of lanes in this vector", limits.VECTOR_LANES)
    if count < 1 or not lane.mask:
        raise ParseError("a vector needs one or more lanes of an integer, float or pointer type")
    return types.vector(lane, count)


class Aggregates:
    """Makes arrays and structs. Names let a short file describe a huge type, so each is measured first."""

    __slots__ = ("_measures",)

    def __init__(self) -> None:
        self._measures: dict[Type, tuple[int, int, int]] = {}  # depth, parts of its text, scalars

    def _measure(self, type: Type) -> tuple[int, int, int]:
        return self._measures.get(type) or (0, 1, type.count)

    def array(self, element: Type, count: int) -> Type:
        if count * max(storable(element).size, 1) > limits.TYPE_BYTES:
            raise limits.too_large("the size of this array", limits.TYPE_BYTES)
        depth, parts, scalars = self._measure(element)
        return self._admit(types.array(element, count), depth, parts, scalars * count)

    def struct(self, fields: list[Type], packed: bool) -> Type:
        if not fields:
            return self._admit(types.struct(fields, packed), 0, 0, 0)
        depths, parts, scalars = zip(*[self._measure(storable(field)) for field in fields])
        return self._admit(types.struct(fields, packed), max(depths), sum(parts), sum(scalars))

    def _admit(self, type: Type, depth: int, parts: int, scalars: int) -> Type:
        if depth >= limits.NESTING:
            raise limits.too_large("the nesting of this type", limits.NESTING)
        if parts >= limits.TYPE_PARTS:
            raise limits.too_large("the number of fields in this type", limits.TYPE_PARTS)
        if type.size > limits.TYPE_BYTES:
            raise limits.too_large("the size of this type", limits.TYPE_BYTES)
        self._measures[type] = (depth + 1, parts + 1, scalars + 1)
        return type

    def check_value(self, type: Type) -> int:
        """Refuse an aggregate too large to hold as a value. Returns the number of its scalars."""
        scalars = self._measure(type)[2]
        if scalars > limits.VALUE_MEMBERS:
            raise limits.too_large("the number of members in this value", limits.VALUE_MEMBERS)
        return scalars
