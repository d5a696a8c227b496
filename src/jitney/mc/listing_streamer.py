"""A text streamer that also encodes each instruction: to check it, and to show its bytes or its parts."""

from __future__ import annotations

from jitney.mc.buffer import SectionBuffer
from jitney.mc.printer import beside
from jitney.mc.text_streamer import TextStreamer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.instruction import Instruction
    from jitney.mc.operands import Operands
    from jitney.mc.target import InstructionSet

_COMMENT_COLUMN = 40


class ListingStreamer(TextStreamer):
    run: SectionBuffer | None = None  # the instructions since the last directive

    def __init__(self, isa: InstructionSet, variant: str, show_encoding: bool, show_parts: bool) -> None:
        super().__init__(isa, variant)
        self.show_encoding = show_encoding
        self.show_parts = show_parts

    def _write(self, directive: str, *arguments: object) -> None:
        self.run = None
        super()._write(directive, *arguments)

    def emit(self, mnemonic: str, operands: Operands = ()) -> None:
        buffer = self.run = self.run or SectionBuffer(self.current)
        start = len(buffer.data)
        buffer.fixups.clear()
        buffer.gaps.clear()
        self.isa.encode(buffer, mnemonic, operands)
        comments = self._encoding(buffer, start) if self.show_encoding else []
        if self.show_encoding and not (buffer.fixups or buffer.gaps):
            decoded = self.isa.decoder()(bytes(buffer.data[start:]), 0, 0)
            comments.append(self.printer.remark(decoded, in_listing=False) if decoded.valid else "")
        self._write_instruction(self.printer.instruction(mnemonic, operands), comments, mnemonic, operands)

    def emit_decoded(self, instruction: Instruction) -> None:
        buffer = SectionBuffer(self.current)
        buffer.data += instruction.data
        comments = [
            *(self._encoding(buffer, 0) if self.show_encoding else ()),
            self.printer.remark(instruction, in_listing=False),
        ]
        text = self.printer.decoded(instruction, in_listing=False)
        self._write_instruction(text, comments, instruction.mnemonic, instruction.operands)

    def _write_instruction(self, text: str, comments: list[str], mnemonic: str, operands: Operands) -> None:
        if self.show_parts:
            comments.append(f"<MCInst {mnemonic}")
            comments += [f" <MCOperand {_kind(operand)}:{operand!r}>" for operand in operands]
            comments[-1] += ">"
        remarks = "\n".join(f"{self.printer.comment} {comment}" for comment in comments if comment)
        self.lines.append(beside("\t" + text, remarks, _COMMENT_COLUMN) if remarks else "\t" + text)

    def _encoding(self, buffer: SectionBuffer, start: int) -> list[str]:
        """The bytes, with a letter for each that a fixup will change, and then a line for each fixup."""
        data = bytes(buffer.data[start:])
        fixups = [(at - start, field, value) for at, _, field, value in buffer.fixups]
        for gap in buffer.gaps:
            data, at, field, value = gap.smallest()
            fixups.append((at, field, value))
        shown, lines = [f"{byte:#04x}" for byte in data], []
        for letter, (at, field, value) in zip("ABCD", fixups):
            changed = (((1 << field.bits) - 1) << field.shift).to_bytes(field.size, self.isa.byte_order)
            for position, bits in enumerate(changed, at):
                if bits == 0xFF:
                    shown[position] = letter
                elif bits:
                    digits = zip(f"{data[position]:08b}", f"{bits:08b}")
                    shown[position] = "0b" + "".join(
                        letter if is_open == "1" else bit for bit, is_open in digits
                    )
            lines.append(
                f"  fixup {letter} - offset: {at}, value: {self.printer.value(value)}, kind: {field.name}"
            )
        return [f"encoding: [{','.join(shown)}]", *lines]


def _kind(operand: object) -> str:
    name = type(operand).__name__
    return {"int": "Imm", "Register": "Reg", "Label": "Expr", "Expression": "Expr", "Memory": "Mem"}.get(
        name, name
    )
