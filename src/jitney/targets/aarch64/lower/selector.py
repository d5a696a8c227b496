"""What every AArch64 selection rule has to hand: operands, addresses and constants.

The size of a vector operand may be a view, such as "4s" or "s[1]": see `units.NAMES`. An address may
have any displacement: the writer builds what the instruction cannot hold in x16.
"""

from __future__ import annotations

from jitney.codegen.addresses import split_address
from jitney.codegen.code import GENERAL, VECTOR, Address
from jitney.codegen.rules import Rules, word_size
from jitney.codegen.selector import Selector
from jitney.ir import ops
from jitney.ir.floats import bits_to_float
from jitney.ir.module import Global
from jitney.ir.types import I32
from jitney.ir.values import signed_constant
from jitney.mc.operands import Expression
from jitney.targets.aarch64.isa.immediates import float_bits
from jitney.targets.aarch64.isa.registers import Float
from jitney.targets.aarch64.lower.units import ZERO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.ir.values import Value
    from jitney.mc.operands import Register

rule = Rules()
# As the mode of an address with no index: it is for ldp or stp; or it must not be joined with another
PAIR, ALONE = "pair", "alone"
EXTENSIONS = {ops.SEXT: "sxt", ops.ZEXT: "uxt"}
_LOW_BYTE_MASKS = {0xFF: 1, 0xFFFF: 2, 0xFFFF_FFFF: 4}


class AArch64Selector(Selector):
    rules = rule
    other_types = "jitney.targets.aarch64.lower.vectors.entry"

    def reg_or_zero(self, value: Value) -> Virtual | Register:
        """For the operands in which register 31 reads as zero."""
        is_zero = value.op is ops.UNDEF or (value.op is ops.CONST and value.aux == 0)
        return ZERO[word_size(value)] if is_zero else self.reg(value)

    @staticmethod
    def number(value: Value) -> int | None:
        return signed_constant(value) if value.op is ops.CONST else None

    def low_bytes(self, value: Value) -> int:
        """For an `and` that keeps the lowest 1, 2 or 4 bytes, as an extension does: how many. Otherwise 0."""
        if not self.is_ours(value, ops.AND) or value.args[1].op is not ops.CONST:
            return 0
        return _LOW_BYTE_MASKS.get(value.args[1].aux, 0)

    def address(self, pointer: Value, size: int, indexed: bool = True) -> Address:
        """An index can be scaled only by the size of the access, and excludes a displacement."""
        base, index, scale, displacement = split_address(self, pointer, (1, size), False)
        if index and not indexed:
            return Address(size, self.reg(pointer))
        if index:
            address = Address(size, self.reg(base), None, scale)
            if index.op in EXTENSIONS and index.args[0].type is I32 and self.is_local(index):
                address.mode, index = EXTENSIONS[index.op] + "w", index.args[0]
            elif self.low_bytes(index) == 4:
                address.mode, index = "uxtw", index.args[0]
            address.index = self.reg(index)
            return address
        if base in self.slots:
            slot = self.slots[base]
            slot.align = max(slot.align, size)  # offsets count in units of the access
            return Address(size, displacement=displacement, slot=slot)
        is_aligned_symbol = isinstance(base, Global) and base.align >= size and not displacement
        if is_aligned_symbol and self.symbols.is_near(base):
            label = self.symbols.label(base)
            page = self.constant((base, "page"), GENERAL, 8, ("adrp", 8, (None, label)))
            return Address(size, page, symbol=Expression(label, 0, "lo12"))
        return Address(size, self.reg(base), displacement=displacement)

    # Constants

    def integer(self, bits: int, size: int = 8) -> Virtual:
        bits &= (1 << 8 * size) - 1
        size = 8 if bits >> 32 else 4
        return self.constant(bits, GENERAL, size, ("integer", size, (None, bits)))

    def vector_zero(self) -> Virtual:
        return self.constant("zero", VECTOR, 16, ("movi", ("2d", 0), (None, 0)))

    def from_pool(self, data: bytes) -> Virtual:
        """A vector register that holds 4, 8 or 16 given bytes."""
        if not any(data):
            return self.vector_zero()
        memory = Address(len(data), symbol=self.symbols.pooled(data))
        return self.constant(data, VECTOR, len(data), ("ldr", len(data), (None, memory)))

    def materialize_plain(self, value: Value) -> Virtual:
        type, bits = value.type, value.aux or 0
        if value.op is ops.ALLOCA:
            return self.constant(value, GENERAL, 8, ("slot", 8, (None, self.slots[value], 0)))
        if value.op is ops.GLOBAL:
            name = "near" if self.symbols.is_near(value) else "far"
            return self.constant(value, GENERAL, 8, (name, 8, (None, self.symbols.label(value))))
        if not type.is_float:
            return self.integer(bits)
        number = bits_to_float(bits, type)
        if float_bits(number) is not None:
            return self.constant(value, VECTOR, type.size, ("fmov", type.size, (None, Float(number))))
        return self.from_pool(bits.to_bytes(type.size, "little"))
