"""A builder that accepts any operation on any type, and leaves only legal instructions behind.

What is native is placed in the block. Anything else goes to the target, and then to the stage for the most
awkward type in it. A stage answers with simpler operations, built here again, so each rule takes one step:

    abs i72  ->  abs i128  ->  ashr, xor, sub on i128  ->  the same on pairs of i64

A value of an illegal type is in no block. It keeps its operation and operands, for rules to look at, and
`parts` gives what holds its bits. Stages are imported when first met.
"""

from __future__ import annotations

from jitney.codegen.legalize import legality as kinds
from jitney.codegen.legalize.folding import fold
from jitney.errors import CompileError
from jitney.ir import ops
from jitney.ir.attributes import Signature
from jitney.ir.builder import Builder
from jitney.ir.edit import move_succs
from jitney.ir.flags import NO_MEMORY, NO_UNWIND, WILL_RETURN
from jitney.ir.types import VOID
from jitney.ir.values import NOWHERE, Block, Value, constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any

    from jitney.codegen.legalize.legality import Legality
    from jitney.errors import Error
    from jitney.ir.attributes import Passing
    from jitney.ir.module import Function
    from jitney.ir.types import Type

    Rule = Callable[["Legalizer", Value], Value]
    PartialRule = Callable[["Legalizer", Value], Value | None]  # None if it does not apply

JOINED = ops.Op("joined", "safe")  # an illegal value that is known by its parts alone
PURE_CALL = NO_MEMORY | NO_UNWIND | WILL_RETURN
MOST_PARTS = 1 << 16
_WORTH_HOISTING = 4  # how many times less often an instruction must run in its new place

_STAGE_OF_KIND = {
    kinds.SCALAR: "scalars",
    kinds.WIDE: "wide",
    kinds.ODD: "odd",
    kinds.VECTOR: "vectors.operations",
    kinds.MASK: "vectors.masks",
    kinds.CARRIED: "carried",
    kinds.SCATTERED: "vectors.scattered",
    kinds.AGGREGATE: "aggregates",
}
_STAGE_OF_OP = {
    **dict.fromkeys((ops.CALL, ops.INVOKE, ops.RETURN, ops.LANDING_PAD, ops.RESUME), "calls"),
    **dict.fromkeys((ops.MEMCPY, ops.MEMMOVE, ops.MEMSET), "copies"),
    **dict.fromkeys((ops.ATOMIC_UPDATE, ops.COMPARE_EXCHANGE), "atomics"),
    ops.ASM: "assembly",
    ops.INTRINSIC: "intrinsics",
}
_stages: dict[str, Rule] = {}


def _stage(name: str) -> Rule:
    found = _stages.get(name)
    if found is None:
        found = _stages[name] = __import__(f"{__package__}.{name}", fromlist=["lower"]).lower
    return found


