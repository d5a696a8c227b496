"""What every x86-64 selection rule has to hand: operands, addresses, constants and the SSE/AVX choice.

An i1 is 0 or 1 in its whole register. Above the width of any other integer, a register holds anything.

Two kinds of operand are for AVX-512: `[mask]` and `[mask, "z"]`, with a MASK register, stand for `{k}` and
`{k}{z}` and come last. The allocator reads a spilled operand from memory wherever the table has a row for
that, with the size that the rule gave for the operand.
"""

from __future__ import annotations

from jitney.codegen.code import GENERAL, VECTOR, Address, Virtual
from jitney.codegen.selector import Selector
from jitney.ir import ops
from jitney.ir.types import DOUBLE, FLOAT, I1, I8, I16, I32, I64, PTR, VOID
from jitney.ir.values import signed_constant
from jitney.mc.operands import Expression
from jitney.targets.x86_64.lower.addresses import match_address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

    from jitney.codegen.backend import Backend
    from jitney.codegen.code import Sizes, Slot
    from jitney.codegen.symbols import Symbols
    from jitney.ir.module import Function
    from jitney.ir.types import Type
    from jitney.ir.values import Value

    Rule = Callable[["X86Selector", Value], None]

RULES: dict[ops.Op, Rule] = {}
_HOMES = {
    I1: (GENERAL, 4), I8: (GENERAL, 4), I16: (GENERAL, 4), I32: (GENERAL, 4), I64: (GENERAL, 8), PTR: (GENERAL, 8),
    FLOAT: (VECTOR, 4), DOUBLE: (VECTOR, 8),
}  # fmt: skip
# Selected at 32 bits, each of these clears the upper half of its register.
_CLEARS_UPPER_HALF = frozenset((
    ops.ADD, ops.SUB, ops.MUL, ops.UDIV, ops.UREM, ops.AND, ops.OR, ops.XOR, ops.SHL, ops.LSHR, ops.ASHR, ops.LOAD,
    ops.ZEXT, ops.SEXT, ops.CTPOP, ops.BSWAP, ops.ABS, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX,
))  # fmt: skip


def rule(*covered: ops.Op) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(covered, function))
        return function

    return register


def _other_types() -> ModuleType:
    """The rules for vectors, x87 values and intrinsics, which most functions never need."""
    return __import__("jitney.targets.x86_64.lower.vectors.entry", fromlist=["select"])


