"""The module's tables of types and attributes, which records refer to by number."""

from __future__ import annotations

from jitney.errors import Error
from jitney.frontend.llvm import attributes, limits, types
from jitney.frontend.llvm.attributes import NONE, Attributes, Prototype
from jitney.frontend.llvm.bitcode.stream import damaged, signed, text
from jitney.ir.types import DOUBLE, FLOAT, FP128, HALF, PTR, VOID, X86_FP80, Type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitney.frontend.llvm.bitcode.stream import Record

_SIMPLE_TYPES = {
    2: VOID, 3: FLOAT, 4: DOUBLE, 5: types.LABEL, 6: types.OPAQUE, 10: HALF, 13: X86_FP80, 14: FP128,
    16: types.METADATA,
}  # fmt: skip
_UNSUPPORTED_TYPES = {15: "ppc_fp128", 17: "x86_mmx", 22: "token", 23: "bfloat", 24: "x86_amx", 26: "target"}
_TYPE_COUNT, _INTEGER, _TYPED_POINTER, _ARRAY, _VECTOR = 1, 7, 8, 11, 12
_STRUCT, _STRUCT_NAME, _NAMED_STRUCT, _FUNCTION, _POINTER = 18, 19, 20, 21, 25

_ATTRIBUTES = {
    1: "align", 2: "alwaysinline", 3: "byval", 7: "naked", 8: "nest", 9: "noalias", 11: "nocapture",
    14: "noinline", 17: "noreturn", 18: "nounwind", 20: "readnone", 21: "readonly", 23: "returns_twice",
    24: "signext", 25: "alignstack", 29: "sret", 34: "zeroext", 36: "cold", 37: "optnone", 38: "inalloca",
    39: "nonnull", 45: "argmemonly", 46: "swiftself", 47: "swifterror", 54: "strictfp", 61: "willreturn",
    65: "preallocated", 75: "swiftasync", 77: "elementtype", 86: "memory", 92: "range", 102: "captures",
}  # fmt: skip
_WORD, _NUMBER, _KEY, _KEY_AND_VALUE, _NO_TYPE, _TYPE, _RANGE, _RANGES = 0, 1, 3, 4, 5, 6, 7, 8
_RESULT_INDEX, _FUNCTION_INDEX = 0, 0xFFFFFFFF


class Types:
    """A type that jitney lacks is an error only if something that is read uses it."""

    __slots__ = ("_table", "_aggregates")

    def __init__(self, records: list[Record], aggregates: types.Aggregates) -> None:
        self._table: list[Type | Error] = []
        self._aggregates = aggregates
        for code, *fields in records:
            if code != _TYPE_COUNT and code != _STRUCT_NAME:
                try:
                    self._table.append(self._make(code, fields))
                except Error as error:
                    self._table.append(error)

    def __getitem__(self, number: int) -> Type:
        found = self._table[number]
        if isinstance(found, Error):
            raise type(found)(found.message, hint=found.hint)
        return found

    def of_value(self, number: int) -> Type:
        found = self._table[number]
        return found if isinstance(found, Type) and found.bits else types.storable(self[number])

    def function(self, number: int) -> types.FunctionType:
        found = self[number]
        if not isinstance(found, types.FunctionType):
            raise damaged("a function has a type that is not a function's")
        return found

    def _make(self, code: int, fields: list[int]) -> Type:
        if code in _SIMPLE_TYPES:
            return _SIMPLE_TYPES[code]
        if code == _INTEGER:
            return types.integer(fields[0])
        if code in (_POINTER, _TYPED_POINTER):
            types.check_address_space(fields[-1])
            return PTR
        if code == _ARRAY:
            return self._aggregates.array(self[fields[1]], fields[0])
        if code == _VECTOR:
            if any(fields[2:]):
                raise types.unsupported_type("<vscale x ...>")
            return types.vector(self[fields[1]], fields[0])
        if code in (_STRUCT, _NAMED_STRUCT):
            return self._aggregates.struct([self[field] for field in fields[1:]], bool(fields[0]))
        if code == _FUNCTION:
            return types.FunctionType(self[fields[1]], [self[field] for field in fields[2:]], bool(fields[0]))
        raise types.unsupported_type(_UNSUPPORTED_TYPES.get(code, f"with the code {code}"))


def read_range(fields: Iterator[int], bits: int) -> tuple[int, int]:
    """The bounds of a range. One wider than 64 bits is passed over, and reads as empty."""
    if bits <= 64:
        return signed(next(fields)), signed(next(fields))
    for _ in range(sum(divmod(next(fields), 1 << 32))):
        next(fields)
    return 0, 0


class AttributeLists:
    __slots__ = ("_types", "_groups", "_lists", "_prototypes")

    def __init__(self, groups: list[Record], lists: list[Record], type_table: Types) -> None:
        self._types = type_table
        self._groups = {record[1]: (record[2], self._group(iter(record[3:]))) for record in groups}
        self._lists = [{}, *[dict(map(self._groups.__getitem__, record[1:])) for record in lists]]
        self._prototypes: dict[tuple[int, int, int], Prototype] = {}

    def prototype(self, number: int, convention: int, param_count: int) -> Prototype:
        key = (number, convention, param_count)
        if key not in self._prototypes:
            found = self._lists[number]
            self._prototypes[key] = Prototype(
                attributes.convention_name(convention),
                found.get(_FUNCTION_INDEX, NONE),
                found.get(_RESULT_INDEX, NONE),
                [found.get(index + 1, NONE) for index in range(param_count)],
            )
        return self._prototypes[key]

    def _group(self, fields: Iterator[int]) -> Attributes:
        found = Attributes()
        for kind in fields:
            if kind in (_KEY, _KEY_AND_VALUE):
                key = text(list(iter(fields.__next__, 0)))
                found.strings[key] = text(list(iter(fields.__next__, 0))) if kind == _KEY_AND_VALUE else ""
                continue
            word = _ATTRIBUTES.get(next(fields), "")
            if kind == _NUMBER:
                _add_number(found, word, next(fields))
            elif kind == _TYPE:
                number = next(fields)
                if word in attributes.WITH_TYPE:
                    found.add_type(word, self._types[number])
                found.add_word(word)
            elif kind == _RANGE:
                bits = next(fields)
                found.add_range(*read_range(fields, bits), types.integer(bits))
            elif kind == _RANGES:
                count, bits = next(fields), next(fields)
                for _ in range(count):
                    read_range(fields, bits)
            elif kind in (_WORD, _NO_TYPE) and word not in attributes.WITH_TYPE:
                found.add_word(word)
            else:
                raise damaged("an attribute has an unknown form")
        return found


def _add_number(found: Attributes, word: str, number: int) -> None:
    if word == "align":
        found.add_alignment(limits.check_alignment(number))
    elif word == "alignstack":
        found.add_stack_alignment(limits.check_alignment(number))
    elif word == "captures" and not number:
        found.add_word("nocapture")
    elif word == "memory":
        # Two bits for each kind of memory, the arguments' first. The top byte is a version.
        elsewhere = 0
        for shift in range(2, 56, 2):
            elsewhere |= number >> shift & 3
        found.add_memory(number & 3, elsewhere)
