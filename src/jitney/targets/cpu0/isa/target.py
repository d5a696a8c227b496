"""Cpu0, as the machine-code layer sees it. Encoding and decoding are both a walk over a row's slots."""

from __future__ import annotations

from jitney.errors import CompileError
from jitney.mc.expressions import signed
from jitney.mc.instruction import Instruction
from jitney.mc.operands import Expression, Label, Memory, Register, displaced
from jitney.mc.target import EncodingError, FrameModel, InstructionSet
from jitney.targets.cpu0.isa import fields
from jitney.targets.cpu0.isa.syntax import Cpu0Printer, Cpu0Reader
from jitney.targets.cpu0.isa.table import HAS_DELAY_SLOT, LR, ONLY_IN_CPU032II, ROWS, SP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from jitney.mc.buffer import SectionBuffer
    from jitney.mc.instruction import Decoder
    from jitney.mc.operands import Operand, Operands
    from jitney.mc.target import Field
    from jitney.targets.cpu0.isa.table import Row, Slot

_CPUS = {"cpu032I": ONLY_IN_CPU032II, "cpu032II": frozenset()}  # and what each lacks


class Cpu0(InstructionSet):
    pointer_size = 4
    private_prefixes = ("$", ".L")
    addend_in_field = True
    data_fields = fields.DATA
    # Half an addend is all that a field holds, so these never trade their symbol for a section and an offset.
    table_modifiers = frozenset(fields.OPERATORS)
    thread_modifiers = frozenset(name for name, relocation in fields.OPERATORS.items() if relocation >= 42)
    format_names = {"elf": "elf32-cpu0"}  # noqa: RUF012
    frame = FrameModel(stack_pointer=SP.number, return_address=LR.number, pushed=0, data_factor=-4)

    def __init__(self, arch: str, byte_order: Literal["little", "big"], cpu: str = "cpu032II") -> None:
        self.arch = arch
        self.byte_order = byte_order
        self.cpu = cpu
        self.by_mnemonic: dict[str, list[Row]] = {}
        self.by_opcode: dict[int, list[Row]] = {}
        for row in ROWS:
            if row.mnemonic not in _CPUS[cpu]:
                self.by_mnemonic.setdefault(row.mnemonic, []).append(row)
                self.by_opcode.setdefault(row.bits >> 24, []).append(row)

    def for_cpu(self, cpu: str) -> Cpu0:
        if cpu not in _CPUS:
            raise CompileError(f"there is no Cpu0 processor {cpu!r}", hint=f"there are {' and '.join(_CPUS)}")
        return Cpu0(self.arch, self.byte_order, cpu)

    def encode(self, buffer: SectionBuffer, mnemonic: str, operands: Operands) -> None:
        if mnemonic == ".gpword":
            if not isinstance(operands[0], (Label, Expression)):
                raise EncodingError(".gpword needs a symbol")
            buffer.fixup(fields.GP_RELATIVE_WORD, operands[0])
            buffer.data += bytes(4)
            return
        row = self._row(mnemonic, len(operands))
        if row.words > 1 and buffer.note == len(buffer.data):
            raise EncodingError("an 8-byte instruction cannot be in a delay slot", hint="put a nop before it")
        bits = row.bits
        for at, (slot, operand) in enumerate(zip(row.slots, operands)):
            try:
                bits |= _operand_bits(buffer, slot, operand)
            except EncodingError as error:
                raise EncodingError(error.message, at) from None
        for word in range(row.words):
            buffer.data += (bits >> 32 * word & 0xFFFF_FFFF).to_bytes(4, self.byte_order)
        buffer.note = len(buffer.data) if mnemonic in HAS_DELAY_SLOT else None  # where a delay slot starts

    def _row(self, mnemonic: str, count: int) -> Row:
        if mnemonic not in self.by_mnemonic:
            is_lacking = mnemonic in _CPUS[self.cpu]
            raise EncodingError(
                f"{self.cpu} lacks '{mnemonic}'" if is_lacking else f"unknown instruction '{mnemonic}'"
            )
        rows = self.by_mnemonic[mnemonic]
        for row in reversed(rows):  # the most general comes last
            if len(row.slots) == count:
                return row
        raise EncodingError(f"'{mnemonic}' takes {len(rows[-1].slots)} operands, not {count}")

    def decode(self, data: bytes, offset: int, address: int) -> Instruction:
        words = data[offset : offset + 4], data[offset + 4 : offset + 8]
        first, second = (int.from_bytes(word, self.byte_order) for word in words)
        for row in self.by_opcode.get(first >> 24, ()):
            if first & row.fixed == row.bits and len(words[row.words - 1]) == 4:
                operands = [_operand(slot, second << 32 | first) for slot in row.slots]
                if None in operands:
                    break
                instruction = Instruction(address, b"".join(words[: row.words]), row.mnemonic, form=row)
                instruction.operands = tuple(operand for operand in operands if operand is not None)
                field = row.slots[-1].field if row.slots else None
                if field and field.pc_relative:
                    instruction.target = (address + field.origin + _number(field, first)) % 2**32
                return instruction
        return Instruction(address, words[0])

    def padding(self, count: int) -> bytes:
        return bytes(count)  # a word of zeros is a nop

    def relocation_types(self) -> dict[str, int]:
        from jitney.targets.cpu0.relocations import RULES

        return {rule.name: kind for kind, rule in RULES.items()}

    def decoder(self) -> Decoder:
        return self.decode

    def printer(self, variant: str = "") -> Cpu0Printer:
        return Cpu0Printer()

    def reader(self, variant: str = "") -> Cpu0Reader:
        return Cpu0Reader()


