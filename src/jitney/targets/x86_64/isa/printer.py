"""Write x86-64 instructions in AT&T or Intel syntax, exactly as LLVM 19 does."""

from __future__ import annotations

from jitney.mc.expressions import signed
from jitney.mc.operands import Memory, Register, displaced
from jitney.mc.printer import Printer
from jitney.targets.x86_64.isa import registers, slots
from jitney.targets.x86_64.isa.registers import GENERAL, Mask, Rounding
from jitney.targets.x86_64.isa.selection import choose
from jitney.targets.x86_64.isa.spelling import COMPARISONS, SIZE_NAMES, STRING_OPERANDS, STRING_SIZES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.mc.instruction import Instruction
    from jitney.mc.operands import Expression, Label, Operands
    from jitney.targets.x86_64.isa.forms import Form


class _X86Printer(Printer):
    sigil = ""  # before a register
    immediate_sigil = ""
    is_reversed = False

    def instruction(self, mnemonic: str, operands: Operands) -> str:
        choice = choose(mnemonic, operands)
        return self._text(choice.prefixes, choice.form, operands, str, None)

    def decoded(self, instruction: Instruction, in_listing: bool = True) -> str:
        form = instruction.form
        prefixes: Sequence[str] = (
            () if instruction.mnemonic is form.mnemonic else instruction.mnemonic.split()[:-1]
        )
        if in_listing:
            if prefixes:
                prefixes = [prefix for prefix in prefixes if prefix != "notrack"]  # as llvm-objdump does
            return self._text(prefixes, form, instruction.operands, hex, instruction.target)
        return self._text(prefixes, form, instruction.operands, str, None)

    def remark(self, instruction: Instruction, in_listing: bool = True) -> str:
        if instruction.form.row.map and instruction.mnemonic[0] != "j":
            from jitney.targets.x86_64.isa.remarks import explain

            return explain(instruction)
        return ""

    def register(self, register: Register) -> str:
        return self.sigil + register.name

    def mnemonic(self, form: Form, has_memory: bool) -> str:
        raise NotImplementedError

    def memory(self, memory: Memory, size: int, number: Callable[[int], str]) -> str:
        raise NotImplementedError

    def symbolic_immediate(self, value: Label | Expression) -> str:
        raise NotImplementedError

    def _text(
        self,
        prefixes: Sequence[str],
        form: Form,
        operands: Any,
        number: Callable[[int], str],
        target: int | None,
    ) -> str:
        words = []
        has_memory = False
        for slot, operand in zip(form.slots, operands):
            if type(operand) is Register:
                words.append(self.sigil + ("st" if slot.fixed and operand.size == 10 else operand.name))
            elif type(operand) is Memory:
                has_memory = not operand.broadcast
                words.append(self.memory(operand, _printed_size(form, slot, operand), number))
            elif slot.role == slots.BRANCH:
                words.append(self.value(operand) if target is None else hex(target))
            elif isinstance(operand, int):
                if slot.signed and operand > 127:
                    operand = signed(operand, 8 * slot.extended)
                words.append(self.immediate_sigil + number(operand))
            else:
                words.append(self.symbolic_immediate(operand))
        name = self.mnemonic(form, has_memory)
        if len(operands) > len(words):
            self._decorate(words, operands)
        if not words:
            words = self._string_operands(form.mnemonic, number)
        elif name in COMPARISONS and operands[len(form.slots) - 1] in COMPARISONS[name]:
            name = COMPARISONS[name][operands[len(form.slots) - 1]]
            words.pop()
        if self.is_reversed and name != "enter":
            words.reverse()
            if name in ("jmpq", "callq") and form.rm_at == 0:
                words[0] = "*" + words[0]
        if prefixes:
            name = "".join(prefix + ("\t" if prefix[0] == "{" else "\t\t") for prefix in prefixes) + name
        return f"{name}\t{', '.join(words)}" if words else name

    def _decorate(self, words: list[str], operands: Operands) -> None:
        last = operands[len(words) - 1]
        for decoration in operands[len(words) :]:
            if isinstance(decoration, Mask):
                words[0] += f" {{{self.register(decoration.register)}}}" + " {z}" * decoration.zeroing
            elif isinstance(decoration, Rounding):
                follows_last = isinstance(last, Register) and last.bank == "vector"
                words.insert(len(words) - (not follows_last), repr(decoration))

    def _string_operands(self, mnemonic: str, number: Callable[[int], str]) -> list[str]:
        if mnemonic[:-1] not in STRING_OPERANDS:
            return []
        size = STRING_SIZES[mnemonic[-1]]
        written = {
            "D": self.memory(Memory(size, registers.RDI, segment=registers.SEGMENT[0]), size, number),
            "S": self.memory(Memory(size, registers.RSI), size, number),
            "A": self.register(GENERAL[size][0]),
            "P": self.register(GENERAL[2][2]),
        }
        return [written[letter] for letter in STRING_OPERANDS[mnemonic[:-1]]]


