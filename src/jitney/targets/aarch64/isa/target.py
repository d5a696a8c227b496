"""AArch64, as the machine-code layer sees it. Only the encoder is loaded until more is asked for."""

from __future__ import annotations

from jitney.mc.operands import Memory
from jitney.mc.target import FrameModel, InstructionSet
from jitney.targets.aarch64.isa import encoder, fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitney.mc.instruction import Decoder
    from jitney.mc.parsing.reader import Reader
    from jitney.targets.aarch64.isa.printer import AArch64Printer

_NOP = bytes.fromhex("1f2003d5")


class AArch64(InstructionSet):
    arch = "aarch64"
    data_fields = fields.DATA
    table_modifiers = frozenset(("got", "got_lo12", "gotpage_lo15"))
    thread_modifiers = frozenset(name for name in fields.MODIFIERS if "tprel" in name or "tls" in name)
    mapping_symbols = ("$x", "$d")
    format_names = {"elf": "elf64-littleaarch64"}  # noqa: RUF012
    frame = FrameModel(stack_pointer=31, return_address=30, pushed=0, data_factor=-4)
    encode = staticmethod(encoder.encode)

    def padding(self, count: int) -> bytes:
        return bytes(count % 4) + _NOP * (count // 4)

    def relocation_types(self) -> dict[str, int]:
        from jitney.targets.aarch64.relocations import RULES

        return {rule.name: kind for kind, rule in RULES.items()}

    def decoder(self) -> Decoder:
        from jitney.targets.aarch64.isa.decoder import decode

        return decode

    def stubs(self, data: bytes, address: int) -> Iterator[tuple[int, int]]:
        from itertools import pairwise

        from jitney.mc.instruction import decode_all

        code = list(decode_all(self.decoder(), data, address))
        for at, (page, load) in enumerate(pairwise(code)):
            slot = load.operands[-1] if load.mnemonic == "ldr" else None
            if page.mnemonic == "adrp" and page.target is not None and isinstance(slot, Memory):
                start = code[at - 1] if at and code[at - 1].mnemonic == "bti" else page
                yield start.address, page.target + slot.displacement

    def printer(self, variant: str = "") -> AArch64Printer:
        from jitney.targets.aarch64.isa.printer import AArch64Printer

        return AArch64Printer()

    def reader(self, variant: str = "") -> Reader:
        from jitney.targets.aarch64.isa.reader import AArch64Reader

        return AArch64Reader()


ISA = AArch64()
