"""Which constants fit in an instruction, and how to build those that do not."""

from __future__ import annotations

from jitney.targets.aarch64.isa.immediates import logical_bits


def is_arithmetic_immediate(number: int) -> bool:
    """For add, sub and cmp: twelve bits, perhaps shifted by twelve."""
    return 0 <= number < 1 << 12 or (0 < number < 1 << 24 and not number & 0xFFF)


def is_logical_immediate(bits: int, size: int) -> bool:
    """For and, orr and eor."""
    return logical_bits(bits, 8 * size) is not None


def halfword_moves(bits: int, size: int) -> list[tuple[str, int, int]]:
    """The mnemonic, halfword and shift of each move: a movz or movn, then a movk for each halfword that differs."""
    halves = [(bits >> shift & 0xFFFF, shift) for shift in range(0, 8 * size, 16)]
    filler = 0xFFFF if sum((half == 0xFFFF) - (half == 0) for half, _ in halves) > 0 else 0
    (first, shift), *rest = [pair for pair in halves if pair[0] != filler] or halves[:1]
    return [("movn" if filler else "movz", first ^ filler, shift), *(("movk", *pair) for pair in rest)]
