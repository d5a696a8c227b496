"""Python values in compiled code, and the ways to take them apart and put them together."""

from __future__ import annotations

from jitney.frontend.python.types import (
    BOOL,
    COMPLEX,
    FLOAT,
    INT,
    LARGE,
    NONE,
    STR,
    UNBOUND,
    Array,
    Compound,
    Constant,
    Number,
    Slice,
    Strided,
    Tuple,
    Union,
    alternatives,
    constant_type,
    interned,
    join,
    tuple_type,
    union_of,
)
from jitney.ir import ops
from jitney.ir import types as ir
from jitney.ir.attributes import Access, AliasTag, AliasType
from jitney.ir.floats import bits_to_float, float_constant
from jitney.ir.module import Variable
from jitney.ir.types import I1, I8, I64
from jitney.ir.values import constant, signed, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from jitney.frontend.python.types import PyType
    from jitney.ir.builder import Builder
    from jitney.ir.module import Module
    from jitney.ir.values import Value

INT_MIN, INT_MAX = INT.limits
TRUE, FALSE = constant(I1, 1), constant(I1, 0)


class Typed:
    """A type and the IR values that make up one value of it. It is never changed."""

    __slots__ = ("type", "parts")

    def __init__(self, type: PyType, parts: Sequence[Value] = ()) -> None:
        self.type = type
        self.parts = parts

    def __iter__(self) -> Iterator[Any]:
        return iter((self.type, self.parts))

    def __repr__(self) -> str:
        return f"<{self.type}: {', '.join(map(repr, self.parts))}>"


class FromArray(Typed):
    """An int or bool that is known to come of an element of an integer array.

    In CPython it would be a NumPy scalar. Only `~` looks at that, and it is forgotten in tuples, calls and merges.
    """

    __slots__ = ()


NO_VALUE = Typed(NONE)
NOT_BOUND = Typed(UNBOUND)


def integer(value: Value | int) -> Typed:
    return Typed(INT, (constant(I64, value) if isinstance(value, int) else value,))


def boolean(value: Value | bool) -> Typed:
    return Typed(BOOL, (constant(I1, value) if isinstance(value, bool) else value,))


def static(value: object) -> Typed:
    """A value that is part of its type, so that a function is compiled anew for each one."""
    return Typed(constant_type(value))


def number(type: Number, value: Any) -> Typed:
    """A constant of a numeric type."""
    part = type.parts[0]
    if type.kind == "c":
        return Typed(type, (float_constant(part, value.real), float_constant(part, value.imag)))
    return Typed(type, (float_constant(part, value) if part.is_float else constant(part, int(value)),))


_PYTHON_NUMBERS: dict[type, Number] = {bool: BOOL, int: INT, float: FLOAT, complex: COMPLEX}


def literal(value: Any) -> Typed:
    """None, a Python number or a tuple as a run-time constant. Anything else is `static`."""
    kind = _PYTHON_NUMBERS.get(type(value))
    if kind is not None and (kind is not INT or INT_MIN <= value <= INT_MAX):
        return number(kind, value)
    if type(value) is tuple:
        return make_tuple([literal(member) for member in value])
    return NO_VALUE if value is None else static(value)


def known(value: Typed) -> Any:
    """The Python object that a real number or a `static` value is known to be, or else None."""
    type = value.type
    if isinstance(type, Constant):
        return type.value
    if not isinstance(type, Number) or type.kind == "c" or value.parts[0].op is not ops.CONST:
        return None
    bits = value.parts[0].aux
    if type.kind == "f":
        return bits_to_float(bits, type.parts[0])
    return bool(bits) if type.kind == "b" else signed(bits, 8 * type.size) if type.kind == "i" else bits


def is_big(value: Typed) -> bool:
    """Whether it is an int constant that does not fit in 64 bits."""
    return isinstance(value.type, Constant) and type(value.type.value) is int


def is_int_enum(value: object) -> bool:
    """Whether it is a constant of a class derived from int."""
    given = known(value) if isinstance(value, Typed) and isinstance(value.type, Constant) else None
    return isinstance(given, int) and type(given) not in (int, bool)