class X86Selector(Selector):
    rules = RULES
    plain_types = frozenset((*_HOMES, VOID))
    aliasing_ops = frozenset(
        (
            ops.TRUNC,
            ops.ZEXT,
            ops.PTRTOINT,
            ops.INTTOPTR,
            ops.FREEZE,
            ops.BITCAST,
            ops.SHUFFLE,
            ops.EXTRACT_LANE,
        )
    )

    def __init__(self, backend: Backend, function: Function, symbols: Symbols) -> None:
        super().__init__(backend, function, symbols)
        self.features = self.machine.features
        self.avx = "avx" in self.features
        self.v = "v" if self.avx else ""  # the prefix of SSE mnemonics
        self.save_area: Slot | None = None  # for the register arguments of a variadic function

    def bank_and_size(self, type: Type) -> tuple[int, int]:
        home = _HOMES.get(type)
        if home is None:
            home = _other_types().bank_and_size(self, type)
            self.output.widest = max(self.output.widest, home[1])
        return home

    def select_other(self, value: Value) -> None:
        _other_types().select(self, value)

    def same_bits(self, value: Value) -> Value | None:
        op, source = value.op, value.args[0]
        if op is ops.FREEZE:
            return source
        if value.type not in _HOMES or source.type not in _HOMES:
            found: Value | None = _other_types().same_bits(self, value)
            return found
        if op is ops.ZEXT:
            return source if self.is_zero_extended(source) else None
        return source if op is not ops.BITCAST and value.type is not I1 else None

    @staticmethod
    def is_zero_extended(value: Value) -> bool:
        """Whether the rules leave nothing but zeros above this integer in its register."""
        if value.type is I1 or value.op is ops.LOAD or value.op is ops.ZEXT:
            return True
        if value.op is ops.LSHR:
            return value.type is not I64
        if value.type is not I32:
            return False
        sources = value.args if value.op is ops.PHI and len(value.args) < 8 else (value,)
        return all(source.op in _CLEARS_UPPER_HALF or source.op is ops.CONST for source in sources)

    # Operands

    @staticmethod
    def immediate(value: Value) -> int | None:
        """An integer constant that fits the immediate field of an instruction of its own width."""
        if value.op is ops.CONST and not value.type.is_float:
            number: int = value.aux if value.type is I1 else signed_constant(value)
            if -0x80000000 <= number <= 0x7FFFFFFF:
                return number
        return None

    def address(self, pointer: Value, size: int) -> Address:
        return match_address(self, pointer, size)

    def operand(self, value: Value) -> Virtual | Address:
        """A register, or the memory that a load with no other user reads. Legacy SSE needs it aligned."""
        if self.can_fold_load(value):
            size = value.type.store_size
            if size < 16 or self.avx or value.aux.align >= 16:
                return match_address(self, value.args[0], size)
        return self.reg(value)

    def source(self, value: Value) -> Virtual | Address | int:
        """As `operand`, or an immediate."""
        number = self.immediate(value)
        return self.operand(value) if number is None else number

    def pooled(self, data: bytes) -> Address:
        """These bytes in read-only memory, aligned to their size."""
        return Address(len(data), symbol=self.symbols.pooled(data))

    def sse(
        self, name: str, sizes: Sizes, result: Virtual, first: Virtual, *rest: Any, commutes: bool = False
    ) -> Virtual:
        """`result = first op rest`, as `vname` with three operands if there is AVX, or else as `name` with two."""
        if self.avx:
            return self.define("v" + name, sizes, result, first, *rest)
        if isinstance(sizes, tuple):
            sizes = (sizes[0], *sizes[2:])
        return self.update(name, sizes, result, first, *rest, commutes=commutes)

    # Constants

    def integer(self, bits: int, size: int = 8) -> Virtual:
        bits &= (1 << 8 * size) - 1
        if bits >> 32:
            return self.constant(bits, GENERAL, 8, ("mov", 8, (None, bits - (bits >> 63 << 64))))
        return self.constant(bits, GENERAL, 4, ("mov", 4, (None, bits)))

    def vector_zero(self) -> Virtual:
        """Zero in a whole vector register, of any size."""
        recipe = ("vxorps", 16, (None, None, None)) if self.avx else ("xorps", 16, (None, None))
        return self.constant("zero", VECTOR, 16, recipe)

    def from_pool(self, data: bytes) -> Virtual:
        """A vector register that holds 4, 8, 16, 32 or 64 given bytes."""
        if not any(data):
            return self.vector_zero()
        memory, size = self.pooled(data), len(data)
        name = self.v + ("movss" if size == 4 else "movsd" if size == 8 else "movaps")
        return self.constant(data, VECTOR, size, (name, size, (None, memory)), memory)

    def materialize(self, value: Value) -> Virtual:
        type = value.type
        if type not in _HOMES:
            made: Virtual = _other_types().materialize(self, value)
            return made
        if value.op is ops.ALLOCA:
            return self.constant(value, GENERAL, 8, ("lea", 8, (None, Address(0, slot=self.slots[value]))))
        if value.op is ops.GLOBAL:
            label = self.symbols.label(value)
            if self.symbols.is_near(value):
                return self.constant(value, GENERAL, 8, ("lea", 8, (None, Address(0, symbol=label))))
            entry = Address(8, symbol=Expression(label, 0, "GOTPCREL"))
            return self.constant(value, GENERAL, 8, ("mov", 8, (None, entry)))
        bits = value.aux or 0
        return self.from_pool(bits.to_bytes(type.size, "little")) if type.is_float else self.integer(bits)
