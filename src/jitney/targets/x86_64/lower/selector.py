"""What every x86-64 selection rule has to hand: operands, addresses, constants and the SSE/AVX choice.

Two kinds of operand are for AVX-512: `[mask]` and `[mask, "z"]`, with a MASK register, stand for `{k}` and
`{k}{z}` and come last. The allocator reads a spilled operand from memory wherever the table has a row for
that, with the size that the rule gave for the operand.
"""

from __future__ import annotations

from jitney.codegen.addresses import split_address
from jitney.codegen.code import GENERAL, VECTOR, Address, Virtual
from jitney.codegen.rules import Rules
from jitney.codegen.selector import Selector
from jitney.ir import ops
from jitney.ir.types import I1, X86_FP80
from jitney.ir.values import signed_constant
from jitney.mc.operands import Expression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.codegen.backend import Backend
    from jitney.codegen.code import Sizes
    from jitney.codegen.symbols import Symbols
    from jitney.ir.module import Function
    from jitney.ir.types import Type
    from jitney.ir.values import Value


rule = Rules()
_SCALES = (1, 2, 4, 8)
_SYMBOL_REACH = 1 << 24


class X86Selector(Selector):
    rules = rule
    other_types = "jitney.targets.x86_64.lower.vectors.entry"

    def __init__(self, backend: Backend, function: Function, symbols: Symbols) -> None:
        super().__init__(backend, function, symbols)
        self.features = self.machine.features
        self.avx = "avx" in self.features
        self.v = "v" if self.avx else ""  # the prefix of SSE mnemonics

    def other_rules(self, *types: Type) -> Any:
        if X86_FP80 in types:
            from jitney.targets.x86_64.lower.x87 import rules

            return rules
        return super().other_rules(*types)

    # Operands

    @staticmethod
    def immediate(value: Value) -> int | None:
        """An integer constant that fits the immediate field of an instruction of its own width."""
        if value.op is ops.CONST and not value.type.is_float:
            number: int = value.aux if value.type is I1 else signed_constant(value)
            if -0x80000000 <= number <= 0x7FFFFFFF:
                return number
        return None

    def address(self, pointer: Value, size: int, computing: bool = False) -> Address:
        """The memory operand for `pointer`. With `computing`, it is for the `lea` that gives `pointer` itself."""
        base, index, scale, displacement = split_address(self, pointer, _SCALES, True, computing)
        address = Address(size, None, self.reg(index) if index else None, scale, displacement)
        if base in self.slots:
            address.slot = self.slots[base]
        elif (
            base.op is ops.GLOBAL
            and not index
            and abs(displacement) < _SYMBOL_REACH
            and self.symbols.is_near(base)
        ):
            address.symbol = self.symbols.label(base)
        else:
            address.base = self.reg(base)
        return address

    def operand(self, value: Value) -> Virtual | Address:
        """A register, or the memory that a load with no other user reads. Legacy SSE needs it aligned."""
        if self.can_fold_load(value):
            size = value.type.store_size
            if size < 16 or self.avx or value.aux.align >= 16:
                return self.address(value.args[0], size)
        return self.reg(value)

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

    def materialize_plain(self, value: Value) -> Virtual:
        type = value.type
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
