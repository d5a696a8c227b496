"""Make instructions at a chosen place. Every method goes through `emit`, so a subclass can fold there."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import PLAIN, Access, Signature
from jitney.ir.edit import link
from jitney.ir.floats import float_constant
from jitney.ir.module import Function
from jitney.ir.types import I1, I64, PTR, VOID, vector
from jitney.ir.values import Value, constant, signed_constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any

    from jitney.ir.types import Type
    from jitney.ir.values import Block


def _binary(op: ops.Op) -> Callable[..., Value]:
    def build(self: Builder, left: Value, right: Value | int, flags: int = 0) -> Value:
        return self.binary(op, left, right, flags)

    return build


def _conversion(op: ops.Op) -> Callable[[Builder, Value, Type], Value]:
    def build(self: Builder, value: Value, type: Type) -> Value:
        return value if value.type is type else self.emit(op, type, [value])

    return build


class Builder:
    """Adds to the end of `block`, or at `position` in it. An int may stand for a right operand."""

    __slots__ = ("block", "position", "where")

    def __init__(self, block: Block) -> None:
        self.block = block
        self.position: int | None = None
        self.where = 0

    # Places

    def at_end(self, block: Block) -> Builder:
        self.block, self.position = block, None
        return self

    def at_start(self, block: Block) -> Builder:
        self.block = block
        self.position = int(bool(block.values) and block.values[0].op is ops.LANDING_PAD)
        return self

    def before_terminator(self, block: Block) -> Builder:
        self.block, self.position = block, len(block.values) - 1
        return self

    def before(self, value: Value) -> Builder:
        """This searches the block. To add code before many instructions, use `rewrite`."""
        self.block, self.position, self.where = value.block, value.block.values.index(value), value.where
        return self

    def rewrite(self, block: Block) -> Iterator[Value]:
        """Yield each instruction with the builder just before it, in linear time. Do not stop early."""
        old, block.values = block.values, []
        self.at_end(block)
        for value in old:
            if value.op is not ops.DEAD:
                self.where = value.where
                yield value
                if value.op is not ops.DEAD:
                    block.values.append(value)

    def emit(self, op: ops.Op, type: Type, args: list[Value], aux: Any = None, flags: int = 0) -> Value:
        value = Value(op, type, args, aux, flags, self.block, self.where)
        if self.position is None:
            self.block.values.append(value)
        else:
            self.block.values.insert(self.position, value)
            self.position += 1
        return value

    # Values

    @staticmethod
    def constant(type: Type, number: float) -> Value:
        return float_constant(type, number) if type.lane.is_float else constant(type, number)

    def phi(self, type: Type, args: Iterable[Value] = ()) -> Value:
        """Give it, now or with `add_arg`, one operand for each predecessor, in the order of `block.preds`."""
        phi = Value(ops.PHI, type, list(args), None, 0, self.block, self.where)
        self.block.phis.append(phi)
        return phi

    def unary(self, op: ops.Op, value: Value, flags: int = 0) -> Value:
        return self.emit(op, value.type, [value], None, flags)

    def binary(self, op: ops.Op, left: Value, right: Value | int, flags: int = 0) -> Value:
        if not isinstance(right, Value):
            right = self.constant(left.type, right)
        return self.emit(op, left.type, [left, right], None, flags)

    add, sub, mul = _binary(ops.ADD), _binary(ops.SUB), _binary(ops.MUL)
    sdiv, udiv, srem, urem = _binary(ops.SDIV), _binary(ops.UDIV), _binary(ops.SREM), _binary(ops.UREM)
    and_, or_, xor = _binary(ops.AND), _binary(ops.OR), _binary(ops.XOR)
    shl, lshr, ashr = _binary(ops.SHL), _binary(ops.LSHR), _binary(ops.ASHR)
    fadd, fsub, fmul, fdiv = _binary(ops.FADD), _binary(ops.FSUB), _binary(ops.FMUL), _binary(ops.FDIV)
    trunc, zext, sext = _conversion(ops.TRUNC), _conversion(ops.ZEXT), _conversion(ops.SEXT)
    fptrunc, fpext, bitcast = _conversion(ops.FPTRUNC), _conversion(ops.FPEXT), _conversion(ops.BITCAST)
    sitofp, uitofp = _conversion(ops.SITOFP), _conversion(ops.UITOFP)
    fptosi, fptoui = _conversion(ops.FPTOSI), _conversion(ops.FPTOUI)

    def not_(self, value: Value) -> Value:
        return self.binary(ops.XOR, value, -1)

    def resize(self, value: Value, type: Type, signed: bool = False) -> Value:
        """Truncate or extend an integer, whichever reaches the type."""
        if type.bits < value.type.bits:
            return self.trunc(value, type)
        return self.sext(value, type) if signed else self.zext(value, type)

    def ptrtoint(self, pointer: Value) -> Value:
        return self.emit(ops.PTRTOINT, pointer.type.with_lane(I64), [pointer])

    def inttoptr(self, address: Value) -> Value:
        return self.emit(ops.INTTOPTR, address.type.with_lane(PTR), [address])

    def icmp(self, predicate: str, left: Value, right: Value | int) -> Value:
        if not isinstance(right, Value):
            right = constant(left.type, right)
        return self.emit(ops.ICMP, left.type.with_lane(I1), [left, right], predicate)

    def fcmp(self, predicate: str, left: Value, right: Value | float, flags: int = 0) -> Value:
        if not isinstance(right, Value):
            right = float_constant(left.type, right)
        return self.emit(ops.FCMP, left.type.with_lane(I1), [left, right], predicate, flags)

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        return self.emit(ops.SELECT, if_true.type, [condition, if_true, if_false])

    def extract_value(self, aggregate: Value, index: int) -> Value:
        return self.emit(ops.EXTRACT_VALUE, aggregate.type.member(index), [aggregate], index)

    def insert_value(self, aggregate: Value, member: Value, index: int) -> Value:
        return self.emit(ops.INSERT_VALUE, aggregate.type, [aggregate, member], index)

    def extract_lane(self, lanes: Value, index: int) -> Value:
        return self.emit(ops.EXTRACT_LANE, lanes.type.lane, [lanes, constant(I64, index)])

    def insert_lane(self, lanes: Value, scalar: Value, index: int) -> Value:
        return self.emit(ops.INSERT_LANE, lanes.type, [lanes, scalar, constant(I64, index)])

    def shuffle(self, first: Value, second: Value, picks: Iterable[int]) -> Value:
        mask = tuple(picks)
        return self.emit(ops.SHUFFLE, vector(first.type.lane, len(mask)), [first, second], mask)

    def splat(self, scalar: Value, count: int) -> Value:
        if scalar.op is ops.CONST:
            return constant(vector(scalar.type, count), scalar.aux)
        return self.emit(ops.SPLAT, vector(scalar.type, count), [scalar])

    # Memory and calls

    def alloca(self, type: Type, align: int = 0) -> Value:
        """A stack slot that lasts for the whole call. It goes in the entry block, wherever the builder is."""
        entry = self.block.function.blocks[0]
        slot = Value(ops.ALLOCA, PTR, [constant(I64, type.size)], align or type.align, 0, entry, self.where)
        entry.values.insert(0, slot)
        if self.block is entry and self.position is not None:
            self.position += 1
        return slot

    def ptr_add(self, pointer: Value, offset: Value | int, flags: int = 0) -> Value:
        if not isinstance(offset, Value):
            if not offset:
                return pointer
            offset = constant(pointer.type.with_lane(I64), offset)
        return self.emit(ops.PTR_ADD, pointer.type, [pointer, offset], None, flags)

    def element(self, pointer: Value, type: Type, index: Value) -> Value:
        """The address of element `index` of an array of `type`."""
        if index.op is ops.CONST:
            return self.ptr_add(pointer, signed_constant(index) * type.size)
        index = self.resize(index, I64, signed=True)
        return self.ptr_add(pointer, index if type.size == 1 else self.mul(index, type.size))

    def load(self, type: Type, address: Value, access: Access | None = None, flags: int = 0) -> Value:
        return self.emit(ops.LOAD, type, [address], access or Access(type.align), flags)

    def store(self, address: Value, value: Value, access: Access | None = None, flags: int = 0) -> Value:
        return self.emit(ops.STORE, VOID, [address, value], access or Access(value.type.align), flags)

    def call(
        self, callee: Value, args: Sequence[Value], signature: Signature | None = None, flags: int = 0
    ) -> Value:
        """Only a call through a pointer needs the signature."""
        if signature is None:
            if not isinstance(callee, Function):
                raise TypeError("a call through a pointer needs a signature")
            signature = callee.signature
        if signature.fixed is not None and len(args) > len(signature.params):
            passing = signature.passing + (PLAIN,) * (len(args) - len(signature.params))
            types = [arg.type for arg in args]
            signature = Signature(signature.result, types, signature.fixed, passing, signature.result_passing)
        return self.emit(ops.CALL, signature.result, [callee, *args], signature, flags)

    # Terminators

    def terminate(self, op: ops.Op, args: list[Value], succs: Iterable[Block] = (), aux: Any = None) -> Value:
        """End the block. Each successor gains a predecessor; its phis are the caller's to extend."""
        block = self.block
        value = Value(op, aux.result if op is ops.INVOKE else VOID, args, aux, 0, block, self.where)
        block.values.append(value)
        for succ in succs:
            link(block, succ)
        return value

    def jump(self, target: Block) -> Value:
        return self.terminate(ops.JUMP, [], (target,))

    def branch(
        self, condition: Value, if_true: Block, if_false: Block, probability: float | None = None
    ) -> Value:
        if if_true is if_false:
            return self.jump(if_true)
        return self.terminate(ops.BRANCH, [condition], (if_true, if_false), probability)

    def switch(self, value: Value, default: Block, cases: Iterable[tuple[int, Block]]) -> Value:
        positions = {default: 0}
        table = {
            bits & value.type.mask: positions.setdefault(target, len(positions)) for bits, target in cases
        }
        return self.terminate(ops.SWITCH, [value], positions, table)

    def ret(self, value: Value | None = None) -> Value:
        return self.terminate(ops.RETURN, [] if value is None else [value])

    def unreachable(self) -> Value:
        return self.terminate(ops.UNREACHABLE, [])
