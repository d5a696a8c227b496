"""The numbered values of a module or function. A constant is decoded when it is first used."""

from __future__ import annotations

from array import array
from itertools import islice

from jitney.errors import CompileError
from jitney.frontend.llvm import constants, limits
from jitney.frontend.llvm.bitcode.stream import damaged, signed, text
from jitney.frontend.llvm.bitcode.tables import read_range
from jitney.frontend.llvm.constants import FOLDER, Expression
from jitney.ir import ops
from jitney.ir.types import I8, I32, PTR, X86_FP80
from jitney.ir.values import constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.frontend.llvm.bitcode.stream import Block, Record
    from jitney.frontend.llvm.bitcode.tables import Types
    from jitney.frontend.llvm.symbols import Symbols
    from jitney.ir.types import Type
    from jitney.ir.values import Value

CONSTANTS_BLOCK = 11
_SET_TYPE, _STRING, _C_STRING = 1, 8, 9
_GEP_INBOUNDS, _GEP_INDEX_IN_RANGE, _GEP_IN_RANGE, _GEP = 20, 24, 31, 32
_TYPED_ASSEMBLY = 30
_ARRAY_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}

CASTS = (
    ops.TRUNC, ops.ZEXT, ops.SEXT, ops.FPTOUI, ops.FPTOSI, ops.UITOFP, ops.SITOFP, ops.FPTRUNC, ops.FPEXT,
    ops.PTRTOINT, ops.INTTOPTR, ops.BITCAST, ops.BITCAST, ops.PTRTOINT,
)  # fmt: skip
_INTEGER_OPS = (
    ops.ADD, ops.SUB, ops.MUL, ops.UDIV, ops.SDIV, ops.UREM, ops.SREM, ops.SHL, ops.LSHR, ops.ASHR, ops.AND,
    ops.OR, ops.XOR,
)  # fmt: skip
_FLOAT_OPS = {0: ops.FADD, 1: ops.FSUB, 2: ops.FMUL, 4: ops.FDIV, 6: ops.FREM}
_FLOAT_PREDICATES = (
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
    "true",
)  # fmt: skip
_INTEGER_PREDICATES = ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle")
COMPARISONS = {
    **{code: (ops.FCMP, name) for code, name in enumerate(_FLOAT_PREDICATES)},
    **{code: (ops.ICMP, name) for code, name in enumerate(_INTEGER_PREDICATES, 32)},
}


def binary_op(code: int, type: Type) -> ops.Op:
    return _FLOAT_OPS[code] if type.lane.is_float else _INTEGER_OPS[code]