class Legalizer(Builder):
    __slots__ = (
        "function",
        "legality",
        "result_address",
        "retired",
        "followers",
        "_parts",
        "_origins",
        "known",
        "lenders",
    )

    def __init__(self, function: Function, legality: Legality) -> None:
        super().__init__(function.blocks[0])
        self.function = function
        self.legality = legality
        self.result_address: Value | None = None  # where a result that is too big for registers goes
        self.retired: list[Value] = []  # rewritten instructions, to be erased at the end
        self.followers: dict[Block, Block] = {}  # the new block to lay out after a block
        self.lenders: dict[Block, None] = {}  # the blocks that were given code from a loop further on
        self._parts: dict[Value, Sequence[Value]] = {}
        self._origins: dict[Value, Value] = {}
        self.known: dict[object, Value] = {}  # the pure operations built in this block

    # Building

    def enter(self, block: Block, position: int | None = None) -> None:
        self.block, self.position = block, position
        self.known = {}

    def emit(self, op: ops.Op, type: Type, args: list[Value], aux: Any = None, flags: int = 0) -> Value:
        if not op.pure:
            return self.lower(Value(op, type, args, aux, flags, self.block, self.where))
        found = fold(op, type, args, aux)
        if found is None:
            key = (op, type, aux, flags, *args)
            found = self.known.get(key)
            if found is None:
                found = self.known[key] = self.lower(
                    Value(op, type, args, aux, flags, self.block, self.where)
                )
        return found

    def keep(self, op: ops.Op, type: Type, args: list[Value], aux: Any = None, flags: int = 0) -> Value:
        """Add an instruction as it is: the caller knows that the selector takes it."""
        if not op.pure:
            return super().emit(op, type, args, aux, flags)
        key = ("kept", op, type, aux, *args)
        found = self.known.get(key)
        if found is None:
            home = self._earlier_home(args) if type.is_vector else None
            if home is None:
                found = super().emit(op, type, args, aux, flags)
            else:
                found = Value(op, type, args, aux, flags, home, self.where)
                home.values.insert(-1, found)
                self.lenders[home] = None
            self.known[key] = found
        return found

    def _earlier_home(self, args: list[Value]) -> Block | None:
        """The block that has all these operands, if it runs far less often: no later pass would hoist."""
        homes = {arg.block for arg in args} - {NOWHERE}
        home = homes.pop() if len(homes) == 1 else self.block
        is_rarer = home.weight * _WORTH_HOISTING <= self.block.weight and home is not self.block
        return home if is_rarer and home.values[-1].op is not ops.INVOKE else None

    def place(self, value: Value) -> Value:
        """Add an instruction that is made already, as it is."""
        value.block = self.block
        if self.position is None:
            self.block.values.append(value)
        else:
            self.block.values.insert(self.position, value)
            self.position += 1
        return value

    def lower(self, value: Value) -> Value:
        """Place an instruction that is in no list, or code that does the same. Returns what stands for it."""
        legality = self.legality
        if legality.is_native(value):
            return self.place(value)
        start = self._mark()
        result = legality.lower(self, value)
        if result is None:
            name = _STAGE_OF_OP.get(value.op) or _STAGE_OF_KIND[self.kind_of(value)]
            result = _stage(name)(self, value)
        if result is value:
            return value
        if result.op is JOINED:
            self.hold(value, self._parts[result])
            return value
        self.retired.append(value)
        self._note_origin(result, value, start)
        return result

    def on_registers(
        self, op: ops.Op, type: Type, args: list[Value], aux: Any = None, flags: int = 0
    ) -> Value | None:
        """The target's code for one of the operations in vectors/registers.py, or None if it has none."""
        key = ("registers", op, type, aux, flags, *args)
        result = self.known.get(key)
        if result is None:
            value = Value(op, type, args, aux, flags, self.block, self.where)
            self.retired.append(value)
            result = self.legality.lower_vector(self, value)
            if result is not None and op.pure:
                self.known[key] = result
                self._note_origin(result, value, value.id)
        return result

    def kind_of(self, value: Value) -> int:
        kind = self.legality.kind
        return max([kind(value.type), *[kind(arg.type) for arg in value.args]])

    @staticmethod
    def _mark() -> int:
        """A number below the id of every value that is yet to be made."""
        return Value(ops.DEAD, VOID, []).id

    def _note_origin(self, result: Value, value: Value, start: int) -> None:
        if result.id > start and result.args:  # an older value may be used where these operands are unknown
            self._origins[result] = value

    def origin(self, value: Value) -> Value:
        """The operation that a value was made to stand for, or else the value."""
        return self._origins.get(value, value)

    def call_library(
        self,
        name: str,
        result: Type,
        args: Sequence[Value],
        flags: int = PURE_CALL,
        passing: Iterable[Passing] = (),
    ) -> Value:
        signature = Signature(result, [arg.type for arg in args], None, passing)
        return self.call(
            self.function.module.outside_function(name, signature, flags), args, signature, flags
        )

    def refuse(self, value: Value, hint: str = "") -> Error:
        what = value.aux if value.op is ops.INTRINSIC else value.op.name
        types = dict.fromkeys(str(part.type) for part in (*value.args, value) if part.type.size)
        message = f"jitney cannot compile {what}" + (f" on {', '.join(types)}" if types else "")
        return self.function.module.error(CompileError, self.where, message, hint)

    # Parts

    def hold(self, value: Value, parts: Sequence[Value]) -> None:
        self._parts[value] = parts
        self.retired.append(value)

    def join(self, type: Type, parts: Sequence[Value]) -> Value:
        if type in self.legality.types:
            return parts[0]
        joined = Value(JOINED, type, [])
        self._parts[joined] = parts
        return joined

    def parts(self, value: Value) -> Sequence[Value]:
        """A legal value is its own only part."""
        found = self._parts.get(value)
        if found is not None:
            return found
        if value.type in self.legality.types:
            return (value,)
        types = self.part_types(value.type)
        if value.op is ops.UNDEF:
            return [undef(type) for type in types]
        return self._parts.setdefault(value, _split_constant(value, self.legality.kind(value.type), types))

    def part_types(self, type: Type) -> tuple[Type, ...]:
        if type.count > MOST_PARTS:
            message = f"a value of {type.count} elements is too large; the limit is {MOST_PARTS}"
            raise self.function.module.error(CompileError, self.where, message, "keep it in memory")
        return self.legality.part_types(type)

    def pieces(self, value: Value) -> list[Value]:
        """The legal values that hold a value, of the types that `Legality.piece_types` gives."""
        if value.type in self.legality.types:
            return [value]
        if self.legality.kind(value.type) == kinds.MASK:
            from jitney.codegen.legalize.vectors.registers import mask_parts

            return list(mask_parts(self, value, self.part_types(value.type)[0]))
        return [piece for part in self.parts(value) for piece in self.pieces(part)]

    def assemble(self, type: Type, pieces: Iterator[Value]) -> Value:
        """The opposite of `pieces`."""
        if type in self.legality.types:
            return next(pieces)
        if self.legality.kind(type) == kinds.MASK:
            return self.join(type, [next(pieces) for _ in self.part_types(type)])
        return self.join(type, [self.assemble(part, pieces) for part in self.part_types(type)])

    # Loops

    def begin_loop(self, starts: Sequence[Value]) -> list[Value]:
        """Open a loop of one block. Returns a variable for each starting value."""
        pieces = [piece for start in starts for piece in self.pieces(start)]
        body = self._new_block()
        self.jump(body)
        self.block = body
        phis = iter([self.phi(piece.type, [piece]) for piece in pieces])
        return [self.assemble(start.type, phis) for start in starts]

    def repeat_while(self, condition: Value, nexts: Sequence[Value], probability: float) -> None:
        """Close the loop, with each variable's next value."""
        body = self.block
        for phi, piece in zip(body.phis, [piece for value in nexts for piece in self.pieces(value)]):
            phi.add_arg(piece)
        after = self._new_block()
        body.weight /= 1 - probability
        self.branch(condition, body, after, probability)
        self.block = after

    def _new_block(self) -> Block:
        """A block that takes over the edges that leave this one."""
        block = Block(self.function, self.block.name)
        block.weight, block.cold = self.block.weight, self.block.cold
        move_succs(self.block, block)
        self.followers[self.block] = block
        return block


def _split_constant(value: Value, kind: int, types: tuple[Type, ...]) -> list[Value]:
    bits, first = value.aux, types[0] if types else value.type
    if kind in (kinds.AGGREGATE, kinds.SCATTERED):
        return [constant(type, member) for type, member in zip(types, bits)]
    if kind == kinds.WIDE:
        return [constant(first, bits >> 64 * index) for index in range(len(types))]
    if kind == kinds.CARRIED and first.is_vector and not value.type.is_vector:
        return [constant(first, (bits & first.lane.mask, bits >> 64))]
    if kind in (kinds.ODD, kinds.CARRIED):
        return [constant(first, bits)]
    if kind == kinds.MASK:
        bits = tuple([first.lane.mask * bit for bit in bits])
    bits *= -(-first.count * len(types) // len(bits))  # spare lanes repeat, so that a splat stays one
    return [constant(first, bits[n * first.count : (n + 1) * first.count]) for n in range(len(types))]
