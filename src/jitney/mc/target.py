"""All that the machine-code layer knows of a machine. A target subclasses `InstructionSet` once."""

from __future__ import annotations

from jitney.errors import CompileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Literal

    from jitney.mc.buffer import SectionBuffer
    from jitney.mc.instruction import Decoder
    from jitney.mc.operands import Operands, Place
    from jitney.mc.parsing.reader import Reader
    from jitney.mc.printer import Printer


class EncodingError(CompileError):
    """An instruction or a value has no encoding. `operand` is the index of the one at fault, or -1."""

    def __init__(self, message: str, operand: int = -1, hint: str = "") -> None:
        super().__init__(message, hint=hint)
        self.operand = operand

    def at(self, place: Place | None) -> EncodingError:
        if place and not self.line:
            self.file, self.line, self.column, self.text = place
        return self


class Field:
    """A kind of fixup: `bits` bits, from bit `shift` up, of a word of `size` bytes.

    `relocations` gives the relocation type for each modifier that the field takes; "" is for none.
    A field of scattered bits, or one that takes only part of a value, overrides `insert`.
    """

    __slots__ = (
        "name", "size", "relocations", "pc_relative", "bits", "shift", "scale", "signed", "resolves",
        "relative", "origin",
    )  # fmt: skip

    def __init__(
        self,
        name: str,
        size: int,
        relocations: dict[str, int],
        *,
        pc_relative: bool = False,
        bits: int = 0,
        shift: int = 0,
        scale: int = 1,
        signed: bool | None = None,
        resolves: bool = True,
        origin: int = 0,
    ) -> None:
        self.name = name
        self.size = size
        self.relocations = relocations
        self.pc_relative = pc_relative
        self.origin = origin  # a distance counts from this far past the word, for the linker too
        self.bits = bits or 8 * size
        self.shift = shift
        self.scale = scale
        self.signed = pc_relative or signed  # None takes both the signed and the unsigned range
        self.resolves = resolves  # False leaves even a nearby label to the linker
        self.relative: Field | None = None  # the field to use instead for `label - .`

    def insert(self, word: int, value: int) -> int:
        steps, rest = divmod(value, self.scale)
        half = 1 << self.bits >> 1
        low, high = 0 if self.signed is False else -half, half if self.signed else 2 * half
        if rest:
            raise EncodingError(f"{value} is not a multiple of {self.scale}")
        if not low <= steps < high:
            raise EncodingError(f"{value} is out of range [{low * self.scale}, {(high - 1) * self.scale}]")
        return word | (steps & (2 * half - 1)) << self.shift


class FrameModel:
    """What the unwind tables of a machine have in common. Registers are DWARF numbers."""

    __slots__ = ("stack_pointer", "return_address", "pushed", "data_factor", "section_kind")

    def __init__(
        self, stack_pointer: int, return_address: int, pushed: int, data_factor: int, section_kind: int = 1
    ) -> None:
        self.stack_pointer = stack_pointer
        self.return_address = return_address
        self.pushed = pushed  # the bytes of return address that a call leaves on the stack
        self.data_factor = data_factor
        self.section_kind = section_kind


class InstructionSet:
    arch: str
    byte_order: Literal["little", "big"] = "little"
    pointer_size = 8
    private_prefixes: tuple[str, ...] = (".L",)
    addend_in_field = False  # REL relocations, not RELA
    variants: tuple[str, ...] = ()  # the names of its syntaxes, if it has several
    nop_byte: int | None = None  # a filler that asks for `padding`, not for copies of itself
    data_fields: dict[int, Field]  # by size
    table_modifiers: frozenset[str] = frozenset()  # ask for a symbol's table entry, not for its address
    thread_modifiers: frozenset[str] = frozenset()  # make their symbol thread-local
    mapping_symbols: tuple[str, ...] = ()  # the names that mark the start of code, and of data among code
    format_names: Mapping[str, str]  # what a listing calls each format of object file
    frame: FrameModel

    def for_cpu(self, cpu: str) -> InstructionSet:
        """The instructions that one processor has. By default an assembler takes them all."""
        return self

    def encode(self, buffer: SectionBuffer, mnemonic: str, operands: Operands) -> None:
        """Append an instruction and its fixups, or raise `EncodingError`."""
        raise NotImplementedError

    def padding(self, count: int) -> bytes:
        """`count` bytes that do nothing when run."""
        raise NotImplementedError

    def relocation_types(self) -> Mapping[str, int]:
        """By name, for `.reloc`."""
        raise NotImplementedError

    def decoder(self) -> Decoder:
        raise NotImplementedError

    def stubs(self, data: bytes, address: int) -> Iterator[tuple[int, int]]:
        """The entries of a procedure linkage table: each one's address, and the slot it jumps through."""
        return iter(())

    def printer(self, variant: str = "") -> Printer:
        raise NotImplementedError

    def reader(self, variant: str = "") -> Reader:
        raise NotImplementedError