def as_plain_int(value: Typed) -> Typed:
    """The int that a member of an IntEnum stands for. Other values are left alone."""
    return literal(int(known(value))) if is_int_enum(value) else value


# Tuples and their kin


def combine(type: PyType, items: Iterable[Typed]) -> Typed:
    return Typed(type, [part for item in items for part in item.parts])


def make_slice(bounds: Sequence[Typed]) -> Typed:
    return combine(interned(Slice, *[bound.type for bound in bounds]), bounds)


def make_tuple(items: Sequence[Typed], cls: type = tuple) -> Typed:
    return combine(tuple_type([item.type for item in items], cls), items)


def members(value: Typed) -> list[Typed]:
    type = value.type
    assert isinstance(type, Compound)
    starts, parts = type.starts, value.parts
    return [Typed(member, parts[starts[k] : starts[k + 1]]) for k, member in enumerate(type.members)]


def owners(value: Typed) -> list[Value]:
    return [value.parts[index] for index in value.type.counted]


# Arrays


def shape_of(array: Typed) -> Sequence[Value]:
    assert isinstance(array.type, Strided)
    return array.parts[2 : 2 + array.type.ndim]


def strides_of(b: Builder, array: Typed) -> Sequence[Value]:
    """The distance in bytes between neighbours along each axis."""
    type = array.type
    assert isinstance(type, Strided)
    if type.layout == "A":
        return array.parts[2 + type.ndim :]
    order = -1 if type.layout == "C" else 1
    strides = [constant(I64, type.dtype.size)]
    for length in shape_of(array)[::order][:-1]:
        strides.append(b.mul(length, strides[-1]))
    return strides[: type.ndim][::order]


def make_array(
    type: Strided, owner: Value, data: Value, shape: Sequence[Value], strides: Sequence[Value] = ()
) -> Typed:
    """`strides` is ignored unless the layout is "A"."""
    return Typed(type, (owner, data, *shape, *(strides if type.layout == "A" else ())))


# Unions


def narrow(value: Typed, member: PyType) -> Typed:
    """A union as one of its members, which the caller knows it to be."""
    if not isinstance(value.type, Union):
        return value
    return Typed(member, [value.parts[index] for index in value.type.places[member]])


def holds(b: Builder, value: Typed, wanted: Iterable[PyType]) -> Value:
    """Whether the value's type is, at run time, one of these."""
    type = value.type
    if not isinstance(type, Union):
        return TRUE if type in wanted else FALSE
    tags = {type.members.index(member) for member in wanted if member in type.places}
    if len(tags) == len(type.members):
        return TRUE
    answer = FALSE
    for tag in sorted(tags):
        test = b.icmp("eq", value.parts[0], tag)
        answer = test if answer is FALSE else b.or_(answer, test)
    return answer


def widen(b: Builder, value: Typed, type: PyType) -> Typed:
    """The same value as a type that `join` made from its own."""
    old = value.type
    if old is type:
        return value
    if isinstance(old, Union):
        return recast(b, value, old.members, type)
    if isinstance(type, Union):
        member = next(member for member in type.members if fits(old, member))
        return _inject(b, widen(b, value, member), type)
    if isinstance(type, Tuple):
        return combine(type, [widen(b, *pair) for pair in zip(members(value), type.members)])
    if isinstance(type, Array):
        return Typed(type, (*value.parts[:2], *shape_of(value), *strides_of(b, value)))
    if type is LARGE and isinstance(old, Constant):
        return number(LARGE, old.value)
    if type is STR and isinstance(old, Constant):
        return _text(b.block.function.module, old.value)
    assert old.parts == type.parts or not old.parts, (old, type)
    return Typed(type, value.parts or [zero(part) for part in type.parts])


def fits(narrower: PyType, wider: PyType) -> bool:
    return join(wider, narrower) is wider


