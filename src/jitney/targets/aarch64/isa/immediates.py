"""Immediates that are not a plain run of bits. See "DecodeBitMasks" and "VFPExpandImm" in Arm's manual."""

from __future__ import annotations

from jitney.mc.expressions import signed
from jitney.targets.aarch64.isa.registers import Float
from jitney.targets.aarch64.isa.slots import Number, Slot, ones


def _unsigned(value: int, bits: int) -> int | None:
    """The bits of a value that fits, read either way."""
    return value & ones(bits) if -(1 << bits) <= value < 1 << bits else None


def logical_bits(value: int, bits: int) -> int | None:
    """N:immr:imms for a value that repeats one rotated run of ones, as `and`, `orr` and `eor` need."""
    if not 0 < value < ones(bits):
        return None
    period = bits
    while period > 2 and value >> period // 2 == value & ones(period // 2):
        period //= 2
        value &= ones(period)
    count = value.bit_count()
    starts = value & ~(value << 1 | value >> period - 1)  # the ones that have a zero below them
    if starts.bit_count() != 1:
        return None
    rotation = (1 - starts.bit_length()) % period
    return (period == 64) << 12 | rotation << 6 | (-2 * period | count - 1) & 63


class Logical(Slot):
    def __init__(self, bits: int, style: str = "#x", is_inverted: bool = False) -> None:
        self.bits, self.style, self.is_inverted = bits, style, is_inverted
        self.mask = ones(12 + (bits == 64), 10)

    def encode(self, operand: int, word: int) -> int | None:
        found = logical_bits(_unsigned(~operand if self.is_inverted else operand, self.bits) or 0, self.bits)
        return None if found is None else found << 10

    def decode(self, word: int) -> int | None:
        period = 1 << (word >> 16 & 64 | ~word >> 10 & 63).bit_length() >> 1
        count = (word >> 10 & period - 1) + 1
        if period < 2 or count == period:
            return None
        run = ones(count) << period - (word >> 16 & period - 1)
        value = ((run | run >> period) & ones(period)) * (ones(self.bits) // ones(period))
        return value if self.style else signed(value, self.bits)


class Wide(Slot):
    """For `mov`: a value, or the inverse of one, with bits in only one of its quarters."""

    def __init__(self, bits: int, is_inverted: bool) -> None:
        self.bits, self.flip = bits, ones(bits) * is_inverted
        self.mask = ones(16 + bits // 32, 5)

    def encode(self, operand: int, word: int) -> int | None:
        value = _unsigned(operand, self.bits)
        if value is None:
            return None
        value ^= self.flip
        quarter = max(value.bit_length() - 1, 0) // 16
        return None if value & ones(16 * quarter) else quarter << 21 | value >> 16 * quarter << 5

    def decode(self, word: int) -> int:
        return signed((word >> 5 & 0xFFFF) << 16 * (word >> 21 & 3) ^ self.flip, self.bits)


class LeftShift(Slot):
    """`lsl` by a constant is a bit-field move, with both of its fields set by the count."""

    style = "d"

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.mask = (bits - 1) << 16 | (bits - 1) << 10

    def encode(self, operand: int, word: int) -> int | None:
        return (
            (-operand % self.bits) << 16 | (self.bits - 1 - operand) << 10
            if 0 <= operand < self.bits
            else None
        )

    def decode(self, word: int) -> int | None:
        count = -(word >> 16) % self.bits
        return count if count and self.encode(count, word) == word & self.mask else None


class InsertAt(Number):
    """Where `bfi` and its kin put a field, which they hold as a rotation."""

    def __init__(self, bits: int) -> None:
        super().__init__(bits.bit_length() - 1, 16, style="d")

    def encode(self, operand: int, word: int) -> int | None:
        return (-operand % self.count) << 16 if 0 <= operand < self.count else None

    def decode(self, word: int) -> int:
        return -(word >> 16) % self.count


class Width(Number):
    """The width of a bit field, held as the number of the last bit that is taken from the source."""

    def __init__(self, bits: int, is_inserted: bool) -> None:
        super().__init__(bits.bit_length() - 1, 10, style="d")
        self.is_inserted = is_inserted

    def encode(self, operand: int, word: int) -> int | None:
        rotation = word >> 16 & 63
        start = -rotation % self.count if self.is_inserted else rotation
        if not 0 < operand <= self.count - start:
            return None
        return (operand - 1 + (0 if self.is_inserted else start)) << 10

    def decode(self, word: int) -> int | None:
        rotation, last = word >> 16 & 63, word >> 10 & 63
        if self.is_inserted != (last < rotation):
            return None
        return last + 1 if self.is_inserted else last + 1 - rotation


class SplitByte(Slot):
    """The byte of a vector immediate: three bits at bit 16, and five at bit 5."""

    mask = 7 << 16 | 31 << 5

    def __init__(self, lowest: int = 0) -> None:
        self.lowest = lowest  # a byte that fills its lane may be written as negative

    def encode(self, operand: int, word: int) -> int | None:
        return (operand >> 5 & 7) << 16 | (operand & 31) << 5 if self.lowest <= operand < 256 else None

    def decode(self, word: int) -> int:
        return word >> 11 & 0xE0 | word >> 5 & 31


class ByteMask(SplitByte):
    """Eight bytes that are each all zeros or all ones."""

    style = "#016x"

    def encode(self, operand: int, word: int) -> int | None:
        value = _unsigned(operand, 64)
        if value is None or value.to_bytes(8).translate(None, b"\0\xff"):
            return None
        return super().encode(sum((value >> 8 * n & 1) << n for n in range(8)), word)

    def decode(self, word: int) -> int:
        byte = super().decode(word)
        return sum(0xFF << 8 * n for n in range(8) if byte >> n & 1)


def _float(byte: int) -> float:
    exponent = (byte >> 4 & 7 ^ 4) - 3
    return (-1 if byte & 0x80 else 1) * (16 + byte % 16) / 16 * 2.0**exponent


def float_bits(value: float) -> int | None:
    """The byte for a value that `fmov` can hold: 16 to 31 sixteenths, times 2 to a power from -3 to 4."""
    for exponent in range(8):
        sixteenths = abs(value) / _float(exponent << 4) * 16
        if 16 <= sixteenths < 32 and sixteenths == int(sixteenths):
            return (value < 0) << 7 | exponent << 4 | int(sixteenths) - 16
    return None


class FloatSlot(Slot):
    """A floating-point constant in the byte that `holder` holds. With no holder it is zero."""

    shapes = ("float", "number")

    def __init__(self, holder: Slot | None) -> None:
        self.holder = holder
        self.mask = holder.mask if holder else 0

    def encode(self, operand: Float | int, word: int) -> int | None:
        value = float(operand) if isinstance(operand, int) else operand.value
        if not self.holder:
            return 0 if str(value) == "0.0" else None
        byte = float_bits(value)
        return None if byte is None else self.holder.encode(byte, word)

    def decode(self, word: int) -> Float:
        byte = self.holder.decode(word) if self.holder else None
        return Float(_float(byte) if isinstance(byte, int) else 0.0)
