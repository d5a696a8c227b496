"""Reads the instructions of one function. `_READERS` has a method for each record.

An operand is the distance back to its definition. One that lies ahead is followed by its type, unless the
instruction implies it.
"""

from __future__ import annotations

from jitney.frontend.llvm import limits
from jitney.frontend.llvm.bitcode.nodes import METADATA_BLOCK, Nodes
from jitney.frontend.llvm.bitcode.stream import damaged, signed, text
from jitney.frontend.llvm.bitcode.tables import AttributeLists, Types
from jitney.frontend.llvm.bitcode.values import CASTS, COMPARISONS, CONSTANTS_BLOCK, Values, binary_op
from jitney.frontend.llvm.body import ATOMIC_UPDATES, ORDERINGS, Body, unsupported_instruction
from jitney.frontend.llvm.constants import INTRINSIC_NAME, metadata_operand
from jitney.frontend.llvm.intrinsics.common import CONSTRAINED
from jitney.frontend.llvm.metadata import Metadata
from jitney.frontend.llvm.types import METADATA, storable
from jitney.ir import flags, ops
from jitney.ir.types import I1, VOID
from jitney.ir.values import NOWHERE, Block

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from jitney.frontend.llvm.attributes import Prototype
    from jitney.frontend.llvm.bitcode import stream
    from jitney.frontend.llvm.symbols import Symbols
    from jitney.ir.attributes import Access
    from jitney.ir.module import Function
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_ATTRIBUTES_BLOCK, _GROUPS_BLOCK, _NAMES_BLOCK, _ATTACHMENTS_BLOCK, _TYPES_BLOCK = 9, 10, 14, 16, 17
_KINDS_BLOCK = 22
_VALUE_NAME, _BLOCK_NAME = 1, 2
_BLOCK_COUNT, _ATOMIC_LOAD, _ATOMIC_STORE = 1, 41, 45
# Debug locations and records, operand bundles, and the users of labels
_NOT_INSTRUCTIONS = frozenset([33, 35, 55, *range(60, 67)])
_UNSUPPORTED = {
    48: "cleanupret",
    49: "catchret",
    50: "catchpad",
    51: "cleanuppad",
    52: "catchswitch",
    57: "callbr",
}
_CALL_IS_TAIL, _CALL_MUST_BE_TAIL, _CALL_HAS_FLAGS = 1, 1 << 14, 1 << 17
_NUMBER_MASK = 0xFFFFFFFF

# What each bit of an instruction's last field means, from the lowest
_FAST_MATH = (
    flags.FAST, flags.NO_NANS, flags.NO_INFINITIES, flags.NO_SIGNED_ZEROS, flags.RECIPROCAL, flags.CONTRACT,
    flags.APPROXIMATE, flags.REASSOCIATE,
)  # fmt: skip
_FLAGS: dict[ops.Op, tuple[int, ...]] = {
    **dict.fromkeys((ops.ADD, ops.SUB, ops.MUL, ops.SHL, ops.TRUNC), (flags.NUW, flags.NSW)),
    **dict.fromkeys((ops.UDIV, ops.SDIV, ops.LSHR, ops.ASHR), (flags.EXACT,)),
    **dict.fromkeys((ops.ZEXT, ops.UITOFP), (flags.NON_NEGATIVE,)),
    ops.OR: (flags.DISJOINT,),
    ops.ICMP: (),
}


def alignment(field: int) -> int:
    """Zero means that none was given."""
    return field and limits.check_alignment(1 << min(field, 64) - 1)


def _flags(op: ops.Op, field: int) -> int:
    found = 0
    if field:
        for position, flag in enumerate(_FLAGS.get(op, _FAST_MATH)):
            found |= flag * (field >> position & 1)
    return found


class Shared:
    """The tables of a module."""

    __slots__ = ("types", "attributes", "values", "nodes", "metadata", "kinds")

    def __init__(self, module: stream.Block, symbols: Symbols) -> None:
        self.types = Types(module.child_records(_TYPES_BLOCK), symbols.aggregates)
        groups, lists = module.child_records(_GROUPS_BLOCK), module.child_records(_ATTRIBUTES_BLOCK)
        self.attributes = AttributeLists(groups, lists, self.types)
        self.values = Values(symbols, self.types)
        self.nodes = Nodes(module.child(METADATA_BLOCK), self.values)
        self.metadata = Metadata(self.nodes.read)
        self.kinds = {record[1]: text(record[2:]) for record in module.child_records(_KINDS_BLOCK)}