def recast(b: Builder, value: Typed, possible: Sequence[PyType], type: PyType) -> Typed:
    """A union that is known to hold one of the `possible` members, as another type that has room for them."""
    old = value.type
    assert isinstance(old, Union)
    choices = [widen(b, narrow(value, member), type).parts for member in possible]
    tags = [constant(I8, old.members.index(member)) for member in possible]
    parts = []
    for index, column in enumerate(zip(*choices)):
        if index in type.counted:
            parts.append(_one_owner(column))
        elif isinstance(type, Union) and index == 0 and list(column) == tags:
            parts.append(value.parts[0])
        else:
            part = column[-1]
            for tag, other in zip(tags, column[:-1]):
                if other is not part:
                    part = b.select(b.icmp("eq", value.parts[0], tag), other, part)
            parts.append(part)
    return Typed(type, parts)


def without(b: Builder, value: Typed, excluded: Sequence[PyType]) -> Typed:
    """A union that is known not to hold some of its members."""
    left = [member for member in alternatives(value.type) if member not in excluded]
    if not left or not isinstance(value.type, Union) or len(left) == len(value.type.members):
        return value
    return recast(b, value, left, union_of(left))


def _one_owner(column: Sequence[Value]) -> Value:
    """Members fill a union's owners from the first on, and leave the others null, so no choice is needed."""
    real = {owner for owner in column if owner.op is not ops.CONST}
    if len(real) > 1:
        raise TooIntricate
    return real.pop() if real else column[0]


class TooIntricate(Exception):
    """Two unions keep their owners in ways that cannot be reconciled without branching."""


def _inject(b: Builder, value: Typed, union: Union) -> Typed:
    member = value.type
    parts = [zero(part) for part in union.parts]
    parts[0] = constant(I8, union.members.index(member))
    if isinstance(member, Number) and not member.is_numpy and member.rank <= FLOAT.rank:
        # With its value in the float parts too, `total = 0; total += x` adds without looking at the tag.
        for index in float_places(union):
            wide = value.parts[0]
            if member is not FLOAT:
                wide = (
                    b.uitofp(wide, ir.DOUBLE) if member is LARGE else b.sitofp(b.zext(wide, I64), ir.DOUBLE)
                )
            parts[index] = b.fptrunc(wide, union.parts[index])
    for index, part in zip(union.places[member], value.parts):
        parts[index] = part
    return Typed(union, parts)


def float_places(union: Union) -> list[int]:
    """The parts that the real floats among the members use."""
    return sorted(
        {places[0] for m, places in union.places.items() if isinstance(m, Number) and m.kind == "f"}
    )


def _text(module: Module, text: str) -> Typed:
    widest = max(map(ord, text), default=0)
    width = 1 if widest < 1 << 8 else 2 if widest < 1 << 16 else 4
    data = b"".join([ord(character).to_bytes(width, "little") for character in text])
    return Typed(STR, (read_only(module, data), constant(I64, len(text)), constant(I64, width)))


def read_only(module: Module, data: bytes) -> Value:
    """The address of these bytes. A module keeps one copy of them."""
    for symbol in module.globals.values():
        if (
            isinstance(symbol, Variable)
            and symbol.is_constant
            and symbol.data == data
            and not symbol.references
        ):
            return symbol
    variable = Variable(f"constant.{len(module.globals)}", ir.array(I8, len(data) or 1), data, "private")
    variable.is_constant, variable.align = True, 8
    return module.add(variable)


# Memory

_ANY_MEMORY = AliasType("python")


def alias_tag(name: str) -> AliasTag:
    """A new kind of memory. Accesses with different tags never touch the same bytes."""
    kind = AliasType(name, ((0, _ANY_MEMORY),))
    return AliasTag(kind, kind)


ELEMENTS = alias_tag("element")  # one for all dtypes, since a view may change the dtype


def load(b: Builder, type: PyType, address: Value, tag: AliasTag | None = None) -> Typed:
    """Read a value laid out as `type.in_memory`. Its owners are not retained."""
    layout = zip(type.parts, type.in_memory.offsets)
    return Typed(type, [b.load(part, b.ptr_add(address, at), Access(part.align, tag)) for part, at in layout])


def store(b: Builder, address: Value, value: Typed, tag: AliasTag | None = None) -> None:
    for part, offset in zip(value.parts, value.type.in_memory.offsets):
        b.store(b.ptr_add(address, offset), part, Access(part.type.align, tag))
