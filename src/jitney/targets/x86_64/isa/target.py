"""x86-64, as the machine-code layer sees it. Only the encoder is loaded until more is asked for."""

from __future__ import annotations

from jitney.mc.target import FrameModel, InstructionSet
from jitney.targets.x86_64.isa import encoder, fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitney.mc.instruction import Decoder
    from jitney.mc.parsing.reader import Reader
    from jitney.mc.printer import Printer

# The NOP of each length up to 10: `nop`, and then `nop [address]` with ever longer addresses.
_NOPS = (
    "", "90", "6690", "0f1f00", "0f1f4000", "0f1f440000", "660f1f440000", "0f1f8000000000",
    "0f1f840000000000", "660f1f840000000000", "662e0f1f840000000000",
)  # fmt: skip
_LONGEST_NOP = 15
_UNWIND_SECTION = 0x70000001


class X86(InstructionSet):
    arch = "x86_64"
    variants = ("att", "intel")
    nop_byte = 0x90
    data_fields = fields.ABSOLUTE
    table_modifiers = frozenset(("GOT", "GOTPCREL", "GOTPCREL_NORELAX", "PLT", "SIZE"))
    thread_modifiers = frozenset(("TLSGD", "TLSLD", "DTPOFF", "GOTTPOFF", "TPOFF", "TLSDESC", "TLSCALL"))
    format_names = {"elf": "elf64-x86-64", "macho": "mach-o 64-bit x86-64", "coff": "coff-x86-64"}  # noqa: RUF012
    frame = FrameModel(
        stack_pointer=7, return_address=16, pushed=8, data_factor=-8, section_kind=_UNWIND_SECTION
    )
    encode = staticmethod(encoder.encode)

    def padding(self, count: int) -> bytes:
        whole, rest = divmod(count, _LONGEST_NOP)
        return _nop(_LONGEST_NOP) * whole + _nop(rest)

    def relocation_types(self) -> dict[str, int]:
        from jitney.targets.x86_64.relocations import RULES

        return {rule.name: kind for kind, rule in RULES.items()}

    def decoder(self) -> Decoder:
        from jitney.targets.x86_64.isa.decoder import decode

        return decode

    def stubs(self, data: bytes, address: int) -> Iterator[tuple[int, int]]:
        from jitney.mc.instruction import decode_all

        for instruction in decode_all(self.decoder(), data, address):
            if instruction.mnemonic.endswith("jmp") and instruction.reference is not None:
                yield instruction.address, instruction.reference

    def printer(self, variant: str = "") -> Printer:
        from jitney.targets.x86_64.isa.printer import AttPrinter, IntelPrinter

        return IntelPrinter() if variant == "intel" else AttPrinter()

    def reader(self, variant: str = "") -> Reader:
        from jitney.targets.x86_64.isa.reader import X86Reader

        return X86Reader(is_intel=variant == "intel")


def _nop(length: int) -> bytes:
    return b"\x66" * (length - 10) + bytes.fromhex(_NOPS[min(length, 10)])


ISA = X86()