class BodyReader:
    __slots__ = (
        "shared",
        "types",
        "body",
        "values",
        "blocks",
        "fields",
        "attached",
        "_awaited",
        "_accesses",
        "_owner",
    )

    def __init__(self, shared: Shared, function: Function, prototype: Prototype) -> None:
        self.shared = shared
        self.types = shared.types
        self.body = Body(function, shared.values.symbols, prototype)
        self.values = Values(shared.values.symbols, shared.types, shared.values)
        self.blocks = [self.body.block]
        self.fields: Iterator[int] = iter(())  # what is left of the current record
        self.attached: tuple[int, ...] = ()  # its kinds and nodes of metadata, by turns
        self._awaited: dict[int, Value] = {}
        self._accesses: dict[object, tuple[Access, int]] = {}
        self._owner = 0

    def read(self, block: stream.Block) -> None:
        body, function, own = self.body, self.body.function, self.values.own
        records = [record for record in block.records() if record[0] not in _NOT_INSTRUCTIONS]
        if records[0][0] != _BLOCK_COUNT or records[0][1] >= len(records):
            raise damaged("a function does not say how many blocks it has")
        self.blocks += [Block(function) for _ in range(records[0][1] - 1)]
        function.blocks += self.blocks[1:]
        own += function.params
        self.values.add_constants(block.child(CONSTANTS_BLOCK))
        self._owner = self.shared.nodes.add_function(block.child(METADATA_BLOCK))
        attachments = {r[1]: tuple(r[2:]) for r in block.child_records(_ATTACHMENTS_BLOCK) if len(r) % 2 == 0}
        ended = 0
        for index, record in enumerate(records[1:]):
            body.block = self.blocks[ended]
            self.fields = iter(record)
            self.attached = attachments.get(index, ())
            code = next(self.fields)
            if code not in _READERS:
                raise unsupported_instruction(_UNSUPPORTED.get(code, f"numbered {code}"))
            value = _READERS[code](self, code)
            if value.type is not VOID:
                if self._awaited and (placeholder := self._awaited.pop(self.values.first + len(own), None)):
                    body.resolve(placeholder, value)
                own.append(value)
            if value.op.ends_block and body.is_ended():
                ended += 1
        if ended < len(self.blocks) or self._awaited:
            raise damaged("a function uses a block or value that it does not define")
        self._add_names(block.child_records(_NAMES_BLOCK))
        for key, label in body.symbols.labels.get(function, {}).items():
            if not isinstance(key, int) or not key:
                raise damaged("a blockaddress names the entry block")
            self.blocks[key].label = label
        body.finish()

    def _add_names(self, records: list[stream.Record]) -> None:
        for code, number, *name in sorted(records):
            if code == _BLOCK_NAME:
                self.blocks[number].name = text(name)
            elif code == _VALUE_NAME and (value := self.values[number]).block is not NOWHERE:
                value.name = value.name or text(name)

    # Operands

    def _at_distance(self, distance: int, type: Type | None) -> Value:
        """A local, or a constant that is not yet an operand."""
        values = self.values
        own = values.own
        if 0 < distance <= len(own):
            value = own[-distance] or values[values.first + len(own) - distance]
        else:
            number = (values.first + len(own) - distance) & _NUMBER_MASK
            if number < values.first:
                value = values[number]
            else:
                type = type or self.types.of_value(next(self.fields))
                value = self._awaited.get(number) or self._awaited.setdefault(
                    number, self.body.placeholder(type)
                )
        if type is not None and value.type is not type:
            raise damaged("an operand has the wrong type")
        return value

    def raw_value(self) -> Value:
        return self._at_distance(next(self.fields), None)

    def value(self, type: Type | None = None) -> Value:
        distance, own = next(self.fields), self.values.own
        if 0 < distance <= len(own):
            value = own[-distance]
            if value is not None and value.block is not NOWHERE and (type is None or value.type is type):
                return value
        return self._operand(self._at_distance(distance, type))

    def _operand(self, value: Value) -> Value:
        return value if value.block is not NOWHERE or value.op is ops.CONST else self.body.operand(value)

    def rest(self) -> list[Value]:
        return [self._operand(self._at_distance(distance, None)) for distance in self.fields]

    def type(self) -> Type:
        return self.types.of_value(next(self.fields))

    def block(self) -> Block:
        return self.blocks[next(self.fields)]

    def flags(self, op: ops.Op) -> int:
        return _flags(op, next(self.fields, 0))

    def _metadata(self) -> list[tuple[str, int]]:
        kinds, key, attached = self.shared.kinds, self.shared.nodes.key, self.attached
        return [(kinds[kind], key(self._owner, node)) for kind, node in zip(attached[::2], attached[1::2])]

    # Instructions

    def _binary(self, code: int) -> Value:
        left = self.value()
        right = self.value(left.type)
        op = binary_op(next(self.fields), left.type)
        return self.body.emit(op, left.type, [left, right], None, self.flags(op))

    def _negate(self, code: int) -> Value:
        value = self.value()
        next(self.fields)
        return self.body.unary(ops.FNEG, value, self.flags(ops.FNEG))

    def _cast(self, code: int) -> Value:
        value, type, op = self.value(), self.type(), CASTS[next(self.fields)]
        return self.body.cast(op, value, type, self.flags(op))

    def _compare(self, code: int) -> Value:
        left = self.value()
        right = self.value(left.type)
        op, predicate = COMPARISONS[next(self.fields)]
        return self.body.compare(op, predicate, left, right, self.flags(op))

    def _select(self, code: int) -> Value:
        if_true = self.raw_value()
        if_false = self._at_distance(next(self.fields), if_true.type)
        args = [self.value(), self._operand(if_true), self._operand(if_false)]
        return self.body.emit(ops.SELECT, if_true.type, args, None, self.flags(ops.SELECT))

    def _phi(self, code: int) -> Value:
        type = self.type()
        fields = list(self.fields)
        marks = _flags(ops.PHI, fields.pop()) if len(fields) % 2 else 0
        pairs = zip(fields[::2], fields[1::2])
        incoming = {self.blocks[pred]: self._at_distance(signed(distance), type) for distance, pred in pairs}
        return self.body.add_phi(type, incoming, marks)

    def _element_address(self, code: int) -> Value:
        inbounds = bool(next(self.fields) & 1)
        return self.body.element_address(self.type(), self.value(), self.rest(), inbounds)

    def _extract_lane(self, code: int) -> Value:
        lanes = self.value()
        return self.body.emit(ops.EXTRACT_LANE, lanes.type.lane, [lanes, self.value()])

    def _insert_lane(self, code: int) -> Value:
        lanes = self.value()
        return self.body.emit(ops.INSERT_LANE, lanes.type, [lanes, self.value(lanes.type.lane), self.value()])

    def _shuffle(self, code: int) -> Value:
        first = self.value()
        return self.body.shuffle_lanes(first, self.value(first.type), self.raw_value())

    # Memory

    def _alloca(self, code: int) -> Value:
        type, count_type = self.type(), self.type()
        number, traits = next(self.fields), next(self.fields)
        count = self._at_distance(self.values.first + len(self.values.own) - number, count_type)
        return self.body.allocate(type, self._operand(count), alignment(traits & 31 | (traits >> 8 & 7) << 5))

    def _ordering(self) -> str:
        return ORDERINGS[next(self.fields) - 1]

    def _access(self, type: Type) -> tuple[Access, int]:
        traits = (next(self.fields), next(self.fields), type, self.attached)
        found = self._accesses.get(traits)
        if found is None:
            align, is_volatile, tbaa, marks = alignment(traits[0]) or type.align, traits[1], None, 0
            for kind, node in self._metadata():
                if kind == "tbaa":
                    tbaa = node
                else:
                    marks |= self.shared.metadata.load_flags(kind, node)
            access = self.shared.metadata.access(align, tbaa)
            found = self._accesses[traits] = (access, flags.VOLATILE if is_volatile else marks)
        return found

    def _load(self, code: int) -> Value:
        address, type = self.value(), self.type()
        access, marks = self._access(type)
        return self.body.read(type, address, access, marks, self._ordering() if code == _ATOMIC_LOAD else "")

    def _store(self, code: int) -> Value:
        address, value = self.raw_value(), self.value()
        access, marks = self._access(value.type)
        ordering = self._ordering() if code == _ATOMIC_STORE else ""
        return self.body.write(self._operand(address), value, access, marks & flags.VOLATILE, ordering)

    def _atomic_update(self, code: int) -> Value:
        address, value, kind = self.value(), self.value(), next(self.fields)
        next(self.fields)
        name = ATOMIC_UPDATES[kind] if kind < len(ATOMIC_UPDATES) else f"numbered {kind}"
        return self.body.atomic_update(name, address, value, self._ordering())

    def _compare_exchange(self, code: int) -> Value:
        address, expected = self.value(), self.value()
        new = self.value(expected.type)
        _, success, _, failure, *_ = self.fields
        return self.body.compare_exchange(
            address, expected, new, [ORDERINGS[success - 1], ORDERINGS[failure - 1]]
        )

    def _next_argument(self, code: int) -> Value:
        arguments = self.value(self.type())
        return self.body.emit(ops.VA_ARG, self.type(), [arguments])

    # Calls

    def _call(self, code: int) -> Value:
        attributes, traits = next(self.fields), next(self.fields)
        marks = self.flags(ops.CALL) if traits & _CALL_HAS_FLAGS else 0
        if traits & (_CALL_IS_TAIL | _CALL_MUST_BE_TAIL):
            marks |= flags.TAIL | (flags.MUST_TAIL if traits & _CALL_MUST_BE_TAIL else 0)
        return self._call_site(attributes, traits >> 1 & 0x3FF, marks)

    def _invoke(self, code: int) -> Value:
        attributes, convention = next(self.fields), next(self.fields)
        normal, unwind = self.block(), self.block()
        return self.body.invoke(self._call_site(attributes, convention & 0x3FF, 0), normal, unwind)

    def _call_site(self, attributes: int, convention: int, marks: int) -> Value:
        type = self.types.function(next(self.fields))
        callee = self.raw_value()
        args = []
        for param in type.params:
            if param is METADATA:
                args.append(self._metadata_operand(callee))
            else:
                args.append(self.value(storable(param)))
        if type.variadic:
            args += self.rest()
        prototype = self.shared.attributes.prototype(attributes, convention, len(args))
        fixed = len(type.params) if type.variadic else None
        return self.body.call_site(callee, type.result, args, fixed, prototype, marks)

    def _metadata_operand(self, callee: Value) -> Value:
        number = (self.values.first + len(self.values.own) - next(self.fields)) & _NUMBER_MASK
        if callee.op is not INTRINSIC_NAME or not callee.aux.startswith(CONSTRAINED):
            return metadata_operand("")  # no other intrinsic's is worth decoding debug information for
        return metadata_operand(self.shared.nodes.string(self.shared.nodes.key(self._owner, number)))

    def _landing_pad(self, code: int) -> Value:
        type, cleanup, count = self.type(), next(self.fields), next(self.fields)
        clauses = [(bool(next(self.fields)), self.raw_value()) for _ in range(count)]
        return self.body.landing_pad(type, bool(cleanup), clauses)

    # Terminators

    def _branch(self, code: int) -> Value:
        first, second = self.block(), next(self.fields, None)
        if second is None:
            return self.body.jump(first)
        probability = None
        if self.attached:
            for kind, node in self._metadata():
                if kind == "prof":
                    probability = self.shared.metadata.probability(node)
        return self.body.branch(self.value(I1), first, self.blocks[second], probability)

    def _switch(self, code: int) -> Value:
        value, default = self.value(self.type()), self.block()
        return self.body.choose(
            value, default, [(self.values[number], self.block()) for number in self.fields]
        )

    def _indirect_jump(self, code: int) -> Value:
        address = self.value(self.type())
        return self.body.terminate(
            ops.INDIRECT_JUMP, [address], {self.blocks[at]: None for at in self.fields}
        )


