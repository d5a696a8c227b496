"""What a decoder gives back."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypeAlias

    from jitney.mc.operands import Operands

    # Given bytes, an offset into them and its address. Bad bytes give an invalid instruction, never an error.
    Decoder: TypeAlias = "Callable[[bytes, int, int], Instruction]"

INVALID = "invalid"


class Instruction:
    """A decoded instruction. Emitting its `mnemonic` and `operands` encodes it again."""

    __slots__ = ("address", "data", "mnemonic", "operands", "form", "target", "reference")

    def __init__(
        self, address: int, data: bytes, mnemonic: str = INVALID, operands: Operands = (), form: Any = None
    ) -> None:
        self.address = address
        self.data = data
        self.mnemonic = mnemonic
        self.operands = operands
        self.form = form  # its row of the target's table
        self.target: int | None = None  # where a relative branch goes
        self.reference: int | None = None  # the address of its memory operand, if that is known

    @property
    def valid(self) -> bool:
        return self.form is not None


def decode_all(decode: Decoder, data: bytes, address: int = 0) -> Iterator[Instruction]:
    offset, end = 0, len(data)
    while offset < end:
        instruction = decode(data, offset, address + offset)
        offset += len(instruction.data)
        yield instruction