def _operand_bits(buffer: SectionBuffer, slot: Slot, operand: Operand | int) -> int:
    if not slot.field:
        return _register_bits(slot, operand)
    if not slot.bank:
        return _value_bits(buffer, slot.field, slot.word, operand)
    if not isinstance(operand, Memory):
        raise EncodingError("expected an address, such as 8($sp)")
    offset = displaced(operand.symbol, operand.displacement) if operand.symbol else operand.displacement
    return _register_bits(slot, operand.base) | _value_bits(buffer, slot.field, slot.word, offset)


def _register_bits(slot: Slot, operand: object) -> int:
    if not isinstance(operand, Register) or operand not in slot.bank:
        names = " or ".join(f"${register.name}" for register in slot.bank)
        raise EncodingError(f"expected {names if len(slot.bank) <= 2 else 'a general register'}")
    return operand.number << slot.shift if slot.mask else 0


def _value_bits(buffer: SectionBuffer, field: Field, word: int, value: Operand | int) -> int:
    if isinstance(value, int):
        return field.insert(0, value) << 32 * word
    if not isinstance(value, (Label, Expression)):
        raise EncodingError("expected a number or a symbol")
    if isinstance(value, Expression) and value.modifier:
        if field not in (fields.SIGNED_16, fields.UNSIGNED_16):
            raise EncodingError(f"%{value.modifier} fits only an immediate of 16 bits")
        field = fields.HALVES[value.modifier]
    buffer.fixup(field, value, ahead=4 * word)
    return 0


def _number(field: Field, word: int) -> int:
    value = word >> field.shift & ((1 << field.bits) - 1)
    return value if field.signed is False else signed(value, field.bits)


def _operand(slot: Slot, bits: int) -> Operand | int | None:
    """None stands for a register that does not exist."""
    value = _number(slot.field, bits >> 32 * slot.word) if slot.field else 0
    if not slot.bank:
        return value
    number = bits >> slot.shift & 0xF if slot.mask else 0
    if number >= len(slot.bank):
        return None
    return Memory(0, slot.bank[number], displacement=value) if slot.field else slot.bank[number]


ISAS = {"cpu0": Cpu0("cpu0", "big"), "cpu0el": Cpu0("cpu0el", "little")}