_READERS: dict[int, Callable[[BodyReader, int], Value]] = {
    2: BodyReader._binary,
    3: BodyReader._cast,
    6: BodyReader._extract_lane,
    7: BodyReader._insert_lane,
    8: BodyReader._shuffle,
    10: lambda reader, code: reader.body.terminate(ops.RETURN, reader.rest()),
    11: BodyReader._branch,
    12: BodyReader._switch,
    13: BodyReader._invoke,
    15: lambda reader, code: reader.body.unreachable(),
    16: BodyReader._phi,
    19: BodyReader._alloca,
    20: BodyReader._load,
    23: BodyReader._next_argument,
    26: lambda reader, code: reader.body.extract(reader.value(), list(reader.fields)),
    27: lambda reader, code: reader.body.insert(reader.value(), reader.value(), list(reader.fields)),
    28: BodyReader._compare,
    29: BodyReader._select,
    31: BodyReader._indirect_jump,
    34: BodyReader._call,
    36: lambda reader, code: reader.body.emit(ops.FENCE, VOID, [], reader._ordering()),
    39: lambda reader, code: reader.body.terminate(ops.RESUME, [reader.value()]),
    _ATOMIC_LOAD: BodyReader._load,
    43: BodyReader._element_address,
    44: BodyReader._store,
    _ATOMIC_STORE: BodyReader._store,
    46: BodyReader._compare_exchange,
    47: BodyReader._landing_pad,
    56: BodyReader._negate,
    58: lambda reader, code: reader.body.unary(ops.FREEZE, reader.value()),
    59: BodyReader._atomic_update,
}