def _printed_size(form: Form, slot: slots.Slot, memory: Memory) -> int:
    if memory.broadcast:
        return form.element
    if slot.index:  # LLVM names all that a gather loads, and not one element
        lanes = form.length // max(slot.memory or 0, 8 if form.row.opcode & 1 else 4)
        return lanes * (slot.memory or 0)
    return slot.memory or 0


class AttPrinter(_X86Printer):
    sigil = "%"
    immediate_sigil = "$"
    is_reversed = True

    def __init__(self) -> None:
        self.names: tuple[dict[Form, str], dict[Form, str]] = {}, {}  # without memory, and with it

    def mnemonic(self, form: Form, has_memory: bool) -> str:
        names = self.names[has_memory]
        if form not in names:
            names[form] = form.att_name(has_memory)
        return names[form]

    def remark(self, instruction: Instruction, in_listing: bool = True) -> str:
        for at, slot in instruction.form.trailing:
            value = instruction.operands[at]
            if slot.role == slots.IMMEDIATE and isinstance(value, int) and not -256 <= value < 256:
                bits = next(bits for bits in (16, 32, 64) if value == signed(value, bits))
                return f"imm = 0x{value & ((1 << bits) - 1):X}"
        return super().remark(instruction)

    def symbolic_immediate(self, value: Label | Expression) -> str:
        return "$" + self.value(value)

    def memory(self, memory: Memory, size: int, number: Callable[[int], str]) -> str:
        base, index = memory.base, memory.index
        if memory.symbol:
            text = self.value(displaced(memory.symbol, memory.displacement))
        else:
            text = number(memory.displacement) if memory.displacement or not (base or index) else ""
        if index:
            scale = f",{memory.scale}" if memory.scale != 1 else ""
            text += f"({'%' + base.name if base else ''},%{index.name}{scale})"
        elif base:
            text += f"(%{base.name})"
        if memory.segment:
            text = f"%{memory.segment.name}:{text}"
        return f"{text}{{1to{memory.broadcast}}}" if memory.broadcast else text


class IntelPrinter(_X86Printer):
    preamble = ".intel_syntax noprefix"
    reserved_names = frozenset((*registers.by_name(), *SIZE_NAMES.values(), "ptr", "offset", "flat", "short"))

    def mnemonic(self, form: Form, has_memory: bool) -> str:
        return form.mnemonic

    def symbolic_immediate(self, value: Label | Expression) -> str:
        return "offset " + self.value(value)

    def memory(self, memory: Memory, size: int, number: Callable[[int], str]) -> str:
        terms = [memory.base.name] if memory.base else []
        if memory.index:
            terms.append(memory.index.name if memory.scale == 1 else f"{memory.scale}*{memory.index.name}")
        if memory.symbol:
            terms.append(self.value(displaced(memory.symbol, memory.displacement)))
        elif memory.displacement or not terms:
            terms.append(number(memory.displacement))
        text = f"[{' + '.join(terms).replace('+ -', '- ')}]"
        if memory.segment:
            text = f"{memory.segment.name}:{text}"
        if size:
            text = f"{SIZE_NAMES[size]} ptr {text}"
        return f"{text}{{1to{memory.broadcast}}}" if memory.broadcast else text