class Values:
    """A function's numbers go on from where those of the module, its `outer`, end."""

    __slots__ = ("symbols", "types", "outer", "first", "own", "_undecoded", "_blobs", "_depth")

    def __init__(self, symbols: Symbols, types: Types, outer: Values | None = None) -> None:
        self.symbols = symbols
        self.types = types
        self.outer = outer
        self.first: int = outer.first + len(outer.own) if outer else 0
        self.own: list[Value | None] = []
        self._undecoded: dict[int, tuple[int, Record]] = {}
        self._blobs: list[bytes] = []
        self._depth = 0

    def add_constants(self, block: Block | None) -> None:
        if block is None:
            return
        type_number = -1
        for record in block.records(byte_arrays=(_STRING, _C_STRING)):
            if record[0] == _SET_TYPE:
                type_number = record[1]
            else:
                self._undecoded[len(self.own)] = (type_number, record)
                self.own.append(None)
        self._blobs = block.blobs

    def __getitem__(self, number: int) -> Value:
        if self.outer is not None and number < self.first:
            return self.outer[number]
        index = number - self.first
        value = self.own[index]
        if value is None:
            if self._depth > limits.NESTING:
                raise limits.too_large("the nesting of a constant", limits.NESTING)
            self._depth += 1
            try:
                value = self.own[index] = self._decode(*self._undecoded[index])
            finally:
                self._depth -= 1
        return value

    def _decode(self, type_number: int, record: Record) -> Value:
        type = I32 if type_number < 0 else self.types.of_value(type_number)
        if record[0] not in _DECODERS:
            raise CompileError(f"jitney does not support constants of the kind numbered {record[0]}")
        value = _DECODERS[record[0]](self, type, record)
        if value.type is not type:
            raise damaged("a constant does not have its stated type")
        return value

    def _number(self, type: Type, record: Record) -> Value:
        """An integer or float. With a vector type, it is in every lane."""
        if type.is_int and len(record) == 2 and type.bits <= 64:
            return constant(type, signed(record[1]))
        words = record[1:] if type.lane.is_float else [signed(word) & (1 << 64) - 1 for word in record[1:]]
        if not type.lane.mask or len(words) > type.lane.size:
            raise damaged("a number has the wrong type")
        if type.lane is X86_FP80:
            return constant(type, words[0] << 16 | words[1])
        return constant(type, sum([word << 64 * index for index, word in enumerate(words)]))

    def _string(self, type: Type, record: Record) -> Value:
        data = self._blobs[record[1]] + bytes(record[0] == _C_STRING)
        if type.is_vector:
            return self._data(type, [0, *data])
        return Expression(constants.DATA, self.symbols.aggregates.array(I8, len(data)), [], data)

    def _data(self, type: Type, record: Record) -> Value:
        mask, size = type.element.mask, type.element.size
        if type.mask or not mask or type.count != len(record) - 1:
            raise damaged("a list of numbers has the wrong type")
        if type.is_vector:
            return constant(type, tuple([number & mask for number in record[1:]]))
        if size not in _ARRAY_CODES or max(islice(record, 1, None), default=0) > mask:
            raise damaged("a list of numbers has the wrong type")
        return Expression(constants.DATA, type, [], array(_ARRAY_CODES[size], record[1:]).tobytes())

    def _element_address(self, type: Type, record: Record) -> Value:
        code, fields = record[0], iter(record[1:])
        element = self.types.of_value(next(fields))
        inbounds = code == _GEP_INBOUNDS
        if code in (_GEP_INDEX_IN_RANGE, _GEP_IN_RANGE, _GEP):
            inbounds = bool(next(fields) & 1)
        if code == _GEP_IN_RANGE:
            read_range(fields, next(fields))
        base, *indices = [self[number] for number in list(fields)[1::2]]
        return FOLDER.element_address(element, base, indices, inbounds)

    def _binary(self, type: Type, record: Record) -> Value:
        return FOLDER.binary(binary_op(record[1], type), self[record[2]], self[record[3]])

    def _assembly(self, type: Type, record: Record) -> Value:
        options, length, *rest = record[2 if record[0] == _TYPED_ASSEMBLY else 1 :]
        details = (text(rest[:length]), text(rest[length + 1 :]), bool(options & 4), bool(options & 1))
        return Expression(constants.ASSEMBLY, PTR, [], details)


_DECODERS: dict[int, Callable[[Values, Type, Record], Value]] = {
    2: lambda values, type, record: constants.zeros(type),
    **dict.fromkeys((3, 26), lambda values, type, record: undef(type)),
    **dict.fromkeys((4, 5, 6), Values._number),
    7: lambda values, type, record: constants.aggregate(type, [values[number] for number in record[1:]]),
    **dict.fromkeys((_STRING, _C_STRING), Values._string),
    10: Values._binary,
    11: lambda values, type, record: FOLDER.cast(CASTS[record[1]], values[record[3]], type),
    **dict.fromkeys((12, _GEP_INBOUNDS, _GEP_INDEX_IN_RANGE, _GEP_IN_RANGE, _GEP), Values._element_address),
    13: lambda values, type, record: FOLDER.select(values[record[1]], values[record[2]], values[record[3]]),
    17: lambda values, type, record: FOLDER.compare(
        *COMPARISONS[record[4]], values[record[2]], values[record[3]]
    ),
    21: lambda values, type, record: values.symbols.label(values[record[2]], record[3]),
    22: Values._data,
    **dict.fromkeys((27, 29), lambda values, type, record: values[record[2]]),  # dso_local_equivalent, no_cfi
    **dict.fromkeys((28, _TYPED_ASSEMBLY), Values._assembly),
}
