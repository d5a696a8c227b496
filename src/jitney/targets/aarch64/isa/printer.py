"""Write AArch64 instructions as LLVM 19 does."""

from __future__ import annotations

from jitney.mc.operands import Expression, Label, Memory, displaced
from jitney.mc.printer import Printer
from jitney.targets.aarch64.isa import immediates, slots
from jitney.targets.aarch64.isa.encoder import fits, select
from jitney.targets.aarch64.isa.registers import POST, PRE, Shift, as_address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.mc.instruction import Instruction
    from jitney.mc.operands import Operand, Operands
    from jitney.targets.aarch64.isa.forms import Form

_DATA_DIRECTIVES = {1: ".byte", 2: ".hword", 4: ".word", 8: ".xword"}


def _is_symbolic(operand: Operand | int) -> bool:
    return isinstance(operand.symbol if isinstance(operand, Memory) else operand, (Label, Expression))


class AArch64Printer(Printer):
    comment = "//"
    data_directives = _DATA_DIRECTIVES
    listing_word = 4

    def instruction(self, mnemonic: str, operands: Operands) -> str:
        if mnemonic == ".tlsdesccall":
            return f"{mnemonic} {self._operand(slots.Slot(), operands[0], str).removeprefix(':tlsdesc:')}"
        if any(map(_is_symbolic, operands)) and not fits(mnemonic, operands):  # see `LateNumber`
            return f"{mnemonic}\t{', '.join(self._operand(slots.Slot(), each, str) for each in operands)}"
        return self._text(select(mnemonic, operands)[0], operands, str, None)

    def decoded(self, instruction: Instruction, in_listing: bool = True) -> str:
        if in_listing:
            return self._text(instruction.form, instruction.operands, hex, instruction.target)
        return self._text(instruction.form, instruction.operands, str, None)

    def remark(self, instruction: Instruction, in_listing: bool = True) -> str:
        """The value of a constant in the other base, or once it is shifted."""
        form, operands = instruction.form, instruction.operands
        last = operands[-1] if operands else None
        if form.mnemonic == "mov" and isinstance(last, int):
            return f"={last}" if in_listing else f"={last % 2 ** form.slots[-1].bits:#x}"
        if (
            isinstance(last, Shift)
            and isinstance(form.slots[-2], slots.Addend)
            and isinstance(operands[-2], int)
        ):
            return f"={(hex if in_listing else str)(operands[-2] << last.amount)}"
        return ""

    def with_modifier(self, symbol: str, rest: str, modifier: str) -> str:
        return f":{modifier}:{symbol}{rest}"

    def _text(self, form: Form, operands: Operands, number: Callable[[int], str], target: int | None) -> str:
        words = [self._operand(slot, operand, number) for slot, operand in zip(form.slots, operands)]
        if target is not None:
            words[-1] = hex(target)
        return f"{form.mnemonic}\t{', '.join(words)}" if words else form.mnemonic

    def _operand(self, slot: slots.Slot, operand: Operand | int, number: Callable[[int], str]) -> str:
        if isinstance(operand, int):
            if not slot.style:
                return "#" + number(operand)
            if operand == 0:  # C's printf, which LLVM uses, gives zero no prefix
                return "#" + "0" * (16 if isinstance(slot, immediates.ByteMask) else 1)
            return "#" + format(operand, slot.style)
        if isinstance(operand, (Label, Expression)):
            return "#" * isinstance(slot, slots.Quarter) + self.value(operand)
        if isinstance(operand, Memory):
            is_size = isinstance(slot, slots.OffsetSlot) and not slot.offset.mask
            return self.memory(operand, str if is_size else number)
        return repr(operand)

    def memory(self, memory: Memory, number: Callable[[int], str] = str) -> str:
        address = as_address(memory)
        if address.index:
            offset = address.index.name
            if address.shift is not None or address.extend != "lsl":
                offset += f", {address.extend}" + ("" if address.shift is None else f" #{address.shift}")
        elif address.symbol:
            offset = self.value(displaced(address.symbol, address.displacement))
        elif address.displacement or address.mode:
            offset = "#" + number(address.displacement)
        else:
            return f"[{address.base}]"
        if address.mode == POST:
            return f"[{address.base}], {offset}"
        return f"[{address.base}, {offset}]" + "!" * (address.mode == PRE)
